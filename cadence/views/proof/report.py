"""A report for the terminal: a row for each criterion, then what to do about each that is short."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from cadence.model.proof import CHECKS, CriterionProof, Excerpt, Fault, Report, Suite, Survivor
from cadence.views.proof.differences import difference_lines
from cadence.views.proof.survivors import MOST_SURVIVORS, survivor_lines
from cadence.views.proof.units import refusal_tally, unit_lines
from cadence.views.text import (
    MOST_LISTED,
    counted,
    fitted,
    indented,
    listed,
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
    yield from difference_lines(report.replayed, has_draft=report.draft is not None)
    yield from _survivors(report, with_units=not reasons)
    if report.unrun is not None:
        yield from listed("Changed lines that no test runs", excerpts(report.stray_lines))
    elif report.full and report.criteria:
        owner = "criterion's" if report.draft else "added or changed"
        yield from listed(f"Changed lines that no {owner} test runs", excerpts(report.unreached))
    if report.suite:
        yield from _suite(report.suite)
    yield from report.warnings
    problems = [*(report.suite.problems if report.suite else ()), *report.errors]
    if reasons and problems:
        yield ""
        yield from problem_lines(problems)


def label(proof: CriterionProof, report: Report) -> str:
    is_guard = report.draft is None and proof.is_guard and proof.checks["passed"].holds
    return "guard" if is_guard else proof.label


def tally(report: Report) -> str:
    counts = Counter(label(each, report) for each in report.criteria)
    return ", ".join(f"{number} {verdict}" for verdict, number in counts.items())


def _table(report: Report) -> Iterator[str]:
    # Without a DRAFT, each test is its own criterion, which needs no link and states nothing.
    asked = CHECKS if report.draft else CHECKS[1:-1]
    names = [name for name in asked if report.full or name in CHECKS[:4]]
    rows = [["verdict", *names, "criterion" if report.draft else "test"]]
    for each in report.criteria:
        results = (each.checks[name].result.replace("not-run", "-") for name in names)
        title = shortened(each.criterion.title, _TITLE_WIDTH) if report.draft else ""
        rows.append([label(each, report), *results, f"{each.criterion.id} {title}"])
    return table(rows)


def _details(proof: CriterionProof, reasons: bool) -> Iterator[str]:
    is_guard = proof.is_guard and "::" in proof.criterion.id
    if reasons and proof.shortfall and not is_guard:
        name, check = proof.shortfall
        if check.result != "not-run" or check.next_step:
            yield f"{name}: {check.reason}"
            yield from [f"Next: {check.next_step}"] if check.next_step else []
    yield from (f"Warning: {each}" for each in proof.warnings[:MOST_LISTED])


def _survivors(report: Report, with_units: bool) -> Iterator[str]:
    """Those that cost a unit or a criterion its proof come first.

    Without `with_units`, the survivors of refusing units have been shown beside them.
    """
    of_units = [unit.survivors for unit in report.untested]
    criteria = sorted(report.criteria, key=lambda proof: proof.verdict == "proven")
    told = set() if with_units else {survivor.fault for survivor in chain(*of_units)}
    every: set[Fault] = set()
    chosen: dict[Fault, Survivor] = {}
    for group in [*of_units, *(proof.survivors for proof in criteria)]:
        untold = [survivor for survivor in group if survivor.fault not in told]
        every.update(survivor.fault for survivor in untold)
        for survivor in untold[:MOST_SURVIVORS]:
            chosen.setdefault(survivor.fault, survivor)
    shown = ["\n".join(survivor_lines(each)) for each in list(chosen.values())[:MOST_LISTED]]
    part = (
        f" ({len(shown)} of {len(every)}; --json has them all)" if len(every) > len(shown) else ""
    )
    return listed(f"Breakages that these tests did not notice{part}", shown)


def excerpts(found: Sequence[Excerpt]) -> list[str]:
    return [f"{each.path}:{each.line}  {each.text.strip().partition(chr(10))[0]}" for each in found]


def _suite(suite: Suite) -> Iterator[str]:
    yield from listed("Failed on the base too", suite.failed_on_base)
    yield from listed("No longer run", suite.retired)
    edits = [
        f"{name}\n" + "\n".join(indented([d])) for name, d in suite.changed_expectations.items()
    ]
    yield from listed("Changed expectations (the old version fails on the new code)", edits)


def verdict_line(report: Report, ok: bool) -> str:
    suite = f"; the suite ran {counted(report.suite.ran, 'test')}" if report.suite else ""
    found = tally(report) or "no new or changed test ran"
    found += refusal_tally(report.functions)
    subject = f"{report.draft} against" if report.draft else "Changes since"
    line = f"{'OK' if ok else 'Refused'}. {subject} {report.base[:8]}: {found}{suite}."
    return line if report.full else f"{line} Not checked: {', '.join(report.not_checked)}."
