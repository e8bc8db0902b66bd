"""The project as it was before its suite ran. Every run in the sandbox starts from this."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cadence.sandbox.copying.repository import copy_repository
from cadence.sandbox.copying.selection import select
from cadence.workspace.processes import is_full_disk, temporary_folder
from cadence.workspace.repository import git

_PACKAGES = "node_modules"
_CACHES_AMONG_PACKAGES = (".vite", ".cache", ".tmp")


class Snapshot:
    def __init__(self, root: Path, folder: Path) -> None:
        self.real_root, self.real_top = root, git.top_level(root)
        self.folder = folder
        self.top = folder / (self.real_top.name or "project")
        self.selection = select(self.real_top, root)
        (self.top / root.relative_to(self.real_top)).mkdir(parents=True)
        self._made_folders: set[str] = set()
        for name in self.selection.copied:
            self._add(name)
        for name in self._bytecode():
            self._add(name)
        for name in self.selection.linked:
            with _if_possible():
                self._make_parent(name)
                self._link(name)
        copy_repository(self.real_top, self.top, self.selection.linked)

    def _link(self, name: str) -> None:
        if _is_node_modules(f"{self.real_top}/{name}"):
            self._link_packages(name)
        else:
            (self.top / name).symlink_to(self.real_top / name)

    def _link_packages(self, folder: str) -> None:
        """Links each of Node's packages by itself.

        One of the project's own workspaces must lead to the copy, to be the base's on the base. And
        tools keep their caches beside the packages, so those start empty, and can be written.
        """
        (self.top / folder).mkdir()
        for entry in (self.real_top / folder).iterdir():
            twin = self.top / folder / entry.name
            real = entry.resolve() if entry.is_symlink() else entry
            if real.is_relative_to(self.real_top) and _PACKAGES not in real.parts:
                twin.symlink_to(os.path.relpath(real, entry.parent))
            elif entry.name.startswith("@") and entry.is_dir():
                self._link_packages(f"{folder}/{entry.name}")
            elif not entry.name.startswith(_CACHES_AMONG_PACKAGES):
                twin.symlink_to(entry)

    def _bytecode(self) -> Iterable[str]:
        sources = (name for name in self.selection.copied if name.endswith(".py"))
        for folder in {os.path.dirname(name) for name in sources}:
            cache = Path(folder, "__pycache__")
            for compiled in (self.real_top / cache).glob("*.pyc"):
                # What pytest compiled holds the old path, which it does not correct.
                if "-pytest-" not in compiled.name:
                    yield (cache / compiled.name).as_posix()

    def _make_parent(self, name: str) -> None:
        parent = os.path.dirname(name)
        if parent not in self._made_folders:
            # git may list a file below what has since become a link to another folder.
            if any((self.top / above).is_symlink() for above in Path(name).parents):
                raise NotADirectoryError(name)
            (self.top / parent).mkdir(parents=True, exist_ok=True)
            self._made_folders.add(parent)

    def _add(self, name: str) -> None:
        source, target = f"{self.real_top}/{name}", f"{self.top}/{name}"
        with _if_possible():
            mode = os.lstat(source).st_mode
            self._make_parent(name)
            if stat.S_ISLNK(mode) and _is_node_modules(source):
                self._link(name)
            elif stat.S_ISLNK(mode):
                os.symlink(self._destination(Path(source)), target)
            elif stat.S_ISDIR(mode):
                os.mkdir(target)
            elif stat.S_ISREG(mode):
                shutil.copy2(source, target, follow_symlinks=False)

    def _destination(self, link: Path) -> str:
        """A link within the repository leads to the copy, and any other to where it did."""
        text = os.readlink(link)
        leads_to = Path(os.path.normpath(link.parent / text))
        if not leads_to.is_relative_to(self.real_top):
            return str(leads_to)
        return os.path.relpath(leads_to, link.parent) if os.path.isabs(text) else text


def _is_node_modules(path: str) -> bool:
    return os.path.basename(path) == _PACKAGES and os.path.isdir(path)


@contextmanager
def _if_possible() -> Iterator[None]:
    """A file may be deleted or unreadable. Only a full disk is worth stopping for."""
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            raise


@contextmanager
def snapshot_of(root: Path) -> Iterator[Snapshot]:
    with temporary_folder() as folder:
        yield Snapshot(root, folder)
