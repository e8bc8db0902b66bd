"""Symbolic links are nothing to prove, but a gate must see them change."""

from cadence.evidence.change.diff import Change, ChangedFile
from cadence.workspace.repository.checkout import Blob, Mode


def with_symlinks(change: Change) -> list[ChangedFile]:
    """Every changed file. As in git, a link's contents are its target's name."""
    links = (f for f in change.incidental if isinstance(f.new, Blob) and f.new.mode is Mode.LINK)
    return [*change.files.values(), *links]
