"""One criterion beside its tests. Whether they mean the same is for the reader to judge."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from cadence.base.redact import redacted
from cadence.formats.results.report import excerpt_data
from cadence.model.proof import Check, CriterionProof, Fault, Report, TestProof
from cadence.views.proof.report import excerpts
from cadence.views.proof.survivors import MOST_SURVIVORS, survivor_lines
from cadence.views.proof.units import unit_lines
from cadence.views.text import MOST_LISTED, fitted, indented, listed, problem_lines, table


def explanation(report: Report) -> Iterator[str]:
    for proof in report.criteria:
        yield from _criterion(proof, report)
    yield from unit_lines(report.functions)
    yield from problem_lines(report.errors)


def _criterion(proof: CriterionProof, report: Report) -> Iterator[str]:
    criterion = proof.criterion
    yield f"{criterion.id}: {criterion.title} ({criterion.kind}) is {proof.label}"
    yield from indented([criterion.text, *([f"run: {criterion.run}"] if criterion.run else []), ""])
    yield from indented(_checks(proof.checks))
    if proof.shortfall and proof.shortfall[1].next_step:
        yield f"  Next: {proof.shortfall[1].next_step}"
    yield from listed("Values that it states", _values(proof))
    shown, is_traced = None, proof.evidence == "tests"
    for test in proof.tests[:MOST_LISTED]:
        yield fitted(f"\n{test.nodeid} {test.outcome}{' (guard)' if test.is_guard else ''}")
        if test.source != shown or not shown:  # The parameter sets of one function share it.
            yield from indented(_test(test, is_traced))
        shown = test.source
    yield from listed("Other tests", [f"{t.nodeid} {t.outcome}" for t in proof.tests[MOST_LISTED:]])
    if is_traced:
        yield from _lines(proof, report)
    told: set[Fault] = set()  # These are shown beside their units.
    for unit in report.untested:
        told.update(survivor.fault for survivor in unit.survivors[:MOST_SURVIVORS])
    untold = [survivor for survivor in proof.survivors if survivor.fault not in told]
    survivors = ["\n".join(survivor_lines(survivor)) for survivor in untold]
    yield from listed("Breakages that its tests did not notice", survivors)
    yield from listed("Warnings", proof.warnings)


def _values(proof: CriterionProof) -> list[str]:
    rows = [(met.value, redacted(met.by) or "not met") for met in proof.values]
    return list(table(rows or [(str(value), "not checked") for value in proof.criterion.values]))


def _lines(proof: CriterionProof, report: Report) -> Iterator[str]:
    missed = report.missed_by(proof)
    reached = sorted(set(report.changed) - set(missed), key=lambda line: (line.path, line.line))
    for title, lines in (("reached", reached), ("missed", missed)):
        yield f"\nChanged lines that its tests {title}:{'' if lines else ' none'}"
        yield from indented(excerpts(lines))


def _checks(checks: Mapping[str, Check]) -> Iterator[str]:
    for name, check in checks.items():
        yield fitted(f"{name:<14} {check.result:<8} {check.reason}")


def _test(test: TestProof, is_traced: bool) -> Iterator[str]:
    if test.source:
        for number, line in enumerate(textwrap.dedent(test.source.text).split("\n")):
            yield f"{test.source.line + number:>4} | {line}"
    if is_traced:
        yield f"Assertions that ran:{'' if test.assertions else ' none'}"
        yield from indented(excerpts(test.assertions))


def explanation_data(report: Report) -> dict[str, Any]:
    proof = report.criteria[0]
    missed = report.missed_by(proof)
    assertions = []
    for test in proof.tests:
        assertions += [excerpt_data(assertion) for assertion in test.assertions]
    return {
        "acId": proof.criterion.id,
        "text": proof.criterion.text,
        "assertions": assertions,
        "reached": [excerpt_data(line) for line in report.changed if line not in missed],
        "missed": [excerpt_data(line) for line in missed],
    }
