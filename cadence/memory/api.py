"""One project's memory, for programs and for `cadence memory`."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from cadence.base.encoding import encodable
from cadence.errors import CadenceError, UsageError
from cadence.memory import ledger, tree
from cadence.memory.brief import brief
from cadence.memory.notes import new_capture, note
from cadence.memory.place import ADDED, CONFIG, VARIABLE, Place
from cadence.memory.recall import Recall, refuse_a_committed_store
from cadence.memory.settings import StrPath, installed_data_dir
from cadence.memory.store import Store, StoreError
from cadence.model.memory import Record, Row

_WAIT_SECONDS = 5
_LONGEST_DECISION = 2000
_MOST_WORDS = 100
_EXPORTED_AT_ONCE = 200
_KINDS_FIRST = "kind IN ('event', 'checkpoint'), status != 'active'"


def place_of(folder: StrPath, data_dir: StrPath | None = None) -> Place:
    """The store that the folder's hooks use, unless another is named."""
    named = os.fspath(data_dir or "") or os.environ.get(VARIABLE)
    return Place(os.fspath(folder), named or installed_data_dir(os.fspath(folder)))


class Memory:
    """The memory of the project around a folder. Refusals are `CadenceError`s."""

    def __init__(self, folder: StrPath = ".", data_dir: StrPath | None = None) -> None:
        if not os.path.isdir(folder):
            raise UsageError(f"{folder} is not a folder.", "Name a folder of the project.")
        self._folder, self._place = folder, place_of(folder, data_dir)
        if not self._place.folder:
            raise CadenceError(f"Memory is disabled in {CONFIG}.", 'Remove its "mode".')
        self._store = Store(self._place, _WAIT_SECONDS)

    @property
    def project_id(self) -> str:
        return self._place.project

    def brief(self) -> str:
        """What a new session would be told."""
        if not self._store.exists():
            return ""
        with self._reading() as recall:
            return brief(recall)[0]

    def search(self, query: str = "", limit: int = 10) -> list[Record]:
        """Records with all the words or, if there are none, with any. No words list the newest."""
        if limit < 1:
            raise UsageError(f"The limit is {limit}.", "Ask for at least 1 record.")
        if not self._store.exists():
            return []
        with self._reading() as recall:
            for clause in _queries(query):
                if rows := self._store.rows(*clause, min(limit, sys.maxsize)):
                    return [self._record(recall, row) for row in rows]
        return []

    def show(self, id: int) -> Record:
        """The record, with the payload that it was drawn from."""
        self._require_store()
        with self._reading() as recall:
            row = self._row(id)
            return self._record(recall, row, self._artifact(row["event"] or id))

    def add(
        self, text: str, files: Iterable[StrPath] = (), supersedes: int | None = None
    ) -> Record:
        """Record a decision. It goes stale when one of the files changes."""
        if not 0 < len(text.strip()) <= _LONGEST_DECISION:
            raise UsageError(
                f"A decision has 1 to {_LONGEST_DECISION:,} characters.", "Say it in a few lines."
            )
        repository = self._place.repository
        digests = tree.digests(repository, [self._file(name) for name in files])
        capture = new_capture(repository)
        capture["notes"] = [
            note("decision", ADDED, "cadence memory add", text.strip(), evidence={"files": digests})
        ]
        with ledger.writing(self._store):
            older = None if supersedes is None else self._decision(supersedes)
            number = ledger.enter(self._store, capture)
            if older:
                self._store.end(older["id"], "superseded", number)
        return self.show(number)

    def forget(self, *ids: int) -> list[int]:
        """Erase the records, their artifacts and all else drawn from those. Returns what went."""
        self._require_store()
        with ledger.writing(self._store):
            origins = {row["event"] or row["id"] for row in map(self._row, ids)}
            related: set[int] = set()
            for origin in origins:
                rows = self._store.rows("WHERE ? IN (id, event)", origin)
                related.update(row["id"] for row in rows)
            gone = sorted(related)
            self._store.db.executemany("DELETE FROM records WHERE id = ?", zip(gone))
            # Until it is merged, the index only notes that the words were deleted.
            self._store.db.execute("INSERT INTO words (words) VALUES ('optimize')")
        return gone

    def export(self) -> Iterator[Record]:
        """Every record, oldest first. Hooks can write between its pages."""
        last = 0
        present = self._present()
        while self._store.exists():
            with self._reading(present) as recall:
                rows = self._store.rows("WHERE id > ? ORDER BY id LIMIT ?", last, _EXPORTED_AT_ONCE)
                page = [self._record(recall, row, self._artifact(row["id"])) for row in rows]
            if not page:
                return
            yield from page
            last = page[-1].id

    def _require_store(self) -> None:
        if not self._store.exists():
            raise UsageError("This project has no memory yet.", "Start with `cadence memory add`.")

    def _present(self) -> tree.Present:
        refuse_a_committed_store(self._store)
        return tree.Present(self._place.repository, most_diffs=50)

    @contextmanager
    def _reading(self, present: tree.Present | None = None) -> Iterator[Recall]:
        present = present or self._present()
        tidied = Store(self._place)
        with suppress(StoreError), ledger.writing(tidied):
            tidied.prune(most=-1)
        with self._store.transaction(write=False):
            yield Recall(self._store, present)

    def _row(self, number: int) -> Row:
        for row in self._store.rows("WHERE id = ?", number) if 0 < number < sys.maxsize else ():
            return row
        raise UsageError(
            f"There is no record {number}.", "Find its id with `cadence memory search`."
        )

    def _decision(self, number: int) -> Row:
        row = self._row(number)
        if row["kind"] != "decision":
            raise UsageError(
                f"Record {number} is not a decision.", "Only a decision is superseded."
            )
        if row["ended_by"]:
            message = f"Decision {number} was already superseded by {row['ended_by']}."
            raise UsageError(message, "Supersede that one.")
        return row

    def _file(self, name: StrPath) -> str:
        repository = self._place.repository
        relative = repository.relative(os.path.join(self._folder, name))
        if not repository.has(relative):
            raise UsageError(f"{name} is not a file of this project.", "Check the path.")
        return relative

    def _artifact(self, number: int) -> str | None:
        return self._store.value("SELECT body FROM artifacts WHERE id = ?", number) or None

    def _record(self, recall: Recall, row: Row, artifact: str | None = None) -> Record:
        status = recall.status(row)
        return Record(
            id=row["id"],
            kind=row["kind"],
            status=status,
            at=datetime.fromtimestamp(row["at"], UTC).isoformat(timespec="seconds"),
            text=row["text"],
            quote=row["quote"],
            source=row["source"],
            capture_path=row["capture_path"],
            trusted=self._place.trusts(row["capture_path"]),
            stale=tuple(recall.stale(row)) if status == "active" else (),
            branch=row["branch"],
            workspace=row["workspace"],
            session=row["session"],
            ended_by=row["ended_by"],
            evidence=dict(row["evidence"]),
            artifact=artifact,
        )


def _queries(query: str) -> Iterator[tuple[str, ...]]:
    """Ever looser searches. Each word is a quoted phrase, so that none is FTS5 syntax."""
    words = encodable(query).replace("\0", " ").split()[:_MOST_WORDS]
    newest = f"ORDER BY {_KINDS_FIRST}, at DESC LIMIT ?"
    if not words:
        yield (newest,)
        return
    phrases = [
        '"{}"'.format(word.replace('"', '""')) for word in words if any(map(str.isalnum, word))
    ]
    matching = (
        f"JOIN words ON words.rowid = id WHERE words MATCH ? ORDER BY {_KINDS_FIRST}, rank LIMIT ?"
    )
    if phrases:
        yield matching, " AND ".join(phrases)
    if not phrases or not query.isascii():
        # The index knows no signs, and no words in scripts that are written without spaces.
        yield f"WHERE instr(text || ' ' || quote, ?) {newest}", " ".join(words)
    if len(phrases) > 1:
        yield matching, " OR ".join(phrases)
