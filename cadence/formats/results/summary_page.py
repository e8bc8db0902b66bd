"""`<id>-SUMMARY.md`, for people. Nothing reads it back."""

from collections.abc import Iterable, Iterator

from cadence.formats.text.escaping import code, escaped, fenced
from cadence.formats.text.redaction import redacted_copy
from cadence.model.loop import Summary
from cadence.model.proof import CHECKS, CriterionProof, Suite, UnitProof

MOST_LISTED = 50


def _section(title: str, items: Iterable[str]) -> Iterator[str]:
    if rows := list(items):
        more = [f"and {len(rows) - MOST_LISTED} more, in the JSON"] if rows[MOST_LISTED:] else []
        yield f"## {title}"
        yield "\n".join(f"- {row}" for row in [*rows[:MOST_LISTED], *more])


def summary_page(summary: Summary) -> str:
    return "\n\n".join(_blocks(redacted_copy(summary))) + "\n"


def _blocks(summary: Summary) -> Iterator[str]:
    report = summary.report
    yield f"# {escaped(summary.draft)} \u2014 {escaped(summary.title)}"
    yield f"Settled {summary.completed_at} against {report.base[:12]}, floor `{summary.floor}`."
    yield _table(report.criteria)
    yield from _exceptions(summary)
    for each in report.criteria:
        yield from _criterion(each)
    if report.suite:
        yield from _suite(report.suite)
    units = sorted(report.functions, key=lambda unit: (not unit.refuses, unit.holds))
    yield from _section("Changed functions", map(_unit, units))
    lines = (f"{code(f'{e.path}:{e.line}')} {code(e.text.strip())}" for e in report.stray_lines)
    tests = "criterion's test" if report.unrun is None else "test"
    yield from _section(f"Changed lines that no {tests} runs", lines)
    tasks = (f"{name} {task.status} {task.notes}" for name, task in summary.tasks.items())
    yield from _section("Tasks", map(escaped, tasks))
    gates = (
        f"{escaped(gate.gate)}: {gate.status}"
        + (f" ({escaped(gate.note)})" if gate.note else "")
        + "".join(f"\n  - Warning: {escaped(each)}" for each in gate.warnings[:MOST_LISTED])
        for gate in summary.gates
    )
    yield from _section("Gates", gates)


def _table(criteria: Iterable[CriterionProof]) -> str:
    rows = [["Criterion", "Verdict", *CHECKS], ["---"] * (len(CHECKS) + 2)]
    for each in criteria:
        name = escaped(f"{each.criterion.id} {each.criterion.title}")
        rows.append([name, each.label, *(each.checks[check].result for check in CHECKS)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _unit(unit: UnitProof) -> str:
    return f"{code(unit.title)} is {unit.verdict}: {escaped(unit.reason)}"


def _exceptions(summary: Summary) -> Iterator[str]:
    problems = {gate.gate: gate.problems for gate in summary.gates}
    waivers = (
        f"{escaped(f'{each.gate} {each.criterion}')}: {escaped(each.reason)} "
        f"({each.confirmed_by.phrase})"
        + "".join(f"\n  - {escaped(p.message)}" for p in problems.get(each.gate, ()))
        for each in summary.waivers
    )
    yield from _section("Waivers", waivers)
    attestations = (
        f"{each.criterion}: {escaped(each.note)} ({each.confirmed_by.phrase})"
        for each in summary.attestations
    )
    yield from _section("Attestations", attestations)
    amendments = (
        f"{amendment.at} ({amendment.confirmed_by.phrase}), {escaped(each.term)}: "
        f"was {code(each.before or 'absent')}, is {code(each.after or 'absent')}"
        for amendment in summary.contract.amendments
        for each in amendment.differences
    )
    yield from _section("Amendments after approval", amendments)


def _criterion(proof: CriterionProof) -> Iterator[str]:
    criterion = proof.criterion
    yield f"## {criterion.id}: {escaped(criterion.title)}"
    yield "\n".join(f"> {escaped(row)}" for row in criterion.text.splitlines())
    rows = [f"Command-only evidence: {code(criterion.run)}"] if criterion.run else []
    for test in proof.tests[:MOST_LISTED]:
        rows.append(f"{code(test.nodeid)} {test.outcome}{' (guard)' * test.is_guard}")
    rows += [f"{n} {c.result}: {escaped(c.reason)}" for n, c in proof.checks.items() if c.reason]
    rows += [f"Warning: {escaped(each)}" for each in proof.warnings]
    yield "\n".join(f"- {row}" for row in rows)
    for each in proof.survivors:
        yield f"No test noticed this at {code(f'{each.path}:{each.line}')}. {each.hint}"
        yield fenced(each.diff, "diff")


def _suite(suite: Suite) -> Iterator[str]:
    yield from _section("Tests that failed on the base too", map(code, suite.failed_on_base))
    yield from _section("Retired tests", map(code, suite.retired))
    yield from _section("Moved tests", (f"{code(a)} is {code(b)}" for a, b in suite.moved.items()))
    if suite.changed_expectations:
        yield "## Changed expectations"
    for name, diff in suite.changed_expectations.items():
        yield f"The old version of {code(name)} fails on the new code."
        yield fenced(diff, "diff")
