"""Verdicts in few words, for a model: what falls short, why, and the next step."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cadence.formats.results.report import problem_data, shown_calls
from cadence.model.proof import CriterionProof, Report, Survivor
from cadence.views.proof.differences import unpinned
from cadence.views.proof.report import excerpts, verdict_line
from cadence.views.proof.settlement import outcome_lines
from cadence.views.proof.survivors import shown_fault
from cadence.views.proof.units import in_doubt, unit_tally
from cadence.views.text import problem_lines

if TYPE_CHECKING:
    from cadence.engine.loop.settle import Settlement
    from cadence.model.recheck import PhasesVerified

_MOST_ROWS = 3


def _row(proof: CriterionProof) -> dict[str, Any]:
    row = {"id": proof.criterion.id, "verdict": proof.verdict}
    if proof.shortfall and not proof.vouched:
        name, check = proof.shortfall
        if check.result != "not-run" or name == "passed":
            row |= {"why": f"{name} is {check.result}: {check.reason}", "next": check.next_step}
    return row | ({"warning": proof.warnings[0]} if proof.warnings else {})


def _rows(report: Report) -> list[dict[str, Any]]:
    """Those that fall short come first, and a step that several share is given once."""
    rows = sorted(map(_row, report.criteria), key=lambda row: "why" not in row)
    steps = {""}
    for row in rows:
        if (step := row.pop("next", "")) not in steps:
            steps.add(row.setdefault("next", step))
    return rows


def _unit_rows(report: Report) -> list[dict[str, str]]:
    """The first few units in doubt. Only the first has its survivor, which takes many tokens."""
    rows: list[dict[str, str]] = []
    for unit in in_doubt(report.functions)[:_MOST_ROWS]:
        row = {"why": unit.problem.message}
        if unit.survivors and not rows:
            row["survivor"] = _survivor(unit.survivors[0])
        if unit.calls:
            row["calls"] = "\n".join(shown_calls(unit))
        if unit.next_step and all(other.get("next") != unit.next_step for other in rows):
            row["next"] = unit.next_step
        rows.append(row)
    return rows


def _survivor(survivor: Survivor) -> str:
    return f"{survivor.path}:{survivor.line}\n{shown_fault(survivor)}"


def _differences(report: Report) -> list[str]:
    """The first two, with the assertion for one that refuses."""
    rows = []
    for each in unpinned(report.replayed)[:2]:
        has_advice = each.refuses and each.assertion
        rows.append(f"{each}. Pin it: {each.assertion}" if has_advice else str(each))
    return rows


def report_data(report: Report, ok: bool) -> dict[str, Any]:
    data: dict[str, Any] = {"ok": ok, "draft": report.draft, "criteria": _rows(report)}
    if report.functions:
        data["functionTally"] = unit_tally(report.functions)
    if rows := _unit_rows(report):
        data["functions"] = rows
    if differences := _differences(report):
        data["differences"] = differences
    if not report.full:
        data["notChecked"] = report.not_checked
    return data | (
        {"errors": [problem_data(error) for error in report.errors]} if report.errors else {}
    )


def report_lines(report: Report) -> Iterator[str]:
    yield from problem_lines(report.errors)
    if report.functions:
        yield f"Changed functions: {unit_tally(report.functions)}."
    for unit in _unit_rows(report):
        yield unit["why"]
        yield from _labelled(unit, "survivor", "next")
    yield from (f"Differs from the base: {row}" for row in _differences(report))
    for row in _rows(report):
        yield f"{row['id']} is {row['verdict']}" + (f": {row['why']}." if "why" in row else ".")
        yield from _labelled(row, "next", "warning")


def changes_data(report: Report, ok: bool) -> dict[str, Any]:
    """The verdict on a branch, then what to mend. Tests that prove something are only counted."""
    broken = report.suite.problems if report.suite else ()
    # A test that passes on the base too is no fault, unless the branch needs it to prove something.
    # A broken suite has to be mended first, and its problems name their tests.
    short = [proof for proof in report.criteria if not (broken or (ok and proof.is_guard))]
    # Shortening keeps the first of each list, so each kind of problem has its own.
    parts = {
        "errors": [problem_data(problem) for problem in report.errors],
        "suite": [problem_data(problem) for problem in broken],
        "functionTally": unit_tally(report.functions),
        "functions": _unit_rows(report),
        "tests": [row for row in _rows(replace(report, criteria=tuple(short))) if "why" in row],
        "differences": _differences(report),
        "warnings": list(report.warnings),
    }
    verdict = {"ok": ok, "message": verdict_line(report, ok)}
    return verdict | {key: part for key, part in parts.items() if part}


def changes_lines(data: Mapping[str, Any]) -> Iterator[str]:
    """The same as `changes_data` gives, with the verdict last, where shortening keeps it."""
    for error in (*data.get("errors", ()), *data.get("suite", ())):
        yield error["message"]
        yield from _labelled(error, "next")
    for unit in data.get("functions", ()):
        yield unit["why"]
        yield from _labelled(unit, "survivor", "calls", "next")
    for test in data.get("tests", ()):
        yield f"{test['id']} is {test['verdict']}: {test['why']}."
        yield from _labelled(test, "next")
    yield from (f"Differs from the base: {row}" for row in data.get("differences", ()))
    yield from data.get("warnings", ())
    if "functionTally" in data:
        yield f"Changed functions: {data['functionTally']}."
    yield data["message"]


def _labelled(row: Mapping[str, str], *keys: str) -> list[str]:
    return [f"{key.title()}: {row[key]}" for key in keys if row.get(key)]


def _details(report: Report) -> dict[str, list[str]]:
    proof = report.criteria[0]
    found = {
        "tests": [f"{test.nodeid} {test.outcome}" for test in proof.tests],
        "survivors": [_survivor(survivor) for survivor in proof.survivors],
        "unreached": excerpts(report.missed_by(proof)),
    }
    return {name: _first(rows) for name, rows in found.items()}


def _first(rows: list[str]) -> list[str]:
    more = [f"and {len(rows) - _MOST_ROWS} more"] if rows[_MOST_ROWS:] else []
    return rows[:_MOST_ROWS] + more


def detail_data(report: Report) -> dict[str, Any]:
    return {"acId": report.criteria[0].criterion.id, **_details(report)}


def detail_lines(report: Report) -> Iterator[str]:
    for name, rows in _details(report).items():
        yield from [f"{name.title()}:", *rows] if rows else []


def settlement_lines(settlement: "Settlement") -> Iterator[str]:
    for row in _gate_rows(settlement):
        yield f"{row['gate']} {row['status']}: {row['why']}"
        yield from [f"Next: {row['next']}"] if "next" in row else []
    yield from (f"Differs from the base: {row}" for row in _differences(settlement.summary.report))
    yield from (line.strip() for line in outcome_lines(settlement))


def _gate_rows(settlement: "Settlement") -> list[dict[str, str]]:
    """Every gate with something to say, refusals first, and the first thing that it says."""
    rows = []
    for gate in sorted(settlement.summary.gates, key=lambda gate: gate.status != "refused"):
        said = [*(problem.message for problem in gate.problems), *gate.warnings] or [gate.note]
        more = f" (and {len(said) - 1} more)" if said[1:] else ""
        row = {"gate": gate.gate, "status": gate.status, "why": said[0] + more}
        if gate.status == "refused":
            rows.append(row | {"next": gate.problems[0].next_step})
        elif gate.status != "passed" or gate.warnings:
            rows.append(row)
    return rows


def settlement_data(settlement: "Settlement") -> dict[str, Any]:
    summary = settlement.summary
    return {
        "ok": settlement.ok,
        "settled": settlement.ok and not settlement.dry_run,
        "criteria": [
            {"id": proof.criterion.id, "verdict": proof.verdict}
            for proof in summary.report.criteria
        ],
        "gates": _gate_rows(settlement),
        **({"differences": found} if (found := _differences(summary.report)) else {}),
        "message": " ".join(line.strip() for line in outcome_lines(settlement)),
    }


def phases_data(verified: "PhasesVerified") -> dict[str, Any]:
    """The phases that fail come first, so that shortening the reply keeps them."""
    results = []
    for result in sorted(verified.results, key=lambda result: result.ok):
        statuses, problems = {}, list(result.problems)
        for checked in result.criteria:
            statuses[checked.criterion.id] = checked.status
            problems += checked.problems
        problems += [unit.problem for unit in result.functions if unit.refuses]
        results.append(
            {
                "draft": result.draft,
                "ok": result.ok,
                "criteria": statuses,
                "problems": [problem_data(problem) for problem in problems],
            }
        )
    return {"ok": verified.ok, "mode": verified.mode, "results": results}
