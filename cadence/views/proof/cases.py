"""Any verification as a list of cases for JUnit: its criteria, and its units in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cadence.formats.results.report import shown_calls
from cadence.model.proof import Check, Floor, Problem, Report, UnitProof
from cadence.model.recheck import PhaseResult, PhasesVerified, Rechecked
from cadence.views.proof.differences import MOST_DIFFERENCES, unpinned
from cadence.views.proof.report import label
from cadence.views.proof.result import Place
from cadence.views.proof.review import falls_short, place_of
from cadence.views.proof.units import in_doubt

State = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    state: State
    label: str
    """The verdict or status, as people read it."""
    messages: tuple[str, ...] = ()
    place: Place | None = None
    checks: Mapping[str, Check] = field(default_factory=dict)


def _said(problems: Sequence[Problem]) -> tuple[str, ...]:
    return tuple(f"{p.message} Next: {p.next_step}" if p.next_step else p.message for p in problems)


def refusal(group: str, name: str, problems: Sequence[Problem], place: Place | None = None) -> Case:
    """A fault that belongs to no criterion must fail the file too."""
    return Case(group, name, "failed", "refused", _said(problems), place)


def report_cases(report: Report, ok: bool, floor: Floor, draft_path: str = "") -> Iterator[Case]:
    group = report.draft or "changes"
    for proof in report.criteria:
        criterion, word = proof.criterion, label(proof, report)
        state: State = "passed" if proof.checks["passed"].holds else "skipped"
        if falls_short(proof, report, floor):
            # Without a DRAFT, one proven test carries the change, and the rest are advice.
            state = "skipped" if ok or word == "guard" else "failed"
        name, check = proof.shortfall or ("", None)
        why = (
            [Problem(f"{name} is {check.result}: {check.reason}.", check.next_step)]
            if check
            else []
        )
        yield Case(
            group,
            f"{criterion.id} {criterion.title}" if report.draft else criterion.id,
            state,
            word,
            (*_said(why if state != "passed" else []), *proof.warnings),
            place_of(proof) or ((draft_path, criterion.line) if draft_path else None),
            proof.checks,
        )
    yield from _unit_cases(group, report.functions)
    yield from _difference_cases(group, report)
    if problems := [*report.errors, *(report.suite.problems if report.suite else ())]:
        yield refusal(group, "the run as a whole", problems)


def _unit_cases(group: str, units: Sequence[UnitProof]) -> Iterator[Case]:
    for unit in in_doubt(units):
        yield Case(
            group,
            # Without the line, so that CI can follow the case from one run to the next.
            f"{unit.path} {unit.name}".strip(),
            "failed" if unit.refuses else "skipped",
            unit.verdict,
            (*_said([unit.problem]), *shown_calls(unit)),
            (unit.path, unit.line),
        )


def _difference_cases(group: str, report: Report) -> Iterator[Case]:
    places = {unit.name: (unit.path, unit.line) for unit in report.functions}
    for each in unpinned(report.replayed)[:MOST_DIFFERENCES]:
        yield Case(
            group,
            each.call,
            "failed" if each.refuses else "skipped",
            "behaves differently",
            (str(each),),
            places.get(each.function),
        )


def phase_cases(verified: PhasesVerified) -> Iterator[Case]:
    for result in verified.results:
        group, place = f"{result.phase}/{result.draft}", (result.summary_path, 1)
        if result.problems:
            yield refusal(group, "SUMMARY", result.problems, place)
        elif result.warnings:
            warnings = result.warnings
            yield Case(group, "SUMMARY", "skipped", "noted", warnings, place)
        yield from (_criterion_case(group, result, each) for each in result.criteria)
        yield from _unit_cases(group, result.functions)


def _criterion_case(group: str, result: PhaseResult, checked: Rechecked) -> Case:
    criterion, proof = checked.criterion, checked.proof
    state: State = "passed" if checked.status in ("proven", "passing", "holds") else "skipped"
    return Case(
        group,
        f"{criterion.id} {criterion.title}".strip(),
        "failed" if checked.problems else state,
        checked.status,
        (*_said(checked.problems), *checked.notes),
        place_of(proof) or (result.draft_path, criterion.line or 1),
        proof.checks if proof else {},
    )
