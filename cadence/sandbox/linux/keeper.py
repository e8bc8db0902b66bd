"""A program that starts a command confined, and lets none of its processes outlive it.

Usage: python -I -S keeper.py CHANNEL RULESET COMMAND...

CHANNEL is a socket to the engine, and RULESET a Landlock ruleset or -1. The keeper adopts every
orphan of the command, so even a daemon stays its descendant. When the command ends, or the channel
closes because the engine is through or was killed, it kills them all.

It runs before every confined process, so it imports nothing of ours and little else.
"""

import ctypes
import os
import select
import signal
import socket
import struct
import sys

_SET_SUBREAPER, _NO_NEW_PRIVILEGES, _DROP_CAPABILITY = 36, 38, 24
_LANDLOCK_RESTRICT_SELF = 446
_SECCOMP_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 1 << 3, 1 << 5
# What root keeps, as in a Docker container: to own and read files, to change user, to signal and
# to listen. It can no longer set the clock, load modules, change the network or reboot.
_KEPT_CAPABILITIES = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 18, 29, 31}
_GUARD_VARIABLE = b"CADENCE_POLICY"
_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *args: int | bytes) -> int:
    words = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in (*args, 0, 0, 0)]
    result: int = getattr(_libc, function)(*words)
    return result


def _confine(ruleset: int) -> None:
    for capability in set(range(64)) - _KEPT_CAPABILITIES:
        _call("prctl", _DROP_CAPABILITY, capability)  # It fails for a user, who has none.
    if _call("prctl", _NO_NEW_PRIVILEGES, 1) or _call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset):
        raise OSError(ctypes.get_errno(), "Landlock could not be applied")
    os.close(ruleset)


def _install_filter(seccomp: int, program: bytes) -> int:
    """The listener's descriptor, or -1: a process can have one supervisor, and may have it."""
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):  # The first needs Linux 5.19.
        listener = _call("syscall", seccomp, _SECCOMP_SET_FILTER, flags, header)
        if listener >= 0:
            return listener
    return -1


def _become(command: list[str], channel: socket.socket, ruleset: int) -> None:
    os.setsid()
    # As we were given it: Python adds a locale to its own, and ignores two signals.
    with open("/proc/self/environ", "rb") as file:
        env = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if ruleset >= 0:
        _confine(ruleset)
    request = channel.recv(65536)
    seccomp, handover_flags = struct.unpack_from("=ii", request)
    listener = _install_filter(seccomp, request[8:]) if request[8:] else -1
    rights = []
    if listener >= 0:
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))]
        del env[_GUARD_VARIABLE]  # The supervisor sees all that the guard would.
    channel.sendmsg([b"%d" % os.getpid()], rights, handover_flags)
    channel.close()
    os.execvpe(command[0], command, env)


def _wait(child: int, channel: socket.socket) -> int:
    """The command's exit status, as a shell gives it."""
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    waiting = select.poll()
    waiting.register(woken, select.POLLIN)
    waiting.register(channel, select.POLLHUP)
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if pid == 0:
            if channel.fileno() in dict(waiting.poll()):
                return 128 + signal.SIGKILL
            os.read(woken, 4096)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parent = int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        if parent == os.getpid():
            found.append(int(name))
    return found


def _kill_all() -> None:
    """Each child that dies leaves us its own. A pid is not reused until we have waited for it."""
    try:
        while True:
            os.waitpid(-1, os.WNOHANG)
            children = _children()
            for pid in children:
                os.kill(pid, signal.SIGKILL)
            for pid in children:
                os.waitpid(pid, 0)
    except ChildProcessError:
        return


def main() -> None:
    channel, ruleset = socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2])
    _call("prctl", _SET_SUBREAPER, 1)
    child = os.fork()
    if child == 0:
        try:
            _become(sys.argv[3:], channel, ruleset)
        except BaseException as error:
            print(f"{sys.argv[3]} cannot be started: {error}", file=sys.stderr, flush=True)
        os._exit(127)
    # Or a pipe to the command would stay open after the command has gone.
    os.closerange(3, channel.fileno())
    os.closerange(channel.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
    status = _wait(child, channel)
    _kill_all()
    os._exit(status)


if __name__ == "__main__":
    main()
