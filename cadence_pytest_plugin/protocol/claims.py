"""The criteria that a test claims by marker, name or docstring. The engine decides what counts."""

from __future__ import annotations

import re

_ID = re.compile(r"(?:(\d+-\d+)\s*/\s*)?AC[-_ ]?0*(\d+)", re.IGNORECASE)
_IN_TEXT = re.compile(r"(?<![\w/-])(?:(\d+-\d+)/)?AC-0*(\d+)(?!\w)", re.IGNORECASE)
_IN_NAME = re.compile(
    r"(?:(\d\d+)_(\d\d+)_)?(?:(?<![A-Za-z])ac|(?<![A-Z])A[Cc])_?0*(\d+)(?![\da-z])"
)


def _spelled(draft: str | None, number: str) -> str:
    return f"{draft}/AC-{number}" if draft else f"AC-{number}"


def in_marker(value: object) -> list[str]:
    """The ids in one argument of a marker. What is no id is kept as typed, to be reported."""
    if isinstance(value, (list, tuple, set, frozenset)):
        return [found for each in value for found in in_marker(each)]
    words = [word.strip() for word in str(value).split(",")]
    return [_spelled(*match.groups()) if (match := _ID.fullmatch(w)) else w for w in words]


def in_text(text: str) -> list[str]:
    return [_spelled(draft, number) for draft, number in _IN_TEXT.findall(text)]


def in_name(name: str) -> list[str]:
    found = _IN_NAME.findall(name)
    return [_spelled(phase and f"{phase}-{draft}", number) for phase, draft, number in found]
