"""One record as one line. Whatever it holds, it cannot start a line or a tag of its own."""

from __future__ import annotations

import time

from cadence.hook_policy.events import clipped, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def line(number: int, text: str, facts: Sequence[str], quote: str = "") -> str:
    said = f" unverified: {quote}" if quote else ""
    return f"[{number}] {flat(text)} ({flat('; '.join(filter(None, facts)))}){said}"


def origin(source: str, at: float, trusted: bool) -> str:
    seconds = time.time() - at
    ages = (f"{seconds // size:.0f} {unit} ago" for unit, size in _UNITS if seconds >= size)
    return f"{source}, {next(ages, 'just now')}" + ("" if trusted else ", untrusted")


def staleness(names: Sequence[str]) -> str:
    return f"stale: {listed(list(names), 2)} changed since" if names else ""


def quoted(text: str, most: int = 160) -> str:
    inner = clipped(flat(text), most).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{inner}"' if inner else ""


def flat(text: str) -> str:
    words = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    # Hosts wrap our text in tags, which it must not be able to close.
    first, *rest = words.split("<")
    opened = (
        "\u2039" + part if part[:1].isalpha() or part[:1] == "/" else "<" + part for part in rest
    )
    return first + "".join(opened)
