"""Runs a set of tests in the sandbox: unchanged, which is the control, and on variants."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

from cadence.evidence.results.control import ControlResults
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.lanes import Lanes
from cadence.evidence.runs.launcher import Job, Launcher, Recipe
from cadence.evidence.runs.requests import only_these
from cadence.model.record import Record, Test, row_ids
from cadence.sandbox.conditions import Attempt, Conditions, best_attempt
from cadence.sandbox.forks import Forks, start_forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, Detail, TestRun, Variant
from cadence_pytest_plugin.protocol.nodeid import file_of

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

    `run_control` makes one.
    """

    def __init__(
        self,
        executor: Executor,
        tests: Sequence[str],
        suite: Record,
        recipe: Recipe,
        forks: Forks | None,
        stack: ExitStack,
    ) -> None:
        self._executor, self._sandbox, self._suite = executor, executor.sandbox, suite
        self._launcher = Launcher(executor, self._sandbox, recipe, stack)
        self._launcher.forks = forks
        self._runs_all_tests = False
        self._spoiled: set[str] = set()
        self._second_control: dict[str, Test] = {}
        run = recipe.control
        self.tests, self.recipe = tests, recipe
        self.conditions = recipe.conditions
        self.control_seconds = run.seconds
        state = self._sandbox.unreset_state(run.services)
        self.control = ControlResults(run.record, run.denials, run.exceeded, state)
        self._sound = passing(run.record, tests)
        sound = [nodeid for nodeid in tests if nodeid in self._sound]
        self.lanes = Lanes(executor, recipe, self._launcher, sound, self._sandbox.spare_cores)
        stack.callback(self.lanes.close)

    # Running the control again

    def run_control_again(self, tests: Sequence[str]) -> set[str]:
        """Those of the tests that still pass on the unchanged code."""
        wanted = set(tests)
        if self._second_control.keys() >= wanted:
            record = self._run_unchanged(tests, Detail.OUTCOME)
        elif self._second_control:
            record = self._note_as_second(self._run_unchanged(tests, Detail.CALLS))
        else:
            # Every test needs a second control, so they get it together, as they got the first.
            both = [nodeid for nodeid in self.tests if nodeid in wanted or nodeid in self._sound]
            ready = self.lanes.second_control() if wanted <= self._sound else None
            record = self._note_as_second(ready or self._run_unchanged(both, Detail.CALLS))
        passed = passing(record, tests)
        if (self._sound & wanted) - passed:
            self.note_chance()
        return passed

    def _note_as_second(self, record: Record) -> Record:
        passed = passing(record, self.tests)
        self._second_control.update((nodeid, record.tests[nodeid]) for nodeid in passed)
        if (self._sound & record.tests.keys()) - passed:
            self.note_chance()
        return record

    def _run_unchanged(self, tests: Sequence[str], detail: Detail) -> Record:
        tests = self.tests if self._runs_all_tests else tests
        return self.run(Job(self.recipe.unchanged, tests, detail)).record

    def second_control(self) -> Mapping[str, Test]:
        """Each test's second run on the unchanged code, which shows what differs by chance."""
        missing = self._sound - self._second_control.keys()
        if waiting := [nodeid for nodeid in self.tests if nodeid in missing]:
            self.run_control_again(waiting)
        return self._second_control

    def calls_when_unchanged(self, tests: Sequence[str]) -> Record:
        """A run of just these tests on the unchanged code, with their calls."""
        return self._run_unchanged(tests, Detail.CALLS)

    def run_control_under(self, conditions: Conditions) -> set[str]:
        """The tests that pass unchanged, in a new process, if they are given these conditions."""
        request = only_these(self._executor.request, (), self.recipe.selectors(self.tests))
        run = self._executor.run_in_copy(
            request, self.recipe.unchanged, conditions, control_limits(self._suite)
        )
        return passing(run.record, self.tests)

    def start_more_carefully(self) -> bool:
        """From now on run all the tests every time, or else give up forks. False if both are done."""
        self.lanes.close()
        if not self._runs_all_tests and len(self.tests) > 1:
            self._runs_all_tests = True
        elif self.can_fork:
            self._launcher.forks = None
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
        sound = self._sound - self._spoiled
        if self.control.state and sound:
            self.spoil(sound - self.run_control_again(self.tests))

    # Running variants

    @property
    def can_fork(self) -> bool:
        return self._launcher.can_fork

    @cached_property
    def is_on_node(self) -> bool:
        """Its runner stays started, so that every variant costs the same."""
        return all(map(self._executor.is_on_node, self.tests))

    def job(
        self, variant: Variant, tests: Sequence[str], detail: Detail, needs_process: bool
    ) -> Job:
        """Unless it `needs_process`, the variant must differ only inside one file's functions."""
        swap = None if needs_process else next(iter(variant.files), "")
        variant = replace(variant, files={**self.recipe.unchanged.files, **variant.files})
        return Job(variant, self.tests if self._runs_all_tests else tests, detail, swap)

    def run(self, job: Job, twice: bool = False) -> TestRun:
        """`twice` says that the same job will be asked for again."""
        return self.lanes.run(job, lambda: Record(self._second_control), twice)

    def replay(self, variant: Variant, tests: Sequence[str], limits: Limits) -> TestRun | None:
        """Make the variant's calls in a fork, with these tests. None if that takes a new process."""
        forks, swap = self._launcher.forks, next(iter(variant.files), "")
        if forks is None or not forks.is_usable:
            return None
        usual, cpu = self.control_seconds, limits.seconds
        return forks.run(variant, tests, limits, usual, Detail.OUTCOME, swap=swap, cpu_seconds=cpu)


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
    mode = best.result
    recipe = Recipe(
        unchanged,
        only_these(executor.watching, nodeids),
        best.conditions,
        mode.with_neighbours,
        mode.control,
        search.startup_seconds,
    )
    return VariantRunner(executor, nodeids, suite, recipe, mode.forks, stack)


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
        forks = None
        if not any(map(self.executor.is_on_node, self.tests)):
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
        yield _LaunchMode(self.executor.run_in_copy(request, self.unchanged, conditions, limits))
        whole_files = only_these(self.executor.watching, self.tests, map(file_of, self.tests))
        run = self.executor.run_in_copy(whole_files, self.unchanged, conditions, limits)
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
