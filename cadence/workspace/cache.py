"""The user's cache folder: private, small, and safe to delete at any moment."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from cadence.base.atomic import write_atomically

NO_CACHE = "CADENCE_NO_CACHE"
MOST_BYTES = 32 << 20
MOST_SECONDS = 24 * 60 * 60
"""No key holds the clock, so an entry must not grow old."""
_FORMAT = b"cadence-cache 1"


class Cache:
    """Bytes by key. An entry that is missing, old or damaged is just not found."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> bytes | None:
        path = self.folder / key
        try:
            age = time.time() - path.stat().st_mtime
            header, _, data = path.read_bytes().partition(b"\n")
        except OSError:
            return None
        return data if age <= MOST_SECONDS and header == _header(key, data) else None

    def put(self, key: str, data: bytes) -> None:
        """A folder that cannot be written costs only time, and so is no error."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            entry = _header(key, data) + b"\n" + data
            write_atomically(str(self.folder / key), entry, mode=0o600)
            self._prune()

    def _prune(self) -> None:
        """Keep the newest entries that fit."""
        entries = []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):  # Another run has pruned it.
                status = path.stat()
                entries.append((time.time() - status.st_mtime, status.st_size, path))
        room = MOST_BYTES
        for age, size, path in sorted(entries):
            room -= size
            if room < 0 or age > MOST_SECONDS:
                path.unlink(missing_ok=True)


def _header(key: str, data: bytes) -> bytes:
    return _FORMAT + b" " + hashlib.sha256(key.encode() + data).hexdigest().encode()


def user_cache(top: Path) -> Cache | None:
    """None in CI, if the user has turned it off, or if it would lie in the repository `top`."""
    if any(map(os.environ.get, ("CI", "GITHUB_ACTIONS", NO_CACHE))):
        return None
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(home, "cadence", "findings").resolve()
    return None if folder.is_relative_to(top) else Cache(folder)
