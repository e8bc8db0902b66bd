"""Gathers what one run shows of one test: `asserted`, `exercised`, and what the report quotes."""

from collections import defaultdict

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.asserted import check_asserted
from cadence.evidence.checks.exercised import check_exercised
from cadence.evidence.python.testing.defined_tests import helpers_digest
from cadence.model.draft import Kind
from cadence.model.proof import JOINT_CHECKS, Check, Excerpt, TestProof
from cadence.model.record import Lines, Test

_NOT_PASSED = Check("not-run", "the test did not pass")
LATER = Check("not-run", "settle and --full make this check")


def examine(test: Test, kind: Kind, analysis: Analysis) -> TestProof:
    """The test's proof so far. `failed_before` and `sensitive` need more runs, and are left open."""
    source, digest = _source_of(test, analysis), analysis.change.language.test_digest(test)
    if test.outcome != "passed":
        checks = dict.fromkeys(JOINT_CHECKS, _NOT_PASSED)
        return TestProof(test.nodeid, test.outcome, checks, source, digest=digest)
    asserted, assertions = check_asserted(test, analysis)
    checks = {
        "asserted": asserted,
        "exercised": check_exercised(test, kind, analysis),
        "failed_before": LATER,
        "sensitive": LATER,
    }
    return TestProof(
        test.nodeid,
        test.outcome,
        checks,
        source,
        assertions,
        reached=_changed_lines_reached(test, analysis),
        digest=digest,
        strength="asserted" if asserted.result == "yes" else "",
        uses_product=_uses_product(test, analysis),
        helpers=helpers_digest(test, analysis.change),
    )


def _source_of(test: Test, analysis: Analysis) -> Excerpt | None:
    """The whole of a test function, with its decorators."""
    if test.kind != "function":
        return None
    file = analysis.change.now(test.path)
    definition = file.definitions.get(test.name)
    if definition is None:
        return None
    return Excerpt(definition.path, definition.first, "\n".join(file.whole(definition)))


def _changed_lines_reached(test: Test, analysis: Analysis) -> Lines:
    """The first line of each changed statement that the test ran or relied on."""
    lines = defaultdict(set)
    for statement in (
        *analysis.reach.executed_changes(test),
        *analysis.reach.import_time_changes(test),
    ):
        lines[statement.path].add(statement.first)
    return {path: frozenset(numbers) for path, numbers in lines.items()}


def _uses_product(test: Test, analysis: Analysis) -> bool:
    """Whether it runs or relies on any product code. A SUMMARY stores this too."""
    ran_product = any(map(analysis.change.is_product, test.lines))
    return ran_product or bool(analysis.reach.product_relied_on(test))
