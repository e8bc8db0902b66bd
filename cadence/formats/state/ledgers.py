"""The JSON ledgers in `.cadence/intelligence/`. What we do not change is written back as it was."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, fields
from typing import Any, Literal, TypeVar, get_args, get_origin

from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_copy
from cadence.model.planning.recommendations import (
    TOP_OF_SCALE,
    Entry,
    Evidence,
    Milestone,
    Recommendation,
)

VERSION = 1
E = TypeVar("E", bound=Entry)

_FIX = "After a merge conflict, run `cadence doctor --fix`. Else fix it, or restore it from git."
_KEYS: dict[type[Entry], dict[str, str]] = {
    Recommendation: {
        "id": "id",
        "title": "title",
        "summary": "summary",
        "source": "source",
        "status": "status",
        "readiness": "readiness",
        "priority": "priority",
        "leverageScore": "leverage_score",
        "riskScore": "risk_score",
        "confidence": "confidence",
        "decayState": "decay_state",
        "affectedAreas": "affected_areas",
        "affectedFiles": "affected_files",
        "evidenceIds": "evidence_ids",
        "assumptionIds": "assumption_ids",
        "decisionIds": "decision_ids",
        "suggestedMilestoneId": "suggested_milestone_id",
        "convertedToPhaseId": "converted_to_phase_id",
        "shippedRef": "shipped_ref",
        "scoutId": "scout_id",
        "sourceFindingId": "source_finding_id",
        "archivedAt": "archived_at",
        "archiveReason": "archive_reason",
        "createdAt": "created_at",
        "updatedAt": "updated_at",
    },
    Evidence: {
        "id": "id",
        "recommendationId": "recommendation_id",
        "kind": "kind",
        "summary": "summary",
        "createdAt": "created_at",
    },
    Milestone: {
        "id": "id",
        "name": "name",
        "objective": "objective",
        "status": "status",
        "recommendationIds": "recommendation_ids",
        "preMortem": "pre_mortem",
        "exportTargets": "export_targets",
        "createdAt": "created_at",
        "updatedAt": "updated_at",
    },
}
"""Each stored key, with the field that holds it."""


def parse_rows(text: str, path: str, kind: type[E], key: str, *optional: str) -> list[list[E]]:
    """The ledger's list under the key, then those under the optional keys."""
    with versioned_json.reading(text, path, VERSION, _FIX) as data:
        lists = [data[key], *(data.get(name, []) for name in optional)]
        if not all(isinstance(rows, list) for rows in lists):
            raise ValueError("expected lists of entries")
        return [[_entry(kind, row) for row in rows] for rows in lists]


def dump_rows(before: str | None, lists: Mapping[str, Iterable[Entry]]) -> str:
    """The ledger that was `before`, with these lists in it."""
    document = json.loads(before) if before else {}
    rows = {key: [as_row(entry) for entry in entries] for key, entries in lists.items()}
    return versioned_json.dumps({"schemaVersion": VERSION} | document | rows)


def as_row(entry: Entry) -> dict[str, Any]:
    row = dict(entry.stored)
    for key, field in _columns(type(entry)).items():
        if (value := getattr(entry, field.name)) is not None:
            value = list(value) if isinstance(value, tuple) else value
            # What the ledger holds already stays as it is, or branches would conflict over it.
            row[key] = value if value == row.get(key) else redacted_copy(value)
        elif row.get(key) is not None:
            del row[key]
    return row


def _columns(kind: type[Entry]) -> dict[str, Field[Any]]:
    """The field for each stored key. Its type and default say what may be stored there."""
    declared = {field.name: field for field in fields(kind)}
    return {key: declared[name] for key, name in _KEYS[kind].items()}


def _entry(kind: type[E], row: dict[str, Any]) -> E:
    values: dict[str, Any] = {}
    for key, field in _columns(kind).items():
        is_needed = field.default is MISSING and field.default_factory is MISSING
        value = row.get(key)
        if value is None and not is_needed:
            continue
        if get_origin(field.type) is Literal and isinstance(value, str):
            value = value.lower()
        if not _fits(field, value):
            raise ValueError(f"`{key}` of {row.get('id', 'an entry')} cannot be {value!r:.60}")
        values[field.name] = tuple(value) if isinstance(value, list) else value
    return kind(**values, stored=row)


def _fits(field: Field[Any], value: Any) -> bool:
    origin, arguments = get_origin(field.type), get_args(field.type)
    if origin is Literal:
        return value in arguments
    if origin is tuple:
        return isinstance(value, list) and (
            arguments[0] is not str or all(isinstance(item, str) for item in value)
        )
    if field.type is float:
        return type(value) in (int, float) and 0 <= value <= TOP_OF_SCALE[field.name]
    return isinstance(value, dict if origin is Mapping else str)
