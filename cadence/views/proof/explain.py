"""One criterion beside its tests. Whether they mean the same is for the reader to judge."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from cadence.base.redact import redacted
from cadence.formats.results.report import excerpt_data
from cadence.model.draft import Criterion, Example
from cadence.model.proof import Check, CriterionProof, Excerpt, Fault, Report, TestProof
from cadence.views.proof.differences import difference_lines
from cadence.views.proof.report import excerpts
from cadence.views.proof.survivors import MOST_SURVIVORS, survivor_lines
from cadence.views.proof.units import unit_lines
from cadence.views.text import MOST_LISTED, fitted, indented, listed, problem_lines, table
from cadence_pytest_plugin.protocol.examples import is_draft


def explanation(report: Report) -> Iterator[str]:
    for proof in report.criteria:
        yield from _criterion(proof, report)
    yield from unit_lines(report.functions)
    yield from difference_lines(report)
    yield from problem_lines(report.errors)


def _criterion(proof: CriterionProof, report: Report) -> Iterator[str]:
    criterion = proof.criterion
    yield f"{criterion.id}: {criterion.title} ({criterion.kind}) is {proof.label}"
    yield from indented([criterion.text, *([f"run: {criterion.run}"] if criterion.run else []), ""])
    yield from indented(_checks(proof.checks))
    if proof.shortfall and proof.shortfall[1].next_step:
        yield f"  Next: {proof.shortfall[1].next_step}"
    yield from listed("Values that it states", _values(proof))
    shown: Example | Excerpt | None = None
    is_traced = proof.evidence == "tests"
    for test in proof.tests[:MOST_LISTED]:
        yield fitted(f"\n{test.nodeid} {test.outcome}{' (guard)' if test.is_guard else ''}")
        example = _example_of(test, criterion)
        # The parameter sets of one function share its source, and so do the tests of an example.
        if example and example != shown:
            yield from indented(_numbered(example.code, example.line))
        elif not example and (test.source != shown or not shown):
            yield from indented(_test(test, is_traced))
        shown = example or test.source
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
    if proof.tests and not any(test.outcome == "passed" for test in proof.tests):
        return  # Only a passing test is credited with lines, so "missed" would be untrue.
    missed = report.missed_by(proof)
    reached = sorted(set(report.changed) - set(missed), key=lambda line: (line.path, line.line))
    for title, lines in (("reached", reached), ("missed", missed)):
        yield f"\nChanged lines that its tests {title}:{'' if lines else ' none'}"
        yield from indented(excerpts(lines))


def _checks(checks: Mapping[str, Check]) -> Iterator[str]:
    for name, check in checks.items():
        yield fitted(f"{name:<14} {check.result:<8} {check.reason}")


def _example_of(test: TestProof, criterion: Criterion) -> Example | None:
    """It is shown as its author wrote it, and not as the function that Cadence makes of it."""
    if not (test.source and is_draft(test.source.path)):
        return None
    return next((each for each in criterion.examples if each.holds(test.source.line)), None)


def _numbered(code: str, first: int) -> Iterator[str]:
    for number, line in enumerate(textwrap.dedent(code).split("\n"), first):
        yield f"{number:>4} | {line}"


def _test(test: TestProof, is_traced: bool) -> Iterator[str]:
    if test.source:
        yield from _numbered(test.source.text, test.source.line)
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
