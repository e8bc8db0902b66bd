"""`<id>-IMPORT.json`: where a DRAFT came from, and what the last import wrote."""

from typing import Any

from cadence.formats.text import versioned_json
from cadence.formats.text.ids import criterion_id, task_id
from cadence.model.planning.imports import Entry, Origin

VERSION = 1


def dump_origin(origin: Origin) -> str:
    data = {
        "schemaVersion": VERSION,
        "source": origin.source,
        "only": list(origin.only),
        "digest": origin.digest,
        "criteria": [_entry_data(entry) for entry in origin.criteria],
        "tasks": [_entry_data(entry) for entry in origin.tasks],
        "retired": list(origin.retired),
    }
    return versioned_json.dumps(data)


def _entry_data(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "title": entry.title,
        "text": entry.text,
        "path": entry.path,
        "line": entry.line,
        "group": entry.group,
        "is_named": entry.is_named,
    }


def parse_origin(text: str, path: str) -> Origin:
    with versioned_json.reading(text, path, VERSION) as data:
        return Origin(
            source=str(data["source"]),
            only=tuple(map(str, data["only"])),
            digest=data["digest"],
            criteria=tuple(map(_entry, data["criteria"])),
            tasks=tuple(map(_entry, data["tasks"])),
            retired=tuple(map(_id, data["retired"])),
        )


def _entry(data: dict[str, Any]) -> Entry:
    texts = {key: str(data[key]) for key in ("title", "text", "path", "group")}
    return Entry(_id(data["id"]), line=int(data["line"]), is_named=bool(data["is_named"]), **texts)


def _id(text: str) -> str:
    if found := criterion_id(text) or task_id(text):
        return found
    raise ValueError(text)
