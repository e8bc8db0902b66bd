"""Gathers what one run shows of one test: `asserted`, `exercised`, and what the report quotes."""

import hashlib
from collections import defaultdict

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.asserted import check_asserted
from cadence.evidence.checks.exercised import check_exercised
from cadence.evidence.language.syntax import Statement, body_digest
from cadence.model.draft import Kind
from cadence.model.proof import JOINT_CHECKS, Check, Excerpt, TestProof
from cadence.model.record import Lines, Test

_NOT_PASSED = Check("not-run", "the test did not pass")
LATER = Check("not-run", "settle and --full make this check")


def examine(test: Test, kind: Kind, analysis: Analysis) -> TestProof:
    """The test's proof so far. `failed_before` and `sensitive` need more runs, and are left open."""
    definition = analysis.change.definition(test) if test.kind == "function" else None
    source, digest = _source_of(definition, analysis), body_digest(definition)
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
        helpers=_helpers_digest(test, analysis.change),
    )


def _source_of(definition: Statement | None, analysis: Analysis) -> Excerpt | None:
    """The whole of a test function, with its decorators."""
    if definition is None:
        return None
    lines = analysis.change.code(definition.path).whole(definition)
    return Excerpt(definition.path, definition.first, "\n".join(lines))


def _helpers_digest(test: Test, change: Change) -> str:
    """A digest of the bodies of the other test-side functions that it called. Empty if none."""
    own, helpers = change.definition(test), set()
    for path in filter(change.is_test_side, test.own_lines):
        for statement in change.code(path).at(test.own_lines[path]):
            if statement.function and own not in (statement, *statement.ancestors()):
                helpers.add(statement.function)
    digests = " ".join(sorted(map(body_digest, helpers)))
    return hashlib.sha256(digests.encode()).hexdigest()[:16] if helpers else ""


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
