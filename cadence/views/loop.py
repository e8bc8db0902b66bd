"""The loop's results, as lines and as JSON."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cadence.model.loop import STUCK
from cadence.views.gates import gate_lines
from cadence.views.text import counted, indented, table
from cadence.workspace.project import shown

if TYPE_CHECKING:
    from cadence.engine.drafts import Approved, Checked
    from cadence.engine.init import Initialised
    from cadence.engine.status import Status


def init_lines(done: "Initialised", dry_run: bool = False) -> Iterator[str]:
    yield f"Cadence {'would be' if dry_run else 'is'} set up in {done.root}."
    rows = [
        (
            "to write" if dry_run else "wrote",
            ", ".join(map(shown, done.written)) or "nothing: all was in place",
        ),
        ("profile", done.profile),
        ("python", done.python),
        ("sources", ", ".join(done.sources) or "none yet"),
        ("tests", ", ".join(done.tests) or "none yet"),
    ]
    yield from indented(table(rows))
    if done.migration:
        from cadence.views.migration import migration_lines

        yield from migration_lines(done.migration)


def check_lines(checked: "Checked") -> Iterator[str]:
    draft, path = checked.draft, shown(checked.path)
    criteria = counted(len(draft.criteria), "criterion", "criteria")
    yield f"{path} is well formed: {criteria}, {counted(len(draft.tasks), 'task')}."
    yield from indented(table([(c.id, c.kind, c.title) for c in draft.criteria]))
    yield from (f"{path}:{note.line}: note: {note.message}" for note in draft.notes)


def check_data(checked: "Checked") -> dict[str, Any]:
    draft = checked.draft
    return {
        "schema": 1,
        "ok": True,
        "draft": draft.id,
        "criteria": [{"id": c.id, "title": c.title, "kind": c.kind} for c in draft.criteria],
        "tasks": [{"id": task.id, "title": task.title} for task in draft.tasks],
        "notes": [{"line": note.line, "message": note.message} for note in draft.notes],
    }


def approval_lines(approved: "Approved") -> Iterator[str]:
    draft, base = approved.draft, approved.contract.base[:8]
    yield from gate_lines(approved.gates)
    if approved.is_first:
        criteria = counted(len(draft.criteria), "criterion", "criteria")
        yield f"Approved {draft.id}: {criteria} frozen, against {base}."
    elif approved.differences:
        yield f"Approved {draft.id} again, against {base}. The SUMMARY will show these amendments:"
        changes = (
            (d.term, d.before or "absent", d.after or "absent") for d in approved.differences
        )
        yield from (f"  {term}: {before} -> {after}" for term, before, after in changes)
    else:
        yield f"{draft.id} is approved, against {base}, and has not changed."
    is_pytest = "config.toml: junit" not in approved.contract.terms
    link = '@pytest.mark.ac("AC-1")' if is_pytest else "`AC-1` in its title"
    step = f"build it, and link each test with {link}." if approved.is_first else "cadence next"
    yield f"Next: {step}"


def status_lines(status: "Status") -> Iterator[str]:
    title = f" {status.draft.title}" if status.draft else ""
    yield f"{status.position}: {status.phase.id}{title}" if status.phase else status.position
    if status.draft:
        rows: list[tuple[str, ...]] = [
            (each.id, each.kind, each.title) for each in status.draft.criteria
        ]
        for task in status.draft.tasks:
            progress = status.tasks[task.id]
            notes = f" ({progress.notes})" if progress.notes else ""
            rows.append((task.id, progress.status, task.title + notes))
        yield from indented(table(rows))
    yield status.reason
    yield f"Next: {status.command}"


def status_data(status: "Status") -> dict[str, Any]:
    phase, draft = status.phase, status.draft
    is_spec = status.position == "SPEC"
    criteria = draft.criteria if draft else ()
    return {
        "schemaVersion": 1,
        "ok": True,
        "project": status.project,
        "loopPosition": status.position,
        "activePhase": phase and phase.name,
        "activeDraft": phase.id if phase and not is_spec else None,
        "activeSpec": phase.id if phase and is_spec else None,
        "tier": draft and draft.tier,
        "profile": status.profile,
        "draftTitle": draft and draft.title,
        "tasks": [{"id": name, "status": task.status} for name, task in status.tasks.items()],
        "acs": [
            {"id": c.id, "title": c.title, "kind": c.kind, "state": _state(status.waits_on(c.id))}
            for c in criteria
        ],
        "conductionDriftStreak": None,
        "next": {"command": status.command, "reason": status.reason},
    }


def _state(waits_on: list[str]) -> str:
    """Never `pass`: finished tasks prove nothing."""
    stuck = (each for each in STUCK if each in waits_on)
    return next(stuck, "PENDING").lower().replace("_", "-")
