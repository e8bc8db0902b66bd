"""A throw-away copy of the project, where the base's code and mutants can do no harm."""

import glob
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from cadence.workspace import git

_MOST_FILES, _MOST_BYTES = 2_000, 64 * 1024 * 1024
"""An ignored folder or a file above these is linked, not copied."""
_CACHES = frozenset(
    {"__pycache__", ".git", ".cadence", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
    | {".hypothesis", ".tox", ".nox"}
)


class Scratch:
    def __init__(self, source: Path, folder: Path) -> None:
        self._source, self._top = source, git.top_level(source)
        self._copy_top = folder / self._top.name
        self.root = self._copy_top / source.relative_to(self._top)
        self._names = [*git.files(source), *git.ignored(source)]

    def fill(self) -> None:
        # A clone of its own, for code that asks git for its version or looks for the top folder.
        flags = ("-q", "--shared", "--no-checkout")
        git.ask(self._top, "clone", *flags, str(self._top), str(self._copy_top))
        self.root.mkdir(parents=True, exist_ok=True)
        self._link_neighbours()
        for name in self._names:
            if _CACHES.isdisjoint(name.split("/")):
                with suppress(OSError):  # Deleted, unreadable, or no file at all.
                    _copy(self._source / name, self.root / name)
        self._copy_bytecode()

    def _link_neighbours(self) -> None:
        """The rest of a monorepo. Files are copied, since pytest resolves a linked conftest."""
        for folder in self._source.relative_to(self._top).parents:
            for entry in (self._top / folder).iterdir():
                twin = self._copy_top / folder / entry.name
                if entry.name not in _CACHES and not os.path.lexists(twin):
                    with suppress(OSError):
                        twin.symlink_to(entry) if entry.is_dir() else _copy(entry, twin)

    def _copy_bytecode(self) -> None:
        for folder in {os.path.dirname(name) for name in self._names if name.endswith(".py")}:
            cache = Path(folder, "__pycache__")
            # What pytest compiled holds the old path, which it does not correct.
            theirs = shutil.ignore_patterns("*-pytest-*")
            with suppress(OSError):
                shutil.copytree(self._source / cache, self.root / cache, ignore=theirs)

    @contextmanager
    def holding(self, files: Mapping[str, bytes | None]) -> Iterator[None]:
        """For a while, give these files other contents. None removes one."""
        try:
            for name, contents in files.items():
                path = self._cleared(name)
                if contents is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(contents)
                    with suppress(FileNotFoundError):
                        shutil.copymode(self._source / name, path)
            yield
        finally:
            for name in files:
                path = self._cleared(name)
                if (self._source / name).is_file():
                    _copy(self._source / name, path)

    def _cleared(self, name: str) -> Path:
        """Remove the file, and whatever could lead a write into the user's tree."""
        path = self.root / name
        for parent in reversed(Path(name).parents[:-1]):
            if (self.root / parent).is_symlink() or (self.root / parent).is_file():
                (self.root / parent).unlink()
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        for stale in [path, *path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc")]:
            stale.unlink(missing_ok=True)
        for folder in (path.parent / "__pycache__", *(self.root / p for p in Path(name).parents)):
            if folder != self.root:
                with suppress(OSError):  # An empty folder would import as a namespace package.
                    folder.rmdir()
        return path


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        inside = not os.path.isabs(link := os.readlink(source))
        target.symlink_to(link if inside else source.resolve())
    elif _is_bulky(source):
        target.symlink_to(source)
    elif source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(*_CACHES))
    else:
        shutil.copy2(source, target)


def _is_bulky(path: Path) -> bool:
    if not path.is_dir():
        return path.stat().st_size > _MOST_BYTES
    if (path / "pyvenv.cfg").exists() or path.name == "node_modules":
        return True
    count = size = 0
    for folder, _, names in os.walk(path):
        count += len(names)
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
        if count > _MOST_FILES or size > _MOST_BYTES:
            return True
    return False
