"""What a report tells a reviewer: what to fix, the functions by verdict, the tests, the doubts."""

from collections.abc import Iterator, Sequence

from cadence.model.proof import CriterionProof, Floor, Report
from cadence.views.proof.differences import difference_sections, refusing_differences
from cadence.views.proof.doubts import doubt_sections
from cadence.views.proof.report import answers, asked_checks, label, tally, verdict_line
from cadence.views.proof.result import Entry, Place, Result, Section
from cadence.views.proof.units import unit_entry, unit_sections


def report_result(report: Report, ok: bool, floor: Floor, draft_path: str = "") -> Result:
    """`draft_path` gives a place to the criteria that have no test."""
    short = [proof for proof in report.criteria if _is_short(proof, report)]
    # Without a DRAFT, a test's fault is advice unless the change is refused for want of a proof.
    lacks_proof = report.errors and not any(proof.reaches(floor) for proof in report.criteria)
    can_refuse = not ok and (report.draft or lacks_proof)
    refusing, advice = [], []
    for proof in short:
        entry = _shortfall(proof, report, draft_path)
        if can_refuse and falls_short(proof, report, floor):
            refusing.append(entry)
        else:
            advice.append(entry)

    # A failing suite or a broken link may be the cause of all the rest, so it comes first.
    fixes = [*map(Entry.of, report.problems), *refusing_differences(report), *refusing]
    fixes += map(unit_entry, report.untested)
    details = [
        *unit_sections(report.functions),
        _verdicts(report, short),
        _checks(report, short, advice),
        *difference_sections(report),
        *doubt_sections(report),
        Section("Notes", tuple(_notes(report)), "notice"),
    ]
    if not (report.criteria or report.functions or report.suite or fixes):
        # No test ran, and the note on why is no doubt.
        details = [Section("Notes", tuple(_notes(report)))]
    return Result(ok, verdict_line(report, ok), tuple(fixes), tuple(details))


def falls_short(proof: CriterionProof, report: Report, floor: Floor) -> bool:
    """Whether this criterion alone would fail the verification."""
    return not Report(report.draft, report.base, (proof,), report.full).meets(floor)


def place_of(proof: CriterionProof | None) -> Place | None:
    """The test that a failed check names, or else the first."""
    if proof is None or proof.checks["linked"].result == "no":
        return None
    reason = proof.shortfall[1].reason if proof.shortfall else ""
    ordered = sorted(proof.tests, key=lambda test: test.nodeid.partition("[")[0] not in reason)
    return next(((test.source.path, test.source.line) for test in ordered if test.source), None)


def _is_short(proof: CriterionProof, report: Report) -> bool:
    """A guard claims nothing. Nor is it a shortfall that a quick run leaves some checks out."""
    if proof.shortfall is None or label(proof, report) == "guard":
        return False
    check = proof.shortfall[1]
    return report.full or check.result != "not-run" or bool(check.next_step)


def _name(proof: CriterionProof, report: Report) -> str:
    criterion = proof.criterion
    return f"{criterion.id} {criterion.title}".strip() if report.draft else criterion.id


def _shortfall(proof: CriterionProof, report: Report, draft_path: str) -> Entry:
    assert proof.shortfall
    name, check = proof.shortfall
    why = f": {check.reason.rstrip('.')}" if check.reason else ""
    text = f"{_name(proof, report)}: `{name}` is {check.result}{why}."
    place = place_of(proof) or ((draft_path, proof.criterion.line) if draft_path else None)
    return Entry(text, next_step=check.next_step, place=place)


def _verdicts(report: Report, short: Sequence[CriterionProof]) -> Section:
    """A row for each criterion that did not fall short. Guards come last."""
    in_table = {proof.criterion.id for proof in short}
    others = [proof for proof in report.criteria if proof.criterion.id not in in_table]
    rows = [(label(proof, report), _name(proof, report)) for proof in others]
    rows.sort(key=lambda row: row[0] == "guard")
    title = f"{'Criteria' if report.draft else 'Tests'} ({tally(report)}"
    title += "; a guard passes on the base too)" if rows and rows[-1][0] == "guard" else ")"
    return Section(title, rows=tuple(rows))


def _checks(report: Report, short: Sequence[CriterionProof], advice: Sequence[Entry]) -> Section:
    """The table of checks, and under it the reasons that are not among the things to fix."""
    names = asked_checks(report)
    rows = [(label(p, report), *answers(p, names), _name(p, report)) for p in short]
    header = ("verdict", *names, "criterion" if report.draft else "test")
    return Section("What fell short", tuple(advice), "warning", tuple(rows), header)


def _notes(report: Report) -> Iterator[Entry]:
    yield from map(Entry, report.warnings)
    for proof in report.criteria:
        for warning in proof.warnings:
            yield Entry(f"{proof.criterion.id}: {warning}", place=place_of(proof))
