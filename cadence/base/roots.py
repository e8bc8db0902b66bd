"""Finds the project and the git repository around a folder.

Paths are strings with their links resolved, because a hook cannot wait for pathlib to load.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

HOME = ".cadence"
"""The folder that marks a project's root, and holds our files."""


def project_root(start: str) -> str | None:
    """The nearest folder that holds `.cadence/`, or None.

    The search ends at the top of the repository: a submodule is no part of the project around it.
    """
    for folder in walk_up(start):
        if os.path.isdir(os.path.join(folder, HOME)):
            return folder
    return None


def repository_top(start: str) -> str | None:
    """The top of the git repository, worktree or submodule around the folder, or None."""
    *_, last = walk_up(start)
    return last if _is_top(last) else None


def walk_up(start: str) -> Iterator[str]:
    """The folder and its parents, as far as the top of its repository or else of the disk."""
    folder = os.path.realpath(start)
    yield folder
    while not _is_top(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder


def _is_top(folder: str) -> bool:
    # In a worktree or a submodule, `.git` is a file.
    return os.path.lexists(os.path.join(folder, ".git"))
