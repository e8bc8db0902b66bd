"""`state.json`: which DRAFT this checkout works on. All else follows from committed files."""

from cadence.formats import stored
from cadence.model.loop import Position

VERSION = 1


def parse_state(text: str, path: str) -> tuple[str, str] | None:
    """The active phase, and the id of its DRAFT or SPEC."""
    with stored.reading(text, path, VERSION, "Delete it: it names only the active DRAFT.") as data:
        phase, draft = data.get("activePhase"), data.get("activeDraft") or data.get("activeSpec")
        return (str(phase), str(draft)) if phase and draft else None


def dump_state(position: Position, phase: str | None, draft: str | None) -> str:
    is_spec = position in ("SPEC", "IDLE")
    return stored.dumps(
        {
            "schemaVersion": VERSION,
            "loopPosition": position,
            "activePhase": phase,
            "activeDraft": None if is_spec else draft,
            "activeSpec": draft if is_spec else None,
        }
    )
