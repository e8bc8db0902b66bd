"""`next` and `progress`, as lines and as JSON."""

from collections.abc import Iterator
from typing import Any

from cadence.engine.status import Status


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
        "schemaVersion": 1,
        "ok": True,
        "position": status.position,
        **left,
        "legalMoves": moves,
    }


def progress_lines(status: Status) -> list[str]:
    return [f"Next: {status.command}", f"Reason: {status.reason}"]


def progress_data(status: Status) -> dict[str, Any]:
    return {"schemaVersion": 1, "ok": True, "command": status.command, "reason": status.reason}
