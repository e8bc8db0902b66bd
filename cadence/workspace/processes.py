"""Child processes and temporary folders that end with us, even if we are killed."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cadence.errors import CadenceError

Progress = Callable[[str], None]
"""Told what is being done, and again several times a second. It may raise to cancel the work."""

TICK = 0.2
_GRACE_SECONDS = 2


def silent(message: str) -> None:
    """A Progress that tells nobody."""


@contextmanager
def _if_we_die(script: str, argument: object) -> Iterator[None]:
    """Have a shell run the script if its pipe from us closes before we are through."""
    if sys.platform == "win32":
        yield
        return
    command = ["/bin/sh", "-c", f"read _ || {{ {script}; }}", str(argument)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as guard:
        try:
            yield
        finally:
            guard.kill()


@contextmanager
def temporary_folder() -> Iterator[Path]:
    holder = tempfile.TemporaryDirectory(prefix="cadence-", ignore_cleanup_errors=True)
    with _if_we_die(f'sleep {_GRACE_SECONDS + 1}; rm -rf "$0"', holder.name), holder as name:
        yield Path(name).resolve()


def kill_group(pid: int, signal_name: str = "SIGKILL") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, getattr(signal, signal_name))


@contextmanager
def owning_group(pid: int) -> Iterator[None]:
    """End the process and its children when the block ends, or when we do."""
    with _if_we_die(f"kill -INT -$0; sleep {_GRACE_SECONDS}; kill -KILL -$0", pid):
        try:
            yield
        finally:
            kill_group(pid)


@contextmanager
def started(
    command: Sequence[str] | str,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    pass_fds: Sequence[int] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a process away from our terminal and streams. A string is a shell command."""
    try:
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=pass_fds,
                start_new_session=True,
            )
    except OSError as error:
        message = f"{command[0]} cannot be started: {error.strerror}."
        raise CadenceError(message, "Recreate the project's environment.") from error
    with process, owning_group(process.pid):
        try:
            yield process
        except BaseException:
            # Let fixtures undo what they did.
            kill_group(process.pid, "SIGINT")
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            raise


def wait(
    process: subprocess.Popen[bytes], seconds: float | None, tick: Callable[[], None]
) -> int | None:
    """The exit status, or None if the time ran out."""
    start = time.monotonic()
    while seconds is None or time.monotonic() - start < seconds:
        tick()
        with suppress(subprocess.TimeoutExpired):
            return process.wait(TICK)
    return None


def tail(log: Path, lines: int = 15) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8000))
        return "\n".join(file.read().decode(errors="replace").strip().splitlines()[-lines:])
