"""A report as a matrix: a row for each criterion, then what to do about each that is short.

Settle and the quick checks show this, since their reader is working through the criteria.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from cadence.model.proof import CHECKS, CriterionProof, Excerpt, Report
from cadence.views.proof.differences import difference_lines
from cadence.views.proof.doubts import doubt_sections
from cadence.views.proof.result import Row
from cadence.views.proof.terminal import section_lines
from cadence.views.proof.units import refusal_tally, unit_lines
from cadence.views.text import (
    MOST_LISTED,
    counted,
    fitted,
    indented,
    problem_lines,
    shortened,
    table,
)

_TITLE_WIDTH = 48


def report_lines(report: Report, reasons: bool = True) -> Iterator[str]:
    """Without `reasons` where the gates will give them."""
    if report.criteria:
        yield from _table(report)
    for each in report.criteria:
        if details := list(_details(each, reasons)):
            yield fitted(f"\n{each.criterion.id}")
            yield from indented(map(fitted, details))
    yield from unit_lines(report.functions, refusals=reasons)
    yield from difference_lines(report)
    yield from section_lines(*doubt_sections(report, with_units=not reasons))
    yield from report.warnings
    if reasons and report.problems:
        yield ""
        yield from problem_lines(report.problems)


def label(proof: CriterionProof, report: Report) -> str:
    is_guard = report.draft is None and proof.is_guard and proof.checks["passed"].holds
    return "guard" if is_guard else proof.label


def tally(report: Report) -> str:
    counts = Counter(label(each, report) for each in report.criteria)
    return ", ".join(f"{number} {verdict}" for verdict, number in counts.items())


def asked_checks(report: Report) -> list[str]:
    # Without a DRAFT, each test is its own criterion, which needs no link and states nothing.
    asked = CHECKS if report.draft else CHECKS[1:-1]
    return [name for name in asked if report.full or name in CHECKS[:4]]


def answers(proof: CriterionProof, names: Sequence[str]) -> Row:
    return tuple(proof.checks[name].result.replace("not-run", "-") for name in names)


def _table(report: Report) -> Iterator[str]:
    names = asked_checks(report)
    rows = [["verdict", *names, "criterion" if report.draft else "test"]]
    for each in report.criteria:
        title = shortened(each.criterion.title, _TITLE_WIDTH) if report.draft else ""
        rows.append([label(each, report), *answers(each, names), f"{each.criterion.id} {title}"])
    return table(rows)


def _details(proof: CriterionProof, reasons: bool) -> Iterator[str]:
    is_guard = proof.is_guard and "::" in proof.criterion.id
    if reasons and proof.shortfall and not is_guard:
        name, check = proof.shortfall
        if check.result != "not-run" or check.next_step:
            yield f"{name}: {check.reason}"
            yield from [f"Next: {check.next_step}"] if check.next_step else []
    yield from (f"Warning: {each}" for each in proof.warnings[:MOST_LISTED])


def excerpts(found: Sequence[Excerpt]) -> list[str]:
    return [f"{each.path}:{each.line}  {each.text.strip().partition(chr(10))[0]}" for each in found]


def verdict_line(report: Report, ok: bool, beside_a_phase: bool = False) -> str:
    suite = f"; the suite ran {counted(report.suite.ran, 'test')}" if report.suite else ""
    new = "other new" if beside_a_phase else "new"
    nothing = f"no {new} test is required" if ok else f"no {new} or changed test ran"
    found = tally(report) or nothing
    found += refusal_tally(report.functions)
    subject = f"{report.draft} against" if report.draft else "Changes since"
    line = f"{'OK' if ok else 'Refused'}. {subject} {report.base[:8]}: {found}{suite}."
    return line if report.full else f"{line} Not checked: {', '.join(report.not_checked)}."
