"""Whether a test failed because of a variant, and not by chance or through what another run left."""

import enum
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from cadence.evidence.runs.variant_runner import VariantRunner, passing
from cadence.model.record import Frame, Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

_REPEATS = 2
_LEAST_RUNS_ALONE = 4
_SECONDS_FOR_RUNS_ALONE = 20

Rerun = Callable[[Sequence[str]], Record]
"""Runs some tests on the variant in question."""
_Place = tuple[Frame, ...] | None


class Cause(enum.Enum):
    """Why a test failed on a variant."""

    VARIANT = enum.auto()
    """Nothing else explains it."""
    CHANCE = enum.auto()
    """The failing check is flaky."""
    NEIGHBOUR = enum.auto()
    """It passes alone. An earlier test of the run failed, and left something behind."""
    STATE = enum.auto()
    """It now fails on the unchanged code too."""


class StartedWrongly(Exception):
    """The failure came from how the tests were started. That is corrected: try the variant again."""


@dataclass(frozen=True)
class _LastRepeat:
    rerun: Rerun
    first: Record
    tests: list[str]
    suspects: set[str]


class Repeats:
    """A failure counts if it repeats, also without earlier failures, and the control still passes.

    Dozens of mutants are tried, so a check that fails one time in ten would sooner or later fail
    three times running. Hence a check that is once seen to be flaky never counts again, and a test
    that has had an earlier chance to fail must do so once more than the others.

    The base's last repeat is put off, since a mutant that fails the same check can stand for it.
    """

    def __init__(self, runner: VariantRunner) -> None:
        self._runner = runner
        self._flaky_places: defaultdict[str, set[_Place]] = defaultdict(set)
        self._has_passed: set[str] = set()
        """Tests that some variant did not fail."""
        self._put_off: _LastRepeat | None = None

    def find_causes(
        self,
        rerun: Rerun,
        first: Record,
        ran: Sequence[str],
        failed: Collection[str],
        put_one_off: bool = False,
    ) -> dict[str, Cause]:
        """The cause of each failure, by more runs. `first` is the variant's run of `ran`.

        With `put_one_off`, the causes stand only once `make_last_repeat` has agreed.
        """
        if put_one_off:
            self._put_off = None
        causes = {}
        for nodeid in failed:
            is_flaky = _place_of_failure(first.tests[nodeid]) in self._flaky_places[nodeid]
            causes[nodeid] = Cause.CHANCE if is_flaky else Cause.VARIANT
        if suspects := _unexplained(causes):
            tests = _up_to_the_last(suspects, first, ran)
            repeats = _REPEATS + 1 if suspects & self._has_passed else _REPEATS
            for _ in range(repeats - (2 if put_one_off else 1)):
                causes |= self._repeat(rerun, first, tests, _unexplained(causes))
            # A run alone that fails in the same check is the last repeat too.
            alone = _run_alone(rerun, first, tests, _unexplained(causes))
            innocent = passing(alone, list(_unexplained(causes)))
            causes |= dict.fromkeys(innocent, Cause.NEIGHBOUR)
            if put_one_off:  # Only a repeat among its neighbours tells their doing from chance.
                causes |= self._repeat(rerun, first, tests, innocent)
            unsure = {n for n in _unexplained(causes) if not fails_alike(first, alone, n)}
            causes |= self._repeat(rerun, first, tests, unsure)
            causes |= self._run_control(first, tests, _unexplained(causes))
            if put_one_off:
                self._put_off = _LastRepeat(rerun, first, tests, _unexplained(causes))
        self._has_passed |= passing(first, ran)
        return causes

    def note_failed_alike(self, nodeid: str) -> None:
        """Another variant has failed the same check, which serves as the repeat that was put off."""
        if self._put_off:
            self._put_off.suspects.discard(nodeid)

    def make_last_repeat(self) -> set[str]:
        """Make the repeat that was put off, for those that still need it. Returns the flaky ones."""
        last, self._put_off = self._put_off, None
        if last is None:
            return set()
        return set(self._repeat(last.rerun, last.first, last.tests, last.suspects))

    def _repeat(
        self, rerun: Rerun, first: Record, tests: list[str], suspects: set[str]
    ) -> dict[str, Cause]:
        """The suspects that do not fail in one more run."""
        if not suspects:
            return {}
        again = rerun(_up_to_the_last(suspects, first, tests)).tests
        unsteady = {nodeid for nodeid in suspects if not _fails(again.get(nodeid))}
        return self._note_flaky(unsteady, first)

    def _run_control(self, first: Record, tests: list[str], suspects: set[str]) -> dict[str, Cause]:
        """The suspects that fail on the unchanged code too, once or for good."""
        if not suspects:
            return {}
        failing = suspects - self._runner.run_control_again(tests)
        if not failing:
            return {}
        still_failing = failing - self._runner.run_control_again(tests)
        causes = self._note_flaky(failing - still_failing, first)
        # It may need a test that was left out, or a file that the forks of one process share.
        while still_failing and self._runner.start_more_carefully():
            if still_failing & self._runner.run_control_again(tests):
                raise StartedWrongly
        self._runner.spoil(still_failing)
        return causes | dict.fromkeys(still_failing, Cause.STATE)

    def _note_flaky(self, tests: set[str], first: Record) -> dict[str, Cause]:
        for nodeid in tests:
            self._runner.note_chance()
            self._flaky_places[nodeid].add(_place_of_failure(first.tests[nodeid]))
        return dict.fromkeys(tests, Cause.CHANCE)


