"""Enters captures in the store: threads open and close, and newer notes replace older ones."""

from __future__ import annotations

import json
from contextlib import contextmanager

from cadence.memory.store import FROM_ELSEWHERE, Store, StoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cadence.model.memory import Capture, Note, Row

_DRAINED_BY_A_HOOK = 100
_MOST_THREADS = 1000
_MOST_CLAIMS = 100


def keep(store: Store, capture: Capture) -> None:
    """Store the capture now or, if that cannot be, with the next write that succeeds."""
    try:
        with writing(store, _DRAINED_BY_A_HOOK) as is_drained:
            if is_drained:
                enter(store, capture)
    except StoreError:
        is_drained = False
    if not is_drained:
        store.postpone(capture)


@contextmanager
def writing(store: Store, most: int | None = None) -> Iterator[bool]:
    """A transaction that first enters what waits, and says whether that was all of it."""
    with store.transaction():
        if not (waiting := store.waiting()):
            store.db.execute("DELETE FROM drained")
        for name in waiting[:most]:
            if capture := store.claim(name):
                enter(store, capture)
        yield waiting[:most] == waiting
        store.prune()
    for name in waiting[:most]:
        store.release(name)


def enter(store: Store, capture: Capture) -> int:
    """The id of the last record that it made."""
    event = None
    if capture["event"]:
        event = store.insert(capture["event"], capture, None, None)
        store.db.execute("INSERT INTO artifacts VALUES (?, ?)", (event, capture["artifact"]))
    for key in capture["ends"]:
        for thread in store.rows("WHERE key = ? AND key != '' AND +status = 'active'", key):
            _close(store, thread, capture, event)
    if capture["runs"]:
        _weigh_runs(store, capture, event)
    return [event or 0, *(_put(store, note, capture, event) for note in capture["notes"])][-1]


def _is_own(row: Row, capture: Capture) -> bool:
    return (row["workspace"], row["branch"]) == (capture["workspace"], capture["branch"])


def _put(store: Store, note: Note, capture: Capture, event: int | None) -> int:
    """A note that is seen again keeps its id."""
    alike = store.rows("WHERE key = ? AND key != ''", note["key"])
    older = next((row for row in alike if _is_own(row, capture)), None)
    if older and older["at"] > capture["at"]:
        return older["id"]
    if older:
        store.db.execute("DELETE FROM records WHERE id = ?", (older["id"],))
    return store.insert(note, capture, event, older["id"] if older else None)


def _weigh_runs(store: Store, capture: Capture, event: int | None) -> None:
    from cadence.memory.scope import clears, disproves

    line, runs = (capture["workspace"], capture["branch"]), capture["runs"]
    for thread in store.active("thread", line, _MOST_THREADS, FROM_ELSEWHERE):
        seen, is_earlier = thread["evidence"], thread["at"] <= capture["at"]
        if "run" in seen and is_earlier and any(clears(run, seen, line[0]) for run in runs):
            _close(store, thread, capture, event)
    if failing := [run for run in runs if run["failures"]]:
        for claim in store.active("claim", line, _MOST_CLAIMS, 0):
            if any(
                disproves(run, list(run["failures"]), claim["evidence"]["run"]) for run in failing
            ):
                store.end(claim["id"], "superseded", event)


def _close(store: Store, thread: Row, capture: Capture, event: int | None) -> None:
    from cadence.memory.tree import fingerprint

    failed_on, now = thread["evidence"]["tree"], capture["tree"]
    if not _is_own(thread, capture):
        # It goes on failing where it was seen, until this work arrives there.
        passed = (thread["id"], capture["workspace"], capture["branch"], json.dumps(now))
        store.db.execute("INSERT OR REPLACE INTO passes VALUES (?, ?, ?, ?)", passed)
        return
    store.end(thread["id"], "closed", event)
    if "run" in thread["evidence"] and now != failed_on:
        # If the files return to what they were (a revert, `git stash pop`), so does the thread.
        relapse = (thread["id"], fingerprint(failed_on))
        store.db.execute("INSERT OR REPLACE INTO relapses VALUES (?, ?)", relapse)
