"""Sends an event to the gates that concern it, and records what happened."""

from __future__ import annotations

import os
import time

from cadence.hook_policy import consent
from cadence.hook_policy.events import (
    ASK,
    DENY,
    HALT,
    SHELL_TOOLS,
    STOPS,
    Answer,
    Event,
    clipped,
    combined,
)
from cadence.hook_policy.host import Host, adapted
from cadence.hook_policy.turn import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Gate = Callable[[Turn], list[Answer]]


def respond(turn: Turn, host: Host) -> Answer:
    """The answer to an event. A fault in one of our gates is logged, and the others still hold."""
    event = turn.event
    answers = _declared(turn)
    if event.unreadable:
        answers.append(unchecked(event, event.unreadable))
    for gate in () if event.unreadable else _GATES.get(event.name, ()):
        try:
            answers += gate(turn)
        except Exception as error:
            turn.checkout.log_fault(event.name)
            if gate in (_guards, _push):
                cause = f"{clipped(str(error), 200)} (see {turn.checkout.log_path})"
                answers.append(unchecked(event, cause))
    answer = adapted(host, event.name, combined([*answers, turn.recalled]))
    if event.name in ("PreToolUse", "PermissionRequest"):
        try:
            consent.note(turn, answer)
        except Exception:
            turn.checkout.log_fault("Noting the question")
    if event.name in STOPS:
        from cadence.hook_policy.decisions import stopping

        answer = stopping.capped(turn.session, event, answer)
    elif answer.decision in (DENY, HALT) and not event.name.startswith("PostToolUse"):
        from cadence.base.redact import redacted_sparingly

        # The command is left out: it may hold a secret, and denials go into handoffs.
        reason = redacted_sparingly(answer.reason)
        turn.record("denial", tool=event.tool, paths=turn.paths, reason=reason)
    turn.close()
    return answer


def unchecked(event: Event, cause: str) -> Answer:
    """The answer to an event that we could not judge.

    A call that might write the contract or waive a gate is left to the user. All else goes on,
    so that a fault never keeps an agent from reading or stopping.
    """
    may_write = event.is_edit or event.tool in (*SHELL_TOOLS, "") or "__cadence_" in event.tool
    if event.name != "PreToolUse" or not may_write:
        return Answer()
    return Answer(
        ASK,
        f"Cadence could not check this call: {cause}. It might change the contract or the "
        "evidence, so it is the user's decision. If it is very large, split it up.",
    )


def _declared(turn: Turn) -> list[Answer]:
    if not any(rule["event"] == turn.event.name for rule in turn.snapshot["rules"]):
        return []
    from cadence.hook_policy.decisions import rules

    return [answer for _, answer in rules.answers(turn)]


def _guards(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import guards

    return guards.before_tool(turn)


def _push(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import guards

    if turn.snapshot["checks"]["push"] == "off" or not guards.pushes(turn):
        return []
    from cadence.hook_policy.decisions import stopping

    return stopping.before_push(turn.checkout, turn.snapshot)


def _tests_before_edit(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import bounds

    for path in turn.paths if turn.event.is_edit else ():
        if bounds.holds_tests(turn.snapshot, path):
            from cadence.hook_policy.decisions import weakening

            weakening.remember(turn.checkout, turn.snapshot["base"], path)
    return []


def _writes(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import writes

    if turn.event.command:
        return writes.after_command(turn)
    if not turn.event.is_edit or turn.event.name == "PostToolUseFailure":
        return []
    return writes.review(turn, [path for path in turn.paths if not os.path.isabs(path)])


def _plan(turn: Turn) -> list[Answer]:
    """News of the DRAFT and the configuration."""
    snapshot = turn.snapshot
    said = [turn.session.once(f"Cadence: {problem}") for problem in snapshot["problems"]]
    if snapshot["amended"]:
        from cadence.hook_policy.decisions import briefing

        stamp = snapshot["sources"].get(snapshot["draft_path"])
        said.append(turn.session.once(briefing.amendment(snapshot), stamp))
    return [Answer(context=text) for text in said]


def _skills(turn: Turn) -> list[Answer]:
    for skill in turn.event.skills:
        turn.record("skill", name=skill)
    return []


def _take_over(turn: Turn) -> list[Answer]:
    turn.session.began = time.time_ns()
    return []


def _at_start(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import briefing, checks

    session, settings = turn.session, turn.snapshot["checks"]
    # A new or compacted context has heard nothing.
    session.brief, session.told = briefing.brief(turn.snapshot), []
    said = ["\n".join(session.brief.values())]
    if settings["memory"] != "off":
        injected = session.brief | {"memory": turn.recalled.context}
        said.append(checks.memory_budget(turn.checkout, settings, injected))
    turn.checkout.forget_old_sessions()
    return [Answer(context=text) for text in said]


def _on_prompt(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import briefing

    session, brief = turn.session, briefing.brief(turn.snapshot)
    # With no DRAFT open, a session that never had a brief is not missing anything.
    is_news = session.brief or turn.snapshot["draft"]
    said = [briefing.changes(session.brief, brief) if is_news else "", session.postponed]
    session.brief, session.postponed = brief, ""
    if not turn.event.continued:
        session.returns = 0
    return [Answer(context=text) for text in said]


def _at_stop(turn: Turn) -> list[Answer]:
    from cadence.hook_policy.decisions import stopping

    return stopping.at_stop(turn.checkout, turn.snapshot, turn.session, turn.event)


def _subagent_result(turn: Turn) -> list[Answer]:
    from cadence.base.redact import redacted

    result = clipped(redacted(turn.event.text), 2000)
    turn.record("subagent", agent=turn.event.agent, result=result)
    return []


_GATES: dict[str, tuple[Gate, ...]] = {
    "SessionStart": (_take_over, _at_start, _plan),
    "UserPromptSubmit": (_take_over, _skills, _on_prompt, _plan),
    "PreToolUse": (_guards, _push, _tests_before_edit),
    "PostToolUse": (_skills, _plan, _writes),
    "PostToolUseFailure": (_plan, _writes),
    "Stop": (_at_stop,),
    "SubagentStart": (_take_over,),
    "SubagentStop": (_subagent_result,),
}
