"""Handles one hook event. It runs after every command, so a test guards what it imports."""

from __future__ import annotations

import os
import sys
import time

from cadence.errors import CadenceError
from cadence.hook_policy.host import INSIDE_REVIEW
from cadence.memory import ledger
from cadence.memory.capture import capture_of, forget_folders, text_at
from cadence.memory.place import Place
from cadence.memory.repository import digest
from cadence.memory.store import Store, StoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

EVENTS = (
    *("SessionStart", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd", "PreCompact"),
    *("UserPromptSubmit", "PostCompact", "StopFailure", "SubagentStop", "PreToolUse", "Setup"),
)


def handle(payload: Mapping[str, Any], data_dir: str | os.PathLike[str] | None = None) -> str:
    """Capture a hook's event, and return the context for the model, if any. It never raises."""
    return respond(payload, data_dir)[0]


def respond(
    payload: Mapping[str, Any], data_dir: str | os.PathLike[str] | None = None
) -> tuple[str, str]:
    """The context for the model, and a notice for the user if a session starts without memory."""
    starts = text_at(payload, "hook_event_name") == "SessionStart"
    try:
        # A host that reviews the work for us is not the agent that is doing it.
        if not isinstance(payload, dict) or os.environ.get(INSIDE_REVIEW):
            return "", ""
        place = Place(text_at(payload, "cwd") or os.getcwd(), os.fspath(data_dir or ""))
        if place.folder and starts:
            return _start(Store(place), payload), ""
        if place.folder and (capture := capture_of(payload, place)):
            ledger.keep(Store(place), capture)
        return "", ""
    except Exception as error:
        from cadence.base.redact import redacted

        cause = str(error) if isinstance(error, CadenceError | OSError) else repr(error)
        notice = redacted(f"Project memory is not available. {cause}")
        print(notice, file=sys.stderr)  # Hosts keep this in their debug log.
        return "", notice if starts else ""


def _start(store: Store, payload: Mapping[str, Any]) -> str:
    from cadence.memory.brief import brief
    from cadence.memory.recall import Recall, refuse_a_committed_store
    from cadence.memory.tree import Present

    refuse_a_committed_store(store)
    forget_folders(store.place)
    present = Present(store.place.repository)
    try:
        with ledger.writing(store):
            text, content = brief(Recall(store, present))
            return "" if text and _is_repeat(store, payload, content) else text
    except StoreError:
        # A store that cannot be written can often still be read.
        with store.transaction(write=False):
            return brief(Recall(store, present))[0]


def _is_repeat(store: Store, payload: Mapping[str, Any], content: str) -> bool:
    if not (session := text_at(payload, "session_id")):
        return False
    name, told = digest(f"{store.place.repository.root}\0{session}"), digest(content)
    before = store.value("SELECT digest FROM briefs WHERE session = ?", name)
    store.db.execute("DELETE FROM briefs WHERE at < ?", [store.oldest_kept()])
    store.db.execute("INSERT OR REPLACE INTO briefs VALUES (?, ?, ?)", (name, told, time.time()))
    return before == told and text_at(payload, "source") not in ("compact", "clear")