def _run_alone(rerun: Rerun, first: Record, tests: list[str], suspects: set[str]) -> Record:
    """Each test function that ran after another had failed gets a run, while that is affordable."""
    functions = dict.fromkeys(function_of(nodeid) for nodeid in tests if nodeid in suspects)
    if earliest := first_failure(first, tests):
        functions.pop(function_of(earliest), None)
    found: dict[str, Test] = {}
    deadline = time.monotonic() + _SECONDS_FOR_RUNS_ALONE
    for count, function in enumerate(functions):
        if count >= _LEAST_RUNS_ALONE and time.monotonic() > deadline:
            break
        own = [nodeid for nodeid in tests if function_of(nodeid) == function]
        results = rerun(own).tests
        found.update((nodeid, results[nodeid]) for nodeid in own if nodeid in results)
    return Record(found)


def first_failure(record: Record, tests: Sequence[str]) -> str | None:
    """The one of these tests that failed first, and so met no leftovers of another's failure."""
    results = (record.tests[nodeid] for nodeid in tests if nodeid in record.tests)
    failures = [test for test in results if test.outcome == "failed"]
    return min(failures, key=lambda test: test.started).nodeid if failures else None


def fails_alike(one: Record, other: Record, nodeid: str) -> bool:
    """Whether the test fails in both runs, at the same place and with the same class of error."""
    first, second = one.tests.get(nodeid), other.tests.get(nodeid)
    if not (first and second and first.failure and second.failure and _fails(second)):
        return False
    is_same_place = _place_of_failure(first) == _place_of_failure(second)
    return is_same_place and first.failure.kinds == second.failure.kinds


def _unexplained(causes: dict[str, Cause]) -> set[str]:
    """The tests whose failure is still put down to the variant."""
    return {nodeid for nodeid, cause in causes.items() if cause is Cause.VARIANT}


def _up_to_the_last(suspects: set[str], first: Record, ran: Sequence[str]) -> list[str]:
    """The tests that started no later than the last suspect. Later ones cannot have affected it."""
    known = first.tests
    last = max(known[nodeid].started for nodeid in suspects)
    return [nodeid for nodeid in ran if nodeid in known and known[nodeid].started <= last]


def _fails(test: Test | None) -> bool:
    return test is not None and test.outcome in ("failed", "xfailed") and not test.denials


def _place_of_failure(test: Test) -> _Place:
    """Its innermost frame, which stands for the check that failed."""
    return test.failure.frames[-1:] if test.failure else None
