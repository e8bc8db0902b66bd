"""Gives the copy a git repository of its own, for code that asks git for a version or for files."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from cadence.workspace.repository import git

_SHARED = ("config", "packed-refs", "refs", "reftable", "shallow", "info")
_OF_THE_WORKTREE = ("HEAD", "index", "sharedindex.*", "info", "config.worktree")
# Later values win. The original may be bare, name its own work tree, or keep a daemon.
_SETTINGS = b"\n[core]\n\tbare = false\n\tworktree = ..\n\tfsmonitor = false\n[gc]\n\tauto = 0\n"


def copy_repository(top: Path, copy: Path, linked: Iterable[str]) -> None:
    """Copy the index, refs and settings, and borrow the objects.

    `git clone` would write no index, drop the remotes, and refuse a checkout of another owner.
    """
    answer = git.run(top, "rev-parse", "--git-dir", "--git-common-dir")
    own, shared = ((top / os.fsdecode(line)).resolve() for line in answer.splitlines())
    target = copy / ".git"
    for folder in ("objects/info", "refs", "info"):
        (target / folder).mkdir(parents=True)
    for source, patterns in ((shared, _SHARED), (own, _OF_THE_WORKTREE)):
        for path in (path for pattern in patterns for path in source.glob(pattern)):
            if path.is_dir():
                shutil.copytree(path, target / path.name, dirs_exist_ok=True)
            else:
                shutil.copy2(path, target / path.name)
    (target / "objects/info/alternates").write_bytes(os.fsencode(shared / "objects") + b"\n")
    for name in ("config", "config.worktree"):
        _append(target / name, _SETTINGS)
    # A pattern such as `data/` matches a folder, and not the link that stands for it.
    _append(target / "info/exclude", b"".join(b"\n/" + os.fsencode(name) for name in linked))
    if own != shared and (shared / "reftable").is_dir():  # There, HEAD is no file.
        head = git.run(top, "rev-parse", "HEAD").decode().strip()
        git.run(copy, "update-ref", "--no-deref", "HEAD", head)


def _append(path: Path, text: bytes) -> None:
    with path.open("ab") as file:
        file.write(text)
