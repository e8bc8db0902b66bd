"""Which tests meet mutants, which statements are broken for them, and in what order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cadence.evidence.checks.failed_before import BaseFailure, FailedBeforeCheck
from cadence.evidence.language import Mutant
from cadence.evidence.python.reach import Reach
from cadence.evidence.python.syntax.source import Statement
from cadence.model.draft import Kind
from cadence.model.record import Test

_MOST_TESTS = 20
_MOST_STATEMENTS = 300
_DELAY_ON_IMPORT = 3
"""Added to the priority of a mutant that needs a new process, since that costs more."""

Targets = Mapping[Statement, bool]
"""Statements to break, and for each whether it runs on import."""


@dataclass(frozen=True)
class Candidate:
    """A mutant that may be tried."""

    mutant: Mutant
    statement: Statement
    on_import: bool


def choose_tests(tests: Sequence[Test], before: FailedBeforeCheck) -> list[Test]:
    """The tests to try: first those that caught the base, and that take paths of their own.

    Of fifty parameter sets that run the same lines, the second comes after one test of every
    other path.
    """
    by_path: dict[object, list[Test]] = {}
    for test in sorted(tests, key=lambda t: before.base_failure(t) is not BaseFailure.ASSERTION):
        by_path.setdefault(frozenset(test.lines.items()), []).append(test)
    chosen: list[Test] = []
    for turn in range(_MOST_TESTS):
        chosen += [group[turn] for group in by_path.values() if turn < len(group)]
    return chosen[:_MOST_TESTS]


def targets_of(test: Test, kind: Kind, reach: Reach) -> Targets:
    """The changed statements that the test depends on, and under `keep` the unchanged ones too."""
    ran, loaded = list(reach.executed_changes(test)), list(reach.import_time_changes(test))
    if kind == "keep":
        ran += reach.product_statements(test)
        if not ran:
            loaded += reach.product_relied_on(test)
    # A fork inherits what the test's module computed on import, from the unbroken code.
    return dict.fromkeys(loaded, True) | dict.fromkeys(ran, reach.computes_on_import(test))


def candidates(
    all_targets: Iterable[Targets],
    changed: set[Statement],
    mutants_of: Callable[[Statement], Sequence[Mutant]],
) -> list[Candidate]:
    """The mutants in order: changed lines before old ones, then the cheap and likely ones first."""
    on_import: dict[Statement, bool] = {}
    for targets in all_targets:
        for statement in targets:
            on_import[statement] = on_import.get(statement, False) or targets[statement]

    def place(statement: Statement) -> tuple[bool, bool, str, int]:
        return statement not in changed, on_import[statement], statement.path, statement.first

    def turn(candidate: Candidate) -> tuple[bool, int]:
        delay = _DELAY_ON_IMPORT if candidate.on_import else 0
        return candidate.statement not in changed, candidate.mutant.kind.priority + delay

    found = []
    for statement in sorted(on_import, key=place)[:_MOST_STATEMENTS]:
        for mutant in mutants_of(statement):
            found.append(Candidate(mutant, statement, on_import[statement]))
    return sorted(found, key=turn)
