"""Imports pytest once, and then forks for each variant that must be collected anew.

Importing pytest is most of its start. The template has loaded nothing of the project, so each of
its forks is as good as a new process.
"""

from __future__ import annotations

import importlib
import os
import sys
import threading
from collections.abc import Collection

_START_AGAIN = 75
"""The exit status by which a fork asks for the next."""
_RECORDER = ("cadence_pytest_plugin.recorder.launch", "cadence_pytest_plugin.runtime.calls")

is_in_a_fork = False


def start(packages: Collection[str]) -> None:
    """Returns in each fork in turn. If a fork would not be fresh, it just returns.

    `packages` are the project's. pytest may import one of them, if the project is pluggy, say.
    """
    global is_in_a_fork
    _import_pytest()
    if threading.active_count() > 1 or any(name in sys.modules for name in packages):
        return
    while pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status != _START_AGAIN:
            os._exit(status)
    is_in_a_fork = True


def _import_pytest() -> None:
    """As `python -m pytest` is about to: the project's files come before the standard library."""
    path = list(sys.path)
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.getcwd())
    try:
        for name in ("pytest", *_RECORDER):
            importlib.import_module(name)
    finally:
        sys.path[:] = path


def start_again() -> None:
    """End this fork. The next one reads the request anew."""
    os._exit(_START_AGAIN)
