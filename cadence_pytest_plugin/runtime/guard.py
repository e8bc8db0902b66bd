"""Enforces the sandbox's policy inside a Python process, from Python's audit events.

It stands in where the engine cannot supervise system calls. It sees what Python code does, and
nothing that native code does. Where the kernel confines nothing either, it lets no program start
but a Python that will load this guard too.
"""

from __future__ import annotations

import errno
import functools
import os
import shutil
import socket
import subprocess
import sys
from typing import Any
from urllib.parse import unquote

from cadence_pytest_plugin.protocol import policy
from cadence_pytest_plugin.protocol.environment import BOOT, GUARD
from cadence_pytest_plugin.protocol.policy import (
    ALTER,
    ALTER_LINK,
    CREATE,
    REMOVE,
    REPLACE,
    WRITE,
    WRITE_OR_CREATE,
    Policy,
)

# For each event: how it changes a file, and where its arguments hold the path and the
# descriptor of the folder that the path is relative to.
_CHANGES: dict[str, list[tuple[str, int, int | None]]] = {
    "os.remove": [(REMOVE, 0, 1)],
    "os.rmdir": [(REMOVE, 0, 1)],
    "os.mkdir": [(CREATE, 0, 2)],
    "os.rename": [(REMOVE, 0, 2), (REPLACE, 1, 3)],
    "os.link": [(ALTER, 0, 2), (CREATE, 1, 3)],  # A hard link would be a way in.
    "os.symlink": [(CREATE, 1, 2)],
    "os.truncate": [(WRITE, 0, None)],
    "os.chmod": [(ALTER, 0, 2)],
    "os.chown": [(ALTER, 0, 3)],
    "os.utime": [(ALTER, 0, 3)],
    "os.chflags": [(ALTER, 0, None)],
    "os.lchflags": [(ALTER_LINK, 0, None)],
    "os.setxattr": [(ALTER, 0, None)],
    "os.removexattr": [(ALTER, 0, None)],
}
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::", "")
_installed: list[Guard] = []


def install() -> None:
    """Start guarding this process, once, if its environment names a policy."""
    path = os.environ.get(GUARD, "")
    if not _installed and os.path.isfile(path):
        _installed.append(Guard(Policy(path)))


