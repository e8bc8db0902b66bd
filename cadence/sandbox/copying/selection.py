"""Chooses what of a project is copied, and what is only linked, so that the cost has a limit."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cadence.workspace.repository import git

MOST_IGNORED_FILES, MOST_IGNORED_BYTES, MOST_LINKS = 1_000, 64 << 20, 1_000
LARGE_FILE_BYTES, MOST_LARGE_BYTES = 1 << 20, 256 << 20
CACHES = frozenset(
    {"__pycache__", ".git", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
    | {".hypothesis", ".tox", ".nox"}
)
"""No run needs these. The copy gets its bytecode and its repository in other ways."""


@dataclass
class Selection:
    """Paths from the top of the repository."""

    copied: list[str] = field(default_factory=list)
    """Files, links that the project has itself, and folders, which come before their contents."""
    linked: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    rebuildable: set[str] = field(default_factory=set)
    """Linked folders that a fresh checkout would lack, other than installed packages."""


@dataclass
class _Group:
    """An ignored folder, a submodule, or the loose ignored files of one folder. It stays whole."""

    names: list[str]
    contents: list[str]
    """What copying it would take, counted only until that is too much."""


def select(top: Path, root: Path) -> Selection:
    """`root` is the project's folder, which in a monorepo is below the top."""
    prefix = root.relative_to(top).as_posix()
    selection = Selection()
    tracked = _from_top(prefix, git.files(root))
    ignored = _from_top(prefix, git.ignored(root))
    ignored = [name for name in ignored if ".cadence" not in name.split("/")]
    files: list[str] = []
    submodules: list[str] = []
    for name in (*tracked, *_neighbours(top, root, selection)):
        (submodules if _is_folder(f"{top}/{name}") else files).append(name.rstrip("/"))
    _select_tracked(top, files, selection)
    folders = _outermost(name.rstrip("/") for name in ignored if name.endswith("/"))
    loose = [name for name in ignored if not name.endswith("/")]
    _select_ignored(top, _groups(top, [*submodules, *folders], loose, selection), selection)
    linked = set(selection.linked).intersection(folders)
    selection.rebuildable = {name for name in linked if not _holds_packages(top / name)}
    return selection


def _from_top(prefix: str, names: Iterable[str]) -> list[str]:
    start = "" if prefix == "." else f"{prefix}/"
    return [start + name for name in dict.fromkeys(names) if CACHES.isdisjoint(name.split("/"))]


def _outermost(folders: Iterable[str]) -> list[str]:
    """git also lists a folder that holds nothing but ignored ones."""
    found: list[str] = []
    for name in sorted(folders, key=lambda name: name.split("/")):
        if not (found and name.startswith(f"{found[-1]}/")):
            found.append(name)
    return found


def _is_folder(path: str | Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _neighbours(top: Path, root: Path, selection: Selection) -> list[str]:
    """Links the rest of a monorepo. Returns its files, since pytest resolves a linked conftest."""
    files: list[str] = []
    for folder in root.relative_to(top).parents:
        for entry in (top / folder).iterdir():
            if entry.name not in CACHES and not root.is_relative_to(entry):
                name = entry.relative_to(top).as_posix()
                (selection.linked if _is_folder(entry) else files).append(name)
    return files


def _size(top: Path, name: str) -> int:
    try:
        return os.lstat(f"{top}/{name}").st_size
    except OSError:  # Deleted, or outside a sparse checkout.
        return 0


def _select_tracked(top: Path, names: list[str], selection: Selection) -> None:
    room = MOST_LARGE_BYTES
    for size, name in sorted((_size(top, name), name) for name in names):
        if size > LARGE_FILE_BYTES:
            room -= size
        (selection.copied if room >= 0 else selection.linked).append(name)


def _groups(top: Path, folders: list[str], loose: list[str], selection: Selection) -> list[_Group]:
    groups = []
    for name in folders:
        if _holds_packages(top / name):
            selection.linked.append(name)
        else:
            groups.append(_Group([name], _contents(top, name)))
    by_folder = defaultdict(list)
    for name in loose:
        by_folder[posixpath.dirname(name)].append(name)
    starts = tuple(f"{name}/" for name in folders)
    for folder, names in by_folder.items():
        if not f"{folder}/".startswith(starts):
            groups += _by_kind(names)
    return groups


def _by_kind(names: list[str]) -> list[_Group]:
    """A thousand logs must not keep out the `.env` or the generated module beside them."""
    kinds = defaultdict(list)
    for name in names:
        extension = name.rpartition("/")[2].rpartition(".")[2]
        kinds["" if extension.isdigit() else extension].append(name)
    return [_Group(alike, alike) for alike in kinds.values()]


def _holds_packages(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.name == "node_modules" or any(os.path.exists(folder / mark) for mark in marks)


def _contents(top: Path, folder: str) -> list[str]:
    found, waiting = [folder], [folder]
    while waiting and len(found) <= MOST_IGNORED_FILES:
        parent = waiting.pop()
        with suppress(OSError), os.scandir(top / parent) as entries:
            for entry in entries:
                if len(found) > MOST_IGNORED_FILES:
                    break
                if entry.name not in CACHES:
                    found.append(f"{parent}/{entry.name}")
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(found[-1])
    return found


def _select_ignored(top: Path, groups: list[_Group], selection: Selection) -> None:
    """The smallest first: those are the settings and generated modules that tests rely on."""
    files, room, links = MOST_IGNORED_FILES, MOST_IGNORED_BYTES, MOST_LINKS
    for group in sorted(groups, key=lambda group: (len(group.contents), group.names[0])):
        fits = len(group.contents) <= files
        if fits and (size := sum(_size(top, name) for name in group.contents)) <= room:
            files, room = files - len(group.contents), room - size
            selection.copied += group.contents
        elif len(group.names) <= links:
            links -= len(group.names)
            selection.linked += group.names
        else:
            selection.left_out += group.names
