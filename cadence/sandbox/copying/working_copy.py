"""The copy in which runs take place. Before each, it is put back as the snapshot has it."""

import glob
import os
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cadence.model.record import Denial
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.copying import stamps
from cadence.sandbox.copying.snapshot import Snapshot
from cadence.sandbox.copying.stamps import Stamp
from cadence.sandbox.copying.stand_ins import open_up
from cadence.workspace import processes
from cadence.workspace.repository.checkout import Blob, Mode

Files = Mapping[str, bytes | None]
"""Other contents for some of the project's files. None removes one."""
_BYTECODE = "__pycache__"
_EXECUTE = 0o111


class WorkingCopy:
    def __init__(self, snapshot: Snapshot, folder: Path) -> None:
        """A run may write anywhere in `folder`, which holds the repository's own folder."""
        self._snapshot, self.folder = snapshot, folder
        self._top = folder / snapshot.top.name
        self.root = self._top / snapshot.real_root.relative_to(snapshot.real_top)
        self._wanted: dict[str, Stamp] = {}
        """What the snapshot holds."""
        self._written: dict[str, Stamp] = {}
        """Each of those as it was when we last put it in place."""

    def restore(self) -> None:
        """Undo whatever a run did. Bytecode stays while its source does, to save compiling it."""
        is_first = not self._wanted
        self._wanted = self._wanted or stamps.scan(self._snapshot.folder)
        self.folder.mkdir(exist_ok=True)
        found = stamps.scan(self.folder, self._wanted)
        for name, stamp in reversed(found.items()):
            if stamp == self._written.get(name) or _is_bytecode(name, stamp):
                continue
            if not (stamp.is_folder and name in self._wanted and self._wanted[name].is_folder):
                processes.remove(self.folder / name)
                _drop_bytecode(self.folder / name)
        for name, wanted in self._wanted.items():
            is_intact = name in found and found[name] == self._written.get(name)
            if not is_intact and (is_first or _BYTECODE not in name):
                self._put_back(name, wanted, is_first)

    def _put_back(self, name: str, wanted: Stamp, is_first: bool) -> None:
        target = f"{self.folder}/{name}"
        if wanted.is_folder:
            os.makedirs(target, exist_ok=True)
            os.chmod(target, stat.S_IMODE(wanted.mode))
        else:
            shutil.copy2(f"{self._snapshot.folder}/{name}", target, follow_symlinks=False)
            if not is_first:
                _drop_bytecode(Path(target))
        self._written[name] = stamps.stamp_of(os.lstat(target))

    def prepare(self, files: Files, conditions: Conditions) -> None:
        self.restore()
        real_top = self._snapshot.real_top
        for name in self._snapshot.selection.left_out if conditions.all_ignored else ():
            with suppress(OSError):
                (self._top / name).parent.mkdir(parents=True, exist_ok=True)
                (self._top / name).symlink_to(real_top / name)
        for name in conditions.emptied:
            (self._top / name).unlink(missing_ok=True)
            (self._top / name).mkdir()
        for path in sorted(map(Path, conditions.opened)):
            if path.is_relative_to(real_top):
                open_up(real_top, self._top, path)
        # Removals come first, since a file may take the place of a folder.
        for name, contents in sorted(files.items(), key=lambda file: file[1] is not None):
            self._replace(Path(os.path.normpath(self.root / name)), contents)

    def _replace(self, path: Path, contents: bytes | None) -> None:
        """The path may lie outside the project, in another package of a monorepo."""
        self._clear_the_way(path)
        mode = stat.S_IMODE(path.stat().st_mode) if path.is_file() else None
        processes.remove(path)
        _drop_bytecode(path)
        if contents is not None:
            _write(path, contents, mode)
            return
        for folder in (path.parent / _BYTECODE, *path.parents):
            if not self.root.is_relative_to(folder):
                with suppress(OSError):  # An empty folder would import as a namespace package.
                    folder.rmdir()

    def _clear_the_way(self, path: Path) -> None:
        """No folder above the path may lead into the user's tree."""
        inside, real_top = path.relative_to(self._top), self._snapshot.real_top
        if any(folder.as_posix() in self._snapshot.selection.linked for folder in inside.parents):
            open_up(real_top, self._top, real_top / inside.parent)
        for folder in reversed(inside.parents[:-1]):
            if (self._top / folder).is_symlink() or (self._top / folder).is_file():
                (self._top / folder).unlink()
        if (path.parent / _BYTECODE).is_symlink():
            (path.parent / _BYTECODE).unlink()

    def altered(self) -> set[str]:
        """The files that were written or removed since the last `restore`, from the top."""
        found = stamps.scan(self.folder)
        names = {name for name, stamp in (self._written | found).items() if not stamp.is_folder}
        changed = (name for name in names if found.get(name) != self._written.get(name))
        return {name.partition("/")[2] for name in changed}

    def widened(self, conditions: Conditions, denials: Sequence[Denial]) -> Conditions:
        """A stand-in for each denied write behind a link. A folder that needs more starts empty."""
        real_top, selection = self._snapshot.real_top, self._snapshot.selection
        links = {*selection.linked, *selection.left_out}
        opened, emptied = set(conditions.opened), set(conditions.emptied)
        for path in (Path(each.target) for each in denials if each.action == "change"):
            inside = path.relative_to(real_top) if path.is_relative_to(real_top) else Path()
            names = (each.as_posix() for each in (inside, *inside.parents))
            if link := next((name for name in names if name in links), None):
                was_opened = any(Path(p).is_relative_to(real_top / link) for p in conditions.opened)
                if was_opened and link in selection.rebuildable:
                    emptied.add(link)
                else:
                    opened.add(str(path))
        return replace(conditions, opened=frozenset(opened), emptied=frozenset(emptied))


def _write(path: Path, contents: bytes, permissions: int | None) -> None:
    """A blob brings its own mode. Other contents keep the permissions of the file they replace."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = contents.mode if isinstance(contents, Blob) else None
    if mode is Mode.LINK:
        path.symlink_to(os.fsdecode(contents))
        return
    path.write_bytes(contents)
    permissions = permissions or stat.S_IMODE(path.stat().st_mode)
    if mode is not None:
        permissions = permissions | _EXECUTE if mode is Mode.EXECUTABLE else permissions & ~_EXECUTE
    path.chmod(permissions)


def _is_bytecode(name: str, stamp: Stamp) -> bool:
    if _BYTECODE not in name:
        return False
    folder, _, last = name.rpartition("/")
    if stamp.is_folder:
        return last == _BYTECODE
    return folder.endswith(_BYTECODE) and last.endswith(".pyc") and stat.S_ISREG(stamp.mode)


def _drop_bytecode(source: Path) -> None:
    """Python goes by size and whole seconds, which a mutant may share with the real file."""
    cache = source.parent / _BYTECODE
    if source.suffix == ".py" and not cache.is_symlink():
        for compiled in cache.glob(f"{glob.escape(source.stem)}.*.pyc"):
            processes.remove(compiled)
