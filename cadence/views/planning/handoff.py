"""Handoffs, as lines and as JSON."""

from collections.abc import Iterator
from typing import Any

from cadence.engine.planning.handoff import Resumed
from cadence.formats.state.handoff import PREFILLED
from cadence.planning.handoffs import Found
from cadence.views.envelope import HEAD
from cadence.views.text import indented, table
from cadence.workspace.project import shown


def written_lines(found: Found) -> Iterator[str]:
    yield f"Wrote {shown(found.path)}"
    if verdicts := found.handoff.facts.verdicts:
        yield ", ".join(f"{name} is {verdict}" for name, verdict in verdicts.items()) + "."
    yield "Next: replace its FILL IN comments, then run `cadence handoff --check`."


def written_data(found: Found) -> dict[str, Any]:
    return {
        **HEAD,
        "path": shown(found.path),
        "filename": found.path.name,
        "lastHandoff": found.path.name,
        "gitAvailable": bool(found.handoff.facts.head),
        "stamped": False,
        "pruned": [],
        "verdicts": dict(found.handoff.facts.verdicts),
        "unfilled": list(found.handoff.unfilled),
    }


def check_lines(found: Found) -> Iterator[str]:
    unfilled = ", ".join(found.handoff.unfilled)
    yield f"{shown(found.path)} " + (f"still lacks: {unfilled}." if unfilled else "is filled in.")


def _document(found: Found, full: bool) -> str:
    """In brief: what its author wrote of the present and the future, and the verdicts."""
    if full:
        return found.handoff.text
    return "\n\n".join(
        f"## {name}\n{text}"
        for name, text in found.handoff.sections.items()
        if text and "landed" not in name.lower() and _is_news(name.lower())
    )


def digest(found: Found, characters: int) -> str:
    """The start of what its author wrote, with the next action first."""
    written = {n: text for n, text in found.handoff.sections.items() if text and PREFILLED not in n}
    names = sorted(written, key=lambda name: ("next" not in name.lower(), "landed" in name.lower()))
    text = "\n".join(f"{name}: {written[name]}" for name in names)
    return f"{text[:characters]}... [mode:full gives all.]" if text[characters:] else text


def _is_news(heading: str) -> bool:
    return PREFILLED not in heading or heading.startswith("criteria")


def notices(resumed: Resumed) -> list[str]:
    found, notes = resumed.found, list(resumed.warnings)
    if found and not resumed.is_local:
        notes.append(f"It is another worktree's, and so is all that follows: {found.project.root}")
    if found and found.handoff.unfilled:
        notes.append(f"Never filled in: {', '.join(found.handoff.unfilled)}.")
    return notes


def resume_lines(resumed: Resumed, text: str) -> Iterator[str]:
    """`text` is as much of the handoff as is to be shown."""
    if not (found := resumed.found):
        yield from ["There is no handoff.", *resumed.warnings]
    else:
        yield f"{shown(found.path)}, written {_when(found)}"
        yield from notices(resumed)
        yield f"\n{text}\n" if text else ""
        yield "Changed since:" if resumed.changes else "Nothing has changed since."
        yield from indented(resumed.changes)
    yield f"Next: {resumed.now.command}"


def resume_data(resumed: Resumed, full: bool) -> dict[str, Any]:
    found, now = resumed.found, resumed.now
    return {
        **HEAD,
        "found": found is not None,
        "handoffPath": found and shown(found.path),
        "generatedAt": found and found.handoff.generated_at.isoformat(),
        "mode": "full" if full else "brief",
        "doc": found and _document(found, full),
        "context": {"loopPosition": now.position, "activeDraft": now.phase and now.phase.id},
        "drift": list(resumed.changes) or None,
        "unfilled": list(found.handoff.unfilled) if found else [],
        "notices": notices(resumed),
        "next": now.command,
    }


def candidate_lines(resumed: Resumed) -> Iterator[str]:
    rows = [
        (str(number), _when(each), each.handoff.facts.branch, shown(each.path))
        for number, each in enumerate(resumed.candidates, 1)
    ]
    yield from table(rows) if rows else ["There is no handoff."]
    yield from resumed.warnings


def candidates_data(resumed: Resumed) -> list[dict[str, str]]:
    return [
        {
            "path": shown(each.path),
            "generatedAt": each.handoff.generated_at.isoformat(),
            "label": each.handoff.label,
            "branch": each.handoff.facts.branch,
        }
        for each in resumed.candidates
    ]


def _when(found: Found) -> str:
    return f"{found.handoff.generated_at:%Y-%m-%d %H:%M %Z}"
