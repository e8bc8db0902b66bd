"""`verify branch`: the views of its phases and of its other changes, under one verdict."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.model.proof import Floor
from cadence.model.recheck import BranchVerified
from cadence.views.proof.cases import Case, phase_cases, report_cases
from cadence.views.proof.phases import phases_lines, phases_verdict
from cadence.views.proof.report import report_lines, verdict_line


def branch_lines(verified: BranchVerified) -> Iterator[str]:
    if verified.phases.results:
        yield from list(phases_lines(verified.phases))[:-1]  # The last is their own verdict.
        yield ""
    yield from report_lines(verified.report)
    yield f"\n{branch_verdict(verified)}"


def branch_verdict(verified: BranchVerified) -> str:
    """One word for the whole, and then what each part found."""
    parts = [verdict_line(verified.report, verified.changes_ok)]
    if verified.phases.results:
        parts.append(phases_verdict(verified.phases))
    found = " ".join(part.partition(". ")[2] for part in parts)
    if verified.is_overridden:
        return f"Overridden by the label `{verified.override}`, and otherwise refused. {found}"
    return f"{'OK' if verified.ok else 'Refused'}. {found}"


def branch_cases(verified: BranchVerified, floor: Floor) -> Iterator[Case]:
    """Under an override no case fails, and each that would have says so."""
    changes = report_cases(verified.report, verified.changes_ok, floor)
    for case in (*phase_cases(verified.phases), *changes):
        if case.state == "failed" and verified.is_overridden:
            label = f"{case.label}, overridden by {verified.override}"
            yield replace(case, state="skipped", label=label, deserves_a_look=True)
        else:
            yield case
