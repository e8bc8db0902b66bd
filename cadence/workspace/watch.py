"""Notices an edit to any file that git records or would record, since a run cannot vouch for it."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cadence.errors import CadenceError
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import read_blob

_STANDARD_OUTPUTS = (1, 2)
_END_OF_A_PROGRESS_LINE = re.compile(rb" \(\d+ s\)\s*\Z")


class Watch:
    """Covers the whole repository, with its submodules. Paths are from its top."""

    def __init__(self, top: Path, is_ignored: Callable[[str], bool]) -> None:
        self._top, self._is_ignored = top, is_ignored
        self._commits: dict[str, str | None] = {}
        """Where HEAD was in each repository, since a commit during the run edits nothing."""
        self._digests: dict[str, str] = {}
        self.accepted: set[str] = set()

    def start(self) -> None:
        self._digests = {path: self._digest(path) for path in self._differing()}

    def differences_from(self, commit: str) -> dict[str, str]:
        """The digest of each file that differs from the commit. Committing them changes none."""
        self._commits[""] = commit
        return {path: self._digest(path) for path in self._differing()}

    def accept(self, paths: Iterable[str]) -> None:
        """Take these files as they are now."""
        for path in paths:
            self._digests[path] = self._digest(path)
            self.accepted.add(path)

    def edited(self) -> list[str]:
        """Since `start`. Before that, no test has run, and so there is no run to spoil."""
        if not self._commits:
            return []
        # A file that did not differ from its commit then, and does now, needs no digest.
        paths = {path for path in self._differing() if path not in self._digests}
        paths |= {path for path, digest in self._digests.items() if self._digest(path) != digest}
        return sorted(path for path in paths if not self._is_our_log(path))

    def check(self) -> None:
        if edited := self.edited():
            raise edited_during_the_run(self._top / edited[0])

    def _differing(self, prefix: str = "") -> Iterator[str]:
        folder = self._top / prefix
        if prefix not in self._commits:
            self._commits[prefix] = git.commit_of(folder, "HEAD")
        commit, entries = self._commits[prefix], git.index(folder)
        paths = git.touched_since(folder, commit) if commit else git.files(folder)
        paths += [path for path, entry in entries.items() if entry.is_unwatched]
        yield from (prefix + path for path in paths if not self._is_ignored(prefix + path))
        for path, entry in entries.items():
            if entry.is_submodule and (folder / path / ".git").exists():
                yield from self._differing(f"{prefix}{path}/")

    def _is_our_log(self, name: str) -> bool:
        """As with `cadence settle 2> log.txt`, or `cadence settle 2>&1 | tee log.txt`."""
        path = self._top / name
        for descriptor in _STANDARD_OUTPUTS:
            with suppress(OSError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    return True
        # Where a pipe leads cannot be asked, so its file is known by what we last wrote.
        text = read_blob(path, MAX_BYTES) or b""
        if name.endswith(".py") or not _END_OF_A_PROGRESS_LINE.search(text):
            return False
        return name not in git.index(self._top)

    def _digest(self, path: str) -> str:
        blob = read_blob(self._top / path, MAX_BYTES)
        return "" if blob is None else f"{blob.mode.value} {hashlib.sha256(blob).hexdigest()}"


def edited_during_the_run(path: Path) -> CadenceError:
    return CadenceError(
        f"{os.path.relpath(path)} changed while the tests ran, so they say nothing of it.",
        "Run this again when edits have ended. If a test or a tool writes it, have git ignore it.",
    )
