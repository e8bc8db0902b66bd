"""Runs a set of tests in the sandbox: unchanged, which is the control, and on variants."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cadence.evidence.results.control import ControlResults
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.model.record import Record, Test, row_ids
from cadence.sandbox.conditions import Attempt, Conditions, best_attempt
from cadence.sandbox.copying.working_copy import Files
from cadence.sandbox.forks import Forks, start_forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, Detail, TestRun, Variant
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

_UNTIMED_SUITE_SECONDS = 120
"""Stands in for the suite's time where other machines ran it."""


@dataclass(frozen=True)
class _LaunchMode:
    """A way to start the tests, and what the unchanged code did that way."""

    control: TestRun
    forks: Forks | None = None
    """A process that has collected the tests, and forks for each run. Else each starts anew."""
    with_neighbours: bool = False
    """The other tests of their files run too."""


class VariantRunner:
    """Runs a fixed set of tests on variants, in the way that the control passed.

    `run_control` makes one. A run is called cold if it needs a new process, and not just a fork.
    """

    def __init__(
        self,
        executor: Executor,
        tests: Sequence[str],
        suite: Record,
        best: Attempt[_LaunchMode],
        startup_seconds: float,
        stack: ExitStack,
        unchanged: Variant,
    ) -> None:
        self._unchanged = unchanged
        self._latest_stack = stack.enter_context(ExitStack())
        self._latest: tuple[Files, Forks, set[str]] | None = None
        """The files of the last variant that needed a new process, that process, and its tests."""
        self._executor, self._sandbox, self._suite = executor, executor.sandbox, suite
        self._mode, self._startup_seconds = best.result, startup_seconds
        self._runs_all_tests = False
        self._spoiled: set[str] = set()
        self._second_control: dict[str, Test] = {}
        run = best.result.control
        self.tests = tests
        self.conditions = best.conditions
        self.control_seconds = run.seconds
        state = self._sandbox.unreset_state(run.services)
        self.control = ControlResults(run.record, run.denials, run.exceeded, state)

    # Running the control again

    def run_control_again(self, tests: Sequence[str]) -> set[str]:
        """Those of the tests that still pass on the unchanged code."""
        is_second = not self._second_control.keys() >= set(tests)
        detail = Detail.CALLS if is_second else Detail.OUTCOME
        record = self._run(self._unchanged, tests, detail, swap="").record
        passed = passing(record, tests)
        if passing(self.control.record, tests) - passed:
            self.note_chance()
        if is_second:
            self._second_control.update((nodeid, record.tests[nodeid]) for nodeid in passed)
        return passed

    def second_control(self) -> Mapping[str, Test]:
        """Each test's second run on the unchanged code, which shows what differs by chance."""
        sound = passing(self.control.record, self.tests)
        if waiting := [
            test for test in self.tests if test in sound and test not in self._second_control
        ]:
            self.run_control_again(waiting)
        return self._second_control

    def calls_when_unchanged(self, tests: Sequence[str]) -> Record:
        """A run of just these tests on the unchanged code, with their calls."""
        return self._run(self._unchanged, tests, Detail.CALLS, swap="").record

    def run_control_under(self, conditions: Conditions) -> set[str]:
        """The tests that pass unchanged, in a new process, if they are given these conditions."""
        request = only_these(self._executor.request, (), self.selectors(self.tests))
        run = self._sandbox.pytest(
            request, self._unchanged, conditions, control_limits(self._suite)
        )
        return passing(run.record, self.tests)

    def start_more_carefully(self) -> bool:
        """From now on run all the tests every time, or else give up forks. False if both are done."""
        if not self._runs_all_tests and len(self.tests) > 1:
            self._runs_all_tests = True
        elif self.can_fork:
            self._mode = replace(self._mode, forks=None)
        else:
            return False
        return True

    def note_chance(self) -> None:
        """A test gave two results on the same code, so another command might find otherwise."""
        self._sandbox.has_met_chance = True

    def spoil(self, tests: set[str]) -> None:
        """Note that their control has stopped passing, so nothing more can be learnt of them."""
        self._spoiled |= tests

    def is_spoiled(self, nodeid: str) -> bool:
        """Whether the test passed unchanged at first, and no longer does."""
        return nodeid in self._spoiled

    def look_for_leaks(self) -> None:
        """Run the control a last time, if the tests use a service that nothing resets.

        What the last variants left there would fail the user's own pytest.
        """
        sound = passing(self.control.record, self.tests) - self._spoiled
        if self.control.state and sound:
            self.spoil(sound - self.run_control_again(self.tests))

    # How variants are run

    @property
    def can_fork(self) -> bool:
        return self._mode.forks is not None and self._mode.forks.is_usable

    def selectors(self, tests: Sequence[str]) -> list[str]:
        """What a new process must run, for these tests to pass."""
        return list(map(file_of, tests) if self._mode.with_neighbours else tests)

    def cpu_limit(self, cold: bool) -> float:
        """Seconds of CPU for one run: thrice the control's, so that an endless loop ends soon."""
        starting = 2 + 3 * self._startup_seconds if cold else 0
        return 0.5 + 3 * self.control.record.cpu_seconds + starting

    def time_limit(self, cold: bool) -> float:
        """Seconds by the clock for one run. It is looser, since the machine may be busy."""
        starting = 5 * self._startup_seconds if cold else 0
        return 5 + 5 * self.control_seconds + starting

    def beyond_control(self, run: TestRun) -> TestRun:
        """The run, without the denials that the control met too."""
        return run.beyond(self.control.denials)

    # Running variants

    def run_in_a_fork(self, variant: Variant, tests: Sequence[str], detail: Detail) -> TestRun:
        """Run the tests on a variant of one file's functions. Without forks, a process serves."""
        [path] = variant.files
        return self._run(self._over_unchanged(variant), tests, detail, swap=path)

    def run_in_a_process(self, variant: Variant, tests: Sequence[str], detail: Detail) -> TestRun:
        """Run the tests on any variant, such as one whose code runs on import.

        The process forks for the run, so that a failure can be repeated without another start.
        """
        tests = self.tests if self._runs_all_tests else tests
        variant, trace = self._over_unchanged(variant), detail is Detail.LINES
        if self.can_fork and (forks := self._forks_for(variant, tests, trace)):
            functions, usual = list(map(function_of, tests)), self.control_seconds
            limits, cpu = Limits(self.time_limit(cold=True)), self.cpu_limit(cold=True)
            if forks.is_usable:
                run = forks.run(variant, functions, limits, usual, detail, cpu_seconds=cpu)
            else:
                run = forks.failed_start()
            if run:
                return self._with_known_ids(run, tests)
        return self._run_cold(variant, tests, trace)

    def replay(self, variant: Variant, tests: Sequence[str], limits: Limits) -> TestRun | None:
        """Make the variant's calls in a fork, with these tests. None if that takes a new process."""
        forks, swap = self._mode.forks, next(iter(variant.files), "")
        if forks is None or not forks.is_usable:
            return None
        usual, cpu = self.control_seconds, limits.seconds
        return forks.run(variant, tests, limits, usual, Detail.OUTCOME, swap=swap, cpu_seconds=cpu)

    def _forks_for(self, variant: Variant, tests: Sequence[str], trace: bool) -> Forks | None:
        """The latest process if it has these files and tests, or else a new one."""
        if self._latest and not trace:
            files, forks, collected = self._latest
            if files == variant.files and collected.issuperset(tests):
                return forks
        request: RunRequest = {**self._request_for(tests, trace), "template": True}
        started = self._latest[1] if self._latest else None
        if not (started and started.collect_again(request, variant)):
            stack = self._latest_stack
            stack.close()
            started = start_forks(self._sandbox, request, variant, self.conditions, stack)
        if started:
            started.wait_until_collected(Limits(self.time_limit(cold=True)))
            self._latest = variant.files, started, set(tests)
        return started

    def _over_unchanged(self, variant: Variant) -> Variant:
        return replace(variant, files={**self._unchanged.files, **variant.files})

    def _run(self, variant: Variant, tests: Sequence[str], detail: Detail, swap: str) -> TestRun:
        """`swap` is the file for a fork to load anew, if any."""
        if self._runs_all_tests:
            tests = self.tests
        if self._mode.forks and self.can_fork:
            limits, cpu = Limits(self.time_limit(cold=False)), self.cpu_limit(cold=False)
            run = self._mode.forks.run(
                variant, tests, limits, self.control_seconds, detail, swap=swap, cpu_seconds=cpu
            )
            if run:
                return self.beyond_control(run)
        return self._run_cold(variant, tests)

    def _run_cold(self, variant: Variant, tests: Sequence[str], trace: bool = False) -> TestRun:
        request, limits = self._request_for(tests, trace), Limits(self.time_limit(cold=True))
        return self._with_known_ids(
            self._sandbox.pytest(request, variant, self.conditions, limits), tests
        )

    def _request_for(self, tests: Sequence[str], trace: bool) -> "RunRequest":
        # Whole functions are asked for, since a mutant may change the id of a parameter set.
        functions = [function_of(nodeid) for nodeid in tests]
        request = only_these(
            self._executor.watching, functions if trace else (), self.selectors(functions)
        )
        request["cpu_seconds"] = self.cpu_limit(cold=True)
        return request

    def _with_known_ids(self, run: TestRun, tests: Sequence[str]) -> TestRun:
        run = self.beyond_control(run)
        return replace(run, record=self._by_known_ids(run.record, tests))

    def _by_known_ids(self, record: Record, tests: Sequence[str]) -> Record:
        """The record, where a parameter set with a new id stands in for its function's missing ones.

        If the parameters come from the product, a mutant can turn `test_fee[5]` into `test_fee[6]`.
        """
        first_new: dict[str, Test] = {}
        for test in record.tests.values():
            if test.nodeid not in self.control.record.tests:
                first_new.setdefault(function_of(test.nodeid), test)
        found = dict(record.tests)
        for nodeid in tests:
            if nodeid not in found and function_of(nodeid) in first_new:
                found[nodeid] = first_new[function_of(nodeid)]
        return replace(record, tests=found)


