"""Warns when new code looks made for its tests, such as by comparing with their inputs."""

from collections.abc import Iterable, Iterator

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.python.special_cases import (
    compared_values,
    inputs_of,
    is_stub,
    looks_for_pytest,
    looks_special_cased,
)
from cadence.evidence.python.syntax.source import Statement
from cadence.model.proof import clipped
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import function_of


def special_cases(tests: Iterable[Test], analysis: Analysis) -> list[str]:
    """At most one warning for each changed line that the tests ran."""
    warnings = {}
    for test in tests:
        for statement, what in _suspect_statements(test, analysis):
            place = f"{statement.path}:{statement.first}"
            warnings[place] = f"{place} {what}"
    return list(warnings.values())


def _suspect_statements(test: Test, analysis: Analysis) -> Iterator[tuple[Statement, str]]:
    """Changed statements that the test ran, each with what is suspect about it."""
    statements = analysis.reach.executed_changes(test)
    definition = None
    if any(map(compared_values, statements)):
        definition = analysis.change.now(test.path).definitions.get(test.name)
    inputs = inputs_of(definition) if definition else []
    for statement in statements:
        if looks_for_pytest(statement):
            yield statement, "may behave differently under pytest"
        elif is_stub(statement):
            yield statement, "is a stub, which a linked test runs"
        if definition is None:
            continue
        for value in compared_values(statement):
            is_new_input = value in inputs and not _was_compared_before(value, statement, analysis)
            if is_new_input and looks_special_cased(value, statement, definition):
                what = (
                    f"compares with {clipped(repr(value))}, which {function_of(test.nodeid)} "
                    "passes in: check that it is not special-cased"
                )
                yield statement, what


def _was_compared_before(value: object, statement: Statement, analysis: Analysis) -> bool:
    """Whether a statement that the work replaced in that file compared with the value too."""
    removed = analysis.change.edits(statement.path).removed
    return any(value in compared_values(old) for old in removed)
