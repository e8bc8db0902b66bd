"""Whether two path patterns could name the same file, even one that is not written yet."""

import re
from collections.abc import Callable, Container, Sequence

from cadence.formats.text import globs

_ONE_CHARACTER = re.compile(r"\[[^\]]+\]|.", re.DOTALL)


def overlaps(first: str, second: str, files: Container[str] = ()) -> bool:
    """In doubt they do: that costs one more wave, and the other mistake costs lost edits."""
    return any(
        _meet(_parts(one, files), _parts(other, files), "**", _names_meet)
        for one in globs.spellings(first)
        for other in globs.spellings(second)
    ) or any(globs.matches(a.rstrip("/"), b) for a, b in ((first, second), (second, first)))


def _parts(pattern: str, files: Container[str]) -> list[str]:
    # Names that differ in case alone are one file on macOS and Windows.
    parts = [part for part in re.split(r"[/\\]", pattern.lower()) if part not in ("", ".")]
    is_file = pattern in files or re.search(r"[^/]\.[^/]+$", pattern)
    return parts if is_file else [*parts, "**"]


def _names_meet(one: str, other: str) -> bool:
    if one == other:
        return True
    return _meet(_ONE_CHARACTER.findall(one), _ONE_CHARACTER.findall(other), "*", _characters_meet)


def _characters_meet(one: str, other: str) -> bool:
    return one == other or "?" in (one, other) or len(one) > 1 or len(other) > 1


def _meet(
    left: Sequence[str], right: Sequence[str], star: str, fit: Callable[[str, str], bool]
) -> bool:
    """Whether some sequence fits both, where the star stands for any run of items."""
    seen, pending = set(), [(0, 0)]
    while pending:
        i, j = place = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        if i == len(left) or j == len(right):
            if all(item == star for item in (*left[i:], *right[j:])):
                return True
        elif star in (left[i], right[j]):
            pending += [(i + 1, j), (i, j + 1)]
        elif fit(left[i], right[j]):
            pending.append((i + 1, j + 1))
    return False
