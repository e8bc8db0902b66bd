"""An append-only file of events for each process, so that a crash loses nothing written."""

from __future__ import annotations

import json
import os

VERSION = 1
MOCKS = "calls_on_mocks"
"""In a call's state, the name of what the product passed to mocks meanwhile."""
ON_IMPORT = "import"
"""The owner of the lines that run before any test does."""
OUTSIDE_TESTS = "outside"
"""If all lines are recorded, the owner of the bodies of modules and classes, and of all else that
runs while no test does."""


class Journal:
    """Writes each event as a line of JSON, to the current process's file in `folder`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        # Tests may mock these in their modules, or fake the whole file system.
        self._open, self._write, self._close, self._pid = os.open, os.write, os.close, os.getpid
        self._encode = json.JSONEncoder(separators=(",", ":"), default=str).encode
        self._flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        self._fstat, self._is_same = os.fstat, os.path.samestat
        self._held: tuple[int, int, os.stat_result] | None = None
        """The process that holds its file open, the descriptor, and what that was opened on."""

    def hold_open(self) -> None:
        """Keep this process's file open until it ends. In the sandbox, each opening must ask first."""
        file = self._open_file()
        self._held = self._pid(), file, self._fstat(file)

    def write(self, event: str, **facts: object) -> None:
        line = self._encode({"event": event, **facts}).encode() + b"\n"
        if (held := self._held_file()) is not None:
            self._write(held, line)
            return
        try:
            file = self._open_file()
        except FileNotFoundError:
            return  # A child process has outlived the run, and nobody is listening.
        try:
            self._write(file, line)
        finally:
            self._close(file)

    def _open_file(self) -> int:
        return self._open(f"{self.folder}/{self._pid()}.v{VERSION}.jsonl", self._flags, 0o600)

    def _held_file(self) -> int | None:
        """None too if a test has closed it, and perhaps opened another file under its number."""
        if self._held is None:
            return None
        pid, file, opened = self._held
        try:
            return file if pid == self._pid() and self._is_same(self._fstat(file), opened) else None
        except OSError:
            return None