def run_control(
    executor: Executor,
    tests: Sequence[Test],
    suite: Record,
    stack: ExitStack,
    make_room: Callable[[], None] = lambda: None,
    unchanged: Variant = CONTROL,
) -> VariantRunner:
    """Find a way in which the unchanged tests pass in the sandbox, and return a runner that uses it.

    `suite` is the run in the user's tree, which tells how long the tests should take. `make_room`
    ends whatever else runs in the sandbox, in case the control failed for that. `unchanged` may
    hold other versions of the tests' files, which every variant then has too.
    """
    # The control has the suite's code, so a parameter set that it names otherwise is unstable.
    executor.request["rows"] = row_ids(suite, tests)
    nodeids = [test.nodeid for test in tests]
    search = _ControlSearch(executor, nodeids, suite, stack, make_room, unchanged)
    best = best_attempt(search.attempt, executor.sandbox.widened)
    unstable = [test for test in best.result.control.record.tests.values() if test.has_unstable_id]
    executor.request["rows"] = row_ids(suite, unstable)
    if unstable:
        make_room()  # Other forks collected the tests before that was known.
    return VariantRunner(executor, nodeids, suite, best, search.startup_seconds, stack, unchanged)


@dataclass
class _ControlSearch:
    """Tries the ways to start the unchanged tests, from the fastest to the most faithful."""

    executor: Executor
    tests: Sequence[str]
    suite: Record
    stack: ExitStack
    make_room: Callable[[], None]
    unchanged: Variant
    startup_seconds: float = 0.0
    """How long pytest took to start and collect, in the last attempt."""

    def attempt(self, conditions: Conditions) -> Attempt[_LaunchMode]:
        """The launch mode in which the most tests pass under these conditions."""
        attempts = []
        for mode in self._run_each_mode(conditions):
            passes = len(passing(mode.control.record, self.tests))
            is_whole, denials = passes == len(self.tests), mode.control.denials
            attempts.append(Attempt(conditions, mode, passes, is_whole, denials))
            if is_whole or self.executor.sandbox.widened(conditions, denials):
                break
        return max(attempts, key=lambda attempt: attempt.passes)

    def _run_each_mode(self, conditions: Conditions) -> Iterator[_LaunchMode]:
        """In a fork if that works, then in a new process, then with the tests of their files."""
        sandbox, limits = self.executor.sandbox, control_limits(self.suite)
        request = only_these(self.executor.watching, self.tests)
        start = time.monotonic()
        forks = start_forks(sandbox, request, self.unchanged, conditions, self.stack)
        is_ready = forks and forks.wait_until_collected(limits)
        self.startup_seconds = time.monotonic() - start
        if forks and is_ready:
            run = forks.run(
                self.unchanged, self.tests, limits, self._slowest_seconds(), Detail.LINES
            )
            if run and not run.exceeded:
                yield _LaunchMode(run, forks)
        self.make_room()
        yield _LaunchMode(sandbox.pytest(request, self.unchanged, conditions, limits))
        whole_files = only_these(self.executor.watching, self.tests, map(file_of, self.tests))
        run = sandbox.pytest(whole_files, self.unchanged, conditions, limits)
        yield _LaunchMode(run, with_neighbours=True)

    def _slowest_seconds(self) -> float:
        """How long the slowest of the tests took in the suite."""
        known = self.suite.tests
        return max((known[nodeid].seconds for nodeid in self.tests if nodeid in known), default=0)


def control_limits(suite: Record) -> Limits:
    """Limits that are generous while the run works, since tracing can slow a test fifty times."""
    seconds = suite.seconds or _UNTIMED_SUITE_SECONDS
    return Limits(60 + 50 * seconds, idle_seconds=10 + 2 * seconds)


def passing(record: Record, tests: Sequence[str]) -> set[str]:
    """Those of the tests that passed in the record."""
    known = record.tests
    return {nodeid for nodeid in tests if nodeid in known and known[nodeid].outcome == "passed"}
