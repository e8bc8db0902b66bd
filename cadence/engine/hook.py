"""Answers one hook event. It runs on every edit, so what it imports is guarded by a test."""

from __future__ import annotations

import json
import os

from cadence.ambient.checkout import find
from cadence.ambient.events import Answer, Event
from cadence.ambient.host import Host, reply
from cadence.ambient.payload import read_event
from cadence.ambient.respond import respond
from cadence.ambient.turn import Turn
from cadence.engine import freshness


def handle(payload: bytes, host: Host, named: str = "", memory: bool = False) -> str:
    """The JSON to print, or nothing. Bad input and our own faults go to the project's log."""
    # A host that reviews the work for us is not the agent that is doing it.
    if os.environ.get("CADENCE_REVIEWING"):
        return ""
    event = read_event(payload, named)
    recalled = _through_memory(payload, event) if memory else Answer()
    if event.name in host.memory_events or (checkout := find(event.cwd)) is None:
        return _printed(reply(event.name, recalled))
    if event.unreadable:
        checkout.log(f"{event.name or 'An event'} was not checked: {event.unreadable}.")
    elif event.name not in host.decisions:
        checkout.log(f"{event.name[:60]!r} was not checked: it is no event that we know.")
    for _ in range(2):
        try:
            snapshot, rewritten = freshness.current(checkout)
            turn = Turn(checkout, snapshot, event)
            turn.rewritten, turn.recalled = rewritten, recalled
            return _printed(reply(event.name, respond(turn, host)))
        except Exception:
            checkout.log_fault(event.name)
            freshness.discard(checkout)  # It may be the cause, so another gets a second try.
    return _printed(reply(event.name, recalled))


def log(payload: bytes, message: str) -> None:
    if checkout := find(read_event(payload).cwd):
        checkout.log(message)


def _printed(answer: object) -> str:
    return json.dumps(answer) if answer else ""


def _through_memory(payload: bytes, event: Event) -> Answer:
    # Most tool events mean nothing to memory, and need not pay for loading it.
    wants_tool = event.command or (event.is_edit and event.name == "PostToolUse")
    if event.unreadable or (event.name.endswith(("ToolUse", "ToolUseFailure")) and not wants_tool):
        return Answer()
    from cadence.memory import hook

    context, notice = hook.respond(json.loads(payload) | {"hook_event_name": event.name})
    return Answer(context=context, notice=notice)
