"""The criteria that a test claims by marker, name or docstring. The engine decides what counts."""

from __future__ import annotations

import re

_ID = re.compile(r"(?:(\d+-\d+)\s*/\s*)?AC[-_ ]?0*(\d+)", re.IGNORECASE)
"""A whole argument of a marker, however it is spelled: `AC-1`, `ac_01`, `01-01 / AC 1`."""
_IN_TEXT = re.compile(r"(?<![\w/-])(?:(\d+-\d+)/)?AC-0*(\d+)(?!\w)", re.IGNORECASE)
"""In prose only `AC-1` and `01-01/AC-1` count, and not the end of `HMAC-256`."""
_IN_NAME = re.compile(
    r"(?:(\d\d+)_(\d\d+)_)?(?:(?<![A-Za-z])ac|(?<![A-Z])A[Cc])_?0*(\d+)(?![\da-z])"
)
"""As in `test_ac1_total`, `TestAC1` and `test_01_01_ac_1`, but not in `test_hmac256`."""


def _spelled(draft: str | None, number: str) -> str:
    return f"{draft}/AC-{number}" if draft else f"AC-{number}"


def in_marker(value: object) -> list[str]:
    """The ids in one argument of a marker. What is no id is kept as typed, to be reported."""
    ids = []
    if isinstance(value, (list, tuple, set, frozenset)):
        for item in value:
            ids += in_marker(item)
        return ids
    for word in map(str.strip, str(value).split(",")):
        match = _ID.fullmatch(word)
        ids.append(_spelled(*match.groups()) if match else word)
    return ids


def in_text(text: str) -> list[str]:
    """The ids in a docstring."""
    return [_spelled(draft, number) for draft, number in _IN_TEXT.findall(text)]


def in_name(name: str) -> list[str]:
    """The ids in the names of a test and its classes."""
    found = _IN_NAME.findall(name)
    return [_spelled(phase and f"{phase}-{draft}", number) for phase, draft, number in found]
