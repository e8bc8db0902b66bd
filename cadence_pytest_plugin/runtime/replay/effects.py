"""Keeps a replayed call from having any effect outside its own process.

Nobody chose its arguments, so it may do anything. The sandbox confines the whole run. This goes
further, since the test that lent the arguments must go on undisturbed: a call that writes a file,
starts a process or uses a socket is stopped, and is not compared.
"""

from __future__ import annotations

import os
import stat
import sys
import time

from cadence_pytest_plugin.protocol.environment import PLUGIN_FOLDER
from cadence_pytest_plugin.protocol.policy import opening

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FORBIDDEN = (
    *("socket.connect", "socket.bind", "socket.send", "socket.get", "subprocess.", "shutil."),
    *("os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.kill", "os.remove"),
    *("os.rename", "os.mkdir", "os.rmdir", "os.link", "os.symlink", "os.truncate", "os.chmod"),
    *("os.chown", "os.utime", "builtins.input"),
)


class Barrier:
    """Install it only in a fork that will end, since an audit hook cannot be removed."""

    def __init__(self) -> None:
        self.is_up = False
        self.was_hit = False
        _drop_sockets()
        sys.addaudithook(self._audit)
        vars(time)["sleep"] = lambda seconds: None  # A wait would only use up the call's time.

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self.is_up:
            return
        if not (event.startswith(_FORBIDDEN) or (event == "open" and opening(args[2]))):
            return
        asker = sys._getframe(1).f_code.co_filename
        if asker.startswith(PLUGIN_FOLDER):
            return  # A mutant notes that it has run.
        # An import tries to write its cache, and carries on if it cannot.
        self.was_hit |= not asker.startswith("<frozen importlib")
        raise PermissionError(f"a replay may not use {event}")


def _drop_sockets() -> None:
    """A fork shares its parent's connections, such as one to a server that the test started."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        try:
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.dup2(nothing, descriptor)
        except OSError:
            continue  # It was the listing's own.
