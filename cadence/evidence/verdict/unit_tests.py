"""Which tests of a record run or rely on each changed unit, and which of them to try."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.syntax import Statement
from cadence.evidence.language.units import UnitKind
from cadence.evidence.verdict.targets import TargetFinder, Targets, When, spread
from cadence.model.record import Test

_LEAST_TESTS = 10
_MOST_TESTS = 200
_SECONDS_OF_TESTS = 1.0
"""Beyond the least, a unit gets as many tests as took this long in the suite."""


class UnitTests:
    """An index of some traced tests by the statements that they reach."""

    def __init__(self, analysis: Analysis, tests: Sequence[Test]) -> None:
        self._change, self._reach = analysis.change, analysis.reach
        self._import_lines, self._finder = analysis.record.import_lines, TargetFinder(analysis)
        self._tests = [test for test in tests if test.outcome == "passed"]
        self._others = [test for test in tests if test.outcome not in ("passed", "deselected")]
        self._by_line: defaultdict[tuple[str, int], list[Test]] = defaultdict(list)
        paths = {changed.unit.path for changed in self._change.units}
        for test in self._tests:
            for path in paths.intersection(test.lines):
                for line in test.lines[path]:
                    self._by_line[path, line].append(test)

    def is_run(self, statement: Statement) -> bool:
        """Whether some passing test ran it, or it ran as the tests were imported."""
        return bool(self._running(statement)) or self._ran_on_import(statement)

    def reaching(self, changed: ChangedUnit) -> list[Test]:
        """The tests that are known to run it, or to depend on the value that it has."""
        if changed.unit.kind is UnitKind.DATA_FILE:
            return [
                test
                for test in self._tests
                if self._reach.reads_changed_data(test, changed.unit.path)
            ]
        found: dict[str, Test] = {}
        for statement in changed.statements:
            found.update((test.nodeid, test) for test in self._running(statement))
        if not found and changed.unit.kind is UnitKind.NAME:
            return self._relying_on(changed)
        if not found and any(map(self._ran_on_import, changed.statements)):
            return self._relying_on(changed) or self._near(changed)
        return list(found.values())

    def may_reach(self, changed: ChangedUnit) -> list[Test]:
        """Tests that may depend on it unseen. Only a run can tell.

        A framework finds a setting or a table by itself, a compiled function has no lines, and
        nor has a child process that could not be followed.
        """
        if changed.unit.kind is not UnitKind.FUNCTION:
            return self._near(changed)
        is_decorated = changed.statements[0].is_decorated_function
        unseen = [test for test in self._tests if test.trace_gap]
        return unseen + (self._relying_on(changed) or self._naming(changed) if is_decorated else [])

    def unheard(self, changed: ChangedUnit) -> list[Test]:
        """Tests that did not pass, and that ran it or, since they were skipped, name it."""
        names, found = set(changed.unit.name.split(".")) - {""}, []
        for test in self._others:
            lines = test.lines.get(changed.unit.path, frozenset())
            has_run = any(each.function and each.first in lines for each in changed.statements)
            source = self._change.code(test.path)
            own = source.definitions.get(test.name)
            body = source.body(own) if own and test.outcome == "skipped" else []
            if has_run or any(names & statement.names_mentioned for statement in body):
                found.append(test)
        return found

    def chosen(self, changed: ChangedUnit, tests: Sequence[Test], is_thorough: bool) -> list[Test]:
        """Those to try: first the tests of its changed lines, and those that run least beside it."""
        path, lines = changed.unit.path, set[int]()
        for statement in changed.statements:
            lines.update(statement.lines)
        new = {statement.first for statement in changed.changed}

        def distance(test: Test) -> tuple[int, int, str]:
            own = test.lines.get(path, frozenset())
            return -len(new & own), sum(map(len, test.lines.values())), test.nodeid

        ordered = sorted(tests, key=distance)
        paths = (
            (test.path, test.name, test.lines.get(path, frozenset()) & lines) for test in ordered
        )
        chosen, seconds = list[Test](), 0.0
        for test in spread(ordered, paths)[: _MOST_TESTS if is_thorough else _LEAST_TESTS]:
            seconds += test.seconds
            if len(chosen) >= _LEAST_TESTS and seconds > _SECONDS_OF_TESTS:
                break
            chosen.append(test)
        return chosen

    def targets(self, changed: ChangedUnit, test: Test) -> Targets:
        """The unit's statements that can be broken for this test."""
        lines = test.lines.get(changed.unit.path, frozenset())
        ran = [each for each in changed.statements if not lines.isdisjoint(each.lines)]
        if changed.unit.kind is not UnitKind.FUNCTION:
            return dict.fromkeys(changed.statements, When.ON_IMPORT)
        if ran:
            header, body = changed.statements[0], [each for each in ran if each.function]
            return {header: When.ON_IMPORT} | dict.fromkeys(body, self._finder.when_run(test))
        is_python = test.trace_gap or any(map(self._ran_on_import, changed.statements))
        body = [each for each in changed.statements if each.function]
        return dict.fromkeys(body, When.ON_IMPORT if is_python else When.COMPILED)

    def _running(self, statement: Statement) -> list[Test]:
        """A `def` line is not run by a call. Outside a function, only a script's lines are seen."""
        if not statement.function and statement.name:
            return []
        tests: list[Test] = []
        for line in statement.lines:
            tests += self._by_line.get((statement.path, line), ())
        return tests

    def _ran_on_import(self, statement: Statement) -> bool:
        lines = self._import_lines.get(statement.path, frozenset())
        return statement.function is not None and not lines.isdisjoint(statement.lines)

    def _relying_on(self, changed: ChangedUnit) -> list[Test]:
        found: dict[str, Test] = {}
        for statement in changed.statements:
            found.update((test.nodeid, test) for test in self._by_reliance.get(statement, ()))
        return list(found.values())

    def _naming(self, changed: ChangedUnit) -> list[Test]:
        """The tests in files that hold its name."""
        name = changed.unit.name.rpartition(".")[2]
        return [test for test in self._tests if name in self._change.code(test.path).text]

    def _near(self, changed: ChangedUnit) -> list[Test]:
        """The tests that run some line of its file, or else all."""
        change, path = self._change, changed.unit.path
        near = [test for test in self._tests if path in test.lines]
        # Any test may read data, but code runs only on the runner of its own language.
        is_on_node, is_data = change.runs_on_node(path), not change.is_code(path)
        return near or [
            t for t in self._tests if is_data or change.runs_on_node(t.path) == is_on_node
        ]

    @cached_property
    def _by_reliance(self) -> dict[Statement, list[Test]]:
        paths = {changed.unit.path for changed in self._change.units}
        index: dict[Statement, list[Test]] = {}
        for test in self._tests:
            for statement in self._reach.relied_on(test):
                if statement.path in paths:
                    index.setdefault(statement, []).append(test)
        return index
