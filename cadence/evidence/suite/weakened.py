"""Edited tests that notice less than they did. To gut a test is the same loss as to delete it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.wording import shown
from cadence.evidence.results.matrix import MutantResult
from cadence.evidence.runs.executor import Executor
from cadence.evidence.verdict.mutation import MutationLoop
from cadence.evidence.verdict.prober import Prober, probing
from cadence.evidence.verdict.targets import Candidate, TargetFinder, spread
from cadence.model.proof import Problem
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

_MOST_TESTS = 30
_MOST_OF_TODAYS_TESTS = 200
_MOST_FOR_EACH_CALL = 8
_BUDGET = 40
_RESTORE = "Restore its checks, or retire it on a `- replaces:` line of a DRAFT."


@dataclass(frozen=True)
class Edit:
    """An old test that lost or altered a statement, in its own body or in a helper's."""

    old: Test
    """As it went on today's code."""
    current: Test


@dataclass(frozen=True)
class _OldCatch:
    """A fault that the old version of a test caught."""

    candidate: Candidate
    edit: Edit


class WeakenedTests:
    """Compares what the two versions of an edited test catch.

    If the old version still passes, both meet mutants of the functions that it called. One
    that it caught must be noticed by some test that the work added or edited, since an assertion may
    move. If the old version fails, nothing can be compared, and the new one must check some value.
    """

    def __init__(self, executor: Executor, now: Record) -> None:
        self._executor, self._change, self._now = executor, executor.change, now

    def problems(self, edits: Sequence[Edit], sensitive: Collection[str]) -> list[Problem]:
        """`sensitive` are the test functions that are known to check values."""
        edits = _spread(edits)
        catches = self._old_catches([edit for edit in edits if edit.old.outcome == "passed"])
        refitted = {}
        for edit in edits:
            if edit.old.outcome != "passed" and function_of(edit.current.nodeid) not in sensitive:
                refitted[edit.current.nodeid] = edit.current
        if not catches and not refitted:
            return []
        tests = {edit.current.nodeid: edit.current for edit in edits}
        others = [
            test for test in self._now.tests.values() if catches and self._is_of_the_work(test)
        ]
        tests.update((test.nodeid, test) for test in others[:_MOST_OF_TODAYS_TESTS])
        self._executor.runner.announce("Comparing edited tests with their old versions")
        with self._probing(list(tests.values()), {}) as (analysis, prober):
            problems = dict(self._lost_catches(catches, prober))
            problems |= self._checking_no_value(list(refitted), analysis, prober)
        return list(problems.values())

    def _is_of_the_work(self, test: Test) -> bool:
        return test.outcome == "passed" and self._change.is_edited(test)

    @contextmanager
    def _probing(
        self, tests: Sequence[Test], files: Mapping[str, bytes | None]
    ) -> Iterator[tuple[Analysis, Prober]]:
        with probing(self._executor, tests, self._now, files) as prober:
            yield Analysis(self._change, prober.runner.control.record), prober

    def _old_catches(self, edits: Sequence[Edit]) -> list[_OldCatch]:
        """The faults that the old tests catch, in the functions that they call themselves."""
        if not edits:
            return []
        self._executor.runner.announce("Finding what the old versions of edited tests catch")
        by_id, catches = {edit.old.nodeid: edit for edit in edits}, []
        old_tests = [edit.old for edit in edits]
        with self._probing(old_tests, self._change.base_tests()) as (analysis, prober):
            spent, is_steady = 0, set()
            for nodeid, candidate in _in_turns(list(_mutants_by_call(analysis, list(by_id)))):
                spent += prober.cost(candidate.on_import)
                if spent > _BUDGET:
                    break
                if (
                    prober.observe(candidate.probe, [nodeid])[nodeid].result
                    is not MutantResult.KILLED
                ):
                    continue
                if (
                    nodeid in is_steady
                    or prober.confirm(candidate.probe, [nodeid])[nodeid].is_catch
                ):
                    is_steady.add(nodeid)
                    catches.append(_OldCatch(candidate, by_id[nodeid]))
        return catches

    def _lost_catches(
        self, catches: Sequence[_OldCatch], prober: Prober
    ) -> Iterator[tuple[str, Problem]]:
        control, weakened = prober.runner.control, set()
        for catch in catches:
            if control.obstacle(catch.edit.current.nodeid) or catch.edit.current.nodeid in weakened:
                continue
            statement, running = catch.candidate.statement, []
            for nodeid, test in control.record.tests.items():
                has_run = not test.lines.get(statement.path, frozenset()).isdisjoint(
                    statement.lines
                )
                if has_run and nodeid in prober.runner.tests and not control.obstacle(nodeid):
                    running.append(nodeid)
            # The edited test usually still notices, which saves running the others.
            itself = [nodeid for nodeid in running if nodeid == catch.edit.current.nodeid]
            if all(_miss(catch.candidate, tests, prober) for tests in (itself, running)):
                mutant, name = catch.candidate.mutant, function_of(catch.edit.current.nodeid)
                fault = f"a fault in {mutant.unit.name} ({mutant.unit.path}:{mutant.line})"
                loss = f"its old version notices {fault}, and it no longer does"
                message = f"{shown(name)} was weakened: {loss}."
                weakened.add(catch.edit.current.nodeid)
                yield name, Problem(message, _RESTORE)

    def _checking_no_value(
        self, nodeids: Sequence[str], analysis: Analysis, prober: Prober
    ) -> dict[str, Problem]:
        loop = MutationLoop(analysis, prober, self._executor.runner.announce)
        by_function: dict[str, list[Test]] = {}
        for nodeid in nodeids:
            if not prober.runner.control.obstacle(nodeid):
                by_function.setdefault(function_of(nodeid), []).append(
                    analysis.record.tests[nodeid]
                )
        problems = {}
        for name, tests in by_function.items():
            selection = loop.select(name, tests, None)
            selection.wants_survivors = False
            if all(check.result == "no" for check in loop.measure(selection).checks.values()):
                message = (
                    f"{shown(name)} was weakened: it would fail as it was, and now checks no value."
                )
                problems[name] = Problem(message, "Assert on the value that is right now.")
        return problems


