"""A SPEC's check and approval, as lines and as JSON."""

import shlex
from collections.abc import Iterator
from typing import Any

from cadence.engine.loop.drafts import Checked
from cadence.engine.loop.specs import CheckedSpec
from cadence.views.loop.drafts import check_data
from cadence.views.proof.gates import gate_lines
from cadence.views.text import counted, indented, listed, table
from cadence.workspace.project import shown

_STATES = {"PENDING": "not approved", "APPROVED": "approved", "EDITED": "changed since approval"}


def spec_lines(checked: CheckedSpec) -> Iterator[str]:
    spec, path = checked.spec, shown(checked.path)
    criteria = counted(len(spec.plan.criteria), "criterion", "criteria")
    yield f"{path} is well formed, and {_STATES[spec.status]}: {criteria}."
    yield from indented(table([(c.id, c.kind, c.title) for c in spec.plan.criteria]))
    yield from (f"{path}:{note.line}: note: {note.message}" for note in spec.plan.notes)
    yield from listed("Open questions", spec.open_questions)


def spec_data(checked: CheckedSpec) -> dict[str, Any]:
    spec = checked.spec
    data = check_data(Checked(checked.path, spec.plan))
    return data | {"status": spec.status, "openQuestions": list(spec.open_questions)}


def spec_approval_lines(approved: CheckedSpec) -> Iterator[str]:
    yield from gate_lines(approved.gates)
    yield from (f"Still open: {question}" for question in approved.spec.open_questions)
    number = approved.path.name.split("-")[1]
    yield f"Approved {shown(approved.path)}."
    yield f"Next: cadence draft new {shlex.join([approved.path.parent.name, number])}"
