"""Files as they were when they were measured, found again by their digests."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cadence.workspace.repository import git

_MOST_COMMITS = 50


def find_version(root: Path, base: str, path: str, digest: str) -> bytes | None:
    """In the tree, or else in one of the first commits that touched it after the base."""
    for data in _versions(root, base, path):
        # git may have changed the line ends on the way in or out.
        unix = data.replace(b"\r\n", b"\n")
        spellings = (data, unix, unix.replace(b"\n", b"\r\n"))
        if any(hashlib.sha256(each).hexdigest() == digest for each in spellings):
            return data
    return None


def _versions(root: Path, base: str, path: str) -> Iterator[bytes]:
    file = root / path
    with suppress(OSError):
        if file.is_file() and file.resolve().is_relative_to(root):
            yield file.read_bytes()
    commits = f"{base}..HEAD" if base else "HEAD"
    log = git.ask(root, "log", "--reverse", "--format=%H", commits, "--", f":(literal){path}")
    for commit in (log or "").split()[:_MOST_COMMITS]:
        yield from git.contents_at(root, commit, [path]).values()
