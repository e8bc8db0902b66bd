"""Reading users' text, and writes that are atomic and locked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cadence.errors import CadenceError, FormatError

MAX_BYTES = 16 * 1024 * 1024
LOCK_SECONDS = 60


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The file's text, without a BOM and with `\\n` line ends."""
    try:
        if path.stat().st_size > limit:
            raise FormatError(path, None, f"is over the limit of {limit:,} bytes", "Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(path, line, "is not UTF-8 text", "Save it as UTF-8.") from error
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise FormatError(path, None, problem, "Check the path and its permissions.") from error


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file in one step: a crash or a full disk leaves the old data or the new."""
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        raise CadenceError(
            f"{path} cannot be written ({error.strerror}), and is as it was.",
            "Free some space or correct the permissions, then try again.",
        ) from error
    finally:
        if partial.exists():
            partial.unlink()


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
