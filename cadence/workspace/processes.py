"""Child processes and temporary folders that end with us, even if we are killed."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cadence.base.redact import redacted_sparingly
from cadence.errors import CadenceError

Progress = Callable[[str], None]
"""Told what is being done, and again several times a second. It may raise to cancel the work."""

TICK = 0.2
_WAITS_IN_A_TICK = 20
"""Each is short, since `Popen.wait` looks ever more seldom."""
_GRACE_SECONDS = 2
_LEAST_FREE_BYTES = 128 * 1024
_REMOVE = 'chmod -R u+rwx "$0"; rm -rf "$0"'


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
    """If the disk fills up meanwhile, the error says so."""
    with _naming_a_full_disk():
        folder = Path(tempfile.mkdtemp(prefix="cadence-")).resolve()
        with _if_we_die(f"sleep {_GRACE_SECONDS + 1}; {_REMOVE}", folder):
            try:
                yield folder
            finally:
                with suppress(OSError):
                    remove(folder)


def remove(path: Path) -> None:
    """Remove what a child process has left there. No link is followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # It holds read-only folders, or is endlessly deep.
        if sys.platform == "win32":
            shutil.rmtree(path, ignore_errors=True)
        else:
            subprocess.run(["/bin/sh", "-c", _REMOVE, path], capture_output=True)


def is_full_disk(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def check_space(folder: Path) -> None:
    """A run on a full disk fails in odd ways, for which its tests must not be blamed."""
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise _disk_is_full()


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            raise _disk_is_full() from error
        raise


def _disk_is_full() -> CadenceError:
    return CadenceError(
        f"There is no space left in {tempfile.gettempdir()}, where Cadence keeps its runs.",
        "Free some space there, or set TMPDIR to a folder on a larger disk.",
    )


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


def start(
    command: Sequence[str] | str,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    pass_fds: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Start a process away from our terminal and streams. A string is a shell command."""
    with log.open("wb") as output:
        try:
            return subprocess.Popen(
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


@contextmanager
def started(
    command: Sequence[str] | str,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    pass_fds: Sequence[int] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """The same, for a process whose group ends with the block."""
    process = start(command, folder, env, log, pass_fds)
    with process, owning_group(process.pid), interrupting(process, process.pid):
        yield process


@contextmanager
def interrupting(process: subprocess.Popen[bytes], group: int) -> Iterator[None]:
    """If the block is cancelled, pass that on, and give fixtures a moment to undo what they did."""
    try:
        yield
    except BaseException:
        if process.poll() is None:
            kill_group(group, "SIGINT")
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
        for _ in range(_WAITS_IN_A_TICK):
            with suppress(subprocess.TimeoutExpired):
                return process.wait(TICK / _WAITS_IN_A_TICK)
    return None


def tail(log: Path, lines: int = 15) -> str:
    if not log.exists():  # The process has removed it.
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8000))
        # Before it is cut, since a line alone may not show that it is part of a secret.
        output = redacted_sparingly(file.read().decode(errors="replace"))
        return "\n".join(output.strip().splitlines()[-lines:])
