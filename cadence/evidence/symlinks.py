"""Symbolic links are nothing to prove, but a gate must see them change."""

import os

from cadence.evidence.change import Change, ChangedFile
from cadence.workspace import git


def with_symlinks(change: Change) -> list[ChangedFile]:
    """Every changed file. As in git, a link's contents are its target's name."""
    root, role = change.root, change.layout.role
    paths = git.touched_since(root, change.base)
    links = [path for path in paths if (root / path).is_symlink() and role(path) != "litter"]
    old = git.contents_at(root, change.base, links)
    found = (ChangedFile(p, role(p), old.get(p), os.fsencode(os.readlink(root / p))) for p in links)
    return [*change.files.values(), *(each for each in found if each.old != each.new)]
