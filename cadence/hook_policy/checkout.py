"""The files that hooks keep for one checkout, under `.cadence/local/hooks/`.

They use no lock: a record is one appending write, and anything else is replaced in one step.
"""

from __future__ import annotations

import json
import os
import time

from cadence import __version__
from cadence.base.atomic import write_atomically
from cadence.base.roots import HOME, project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = f"1/{__version__}"
"""Of everything here that can be made again. Another release makes its own."""
_RECORD_SCHEMA = 1
_MOST_BYTES = 32 * 1024 * 1024
_LOG_BYTES = 1_000_000
_SESSION_SECONDS = 14 * 24 * 3600
HEAD_LOG = "logs/HEAD"


def find(folder: str) -> Checkout | None:
    """The project around a folder, or None."""
    root = project_root(folder)
    return Checkout(root) if root else None


class Checkout:
    """A project as hooks see it: its root, and their own files in it."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.folder = os.path.join(root, HOME, "local", "hooks")
        self.log_path = os.path.join(self.folder, "errors.log")

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def relative(self, path: str) -> str:
        """A path from the root, with `/`. One that lies outside stays absolute."""
        return path.removeprefix(self.root + os.sep).replace(os.sep, "/")

    def stamp(self, name: str) -> list[int]:
        """What changes whenever the file does; empty if there is no file."""
        try:
            stat = os.stat(self.path(name))
        except (OSError, ValueError):
            return []
        return [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino]

    def load(self, name: str) -> Any:
        """What `save` stored, or nothing if that is missing, damaged or another release's."""
        try:
            with open(os.path.join(self.folder, name), "rb") as file:
                stored = _json_object(file.read(_MOST_BYTES))
        except OSError:
            return {}
        return stored if stored.get("version") == VERSION else {}

    def save(self, name: str, value: Any) -> bool:
        """Whether it was saved. A failure is only logged, since it can be made again."""
        data = json.dumps(value | {"version": VERSION}).encode()
        try:
            self._make_folder()
            write_atomically(os.path.join(self.folder, name), data)
        except OSError as error:
            self.log(f"{name} was not saved: {error}")
            return False
        return True

    def record(self, draft: str, kind: str, **facts: object) -> None:
        record = {"schema": _RECORD_SCHEMA, "at": _now(), "kind": kind, **facts}
        try:
            # The leading line break keeps this record apart from one that a crash cut short.
            self._append(self._records_path(draft), "\n" + json.dumps(record))
        except OSError as error:
            self.log(f"a record was not saved: {error}")

    def records(self, draft: str) -> list[dict[str, Any]]:
        path = self._records_path(draft)
        if not os.path.exists(path):
            return []
        records = []
        with open(path, "rb") as file:
            for line in iter(lambda: file.readline(_MOST_BYTES), b""):
                if record := _json_object(line):
                    records.append(record)
        return records

    def log(self, message: str) -> None:
        from cadence.base.redact import redacted_sparingly

        path, message = self.log_path, redacted_sparingly(message)
        try:
            if os.path.exists(path) and os.path.getsize(path) > _LOG_BYTES:
                os.replace(path, f"{path}.old")
            self._append(path, f"{_now()} {message}\n")
        except OSError:
            # Hosts keep a hook's stderr in their own debug log.
            os.write(2, f"cadence: {message}\n".encode(errors="replace"))

    def log_fault(self, doing: str) -> None:
        import traceback

        self.log(f"{doing} failed:\n{traceback.format_exc()}")

    def forget_old_sessions(self) -> None:
        try:
            for entry in os.scandir(self.folder):
                is_old = time.time() - entry.stat().st_mtime > _SESSION_SECONDS
                if is_old and entry.name.startswith(("session-", "tests-")):
                    os.unlink(entry.path)
        except FileNotFoundError:
            pass  # Another hook moved it meanwhile. The next session will do the rest.

    def _records_path(self, draft: str) -> str:
        return os.path.join(self.folder, f"records-{file_name(draft) or 'idle'}.jsonl")

    def _make_folder(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(self.folder, exist_ok=True)
            # Prompts and commands end up here, whatever the project's own ignore rules say.
            self._append(os.path.join(self.folder, ".gitignore"), "*\n")

    def _append(self, path: str, text: str) -> None:
        self._make_folder()
        with open(path, "ab", buffering=0) as file:
            file.write(text.encode(errors="backslashreplace"))


def file_name(text: str) -> str:
    return "".join(char if char.isalnum() or char == "-" else "_" for char in text[:100])


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
