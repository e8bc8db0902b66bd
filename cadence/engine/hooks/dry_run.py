"""A dry run of a hook: which rules and gates would answer an event. It runs and writes nothing."""

from dataclasses import dataclass
from typing import Any

from cadence.base.shell import Unparsable
from cadence.engine.hooks.snapshot import compile_snapshot
from cadence.errors import NoProjectError
from cadence.hook_policy.checkout import find
from cadence.hook_policy.decisions import guards, rules
from cadence.hook_policy.events import Answer, Event, combined
from cadence.hook_policy.host import Host, adapted, reply
from cadence.hook_policy.respond import unchecked
from cadence.hook_policy.turn import Turn


@dataclass(frozen=True)
class Trial:
    event: str
    answers: tuple[tuple[str, Answer], ...]
    """Each rule or gate that has something to say, by name."""
    outcome: Answer
    reply: dict[str, Any]
    notes: tuple[str, ...]


def try_event(event: Event, host: Host) -> Trial:
    if (checkout := find(event.cwd)) is None:
        raise NoProjectError(f"{event.cwd} is not in a Cadence project.", "Run `cadence init`.")
    snapshot = compile_snapshot(checkout)
    turn, notes = Turn(checkout, snapshot, event), list(snapshot["problems"])
    answers = [(rule["name"], each) for rule, each in rules.answers(turn)]
    own: list[Answer] = []
    if event.unreadable:
        notes.append(f"Only rules that restrict apply: {event.unreadable}.")
        own = [unchecked(event, event.unreadable)]
    elif event.name == "PreToolUse":
        try:
            own = guards.before_tool(turn)
            if (level := snapshot["checks"]["push"]) != "off" and guards.pushes(turn):
                notes.append(f"This is a push, so the push check ({level}) would run too.")
        except Unparsable as error:
            own = [unchecked(event, str(error))]
    answers += [("Cadence's own gate", answer) for answer in own if answer]
    if event.name not in host.decisions:
        answers, notes = [], [*notes, f"{host.name} never sends {event.name}."]
    outcome = adapted(host, event.name, combined([answer for _, answer in answers]))
    return Trial(event.name, tuple(answers), outcome, reply(event.name, outcome), tuple(notes))
