"""What hooks saw of the work on one DRAFT, in this checkout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cadence.hook_policy.checkout import Checkout

_TEXTS = {"skill": ("name",), "subagent": ("result",), "denial": ("at", "tool", "reason")}


@dataclass(frozen=True)
class Denial:
    at: str
    tool: str
    paths: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Activity:
    touched: tuple[str, ...]
    skills: tuple[str, ...]
    denials: tuple[Denial, ...]
    subagents: tuple[str, ...]
    """The last message of each."""
    bypassed: tuple[str, ...]
    """Files that a rule denies editing, and that a shell command named and wrote."""


def activity(root: Path, draft: str) -> Activity:
    checkout = Checkout(str(root))
    rows = list(filter(_is_whole, checkout.records(draft)))
    # A skill for planning runs before the DRAFT that it leads to exists.
    sessions = {str(row.get("session")) for row in rows}
    idle = filter(_is_whole, checkout.records(""))
    earlier = [row for row in idle if str(row.get("session")) in sessions]
    return Activity(
        touched=_paths(rows, "touched"),
        skills=tuple(dict.fromkeys(row["name"] for row in _of(earlier + rows, "skill"))),
        denials=tuple(
            Denial(row["at"], row["tool"], tuple(row["paths"]), row["reason"])
            for row in _of(rows, "denial")
        ),
        subagents=tuple(row["result"] for row in _of(rows, "subagent")),
        bypassed=_paths(rows, "bypass"),
    )


def _is_whole(row: dict[str, Any]) -> bool:
    """A damaged record is passed over, as one that was cut short is."""
    paths = row.get("paths", [] if row.get("kind") in ("skill", "subagent") else None)
    texts = [row.get(key) for key in _TEXTS.get(str(row.get("kind")), ())]
    return isinstance(paths, list) and all(isinstance(each, str) for each in (*texts, *paths))


def _of(rows: list[dict[str, Any]], kind: str) -> list[dict[str, Any]]:
    return [row for row in rows if row.get("kind") == kind]


def _paths(rows: list[dict[str, Any]], kind: str) -> tuple[str, ...]:
    return tuple(sorted({path for row in _of(rows, kind) for path in row["paths"]}))
