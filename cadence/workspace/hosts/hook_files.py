"""Which files hold a host's hooks, so that `uninstall` and `doctor` need no `--settings`.

A file of the user's choosing is noted in git's local configuration. Unlike `.cadence/local/`,
that exists before `cadence init`, and it keeps this machine's paths out of commits.
"""

import os
from pathlib import Path

from cadence.workspace.repository import git


def usual(default: str) -> list[str]:
    """The host's own file, and its twin that stays out of git."""
    return [default, Path(default).with_suffix(".local.json").as_posix()]


def noted(root: Path, host: str) -> list[str]:
    """Paths from the project's root, or absolute ones."""
    listing = git.ask(root, "config", "--local", "--null", "--get-all", _key(root, host))
    return list(filter(None, (listing or "").split("\0")))


def note(root: Path, host: str, name: str) -> bool:
    """Says whether it could, which it cannot outside a repository."""
    if _tidy(name) in noted(root, host):
        return True
    return git.ask(root, "config", "--local", "--add", _key(root, host), _tidy(name)) is not None


def forget(root: Path, host: str, name: str) -> None:
    git.ask(
        root, "config", "--local", "--fixed-value", "--unset-all", _key(root, host), _tidy(name)
    )


def _tidy(name: str) -> str:
    return Path(os.path.normpath(name)).as_posix()


def _key(root: Path, host: str) -> str:
    # Several projects may share a repository.
    below_top = git.ask(root, "rev-parse", "--show-prefix") or ""
    return f"cadence.{below_top}{host}.settings"
