"""Answers one hook event. It runs on every edit, so what it imports is guarded by a test."""

from __future__ import annotations

import json
import os
import sys

from cadence.engine.hooks import snapshot_cache
from cadence.hook_policy.checkout import Checkout, find
from cadence.hook_policy.events import ALLOW, Answer, Event, combined
from cadence.hook_policy.host import INSIDE_REVIEW, Host, adapted, reply
from cadence.hook_policy.payload import read_event
from cadence.hook_policy.respond import respond, unchecked
from cadence.hook_policy.turn import Turn


def handle(payload: bytes, host: Host, named: str = "", memory: bool = False) -> str:
    """The JSON to print, or nothing. Bad input and our own faults go to the project's log."""
    # A host that reviews the work for us is not the agent that is doing it.
    if os.environ.get(INSIDE_REVIEW):
        return ""
    event = read_event(payload, named)
    try:
        recalled = _through_memory(payload, event) if memory else Answer()
        answer = _answer(event, host, recalled)
    except Exception as error:
        # No project is known here, so this goes to the host's own log of hooks.
        print(f"cadence: the hook failed, and nothing was checked: {error!r}", file=sys.stderr)
        answer = adapted(host, event.name, unchecked(event, f"the hook failed ({error!r})"))
    printed = reply(event.name, answer)
    return json.dumps(printed) if printed else ""


def log(payload: bytes, host: Host, message: str) -> None:
    if checkout := _agents_project(read_event(payload), host):
        checkout.log(message)


def _answer(event: Event, host: Host, recalled: Answer) -> Answer:
    if event.name in host.memory_events:
        return recalled
    home = _agents_project(event, host)
    answers = [_answer_of(home, event, host, recalled) if home else recalled]
    for checkout in _other_projects_edited(event, home):
        answer = _answer_of(checkout, event, host, Answer())
        # A project that the agent only reaches into may restrict it, but cannot grant it anything.
        if answer.decision != ALLOW:
            answers.append(answer)
    return combined(answers)


def _agents_project(event: Event, host: Host) -> Checkout | None:
    """The project around the agent's folder, or else the one in which its session began.

    The folder follows the shell's `cd`, which may lead into a submodule or out of the project.
    """
    # A plain `cadence hook` is not told its host, and takes the protocol's own variable.
    began_in = os.environ.get(host.project_variable or "CLAUDE_PROJECT_DIR")
    return find(event.cwd) or (find(began_in) if began_in else None)


def _other_projects_edited(event: Event, home: Checkout | None) -> list[Checkout]:
    """A project guards its files wherever the agent stands."""
    if event.name != "PreToolUse" or not event.is_edit:
        return []
    found = {}
    for path in event.paths:
        checkout = find(os.path.join(event.cwd, os.path.expanduser(path)))
        if checkout and not (home and checkout.root == home.root):
            found[checkout.root] = checkout
    return list(found.values())


def _answer_of(checkout: Checkout, event: Event, host: Host, recalled: Answer) -> Answer:
    if event.unreadable:
        checkout.log(f"{event.name or 'An event'} was not checked: {event.unreadable}.")
    elif event.name not in host.decisions:
        checkout.log(f"{event.name[:60]!r} was not checked: it is no event that we know.")
    for _ in range(2):
        try:
            snapshot, rewritten = snapshot_cache.current(checkout)
            turn = Turn(checkout, snapshot, event)
            turn.rewritten, turn.recalled = rewritten, recalled
            return respond(turn, host)
        except Exception:
            checkout.log_fault(event.name)
            snapshot_cache.discard(checkout)  # It may be the cause, so another gets a second try.
    failure = unchecked(event, f"the hook failed (see {checkout.log_path})")
    return combined([adapted(host, event.name, failure), recalled])


def _through_memory(payload: bytes, event: Event) -> Answer:
    # Most tool events mean nothing to memory, and need not pay for loading it.
    wants_tool = event.command or (event.is_edit and event.name == "PostToolUse")
    if event.unreadable or (event.name.endswith(("ToolUse", "ToolUseFailure")) and not wants_tool):
        return Answer()
    from cadence.memory import hook

    context, notice = hook.respond(json.loads(payload) | {"hook_event_name": event.name})
    return Answer(context=context, notice=notice)
