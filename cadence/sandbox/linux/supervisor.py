"""Answers the system calls that the sandbox's seccomp filter holds back.

Landlock is the wall, but it has gaps: it does not stop `chmod`, it knows ports and not hosts, it
stops signals only since Linux 6.12, and it does not say what it denied. So the kernel also pauses
each such call until we have asked the policy, whatever program or library makes it.

A hostile program could change an argument after we have read it. Broken code does not.
"""

import errno
import fcntl
import os
import re
import select
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from cadence.sandbox.linux import syscalls
from cadence.sandbox.linux.addresses import Servers, fixed_name
from cadence.sandbox.linux.syscalls import PathArgument
from cadence_pytest_plugin.protocol.policy import ALTER, ALTER_LINK, Policy, opening

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_REQUEST, _RESPONSE = struct.Struct("=QIIiIQ6Q"), struct.Struct("=QqiI")
_SET_FLAGS, _WAKE_AT_ONCE = 0x40082104, 1
_CONTINUE = 1
_OPENS = ("open", "openat", "openat2", "creat")
_AT_CWD, _AT_NO_FOLLOW = -100, 0x100
_LONGEST_PATH, _LONGEST_ADDRESS, _MESSAGE_BYTES = 4096, 128, 64
# These mean another thing in our process than in the caller's.
_OWN_PROCESS = re.compile(r"^/+proc/(self|thread-self)(?=/)|^/+dev(?=/fd/)")
_STREAMS = {"/dev/stdin": "/dev/fd/0", "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


@dataclass(frozen=True)
class Call:
    """A paused system call."""

    pid: int
    name: str
    args: tuple[int, ...]

    def integer(self, position: int) -> int:
        """An argument of C's type `int`."""
        value: int = struct.unpack("=i", struct.pack("=I", self.args[position] & 0xFFFFFFFF))[0]
        return value

    def memory(self, address: int, length: int) -> bytes:
        file = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        try:
            return os.pread(file, length, address)
        finally:
            os.close(file)

    def path(self, position: int | None, folder: int | None) -> str:
        """A path that leads, from our process, to the file that the caller means."""
        descriptor = _AT_CWD if folder is None else self.integer(folder)
        start = f"/proc/{self.pid}/" + ("cwd" if descriptor == _AT_CWD else f"fd/{descriptor}")
        if position is None or not self.args[position]:
            return start
        name = os.fsdecode(self.memory(self.args[position], _LONGEST_PATH).partition(b"\0")[0])
        name = _OWN_PROCESS.sub(f"/proc/{self.pid}", _STREAMS.get(name, name))
        return os.path.join(start, name) if name else start


class Supervisor:
    def __init__(self, policy: Policy, keeper: int) -> None:
        """Every process of the run descends from `keeper`."""
        machine = syscalls.architecture()
        assert machine
        self._names = {number: name for name, number in machine.numbers.items()}
        self._policy, self._keeper, self._servers = policy, keeper, Servers(keeper)

    @contextmanager
    def answering(self, listener: int) -> Iterator[None]:
        # A signal can interrupt a call until we have taken it. Linux 6.6 can shorten that wait.
        with suppress(OSError):
            fcntl.ioctl(listener, _SET_FLAGS, _WAKE_AT_ONCE)
        stop, tell_to_stop = os.pipe()
        thread = threading.Thread(target=self._serve, args=(listener, stop), daemon=True)
        thread.start()
        try:
            yield
        finally:
            os.write(tell_to_stop, b"!")
            thread.join()
            for descriptor in (stop, tell_to_stop, listener):
                os.close(descriptor)

    def _serve(self, listener: int, stop: int) -> None:
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        waiting.register(stop, select.POLLIN)
        while waiting.poll() == [(listener, select.POLLIN)]:
            with suppress(OSError):  # The caller was killed meanwhile.
                request = fcntl.ioctl(listener, _RECEIVE, bytes(_REQUEST.size))
                ticket, pid, _, number, _, _, *args = _REQUEST.unpack(request)
                call = Call(pid, self._names[number], tuple(args))
                error, value = self._error_for(call), 0
                if error == 0 and call.name in _OPENS:
                    value = _hand_over_null_device(listener, ticket)
                response = _RESPONSE.pack(ticket, value, -(error or 0), _CONTINUE * (error is None))
                fcntl.ioctl(listener, _SEND, response)

    def _error_for(self, call: Call) -> int | None:
        """None lets the call go ahead. 0 makes it succeed without that."""
        try:
            if call.name == "kill":
                return self._error_for_signal(call.integer(0), call.integer(1))
            if call.name == "bind":
                name = fixed_name(call.memory(call.args[1], min(call.integer(2), _LONGEST_ADDRESS)))
                return None if not name or self._policy.allows_taking(name) else errno.EACCES
            if call.name.startswith(("connect", "send")):
                return None if self._may_reach(call) else errno.EACCES
            # What is opened for reading too would not give back what was written.
            pretending = self._policy.pretends and not _flags_of_open(call) & os.O_RDWR
            if self._may_change(call, pretending):
                return None
            return 0 if pretending else errno.EACCES
        except (OSError, ValueError, OverflowError, RecursionError, struct.error, psutil.Error):
            # We cannot read its arguments: they are invalid, or the process hides its memory.
            changes = syscalls.CHANGES.get(call.name)
            landlock_stops_it = changes and changes[0].how not in (ALTER, ALTER_LINK)
            return None if landlock_stops_it or call.name in (*_OPENS, "bind") else errno.EACCES

    def _may_change(self, call: Call, pretending: bool) -> bool:
        for change in syscalls.CHANGES.get(call.name) or _opened(call):
            how, path = change.how, call.path(change.path, change.folder)
            is_named = path != call.path(None, change.folder)
            if is_named and change.flags is not None and call.args[change.flags] & _AT_NO_FOLLOW:
                how = ALTER_LINK
            if not self._policy.allows_change(how, path, pretending):
                return False
        return True

    def _may_reach(self, call: Call) -> bool:
        for pointer, length in _addresses(call):
            if not (pointer and length):
                continue  # It sends on a socket that is connected already.
            raw = call.memory(pointer, min(length, _LONGEST_ADDRESS))
            protocol = os.getxattr(call.path(None, 0), "system.sockprotoname").decode()
            address = self._servers.foreign(raw, protocol, call.path(None, None))
            if address and not self._policy.allows_address(address):
                return False
        return True

    def _error_for_signal(self, pid: int, signal: int) -> int | None:
        """A negative pid is a group, 0 is the caller's own group, and -1 is everyone."""
        if pid == 0 or (pid != -1 and self._is_own(abs(pid))):
            return None
        if signal != 0:
            self._policy.note("signal", pid)
            return errno.EPERM
        try:  # It only asks whether the process exists, which Landlock would not tell it.
            os.kill(pid, 0)
        except OSError as error:
            return error.errno
        return 0

    def _is_own(self, pid: int) -> bool:
        try:
            return any(parent.pid == self._keeper for parent in psutil.Process(pid).parents())
        except psutil.NoSuchProcess:
            # A group may outlive its leader. If there is none either, the call gets its own error.
            return all(map(self._is_own, _members_of_group(pid)))
        except psutil.Error:
            return False


def _members_of_group(group: int) -> Iterator[int]:
    for pid in psutil.pids():
        with suppress(ProcessLookupError):
            if pid != group and os.getpgid(pid) == group:
                yield pid


def _flags_of_open(call: Call) -> int:
    """0 for any other call."""
    if call.name == "openat2":  # It takes a structure that starts with the flags.
        return int.from_bytes(call.memory(call.args[2], 8), "little")
    position = {"open": 1, "openat": 2}.get(call.name)
    return call.integer(position) if position else 0


def _opened(call: Call) -> list[PathArgument]:
    if how := opening(_flags_of_open(call)):
        return [PathArgument(how, 0) if call.name == "open" else PathArgument(how, 1, 0)]
    return []


def _hand_over_null_device(listener: int, ticket: int) -> int:
    """The caller's new descriptor, which swallows what it writes."""
    with open(os.devnull, "wb") as null:
        request = bytearray(struct.pack("=QIIII", ticket, 0, null.fileno(), 0, 0))
        return int(fcntl.ioctl(listener, _ADD_DESCRIPTOR, request))


def _addresses(call: Call) -> list[tuple[int, int]]:
    """Where in the caller's memory each address is, and how long."""
    if call.name == "connect":
        return [(call.args[1], call.integer(2))]
    if call.name == "sendto":
        return [(call.args[4], call.integer(5))]
    count = min(call.integer(2), 1024) if call.name == "sendmmsg" else 1
    headers = (call.memory(call.args[1] + index * _MESSAGE_BYTES, 12) for index in range(count))
    return [struct.unpack("=QI", header) for header in headers]
