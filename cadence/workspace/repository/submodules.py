"""What differs inside a repository's submodules, file by file."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from cadence.model.proof import Problem
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import Blob, check_out, differ, read_blob


@dataclass
class SubmoduleChanges:
    """Paths are from the top of the outer repository."""

    old: dict[str, Blob | None] = field(default_factory=dict)
    """Each file that differs, as the base has it. None for a file or a submodule that it lacks."""
    faults: dict[str, Problem] = field(default_factory=dict)
    """What cannot be had as the base has it."""
    stale: list[str] = field(default_factory=list)
    """Submodules that were moved to a commit which is not checked out."""

    def add(self, folder: str, inner: "SubmoduleChanges") -> None:
        self.old |= {f"{folder}/{path}": blob for path, blob in inner.old.items()}
        self.faults |= {f"{folder}/{path}": fault for path, fault in inner.faults.items()}
        self.stale += [f"{folder}/{path}" for path in inner.stale]


def submodule_changes(top: Path, commit: str) -> SubmoduleChanges:
    changes = SubmoduleChanges()
    before = {p: entry.object for p, entry in git.tree(top, commit).items() if entry.is_submodule}
    today = {p: entry.object for p, entry in git.index(top).items() if entry.is_submodule}
    for path in sorted({*before, *today}):
        old, new = before.get(path), today.get(path)
        present = git.commit_of(top / path, "HEAD") if (top / path / ".git").exists() else None
        only_moved = old is None and new in before.values()
        if new and new != old and present in (None, old) and not only_moved:
            changes.stale.append(path)
        elif old is None:
            changes.old[path] = None
        elif present and git.commit_of(top / path, old):
            changes.add(path, _since(top / path, old))
        elif present:
            fetch = shlex.join(["git", "-C", str(top / path), "fetch", "origin", old])
            message = f"the submodule {path} lacks the base's commit, {old[:8]}"
            changes.faults[path] = Problem(message, f"Run `{fetch}`.")
        elif new is None:
            _add_removed(top, path, old, changes)
    return changes


def _since(top: Path, commit: str) -> SubmoduleChanges:
    changes = submodule_changes(top, commit)
    paths = git.touched_since(top, commit)
    checkout = check_out(top, commit, paths)
    changes.faults |= checkout.faults
    for path in paths:
        if differ(checkout.files.get(path), read_blob(top / path, MAX_BYTES)):
            changes.old[path] = checkout.files.get(path)
    return changes


def _add_removed(top: Path, path: str, commit: str, changes: SubmoduleChanges) -> None:
    """git keeps the repository of a submodule that was removed, though a new clone lacks it."""
    kept = top / (git.ask(top, "rev-parse", "--git-path", f"modules/{path}") or "")
    # Its settings still name the folder that is gone.
    where = {"GIT_DIR": str(kept), "GIT_WORK_TREE": str(top)}
    if git.call(top, ["cat-file", "-e", commit], **where).returncode:
        changes.faults[path] = Problem(
            f"the base has the submodule {path}, which this clone lacks",
            f"Run `git clone --bare URL {shlex.quote(str(kept))}`, with the submodule's URL.",
        )
        return
    checkout = check_out(kept, commit, git.tree(top, commit, **where), bare=True)
    changes.add(path, SubmoduleChanges(dict(checkout.files), checkout.faults))
