"""Changes that need no test of the project's, and that may still break one."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from cadence.model.proof import Problem
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import Blob, check_out, differ, read_blob
from cadence.workspace.repository.submodules import submodule_changes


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
        absent = {p for p in unwatched if entries[p].is_sparse and not os.path.lexists(top / p)}
        outside = [path for path in touched - absent if not (top / path).is_relative_to(root)]
        inner = submodule_changes(top, base)

        self.outside = self._differing(outside)
        """Each changed file of the rest of the repository, as the base has it."""
        self.overlooked = self._differing(unwatched - absent - touched)
        """The same for those marked `assume-unchanged` or `skip-worktree`."""
        self.in_submodules = {name: inner.old[path] for path, name in self._names(inner.old)}
        self.faults |= {name: inner.faults[path] for path, name in self._names(inner.faults)}
        self.sparse = [name for _, name in self._names(touched & absent)]
        """Changed files that a sparse checkout leaves out."""
        self.stale = [name for _, name in self._names(inner.stale)]
        """Submodules that were moved to a commit which is not checked out."""

    def __bool__(self) -> bool:
        differences = (self.outside, self.overlooked, self.in_submodules)
        return any((*differences, self.faults, self.sparse, self.stale))

    def _names(self, paths: Iterable[str]) -> list[tuple[str, str]]:
        """Each path from the top that is no litter, with its name from the root."""
        found = []
        for path in sorted(paths):
            name = Path(os.path.relpath(self._top / path, self._root)).as_posix()
            if not self._is_ignored(name):
                found.append((path, name))
        return found

    def _differing(self, paths: Iterable[str]) -> dict[str, Blob | None]:
        names = dict(self._names(paths))
        checkout = check_out(self._top, self._base, names)
        self.faults |= {names[path]: fault for path, fault in checkout.faults.items()}
        found = {}
        for path, name in names.items():
            old = checkout.files.get(path)
            if differ(old, read_blob(self._top / path, MAX_BYTES)):
                found[name] = old
        return found
