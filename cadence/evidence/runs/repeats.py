"""Whether a test failed because of a variant, and not by chance or through what another run left."""

import enum
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from cadence.evidence.runs.variant_runner import VariantRunner, passing
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

_REPEATS = 2
_LEAST_RUNS_ALONE, _SECONDS_ALONE = 4, 20

Rerun = Callable[[Sequence[str]], Record]
"""Runs some tests on the variant in question."""


class Cause(enum.Enum):
    """Of a test's failure on a variant."""

    VARIANT = enum.auto()
    CHANCE = enum.auto()
    """The failing check is flaky."""
    NEIGHBOUR = enum.auto()
    """It passes alone. An earlier test of the run failed, and left something behind."""
    STATE = enum.auto()
    """It now fails on the unchanged code too."""


class StartedWrongly(Exception):
    """The failure came from how the tests were started. That is corrected: try the variant again."""


class Repeats:
    """A failure counts if it repeats, also without earlier failures, and the control still passes.

    Dozens of mutants are tried, so a check that fails one time in ten would sooner or later fail
    three times running. Hence a check that is once seen to be flaky never counts again, and a test
    that has had an earlier chance to fail must do so once more than the others.
    """

    def __init__(self, variant_runner: VariantRunner) -> None:
        self._variant_runner = variant_runner
        self._flaky: defaultdict[str, set[object]] = defaultdict(set)
        self._has_passed: set[str] = set()
        """Tests that some variant did not fail."""

    def causes(
        self, rerun: Rerun, first: Record, ran: Sequence[str], failed: Collection[str]
    ) -> dict[str, Cause]:
        """`first` is the variant's first run, of the tests in `ran`."""
        causes = {}
        for nodeid in failed:
            is_flaky = _check_of(first.tests[nodeid]) in self._flaky[nodeid]
            causes[nodeid] = Cause.CHANCE if is_flaky else Cause.VARIANT
        if suspects := _suspects(causes):
            last = max(first.tests[nodeid].started for nodeid in suspects)
            tests = [
                each for each in ran if each in first.tests and first.tests[each].started <= last
            ]
            causes |= self._repeat(rerun, first, tests, suspects)
            causes |= self._run_alone(rerun, first, tests, _suspects(causes))
            causes |= self._run_control(first, tests, _suspects(causes))
        self._has_passed |= passing(first, ran)
        return causes

    def _repeat(
        self, rerun: Rerun, first: Record, tests: list[str], suspects: set[str]
    ) -> dict[str, Cause]:
        unsteady: set[str] = set()
        for _ in range(_REPEATS + bool(suspects & self._has_passed)):
            if suspects - unsteady:
                again = rerun(tests).tests
                unsteady |= {each for each in suspects if not _fails(again.get(each))}
        return self._by_chance(unsteady, first)

    def _run_alone(
        self, rerun: Rerun, first: Record, tests: list[str], suspects: set[str]
    ) -> dict[str, Cause]:
        """Each test function that ran after another had failed, for as long as that is affordable."""
        failures = [first.tests[each] for each in tests if first.tests[each].outcome == "failed"]
        earliest = min(failures, key=lambda test: test.started, default=None)
        later = dict.fromkeys(function_of(each) for each in tests if each in suspects)
        later.pop(function_of(earliest.nodeid) if earliest else "", None)
        innocent, deadline = set(), time.monotonic() + _SECONDS_ALONE
        for count, function in enumerate(later):
            if count >= _LEAST_RUNS_ALONE and time.monotonic() > deadline:
                break
            rows = [each for each in tests if function_of(each) == function]
            innocent |= passing(rerun(rows), rows) & suspects
        return dict.fromkeys(innocent, Cause.NEIGHBOUR)

    def _run_control(self, first: Record, tests: list[str], suspects: set[str]) -> dict[str, Cause]:
        variant_runner = self._variant_runner
        if not suspects or not (red := suspects - variant_runner.passing_unchanged(tests)):
            return {}
        still_red = red - variant_runner.passing_unchanged(tests)
        causes = self._by_chance(red - still_red, first)
        # It may need a test that was left out, or a file that the forks of one process share.
        while still_red and variant_runner.start_more_carefully():
            if still_red & variant_runner.passing_unchanged(tests):
                raise StartedWrongly
        variant_runner.spoil(still_red)
        return causes | dict.fromkeys(still_red, Cause.STATE)

    def _by_chance(self, tests: set[str], first: Record) -> dict[str, Cause]:
        for nodeid in tests:
            self._flaky[nodeid].add(_check_of(first.tests[nodeid]))
        return dict.fromkeys(tests, Cause.CHANCE)


def _suspects(causes: dict[str, Cause]) -> set[str]:
    return {nodeid for nodeid, cause in causes.items() if cause is Cause.VARIANT}


def _fails(test: Test | None) -> bool:
    return test is not None and test.outcome in ("failed", "xfailed") and not test.denials


def _check_of(test: Test) -> object:
    """Where it failed."""
    return test.failure and test.failure.frames[-1:]
