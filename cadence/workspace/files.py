"""Reading users' text, and writes that are atomic and locked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cadence.base.atomic import write_atomically
from cadence.base.encoding import ENCODING
from cadence.errors import CadenceError, FormatError

MAX_BYTES = 16 * 1024 * 1024
LOCK_SECONDS = 60


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The file's text, without a BOM and with `\\n` line ends."""
    try:
        if path.stat().st_size > limit:
            raise FormatError(path, None, f"is over the limit of {limit:,} bytes", "Split it.")
        return path.read_text(encoding=ENCODING)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(path, line, "is not UTF-8 text", "Save it as UTF-8.") from error
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise FormatError(path, None, problem, "Check the path and its permissions.") from error


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file in one step: a crash or a full disk leaves the old data or the new.

    It may be the user's own, so it keeps its permissions, and a link to it stays a link.
    """
    path = Path(os.path.realpath(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode if path.exists() else None
        write_atomically(str(path), data, mode=mode, durable=True)
    except OSError as error:
        raise CadenceError(
            f"{path} cannot be written ({error.strerror}), and is as it was.",
            "Free some space or correct the permissions, then try again.",
        ) from error


def with_line_ends_of(path: Path, text: str) -> str:
    """So that our edit of a user's file shows only the lines that changed."""
    return text.replace("\n", "\r\n") if path.exists() and b"\r\n" in path.read_bytes() else text


@contextmanager
def locked(path: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Hold a lock that the system releases if the process dies. It is not re-entrant."""
    import filelock

    try:
        with filelock.FileLock(path, timeout=seconds):
            yield
    except filelock.Timeout as error:
        raise CadenceError(
            f"Another cadence command holds {path}.", "Wait for it to end, then try again."
        ) from error
