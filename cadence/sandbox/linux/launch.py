"""Starts a command under the keeper, and under Landlock and the supervisor where they work."""

import os
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cadence.errors import CadenceError
from cadence.sandbox.linux import landlock, syscalls
from cadence.sandbox.linux.supervisor import Supervisor
from cadence.workspace import processes
from cadence_pytest_plugin.protocol.policy import SHARED_MEMORY, Policy

_KEEPER = Path(__file__).with_name("keeper.py")
_START_SECONDS = 60


@dataclass(frozen=True)
class Kept:
    keeper: subprocess.Popen[bytes]
    """It ends after the command and all of its processes, with the command's status."""
    pid: int
    is_supervised: bool


@contextmanager
def kept(
    command: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    log: Path,
    pass_fds: Sequence[int],
    policy: Policy | None,
) -> Iterator[Kept]:
    """Without a policy, the command is not confined, and only its processes are looked after."""
    with ExitStack() as supervision, ExitStack() as stack:
        channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, ExitStack() as rules:
            ruleset, inherited = -1, [*pass_fds, theirs.fileno()]
            if policy:
                writable = [*policy.writable, *policy.granted, SHARED_MEMORY]
                ruleset = rules.enter_context(landlock.ruleset(writable, policy.devices))
                inherited.append(ruleset)
            keeping = [sys.executable, "-I", "-S", str(_KEEPER), str(theirs.fileno()), str(ruleset)]
            keeper = processes.start([*keeping, *command], cwd, env, log, inherited)
        stack.callback(keeper.wait)
        stack.enter_context(channel)  # Closing it is what ends the run.
        supervisor = Supervisor(policy, keeper.pid) if policy and _can_watch(keeper.pid) else None
        pid, listeners = _handshake(channel, supervisor is not None, log)
        if supervisor and listeners:
            supervision.enter_context(supervisor.answering(listeners[0]))
        with processes.interrupting(keeper, pid):
            yield Kept(keeper, pid, bool(listeners))


def _can_watch(pid: int) -> bool:
    """The supervisor reads each call's arguments from the caller, which a system may forbid."""
    with suppress(OSError), open(f"/proc/{pid}/mem", "rb"):
        return syscalls.architecture() is not None
    return False


def _handshake(channel: socket.socket, supervise: bool, log: Path) -> tuple[int, list[int]]:
    """Send the filter. Returns the command's pid, and the filter's listener if it took effect."""
    machine = syscalls.architecture() if supervise else None
    request = struct.pack("=ii", machine.seccomp if machine else 0, syscalls.HANDOVER_FLAGS)
    channel.settimeout(_START_SECONDS)
    with suppress(OSError, ValueError):
        channel.send(request + (syscalls.filter_program() if machine else b""))
        pid, listeners, _, _ = socket.recv_fds(channel, 32, 1)
        for listener in listeners:
            os.set_inheritable(listener, False)
        return int(pid), listeners
    raise CadenceError(
        f"The sandbox did not start: {processes.tail(log, 1) or 'no answer'}",
        'On a disposable machine, set `sandbox = "off"` in .cadence/config.toml. '
        "`verify changes` reads that key from the base, if the base has the file.",
    )
