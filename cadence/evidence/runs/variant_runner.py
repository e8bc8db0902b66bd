"""Runs a set of tests in the sandbox: unchanged, which is the control, and against mutants."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.model.proof import Check
from cadence.model.record import Record
from cadence.sandbox.conditions import Attempt, Conditions, best_attempt
from cadence.sandbox.forks import Forks, start_forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, TestRun, Variant, VariantKind
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

_UNTIMED_SUITE_SECONDS = 120
"""Stands in for the suite's time where other machines ran it."""


@dataclass(frozen=True)
class _LaunchMode:
    """A way to start the tests, and what the unchanged code did that way."""

    control: TestRun
    forks: Forks | None = None
    with_neighbours: bool = False


class VariantRunner:
    """A failure in the sandbox means something only if the test passes there unchanged."""

    def __init__(
        self,
        executor: Executor,
        tests: Sequence[str],
        suite: Record,
        stack: ExitStack,
        make_room: Callable[[], None],
    ) -> None:
        """`suite` is the run in the user's tree, which tells how long the tests should take.

        `make_room` ends whatever else runs in the sandbox, in case the control failed for that.
        """
        self._make_room = make_room
        self.executor, self.tests, self._suite, self._stack = executor, tests, suite, stack
        self._sandbox, self._startup = executor.sandbox, 0.0
        best = best_attempt(self._attempt, self._sandbox.widened)
        self.conditions, self._way = best.conditions, best.result
        self.control = self._way.control.record
        self.seconds = self._way.control.seconds
        self.services = self._way.control.services
        self._runs_all_tests = False
        self._spoiled: set[str] = set()

    # The control

    def _attempt(self, conditions: Conditions) -> Attempt[_LaunchMode]:
        attempts = []
        for way in self._ways(conditions):
            passes, denials = len(passing(way.control.record, self.tests)), way.control.denials
            attempts.append(Attempt(conditions, way, passes, passes == len(self.tests), denials))
            if attempts[-1].is_whole or self._sandbox.widened(conditions, denials):
                break
        return max(attempts, key=lambda attempt: attempt.passes)

    def _ways(self, conditions: Conditions) -> Iterator[_LaunchMode]:
        """In a fork if that works, else in a new process, else after the tests of their files."""
        sandbox, tests, limits = self._sandbox, self.tests, control_limits(self._suite)
        plan, start = only_these(self.executor.plan, tests), time.monotonic()
        forks = start_forks(sandbox, plan, CONTROL, conditions, self._stack)
        is_ready = forks and forks.wait_until_collected(limits)
        self._startup = time.monotonic() - start
        if forks and is_ready:
            known = (self._suite.tests[each].seconds for each in tests if each in self._suite.tests)
            run = forks.run(CONTROL, tests, limits, max(known, default=0), trace=True)
            if run and not run.exceeded:
                yield _LaunchMode(run, forks)
        self._make_room()
        yield _LaunchMode(sandbox.pytest(plan, CONTROL, conditions, limits))
        whole_files = only_these(self.executor.plan, tests, map(file_of, tests))
        yield _LaunchMode(
            sandbox.pytest(whole_files, CONTROL, conditions, limits), with_neighbours=True
        )

    @property
    def state(self) -> str:
        """What may carry state from run to run with nothing to reset it, or an empty string."""
        return self._sandbox.unreset_state(self.services)

    def doubt(self, nodeid: str) -> Check | None:
        """Why nothing can be learnt about this test from the sandbox."""
        run, test = self._way.control, self.control.tests.get(nodeid)
        if test and test.outcome == "passed":
            # It passes although its child never ran, so this is not the test that the suite ran.
            own = (each for each in test.denials if each.at >= test.started)
            unstarted = next((each for each in own if each.action == "start"), None)
            return doubts.denied(unstarted, "in a copy of the project") if unstarted else None
        error = self.control.why_uncollected(nodeid)
        if failure := (test and test.failure) or (error and error.failure):
            what = str(failure)
        elif run.exceeded:
            return doubts.stopped_control(f"pytest {run.exceeded}")
        elif test:
            what = test.outcome
        elif self.control.ended_early:
            what = "pytest ended early: " + self.control.output.rpartition("\n")[2][:160]
        else:
            what = "it is not collected there; does its id change from run to run?"
        return doubts.failed_control(what, test.denials if test else run.denials, self.state)

    def passing_unchanged(self, tests: Sequence[str]) -> set[str]:
        """Run the control again."""
        return passing(self._run(CONTROL, tests, swap="").record, tests)

    def passes_under(self, conditions: Conditions) -> set[str]:
        """The tests that pass unchanged, in a new process, if they are given these conditions."""
        plan = only_these(self.executor.plan, (), self.selectors(self.tests))
        run = self._sandbox.pytest(plan, CONTROL, conditions, control_limits(self._suite))
        return passing(run.record, self.tests)

    def start_more_carefully(self) -> bool:
        """Run all the tests every time, or else give up on forks. False if both are done."""
        if not self._runs_all_tests and len(self.tests) > 1:
            self._runs_all_tests = True
        elif self.can_fork:
            self._way = replace(self._way, forks=None)
        else:
            return False
        return True

    def spoil(self, tests: set[str]) -> None:
        """Their control has stopped passing, so nothing more can be learnt of them."""
        self._spoiled |= tests

    def is_spoiled(self, nodeid: str) -> bool:
        return nodeid in self._spoiled

    def look_for_leaks(self) -> None:
        """At the end: what the last variants left in a service would fail the user's own pytest."""
        sound = [each for each in passing(self.control, self.tests) if each not in self._spoiled]
        if self.state and sound:
            self.spoil(set(sound) - self.passing_unchanged(self.tests))

    # Variants

    @property
    def can_fork(self) -> bool:
        return self._way.forks is not None and self._way.forks.is_usable

    def selectors(self, tests: Sequence[str]) -> list[str]:
        """What a new process must run, for these tests to pass."""
        return [file_of(each) for each in tests] if self._way.with_neighbours else list(tests)

    def cpu_limit(self, cold: bool) -> float:
        return 0.5 + 3 * self.control.cpu_seconds + cold * (2 + 3 * self._startup)

    def time_limit(self, cold: bool) -> float:
        return 5 + 5 * self.seconds + cold * 5 * self._startup

    def beyond_control(self, run: TestRun) -> TestRun:
        return run.beyond(self._way.control.denials)

    def against(self, path: str, code: bytes, tests: Sequence[str], on_import: bool) -> TestRun:
        """A mutant of code that runs on import needs a new process."""
        return self._run(
            Variant(VariantKind.MUTANT, {path: code}), tests, swap=None if on_import else path
        )

    def _run(self, variant: Variant, tests: Sequence[str], swap: str | None) -> TestRun:
        tests = self.tests if self._runs_all_tests else tests
        if self._way.forks and self.can_fork and swap is not None:
            limits, cpu = Limits(self.time_limit(cold=False)), self.cpu_limit(cold=False)
            run = self._way.forks.run(
                variant, tests, limits, self.seconds, swap=swap, cpu_seconds=cpu
            )
            if run:
                return self.beyond_control(run)
        functions = [function_of(each) for each in tests]  # A mutant may change a row's id.
        plan = only_these(self.executor.plan, (), self.selectors(functions))
        plan["cpu_seconds"] = self.cpu_limit(cold=True)
        limits = Limits(self.time_limit(cold=True))
        run = self.beyond_control(self._sandbox.pytest(plan, variant, self.conditions, limits))
        return replace(run, record=self._by_known_ids(run.record, tests))

    def _by_known_ids(self, record: Record, tests: Sequence[str]) -> Record:
        """A row with a new id stands in for those of its function that are missing."""
        strangers = [
            test for test in record.tests.values() if test.nodeid not in self.control.tests
        ]
        found = dict(record.tests)
        for nodeid in tests:
            rows = (each for each in strangers if function_of(each.nodeid) == function_of(nodeid))
            if nodeid not in found and (row := next(rows, None)):
                found[nodeid] = row
        return replace(record, tests=found)


def control_limits(suite: Record) -> Limits:
    """Generous while it works, since tracing can slow a test fifty times."""
    seconds = suite.seconds or _UNTIMED_SUITE_SECONDS
    return Limits(60 + 50 * seconds, idle_seconds=10 + 2 * seconds)


def passing(record: Record, tests: Sequence[str]) -> set[str]:
    return {
        each for each in tests if each in record.tests and record.tests[each].outcome == "passed"
    }
