"""Which tests meet mutants, which statements are broken for them, and in what order."""

import enum
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.language.mutants import Mutant
from cadence.evidence.language.syntax import Statement
from cadence.evidence.verdict.probe import Probe
from cadence.model.record import Test

_MOST_STATEMENTS = 300
_DELAY_ON_IMPORT = 3
"""Added to the priority of a mutant that needs a new process, since that costs more."""


class When(enum.IntEnum):
    """When a statement acts for a test, which decides how a mutant of it must be run."""

    IN_THE_TEST = enum.auto()
    ON_IMPORT = enum.auto()
    COMPILED = enum.auto()
    """Never as Python: a decorator such as numba's `njit` may have turned it into machine code."""


Targets = Mapping[Statement, When]


@dataclass(frozen=True)
class Candidate:
    """A mutant that may be tried."""

    mutant: Mutant
    statement: Statement
    when: When

    @property
    def on_import(self) -> bool:
        return self.when is not When.IN_THE_TEST

    @cached_property
    def probe(self) -> Probe:
        return Probe.of(self.mutant, self.on_import)


def spread(tests: Sequence[Test], paths: Iterable[object]) -> list[Test]:
    """The tests in an order in which each path through the code comes once before any comes twice.

    Of fifty parameter sets that run the same lines, the second comes after one test of every
    other path.
    """
    turns: dict[object, int] = {}
    ranked = []
    for test, path in zip(tests, paths, strict=True):
        turns[path] = turns.get(path, 0) + 1
        ranked.append((turns[path], test))
    return [test for _, test in sorted(ranked, key=lambda pair: pair[0])]


class TargetFinder:
    """Says which statements are worth breaking for a test."""

    def __init__(self, analysis: Analysis) -> None:
        self._change, self._reach = analysis.change, analysis.reach
        self._mutants_of = analysis.change.mutants_of

    def changed(self, test: Test) -> Targets:
        """The changed statements that the test runs or relies on."""
        targets = dict.fromkeys(self._compiled(test), When.COMPILED)
        targets |= dict.fromkeys(self._reach.import_time_changes(test), When.ON_IMPORT)
        return targets | dict.fromkeys(self._reach.executed_changes(test), self.when_run(test))

    def unchanged(self, test: Test) -> Targets:
        """The rest of the product's statements that it runs, or if there are none, relies on."""
        ran = self._reach.product_statements(test)
        if ran:
            targets = dict.fromkeys(ran, self.when_run(test))
        else:
            targets = dict.fromkeys(self._reach.product_relied_on(test), When.ON_IMPORT)
        return {each: when for each, when in targets.items() if each not in self._reach.changed}

    def when_run(self, test: Test) -> When:
        """A fork inherits what the test's module computed on import, from the unbroken code."""
        return When.ON_IMPORT if self._reach.computes_on_import(test) else When.IN_THE_TEST

    def _compiled(self, test: Test) -> Iterator[Statement]:
        """The changes in a decorated function that the test names, if it runs no changed line."""
        if self._reach.executed_changes(test):
            return
        for changed in self._change.units:
            header = changed.statements[0] if changed.changed else None
            if header and header.is_decorated_function and header in self._reach.relied_on(test):
                yield from (statement for statement in changed.changed if statement.function)

    def candidates(
        self, all_targets: Iterable[Targets], first: Iterable[Statement | None] = ()
    ) -> list[Candidate]:
        """The mutants in order: of changed lines, of the functions `first`, and then of the rest.

        Within each group, the cheap and likely ones lead.
        """
        merged: dict[Statement, When] = {}
        for targets in all_targets:
            for statement, when in targets.items():
                merged[statement] = max(when, merged.get(statement, when))
        preferred = set(first)

        def group(statement: Statement) -> tuple[bool, bool]:
            is_changed = statement in self._reach.changed
            return not is_changed, not is_changed and statement.function not in preferred

        def place(statement: Statement) -> tuple[object, ...]:
            return group(statement), merged[statement], statement.path, statement.first

        def turn(candidate: Candidate) -> tuple[object, ...]:
            delay = _DELAY_ON_IMPORT if candidate.on_import else 0
            return group(candidate.statement), candidate.mutant.kind.priority + delay

        found = []
        for statement in sorted(merged, key=place)[:_MOST_STATEMENTS]:
            for mutant in self._mutants_of(statement):
                usable = mutant.as_plain_code() if merged[statement] is When.COMPILED else mutant
                if usable:
                    found.append(Candidate(usable, statement, merged[statement]))
        return sorted(found, key=turn)
