"""`<id>-PROGRESS.json`: each task's status. The TypeScript tool's files read as version 1."""

from collections.abc import Mapping
from typing import Any, get_args

from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.loop import TaskProgress, TaskStatus

VERSION = 1
_OURS = ("status", "notes", "updatedAt")


def parse_progress(text: str, path: str) -> dict[str, TaskProgress]:
    with versioned_json.reading(text, path, VERSION) as data:
        return {name: _task(task) for name, task in data["tasks"].items()}


def _task(data: dict[str, Any]) -> TaskProgress:
    if (status := data["status"].strip().upper()) not in get_args(TaskStatus):
        raise ValueError(f"`status` cannot be {data['status']!r:.60}")
    extra = {key: value for key, value in data.items() if key not in _OURS}
    return TaskProgress(status, data.get("notes", ""), data.get("updatedAt", ""), extra)


def dump_progress(draft: str, tasks: Mapping[str, TaskProgress]) -> str:
    rows = {
        name: {"status": task.status, "notes": task.notes, "updatedAt": task.updated_at}
        | dict(task.extra)
        for name, task in tasks.items()
    }
    return versioned_json.dumps(
        {"schemaVersion": VERSION, "draftId": draft, "tasks": redacted_data(rows)}
    )
