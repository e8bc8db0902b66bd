"""A dispatch plan, as lines and as JSON."""

from collections.abc import Iterator
from typing import Any

from cadence.engine.planning.dispatch import Assignment, DispatchPlan
from cadence.formats.external.slash_commands import HAND_OVER
from cadence.views.envelope import HEAD
from cadence.views.text import indented, table


def plan_lines(plan: DispatchPlan) -> Iterator[str]:
    for number, wave in enumerate(plan.waves, 1):
        yield f"Wave {number}"
        rows = [
            (e.task.id, _execution(e), e.task_class, e.task.title, "; ".join(_reasons(e)))
            for e in wave
        ]
        yield from indented(table(rows))
    if any(assignment.dispatch for wave in plan.waves for assignment in wave):
        yield f"Before a subagent starts on a task, run `{HAND_OVER}`."
    yield plan.message or "Next: `cadence dispatch plan --json` has a packet for each task."


def plan_data(plan: DispatchPlan) -> dict[str, Any]:
    waves = [
        {"wave": number, "tasks": [_task(each) for each in wave]}
        for number, wave in enumerate(plan.waves, 1)
    ]
    rest = {"signals": {"contextUtilization": None}} if waves else {"message": plan.message}
    return {**HEAD, "waves": waves, **rest}


def _execution(assignment: Assignment) -> str:
    return "dispatch" if assignment.dispatch else "inline"


def _reasons(assignment: Assignment) -> list[str]:
    status = assignment.progress.status
    reasons = [
        *assignment.waits,
        assignment.dispatch,
        "" if assignment.task.files else "lists no files, so overlaps are unknown",
        "" if status == "PENDING" else f"is {status}",
    ]
    return [each for each in reasons if each]


def _task(assignment: Assignment) -> dict[str, Any]:
    return {
        "id": assignment.task.id,
        "name": assignment.task.title,
        "status": assignment.progress.status,
        "execution": _execution(assignment),
        "modelClass": assignment.task_class,
        "model": assignment.model,
        "reasons": _reasons(assignment),
        "packet": assignment.packet,
    }