def _miss(candidate: Candidate, tests: Sequence[str], prober: Prober) -> bool:
    """Whether none of these tests notices the mutant."""
    results = prober.observe(candidate.probe, tests)
    unnoticed = (MutantResult.SURVIVED, MutantResult.NOT_EXECUTED)
    return all(results[nodeid].result in unnoticed for nodeid in tests)


def _spread(edits: Sequence[Edit]) -> list[Edit]:
    """As many as can be afforded, with one parameter set of each function before a second."""
    by_id = {edit.old.nodeid: edit for edit in edits}
    tests = spread([edit.old for edit in by_id.values()], map(function_of, by_id))
    return [by_id[test.nodeid] for test in tests[:_MOST_TESTS]]


def _in_turns(groups: Sequence[tuple[str, list[Candidate]]]) -> Iterator[tuple[str, Candidate]]:
    """Each group's first mutant, then each one's second, so that the budget leaves none out."""
    for turn in range(_MOST_FOR_EACH_CALL):
        for nodeid, candidates in groups:
            if turn < len(candidates):
                yield nodeid, candidates[turn]


def _mutants_by_call(
    analysis: Analysis, nodeids: Sequence[str]
) -> Iterator[tuple[str, list[Candidate]]]:
    """For each test function, and each way out of a product function that it calls, the mutants."""
    finder, seen = TargetFinder(analysis), set()
    for nodeid in nodeids:
        test = analysis.record.tests.get(nodeid)
        if test is None or test.outcome != "passed":
            continue
        ran = {**finder.unchanged(test), **finder.changed(test)}
        for call in test.calls:
            place = (function_of(nodeid), call.path, call.line)
            last = analysis.change.code(call.path).by_line.get(call.line, []) if call.path else []
            if not last or place in seen or call.path not in test.own_lines:
                continue
            seen.add(place)
            own = {each: when for each, when in ran.items() if each.function is last[-1].function}
            candidates = finder.candidates([own])
            yield nodeid, [each for each in candidates if not each.mutant.kind.optional]