class Guard:
    """An audit hook that raises `PermissionError` for what the policy refuses.

    Each method in `_checks` takes its event's arguments, and returns whether the call may go on.
    """

    def __init__(self, rules: Policy) -> None:
        self._policy = rules
        self._session = os.getsid(0) if hasattr(os, "getsid") else None
        self._checks: dict[str, Any] = {
            **{event: functools.partial(self._changing, event) for event in _CHANGES},
            "open": self._opening,
            "sqlite3.connect": self._opening_database,
            "socket.bind": self._binding,
            **dict.fromkeys(("socket.connect", "socket.sendto", "socket.sendmsg"), self._reaching),
            **dict.fromkeys(("os.kill", "os.killpg"), self._signalling),
        }
        if rules.is_alone:
            self._checks |= {
                "subprocess.Popen": lambda path, args, cwd, env: self._starting(path, args, env),
                "os.spawn": lambda mode, path, args, env: self._starting(path, args, env),
                **dict.fromkeys(("os.exec", "os.posix_spawn"), self._starting),
                **dict.fromkeys(("os.system", "os.startfile"), self._starting_shell),
            }
        self._note_own_process()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._note_own_process)
        self._watch_results()
        sys.addaudithook(self._audit)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        check = self._checks.get(event)
        if check and not check(*args):
            raise PermissionError(errno.EACCES, f"Cadence's sandbox denies {event}")

    def _note_own_process(self) -> None:
        self._policy.note("process", os.getpid())

    def _watch_results(self) -> None:
        """Note each new port and pid, which an audit event cannot tell, as it precedes its call."""
        note, bind, start = self._policy.note, socket.socket.bind, subprocess.Popen.__init__

        def noting_bind(sock: socket.socket, address: Any) -> None:
            bind(sock, address)
            name = sock.getsockname()
            note("server", name[1] if isinstance(name, tuple) else name)

        @functools.wraps(start)
        def noting_start(process: Any, *args: Any, **options: Any) -> None:
            start(process, *args, **options)
            note("process", process.pid)

        socket.socket.bind = noting_bind  # type: ignore[method-assign, assignment]
        subprocess.Popen.__init__ = noting_start  # type: ignore[method-assign, assignment]

    # Files

    def _allows(self, how: str, path: Any, folder: int | None = None) -> bool:
        if isinstance(path, int):
            return self._policy.allows_change(how, _path_of(path))
        start = os.getcwd() if folder is None or folder < 0 else _path_of(folder)
        return self._policy.allows_change(how, os.path.join(start, os.fsdecode(path)))

    def _changing(self, event: str, *args: Any) -> bool:
        return all(
            self._allows(how, args[path], None if folder is None else args[folder])
            for how, path, folder in _CHANGES[event]
        )

    def _opening(self, path: Any, mode: object, flags: int) -> bool:
        how = policy.opening(flags)
        if how is None or isinstance(path, int) or path == self._policy.log:
            return True
        return self._allows(how, path)

    def _opening_database(self, database: Any) -> bool:
        """SQLite writes from native code, so to connect is to write."""
        name = os.fsdecode(database)
        if name.startswith("file:"):
            name, _, options = unquote(name.removeprefix("file:")).partition("?")
            if {"mode=ro", "mode=memory", "immutable=1"} & set(options.split("&")):
                return True
        return name in ("", ":memory:") or self._allows(WRITE_OR_CREATE, name)

    # The network

    def _binding(self, sock: Any, address: Any) -> bool:
        is_file = isinstance(address, str) and address[:1] not in ("", "\0")
        return not is_file or self._allows(CREATE, address)

    def _reaching(self, sock: Any, address: Any) -> bool:
        if address is None:
            return True
        if not isinstance(address, tuple):
            if self._policy.has_noted("server", address):
                return True
            name = os.fsdecode(bytes(address) if isinstance(address, bytearray) else address)
            return self._policy.allows_address(name if name[:1] == "\0" else os.path.realpath(name))
        host, port = address[:2]
        is_local = host in _LOCAL_HOSTS or host == socket.gethostname()
        if is_local and self._policy.has_noted("server", port):
            return True
        return self._policy.allows_address(f"{host}:{port}")

    # Processes

    def _signalling(self, pid: int, signal: int) -> bool:
        only_asks = signal == 0 and sys.platform != "win32"  # There, signal 0 is Ctrl-C.
        if only_asks or pid == 0 or (pid != -1 and self._is_own(abs(pid))):
            return True
        self._policy.note("signal", pid)
        return False

    def _is_own(self, pid: int) -> bool:
        if self._policy.has_noted("process", pid):
            return True
        try:
            return self._session is not None and os.getsid(pid) == self._session
        except ProcessLookupError:
            return True  # The call gets its own error.

    def _starting(self, program: Any, args: Any, env: Any) -> bool:
        words = [os.fsdecode(word) for word in ([args] if isinstance(args, (str, bytes)) else args)]
        name = os.fsdecode(program or words[0])
        env = os.environ if env is None else env
        if _is_our_python(shutil.which(name, path=env.get("PATH"))) and _loads_guard(words, env):
            return True
        return self._starting_shell(os.path.basename(name))

    def _starting_shell(self, command: Any, *more: object) -> bool:
        self._policy.note("start", os.fsdecode(command))
        return False


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return f"/dev/fd/{descriptor}"


def _is_our_python(program: str | None) -> bool:
    """Whether it is this interpreter, or a script that names it on its first line."""
    if program is None:
        return False
    if os.path.samefile(program, sys.executable):
        return True
    with open(program, "rb") as file:
        first_line = file.readline(1024).strip()
    named = first_line[2:]
    return first_line[:2] == b"#!" and os.path.isfile(named) and _is_our_python(os.fsdecode(named))


def _loads_guard(words: list[str], env: Any) -> bool:
    """Whether this Python will run our `sitecustomize`, which the flags -I, -E and -S keep out."""
    for word in words[1:]:
        if word in ("-c", "-m"):
            break
        if word[:1] == "-" and word[1:2] not in "-WX" and set(word) & set("IES"):
            return False
    return GUARD in env and BOOT in str(env.get("PYTHONPATH")).split(os.pathsep)
