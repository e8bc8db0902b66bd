"""One project's SQLite file, and the folder where captures wait while it cannot be written.

The journal is SQLite's default one: a write-ahead log cannot be switched on safely by many
first writers at once, and would keep forgotten text.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from contextlib import contextmanager, suppress

from cadence.base.atomic import write_atomically
from cadence.base.encoding import encodable
from cadence.errors import CadenceError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cadence.memory.place import Place
    from cadence.model.memory import Capture, Note, Row

VERSION = 1
HOOK_SECONDS = 0.3
MOST_BYTES = 200_000_000
FROM_ELSEWHERE = 50
"""How many threads or claims of other branches a hook weighs."""
_APPLICATION = 0x4341444D
_DISK = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PERM")
_MOST_WAITING = 2000
_PRUNED_AT_ONCE = 20
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind, status DEFAULT 'active', key, at, capture_path,
    source, workspace, branch, session, text, quote, names, evidence, event, ended_by
);
CREATE INDEX by_age ON records (at) WHERE kind != 'decision';
CREATE INDEX by_kind ON records (kind, status, at);
CREATE INDEX by_line ON records (kind, status, workspace, branch, at) WHERE kind != 'event';
CREATE INDEX by_key ON records (key) WHERE key != '';
CREATE INDEX by_session ON records (session, source);
CREATE TABLE artifacts (id INTEGER PRIMARY KEY, body);
CREATE TABLE passes (thread, workspace, branch, tree, PRIMARY KEY (thread, workspace, branch));
CREATE TABLE relapses (thread INTEGER PRIMARY KEY, fingerprint);
CREATE INDEX by_fingerprint ON relapses (fingerprint);
CREATE TABLE briefs (session PRIMARY KEY, digest, at);
CREATE TABLE drained (id PRIMARY KEY);
CREATE VIRTUAL TABLE words USING fts5 (
    text, quote, names, content = records, content_rowid = id, tokenize = porter
);
CREATE TRIGGER indexed AFTER INSERT ON records BEGIN
    INSERT INTO words (rowid, text, quote, names) VALUES (new.id, new.text, new.quote, new.names);
END;
CREATE TRIGGER removed AFTER DELETE ON records BEGIN
    INSERT INTO words (words, rowid, text, quote, names)
    VALUES ('delete', old.id, old.text, old.quote, old.names);
    DELETE FROM artifacts WHERE id = old.id;
    DELETE FROM passes WHERE thread = old.id;
    DELETE FROM relapses WHERE thread = old.id;
END;
"""


class StoreError(CadenceError):
    """The store is locked, full, damaged or a later release's. It has not been changed."""


def private_folder(place: Place, name: str = "") -> str:
    """The project's folder or one inside it, made on first use."""
    folder = os.path.join(place.folder, name)
    if not os.path.isdir(folder):
        for level in (place.data_dir, place.folder, folder):
            os.makedirs(level, 0o700, exist_ok=True)
    ignore = os.path.join(place.folder, ".gitignore")
    if not os.path.exists(ignore):
        write_private(ignore, "*\n")
    return folder


def write_private(path: str, text: str) -> None:
    """Replace the file with one that only the user can read."""
    write_atomically(path, text.encode(errors="replace"), mode=0o600)


