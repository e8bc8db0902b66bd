"""A DRAFT's check and approval, as lines and as JSON."""

from collections.abc import Iterator
from typing import Any

from cadence.engine.loop.drafts import Approved, Checked
from cadence.engine.loop.examples import ExamplesOnBase
from cadence.model.draft import Draft
from cadence.views.envelope import HEAD
from cadence.views.proof.gates import gate_lines
from cadence.views.text import counted, indented, table
from cadence.workspace.project import shown


def check_lines(checked: Checked) -> Iterator[str]:
    draft, path = checked.draft, shown(checked.path)
    criteria = counted(len(draft.criteria), "criterion", "criteria")
    yield f"{path} is well formed: {criteria}, {counted(len(draft.tasks), 'task')}."
    yield from indented(table([(c.id, c.kind, c.title) for c in draft.criteria]))
    yield from _value_lines(draft)
    yield from (f"{path}:{note.line}: note: {note.message}" for note in draft.notes)


def _value_lines(draft: Draft) -> Iterator[str]:
    rows = [(each.id, ", ".join(map(str, each.values))) for each in draft.criteria if each.values]
    if rows:
        yield "Values that the tests must use (a `- values:` line changes a list):"
        yield from indented(table(rows))


def check_data(checked: Checked) -> dict[str, Any]:
    draft = checked.draft
    return {
        **HEAD,
        "draft": draft.id,
        "criteria": [
            {"id": c.id, "title": c.title, "kind": c.kind, "values": list(map(str, c.values))}
            for c in draft.criteria
        ],
        "tasks": [{"id": task.id, "title": task.title} for task in draft.tasks],
        "notes": [{"line": note.line, "message": note.message} for note in draft.notes],
    }


def approval_lines(approved: Approved) -> Iterator[str]:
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
        if not approved.contract.amendments[-1].confirmed_by.is_given:
            yield "No person confirmed them. After settle, CI refuses until one runs `cadence confirm`."
    else:
        yield f"{draft.id} is approved, against {base}, and has not changed."
    yield from filter(None, map(_examples_line, approved.examples))
    yield from _value_lines(draft)
    yield f"Next: {_first_step(approved) if approved.is_first else 'cadence next'}"


def _first_step(approved: Approved) -> str:
    """It asks for a linked test only where a criterion has no other proof."""
    criteria = approved.draft.criteria
    step = "build it, and check with `cadence verify coverage`."
    if any(criterion.examples for criterion in criteria):
        step = "build it, until its examples pass in `cadence verify coverage`."
    unlinked = []
    for criterion in criteria:
        has_proof = criterion.examples or criterion.tests or criterion.run
        if not has_proof and criterion.kind != "manual":
            unlinked.append(criterion.id)
    if not unlinked:
        return step
    link = approved.runners.link(unlinked[0])
    if len(unlinked) == len(criteria):
        return f"build it, and link each test with {link}."
    return f"{step} Link a test to {', '.join(unlinked)}, with {link}."


def _examples_line(found: ExamplesOnBase) -> str:
    name, is_kept = found.criterion.id, found.criterion.kind == "keep"
    if found.result == "not-run":
        return f"{name}: its examples were not run on the base: {found.reason}"
    if found.result == "failed" and is_kept:
        return (
            f"Warning: {name} is of kind `keep`, but its examples fail on the base "
            f"({found.reason}). Correct them, or remove `- kind: keep`, and approve again."
        )
    if found.result == "passed" and not is_kept:
        return (
            f"Warning: {name}'s examples pass already, so they say nothing new. Add one that "
            "the old code gets wrong, or add `- kind: keep`, and approve again."
        )
    return f"{name}: its examples {'pass' if is_kept else 'fail'} on the base, as they should."


def approval_data(approved: Approved) -> dict[str, Any]:
    examples = []
    for found in approved.examples:
        criterion = {"id": found.criterion.id, "kind": found.criterion.kind}
        examples.append({**criterion, "on_base": found.result, "reason": found.reason})
    return {
        **HEAD,
        "draft": approved.draft.id,
        "base": approved.contract.base,
        "examples": examples,
    }
