"""One digest of all the files and variables that a run in the sandbox is given."""

import hashlib
import json
import os
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import cadence
from cadence.sandbox.copying.selection import CACHES
from cadence.sandbox.copying.snapshot import Snapshot
from cadence.workspace.repository import git
from cadence_pytest_plugin import protocol

MOST_FILES = 200_000
"""Outside the copy. To look at more would take longer than most runs do."""
_OF_THE_SHELL = frozenset({"_", "OLDPWD", "SHLVL"})
"""A shell changes these between two commands."""


def fingerprint(snapshot: Snapshot, python: str) -> str | None:
    """None if it cannot be told.

    The copy's files count by their contents. What lies behind its links, the interpreter with its
    packages, and our own code count by each file's size and time, as they do for `make`.
    """
    imported = _import_folders(python, snapshot.real_root)
    if imported is None:
        return None
    digest = hashlib.sha256()

    def add(*facts: object) -> None:
        digest.update(ascii(facts).encode())

    outside = [Path(python), *_own_folders()]
    outside += [folder for folder in imported if not _is_in_copy(folder, snapshot)]
    for path in _files_of_copy(snapshot.top):
        name = path.relative_to(snapshot.top).as_posix()
        if path.is_symlink():
            add(name, os.readlink(path))
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(snapshot.top.resolve()):
                outside.append(target)
        elif name != ".git/index":  # `git status` rewrites it, so its entries stand in below.
            add(name, path.stat().st_mode, _digest_of(path))
    add(git.run(snapshot.real_top, "ls-files", "--stage", "-z"))
    for count, stamp in enumerate(_stamps(outside, but=snapshot.real_top)):
        if count > MOST_FILES:
            return None
        add(stamp)
    # To install or replace a program changes the time of its folder.
    for folder in os.get_exec_path():
        with suppress(OSError):
            add(folder, os.stat(folder).st_mtime_ns)
    add(python, imported, sys.version)
    add(sorted(item for item in os.environ.items() if item[0] not in _OF_THE_SHELL))
    return digest.hexdigest()


def _is_in_copy(folder: Path, snapshot: Snapshot) -> bool:
    """Not all of the repository is: an interpreter may live in `.tox`, which the copy lacks."""
    top = snapshot.real_top
    return folder.is_relative_to(top) and (snapshot.top / folder.relative_to(top)).exists()


def _files_of_copy(top: Path) -> Iterator[Path]:
    """Its files, links and folders, without bytecode."""
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in (*folders, *sorted(files)):
            yield Path(folder, name)


def _digest_of(path: Path) -> str:
    if path.is_dir():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamps(places: Iterable[Path], but: Path) -> Iterator[tuple[object, ...]]:
    """One for each file at or below these places, through any link."""
    waiting, seen = sorted(map(str, places)), {_identity(but.stat())}
    while waiting:
        path = waiting.pop()
        with suppress(OSError):  # What we cannot read, no test can.
            status = os.stat(path)
            if not stat.S_ISDIR(status.st_mode):
                yield path, status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns
            elif _identity(status) not in seen:
                seen.add(_identity(status))
                waiting += (f"{path}/{name}" for name in sorted(set(os.listdir(path)) - CACHES))


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _own_folders() -> list[Path]:
    return [Path(cadence.__path__[0]), Path(protocol.__path__[0]).parent]


def _import_folders(python: str, root: Path) -> list[Path] | None:
    """Where the interpreter finds its modules, or None if it does not say."""
    command = [python, "-B", "-c", r"import sys; print(*sys.path, sep='\n')"]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        return None
    folders = [(root / os.fsdecode(line)).resolve() for line in done.stdout.splitlines()]
    return [*folders, *(source for folder in folders for source in _editable_sources(folder))]


def _editable_sources(folder: Path) -> Iterator[Path]:
    """An editable install may be found by an import hook, and so be missing from `sys.path`."""
    for note in sorted(folder.glob("*.dist-info/direct_url.json")):
        with suppress(OSError, ValueError, LookupError):
            origin = json.loads(note.read_bytes())
            if origin["dir_info"]["editable"]:
                yield Path(url2pathname(urlparse(origin["url"]).path)).resolve()
