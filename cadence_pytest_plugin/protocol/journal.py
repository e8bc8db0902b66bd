"""An append-only file of events for each process, so that a crash loses nothing written."""

from __future__ import annotations

import json
import os

VERSION = 1
MOCKS = "calls_on_mocks"
"""In a call's state, the name of what the product passed to mocks meanwhile."""
ON_IMPORT = "import"
"""The owner of the lines that run before any test does."""


class Journal:
    """Writes each event as a line of JSON, to the current process's file in `folder`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        # Tests may mock these in their modules, or fake the whole file system.
        self._open, self._write, self._close, self._pid = os.open, os.write, os.close, os.getpid
        self._encode = json.JSONEncoder(separators=(",", ":"), default=str).encode
        self._flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND

    def write(self, event: str, **facts: object) -> None:
        line = self._encode({"event": event, **facts}).encode() + b"\n"
        try:
            file = self._open(f"{self.folder}/{self._pid()}.v{VERSION}.jsonl", self._flags, 0o600)
        except FileNotFoundError:
            return  # A child process has outlived the run, and nobody is listening.
        try:
            self._write(file, line)
        finally:
            self._close(file)
