"""Changes that need no test of the project's, and that may still break one."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from cadence.model.proof import Problem
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import Blob, check_out, differ, read_blob
from cadence.workspace.repository.submodules import submodule_changes

_Value = TypeVar("_Value")


class Surroundings:
    """The rest of a monorepo, submodules, and edits that git was told to overlook.

    Paths are from the project's root, so those outside it start with `../`.
    """

    def __init__(self, root: Path, top: Path, base: str, is_ignored: Callable[[str], bool]) -> None:
        self._root, self._top, self._base, self._is_ignored = root, top, base, is_ignored
        self.faults: dict[str, Problem] = {}
        """What cannot be had as the base has it."""
        touched, entries = set(git.touched_since(top, base)), git.index(top)
        unwatched = {path for path, entry in entries.items() if entry.is_unwatched}
        sparse = {path for path in unwatched if entries[path].is_sparse}
        absent = {path for path in sparse if not os.path.lexists(top / path)}
        outside = [path for path in touched - absent if not (top / path).is_relative_to(root)]
        inner = submodule_changes(top, base)

        self.outside = self._differing(outside)
        """Each changed file of the rest of the repository, as the base has it."""
        self.overlooked = self._differing(unwatched - absent - touched)
        """The same for those marked `assume-unchanged` or `skip-worktree`."""
        self.in_submodules = self._by_name(inner.old)
        """The same for those in submodules."""
        self.faults |= self._by_name(inner.faults)
        self.sparse = list(self._names(touched & absent).values())
        """Changed files that a sparse checkout leaves out."""
        self.stale = list(self._names(inner.stale).values())
        """Submodules that were moved to a commit which is not checked out."""

    def __bool__(self) -> bool:
        differences = (self.outside, self.overlooked, self.in_submodules)
        return any((*differences, self.faults, self.sparse, self.stale))

    def _names(self, paths: Iterable[str]) -> dict[str, str]:
        """Each path from the top that is not ignored, with its name from the root."""
        names = {}
        for path in sorted(paths):
            name = Path(os.path.relpath(self._top / path, self._root)).as_posix()
            if not self._is_ignored(name):
                names[path] = name
        return names

    def _by_name(self, by_path: Mapping[str, _Value]) -> dict[str, _Value]:
        return {name: by_path[path] for path, name in self._names(by_path).items()}

    def _differing(self, paths: Iterable[str]) -> dict[str, Blob | None]:
        """The base's version of each of these files that differs from it, by its name."""
        names = self._names(paths)
        checkout = check_out(self._top, self._base, names)
        self.faults |= {names[path]: fault for path, fault in checkout.faults.items()}
        found = {}
        for path, name in names.items():
            old = checkout.files.get(path)
            if differ(old, read_blob(self._top / path, MAX_BYTES)):
                found[name] = old
        return found
