"""`verify branch`: the views of its phases and of its other changes, under one verdict."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.model.proof import Floor
from cadence.model.recheck import BranchVerified
from cadence.views.proof.cases import Case, phase_cases, report_cases
from cadence.views.proof.phases import is_quiet, phases_result, phases_verdict
from cadence.views.proof.report import verdict_line
from cadence.views.proof.result import Result
from cadence.views.proof.review import report_result


def branch_result(verified: BranchVerified, floor: Floor) -> Result:
    """All the functions are listed together. An old phase that holds is only counted."""
    report = replace(verified.report, functions=verified.functions)
    changes = report_result(report, verified.changes_ok, floor)
    told = [replace(each, functions=()) for each in verified.phases.results if not is_quiet(each)]
    phases = phases_result(replace(verified.phases, results=tuple(told)))
    doubts_last = sorted((*changes.details, *phases.details), key=lambda each: bool(each.level))
    return Result(
        verified.ok,
        branch_verdict(verified),
        (*phases.fixes, *changes.fixes),
        tuple(doubts_last),
        verified.override if verified.is_overridden else "",
    )


def branch_verdict(verified: BranchVerified) -> str:
    """One word for the whole, and then what each part found."""
    report, parts = verified.report, []
    has_new_phase = any(result.base for result in verified.phases.results)
    # Without a suite, the changes were not judged, as while a DRAFT is open.
    if report.suite or not verified.phases.results:
        parts.append(verdict_line(report, verified.changes_ok, has_new_phase))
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
            yield replace(case, state="skipped", label=label)
        else:
            yield case
