"""`status`, `next` and `progress`, as lines and as JSON."""

from collections.abc import Iterator
from typing import Any

from cadence.engine.state.status import Status
from cadence.model.loop import STUCK
from cadence.views.envelope import HEAD
from cadence.views.text import indented, table


def status_lines(status: Status) -> Iterator[str]:
    title = f" {status.draft.title}" if status.draft else ""
    yield f"{status.position}: {status.phase.id}{title}" if status.phase else status.position
    if status.draft:
        rows: list[tuple[str, ...]] = [
            (each.id, each.kind, each.title) for each in status.draft.criteria
        ]
        for task in status.draft.tasks:
            progress = status.tasks[task.id]
            notes = f" ({progress.notes})" if progress.notes else ""
            rows.append((task.id, progress.status, task.title + notes))
        yield from indented(table(rows))
    yield status.reason
    yield f"Next: {status.command}"


def status_data(status: Status) -> dict[str, Any]:
    phase, draft = status.phase, status.draft
    is_spec = status.position == "SPEC"
    criteria = draft.criteria if draft else ()
    return {
        **HEAD,
        "project": status.project,
        "loopPosition": status.position,
        "activePhase": phase and phase.name,
        "activeDraft": phase.id if phase and not is_spec else None,
        "activeSpec": phase.id if phase and is_spec else None,
        "tier": draft and draft.tier,
        "profile": status.profile,
        "draftTitle": draft and draft.title,
        "tasks": [{"id": name, "status": task.status} for name, task in status.tasks.items()],
        "acs": [
            {"id": c.id, "title": c.title, "kind": c.kind, "state": _state(status.waits_on(c.id))}
            for c in criteria
        ],
        "conductionDriftStreak": None,
        "next": {"command": status.command, "reason": status.reason},
    }


def _state(waits_on: list[str]) -> str:
    """Never `pass`: finished tasks prove nothing."""
    stuck = (each for each in STUCK if each in waits_on)
    return next(stuck, "PENDING").lower().replace("_", "-")


def next_lines(status: Status) -> Iterator[str]:
    yield f"Position: {status.position}"
    for number, move in enumerate(status.moves, 1):
        yield f"  {number}. {move.command}\n     {move.reason}"


def next_data(status: Status) -> dict[str, Any]:
    criteria = status.draft.criteria if status.draft else ()
    left = {
        "remainingTasks": status.remaining_tasks,
        "blockedOn": [each.id for each in criteria if status.waits_on(each.id)],
    }
    moves = [
        {"position": move.name, "command": move.command, "reason": move.reason, **left}
        for move in status.moves
    ]
    return {
        **HEAD,
        "position": status.position,
        **left,
        "legalMoves": moves,
    }


def progress_lines(status: Status) -> list[str]:
    return [f"Next: {status.command}", f"Reason: {status.reason}"]


def progress_data(status: Status) -> dict[str, Any]:
    return {**HEAD, "command": status.command, "reason": status.reason}
