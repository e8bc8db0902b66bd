"""Records of project memory, as lines and as JSON."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from cadence.memory import wording
from cadence.model.memory import Record
from cadence.views.envelope import HEAD


def record_data(record: Record) -> dict[str, Any]:
    """Models read this too, so the key of a quotation says what it is."""
    return {
        "schemaVersion": HEAD["schemaVersion"],
        "id": record.id,
        "kind": record.kind,
        "status": record.status,
        "at": record.at,
        "text": record.text,
        "source": record.source,
        "capture_path": record.capture_path,
        "trusted": record.trusted,
        "stale": record.stale,
        "branch": record.branch,
        "workspace": record.workspace,
        "session": record.session,
        "ended_by": record.ended_by,
        "evidence": record.evidence,
        "artifact": record.artifact,
        "unverified": record.quote,
    }


def search_data(records: Sequence[Record]) -> dict[str, Any]:
    return {**HEAD, "records": [_hit(record) for record in records]}


def _hit(record: Record) -> dict[str, Any]:
    return {
        "id": record.id,
        "kind": record.kind,
        "status": record.status,
        "at": record.at,
        "text": record.text,
        "source": record.source,
        "trusted": record.trusted,
        "stale": record.stale,
        "unverified": record.quote[:160],
    }


def search_text(records: Sequence[Record]) -> list[str]:
    return [record_line(record) for record in records] or ["Nothing that is remembered matches."]


def record_line(record: Record, most_quoted: int = 160) -> str:
    at = datetime.fromisoformat(record.at).timestamp()
    facts = [
        wording.origin(record.source, at, record.trusted),
        _standing(record),
        wording.staleness(record.stale),
    ]
    text = wording.quoted(record.text, 2000) if record.kind == "decision" else record.text
    quote = wording.quoted(record.quote, most_quoted)
    return wording.line(record.id, f"{record.kind}: {text}", facts, quote)


def record_text(record: Record) -> Iterator[str]:
    yield record_line(record, 2000)
    commit = record.evidence.get("tree", {}).get("head", "")[:12]
    facts = {
        "When": record.at,
        "Where": " ".join(filter(None, [record.workspace, record.branch, commit])),
        "Captured as": record.capture_path,
        "Files": ", ".join(record.evidence.get("files", ())),
        "Changed since": ", ".join(record.stale),
    }
    yield from (f"{name}: {wording.flat(value)}" for name, value in facts.items() if value)
    if record.artifact:
        yield "Artifact, quoted and unverified:"
        yield from (f"> {line}" for line in _lines_of(json.loads(record.artifact)))


def _standing(record: Record) -> str:
    if record.status == "elsewhere":
        return f"does not hold here, seen on {record.branch}"
    by = f" by {record.ended_by}" if record.ended_by else ""
    return "" if record.status == "active" else record.status + by


def _lines_of(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lines_of(item, wording.flat(key))
    elif value not in ("", None, False):
        yield from f"{name}: {value}".splitlines()