class Store:
    """One project's records. Queries work only inside `transaction`."""

    def __init__(self, place: Place, seconds: float = HOOK_SECONDS) -> None:
        self.place, self.seconds = place, seconds
        self.path = os.path.join(place.folder, "memory.db")
        self._waiting = os.path.join(place.folder, "waiting")

    def exists(self) -> bool:
        return bool(self.place.folder) and os.path.isdir(self.place.folder)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        try:
            private_folder(self.place)
            # Only if it is new: closing the file would drop the locks of our other threads.
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
            self.db = sqlite3.connect(self.path, timeout=self.seconds, isolation_level=None)
            try:
                self._begin(write)
                yield
                self.db.execute("COMMIT")
            finally:
                self.db.close()
        # SQLite keeps no checksums, so damage may first show when its text is decoded.
        except (sqlite3.Error, OSError, UnicodeDecodeError, json.JSONDecodeError) as error:
            raise self._refusal(error) from error

    def rows(self, where: str, *values: object) -> list[Row]:
        cursor = self.db.execute(f"SELECT records.* FROM records {where}", values)
        names = [column[0] for column in cursor.description]
        rows: list[Any] = [dict(zip(names, row, strict=True)) for row in cursor]
        for row in rows:
            row["evidence"] = json.loads(row["evidence"])
        return rows

    def active(self, kind: str, line: tuple[str, str], own: int, others: int) -> list[Row]:
        """So many of the newest from this workspace and branch, then so many from elsewhere."""
        query = "WHERE kind = ? AND status = 'active' AND {} ORDER BY at DESC LIMIT ?"
        here = "(workspace = ? AND branch = ?)"
        mine = self.rows(query.format(f"kind != 'event' AND {here}"), kind, *line, own)
        return mine + self.rows(query.format(f"NOT {here}"), kind, *line, others)

    def value(self, query: str, *values: object) -> Any:
        return (self.db.execute(query, values).fetchone() or [None])[0]

    def insert(self, note: Note, capture: Capture, event: int | None, number: int | None) -> int:
        row: dict[str, Any] = {
            **note,
            **{name: dict(capture)[name] for name in ("at", "workspace", "branch", "session")},
            "id": number,
            "event": event,
            "names": " ".join(note["evidence"].get("files", ())),
            "evidence": json.dumps(note["evidence"]),
        }
        values = [encodable(value) if type(value) is str else value for value in row.values()]
        query = f"INSERT INTO records ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.db.execute(query, values).lastrowid or 0

    def end(self, number: int, status: str, by: int | None) -> None:
        self.db.execute(
            "UPDATE records SET status = ?, ended_by = ? WHERE id = ?", (status, by, number)
        )

    def oldest_kept(self) -> float:
        days: int = self.place.config["retention_days"]
        return time.time() - days * 86400

    def prune(self, most: int = _PRUNED_AT_ONCE) -> None:
        """Each write removes more than it adds, so none of them has much to do."""
        delete = "DELETE FROM records WHERE id IN (SELECT id FROM records WHERE {} LIMIT ?)"
        self.db.execute(delete.format("kind != 'decision' AND at < ?"), (self.oldest_kept(), most))
        spent = ("kind = 'event' AND status = 'active'", "kind != 'decision'")
        for which in (spent[0],) * 5 + spent[1:]:
            if self._bytes_used() > MOST_BYTES:
                self.db.execute(delete.format(f"{which} ORDER BY at"), (_PRUNED_AT_ONCE,))

    def postpone(self, capture: Capture) -> None:
        folder = private_folder(self.place, "waiting")
        name = f"{capture['at']:020.6f}-{capture['id']}.v{VERSION}.json"
        write_private(os.path.join(folder, name), json.dumps(capture))
        for name in self.waiting()[:-_MOST_WAITING]:
            self.release(name)

    def waiting(self) -> list[str]:
        names = os.listdir(self._waiting) if os.path.isdir(self._waiting) else []
        return sorted(name for name in names if name.endswith(f".v{VERSION}.json"))

    def claim(self, name: str) -> Any:
        """A waiting capture, unless a writer stored it and has not yet removed its file."""
        if self.db.execute("INSERT OR IGNORE INTO drained VALUES (?)", (name,)).rowcount:
            with suppress(OSError, ValueError), open(os.path.join(self._waiting, name)) as file:
                return json.load(file)
        return None

    def release(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self._waiting, name))

    def _bytes_used(self) -> int:
        pages = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return int(pages * self.value("PRAGMA page_size"))

    def _begin(self, write: bool) -> None:
        self.db.execute("PRAGMA secure_delete = ON")
        self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        application, version = map(self.value, ("PRAGMA application_id", "PRAGMA user_version"))
        if application == _APPLICATION and version > VERSION:
            message = f"{self.path} has format version {version}, and we know up to {VERSION}."
            raise StoreError(message, "Upgrade pytest-cadence.")
        if application == _APPLICATION:
            return
        # SQLite would take a file of a single byte for an empty database.
        if os.path.getsize(self.path):
            raise sqlite3.DatabaseError("it is not a store of ours")
        statement = ""
        for line in _SCHEMA.splitlines(keepends=True):  # `executescript` would commit first.
            statement += line
            if sqlite3.complete_statement(statement):
                self.db.execute(statement)
                statement = ""

    def _refusal(self, error: Exception) -> StoreError:
        if "locked" in str(error):
            step = "Close the program that holds it, then try again."
        elif isinstance(error, OSError) or getattr(error, "sqlite_errorname", "").startswith(_DISK):
            step = "Free some space or correct the permissions, then try again."
        else:
            step = "Move the file away to start a new store, or fix it with sqlite3's `.recover`."
        return StoreError(f"{self.path} cannot be used ({error!s:.100}), and is as it was.", step)
