"""What only the TypeScript tool's files say."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from cadence.base.encoding import decoded
from cadence.errors import FormatError
from cadence.formats.text import versioned_json

NEWEST_SUMMARY = 2


def is_refusal(summary: Mapping[str, Any]) -> bool:
    """That tool wrote a SUMMARY for a refused settle too."""
    if summary.get("schemaVersion", 1) > NEWEST_SUMMARY or "gates" not in summary:
        return False
    # Its last checks refuse after every gate has run, and then no criterion has a result.
    is_unfinished = not summary.get("acResults") and "stateAtSettle" not in summary
    return is_unfinished or any(gate["status"] == "refused" for gate in summary["gates"])


def was_refused(summary: bytes) -> bool:
    """A damaged SUMMARY is no refusal, so that nothing takes its place. Its readers name it."""
    text = decoded(summary)
    with suppress(FormatError), versioned_json.reading(text, "", NEWEST_SUMMARY) as data:
        return is_refusal(data)
    return False


def building(state: Mapping[str, Any]) -> str | None:
    """The DRAFT that its `state.json` has in BUILD."""
    is_building = "revision" in state and state.get("loopPosition") in ("BUILD", "SETTLE")
    return state.get("activeDraft") if is_building else None
