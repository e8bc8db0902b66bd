"""The files that hooks keep for one checkout, under `.cadence/local/hooks/`.

They use no lock: a record is one appending write, and anything else is replaced in one step.
"""

from __future__ import annotations

import json
import os
import time

from cadence import __version__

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
    """The project around a folder. The search ends at the top of its repository or worktree."""
    folder = os.path.realpath(folder)
    while not os.path.isdir(os.path.join(folder, ".cadence")):
        parent = os.path.dirname(folder)
        if parent == folder or os.path.lexists(os.path.join(folder, ".git")):
            return None
        folder = parent
    return Checkout(folder)


class Checkout:
    def __init__(self, root: str) -> None:
        self.root = root
        self.folder = os.path.join(root, ".cadence", "local", "hooks")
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
        path = os.path.join(self.folder, name)
        partial = f"{path}.{os.urandom(4).hex()}.tmp"
        try:
            self._write(partial, json.dumps(value | {"version": VERSION}))
            os.replace(partial, path)
        except OSError as error:
            self.log(f"{name} was not saved: {error}")
            return False
        return True

    def record(self, draft: str, kind: str, **facts: object) -> None:
        row = {"schema": _RECORD_SCHEMA, "at": _now(), "kind": kind, **facts}
        try:
            # The leading line break keeps this record apart from one that a crash cut short.
            self._write(self._records_path(draft), "\n" + json.dumps(row))
        except OSError as error:
            self.log(f"a record was not saved: {error}")

    def records(self, draft: str) -> list[dict[str, Any]]:
        if not os.path.exists(path := self._records_path(draft)):
            return []
        with open(path, "rb") as file:
            lines = iter(lambda: file.readline(_MOST_BYTES), b"")
            return [row for line in lines if (row := _json_object(line))]

    def log(self, message: str) -> None:
        from cadence.base.redact import redacted_sparingly

        path, message = self.log_path, redacted_sparingly(message)
        try:
            if os.path.exists(path) and os.path.getsize(path) > _LOG_BYTES:
                os.replace(path, f"{path}.old")
            self._write(path, f"{_now()} {message}\n")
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

    def _write(self, path: str, text: str) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(self.folder, exist_ok=True)
            # Prompts and commands end up here, whatever the project's own ignore rules say.
            self._write(os.path.join(self.folder, ".gitignore"), "*\n")
        with open(path, "ab", buffering=0) as file:
            file.write(text.encode(errors="backslashreplace"))


def file_name(text: str) -> str:
    return "".join(each if each.isalnum() or each == "-" else "_" for each in text[:100])


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
