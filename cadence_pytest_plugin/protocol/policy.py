"""What a run in the sandbox may touch, and the log of what it was denied or has reached.

Two enforcers ask the same questions here: the engine's supervisor of system calls on Linux, and
the guard inside each Python process elsewhere. They talk to the engine through two files.
"""

from __future__ import annotations

import json
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SHARED_MEMORY = "/dev/shm"

# The ways to change a file. They differ in whether a link is followed, and in when the call
# would have failed by itself.
WRITE = "write"
"""Open an existing file for writing, or truncate it."""
WRITE_OR_CREATE = "write-or-create"
CREATE = "create"
"""Make a folder, a link or a socket, where nothing may exist yet."""
REPLACE = "replace"
"""Be the target of a rename."""
REMOVE = "remove"
ALTER = "alter"
"""Change the mode, owner, times or attributes."""
ALTER_LINK = "alter-link"

# Python and git try to refresh these caches wherever they are, and carry on if they cannot.
_OPTIONAL_WRITES = (f"{os.sep}__pycache__", f"{os.sep}.git{os.sep}objects{os.sep}")
# Where a descriptor leads when it is a pipe, a socket or a file in memory.
_NO_FILES = ("/proc/", "/dev/fd/", "/memfd:")


class Policy:
    """The rules of one run, read from its file. Each `allows_…` method logs its refusals."""

    def __init__(self, path: str) -> None:
        self.path = path
        # Tests may mock these in their modules, or fake the whole file system.
        self._open, self._read, self._write, self._close = os.open, os.read, os.write, os.close
        self._clock, self._encode, self._decode = time.monotonic, json.dumps, json.loads
        rules = self._rules()
        self.log: str = rules["log"]
        self.is_alone: bool = rules["alone"]
        """The kernel confines nothing here."""
        self.pretends: bool = rules["pretend"]
        self.writable: list[str] = rules["writable"]
        self.granted: list[str] = rules["granted"]
        """The user's own `writable` paths. Like servers, they keep state from run to run."""
        self.devices: list[str] = rules["devices"]

    def _contents(self, path: str) -> bytes:
        file, chunks = self._open(path, os.O_RDONLY), []
        try:
            while chunk := self._read(file, 65536):
                chunks.append(chunk)
        finally:
            self._close(file)
        return b"".join(chunks)

    def _rules(self) -> dict[str, Any]:
        rules: dict[str, Any] = self._decode(self._contents(self.path))
        return rules

    def note(self, event: str, target: object) -> None:
        """Add an event to the log, which the engine and every process of the run can read."""
        line = self._encode([event, str(target), self._clock()]).encode() + b"\n"
        try:
            file = self._open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            try:
                self._write(file, line)
            finally:
                self._close(file)
        except OSError:
            return  # The run is over, or the disk is full, which the engine looks for itself.

    def has_noted(self, event: str, target: object) -> bool:
        """Whether any process of the run has logged this event."""
        return self._encode([event, str(target)])[:-1].encode() in self._contents(self.log)

    def allows_change(self, how: str, path: str, pretending: bool = False) -> bool:
        """`path` is absolute. A call that would fail anyway is let through, to get its own error.

        If the caller is `pretending` that what is refused succeeds, a refusal is not logged.
        """
        folder, name = os.path.split(path)
        # The kernel follows even a last link if the path ends in a slash.
        if how in (WRITE, WRITE_OR_CREATE, ALTER) or name in ("", os.curdir, os.pardir):
            path = os.path.realpath(path)
        else:
            path = os.path.join(os.path.realpath(folder), name)
        # To remove or replace a thing is to change the folder that holds it.
        changed = os.path.dirname(path) if how in (REMOVE, REPLACE) else path
        if _is_within(changed, self.writable) or path.startswith(_NO_FILES):
            return True
        for place in self.granted:
            if _is_within(changed, [place]):
                self.note("reached", place)
                return True
        if how in (WRITE, WRITE_OR_CREATE) and _is_within(path, self.devices):
            return True
        if self._is_own_memory(how, path):
            return True
        if pretending and not os.path.lexists(path):
            return False  # Its folder may have been made only in pretence.
        if not _would_take_effect(how, path):
            return True
        if not pretending and not any(cache in path for cache in _OPTIONAL_WRITES):
            self.note("change", path)
        return False

    def _is_own_memory(self, how: str, path: str) -> bool:
        """Whether it is shared memory that this run made, or is about to make.

        `multiprocessing` keeps its locks in a folder that the whole machine shares.
        """
        if not path.startswith(SHARED_MEMORY + "/"):
            return False
        name = path.split("/")[3]
        if os.path.lexists(f"{SHARED_MEMORY}/{name}"):
            return self.has_noted("memory", name)
        if _would_take_effect(how, path):
            if not self.allows_taking(path):
                return False
            self.note("memory", name)
        return True

    def allows_taking(self, name: str) -> bool:
        """Whether the run may take a name that the machine has only once, such as a fixed port.

        A run beside another may not, since that one may need it.
        """
        if self._rules()["beside"]:
            self.note("reach", name)
            return False
        return True

    def allows_address(self, address: str) -> bool:
        """Whether the run may reach a server that it did not start: `host:port`, or a socket's path."""
        if _is_within(address, self.writable):
            return True
        # Read each time, since the forks of one process serve the control and then mutants.
        reachable = self._rules()["reachable"]
        if reachable is None or address in reachable:
            self.note("reached", address)
            return True
        self.note("reach", address)
        return False


def _is_within(path: str, places: list[str]) -> bool:
    return any(path == place or path.startswith(os.path.join(place, "")) for place in places)


def _would_take_effect(how: str, path: str) -> bool:
    """Whether the call would change anything, rather than fail for a reason of its own."""
    if os.path.lexists(path):
        return how != CREATE
    return how in (CREATE, REPLACE, WRITE_OR_CREATE) and os.path.isdir(os.path.dirname(path))


def opening(flags: int) -> str | None:
    """How a call of `open` with these flags changes its file. None if it only reads."""
    if flags & os.O_CREAT:
        return CREATE if flags & os.O_EXCL else WRITE_OR_CREATE
    return WRITE if flags & (os.O_WRONLY | os.O_RDWR | os.O_TRUNC) else None
