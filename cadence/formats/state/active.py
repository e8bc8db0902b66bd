"""`state.json`: which DRAFT this checkout works on. All else follows from committed files."""

from collections.abc import Mapping
from typing import Any

from cadence.formats.text import versioned_json
from cadence.model.loop import Position

VERSION = 1
_REMOVE = "Delete it, or move it aside: we need it only to name the active DRAFT."


def state_keys(text: str, path: str) -> dict[str, Any]:
    with versioned_json.reading(text, path, VERSION, _REMOVE) as data:
        return dict(data)


def parse_state(text: str, path: str) -> tuple[str, str] | None:
    """The active phase, and the id of its DRAFT or SPEC."""
    data = state_keys(text, path)
    phase, draft = data.get("activePhase"), data.get("activeDraft") or data.get("activeSpec")
    return (str(phase), str(draft)) if phase and draft else None


def dump_state(
    position: Position, phase: str | None, draft: str | None, old: Mapping[str, Any]
) -> str:
    """The old file's other keys stay: the TypeScript tool kept decisions there."""
    if "draftReadAt" in old and old.get("activeDraft") != draft:
        old = {**old, "draftReadAt": None}
    is_spec = position in ("SPEC", "IDLE")
    return versioned_json.dumps(
        {
            **old,
            "schemaVersion": VERSION,
            "loopPosition": position,
            "activePhase": phase,
            "activeDraft": None if is_spec else draft,
            "activeSpec": draft if is_spec else None,
        }
    )
