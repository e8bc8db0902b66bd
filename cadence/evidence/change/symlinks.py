"""Symbolic links are nothing to prove, but a gate must see them change."""

from cadence.evidence.change.diff import Change, ChangedFile
from cadence.workspace.repository.checkout import Blob, Mode


def with_symlinks(change: Change) -> list[ChangedFile]:
    """Every changed file. As in git, a link's contents are its target's name."""
    files = list(change.files.values())
    for file in change.incidental:
        if isinstance(file.new, Blob) and file.new.mode is Mode.LINK:
            files.append(file)
    return files
