"""Starts a run of tests in one sandbox: in a fork where that works, and else in a new process."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.model.record import Record, Test
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.copying.working_copy import Files
from cadence.sandbox.forks import Forks, start_forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import Detail, TestRun, Variant
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


@dataclass(frozen=True)
class Job:
    """One run that is wanted."""

    variant: Variant
    tests: Sequence[str]
    detail: Detail
    swap: str | None = ""
    """The file for a fork to load anew, if any. None if the tests must be collected anew."""

    @cached_property
    def key(self) -> tuple[object, ...]:
        """Equal for two jobs that run alike. Tests run in pytest's order, however they are listed."""
        spared = sorted(self.variant.spared.items())
        return self.variant.id, spared, frozenset(self.tests), self.detail, self.swap


@dataclass(frozen=True)
class Recipe:
    """The way in which the unchanged tests passed, and how long they took that way.

    A run is called cold if it needs a new process, and not just a fork.
    """

    unchanged: Variant
    request: "RunRequest"
    conditions: Conditions
    with_neighbours: bool
    """The other tests of their files run too."""
    control: TestRun
    startup_seconds: float

    def selectors(self, tests: Sequence[str]) -> list[str]:
        """What a new process must run, for these tests to pass."""
        return list(map(file_of, tests) if self.with_neighbours else tests)

    def cpu_limit(self, cold: bool) -> float:
        """Seconds of CPU for one run: thrice the control's, so that an endless loop ends soon."""
        starting = 2 + 3 * self.startup_seconds if cold else 0
        return 0.5 + 3 * self.control.record.cpu_seconds + starting

    def time_limit(self, cold: bool) -> float:
        """Seconds by the clock for one run. It is looser, since the machine may be busy."""
        starting = 5 * self.startup_seconds if cold else 0
        return 5 + 5 * self.control.seconds + starting


class Launcher:
    """Makes one run at a time, by the recipe. Its processes end with the stack."""

    def __init__(
        self, executor: Executor, sandbox: Sandbox, recipe: Recipe, stack: ExitStack
    ) -> None:
        self._executor, self._sandbox, self._recipe = executor, sandbox, recipe
        self.forks: Forks | None = None
        """A process that has collected the unchanged tests. Without one, each run starts anew."""
        self._stack = stack.enter_context(ExitStack())
        self._latest_stack = stack.enter_context(ExitStack())
        self._latest: tuple[Files, Forks, set[str]] | None = None
        """The files of the last variant that needed a new process, that process, and its tests."""

    @property
    def can_fork(self) -> bool:
        return self.forks is not None and self.forks.is_usable

    def collect(self) -> None:
        """Start a process to fork from, as the control's was started."""
        recipe, stack = self._recipe, self._stack
        stack.close()
        self.forks = start_forks(
            self._sandbox, recipe.request, recipe.unchanged, recipe.conditions, stack
        )
        if self.forks:
            self.forks.wait_until_collected(Limits(recipe.time_limit(cold=True)))

    def run(self, job: Job) -> TestRun:
        """The run, without the denials that the control met too."""
        run = self._collecting_anew(job) if job.swap is None else self._in_a_fork(job, job.swap)
        return run.beyond(self._recipe.control.denials)

    def _in_a_fork(self, job: Job, swap: str) -> TestRun:
        recipe = self._recipe
        if self.forks and self.can_fork:
            limits, cpu = Limits(recipe.time_limit(cold=False)), recipe.cpu_limit(cold=False)
            usual = recipe.control.seconds
            run = self.forks.run(
                job.variant, job.tests, limits, usual, job.detail, swap=swap, cpu_seconds=cpu
            )
            if run:
                return run
        return self._cold(job, trace=False)

    def _collecting_anew(self, job: Job) -> TestRun:
        """The new process forks for the run, so that a failure can be repeated without a start."""
        recipe, trace = self._recipe, job.detail is Detail.LINES
        if self.can_fork and (forks := self._forks_for(job, trace)):
            functions, usual = list(map(function_of, job.tests)), recipe.control.seconds
            limits, cpu = Limits(recipe.time_limit(cold=True)), recipe.cpu_limit(cold=True)
            if forks.is_usable:
                run = forks.run(job.variant, functions, limits, usual, job.detail, cpu_seconds=cpu)
            else:
                run = forks.failed_start()
            if run:
                return replace(run, record=self._by_known_ids(run.record, job.tests))
        return self._cold(job, trace)

    def _forks_for(self, job: Job, trace: bool) -> Forks | None:
        """The latest process if it has these files and tests, or else a new one."""
        variant = job.variant
        if self._latest and not trace:
            files, forks, collected = self._latest
            if files == variant.files and collected.issuperset(job.tests):
                return forks
        request: RunRequest = {**self._request_for(job.tests, trace), "template": True}
        started = self._latest[1] if self._latest else None
        if not (started and started.collect_again(request, variant)):
            stack = self._latest_stack
            stack.close()
            started = start_forks(self._sandbox, request, variant, self._recipe.conditions, stack)
        if started:
            started.wait_until_collected(Limits(self._recipe.time_limit(cold=True)))
            self._latest = variant.files, started, set(job.tests)
        return started

    def _cold(self, job: Job, trace: bool) -> TestRun:
        recipe, request = self._recipe, self._request_for(job.tests, trace)
        limits = Limits(recipe.time_limit(cold=True))
        run = self._executor.run_in_copy(
            request, job.variant, recipe.conditions, limits, sandbox=self._sandbox
        )
        return replace(run, record=self._by_known_ids(run.record, job.tests))

    def _request_for(self, tests: Sequence[str], trace: bool) -> "RunRequest":
        # Whole functions are asked for, since a mutant may change the id of a parameter set.
        # Node's runner decides that itself, since its tables may be very long.
        is_on_node = self._executor.is_on_node
        functions = [nodeid if is_on_node(nodeid) else function_of(nodeid) for nodeid in tests]
        request = only_these(
            self._executor.watching, functions if trace else (), self._recipe.selectors(functions)
        )
        request["cpu_seconds"] = self._recipe.cpu_limit(cold=True)
        return request

    def _by_known_ids(self, record: Record, tests: Sequence[str]) -> Record:
        """The record, where a parameter set with a new id stands in for its function's missing ones.

        If the parameters come from the product, a mutant can turn `test_fee[5]` into `test_fee[6]`.
        """
        first_new: dict[str, Test] = {}
        for test in record.tests.values():
            if test.nodeid not in self._recipe.control.record.tests:
                first_new.setdefault(function_of(test.nodeid), test)
        found = dict(record.tests)
        for nodeid in tests:
            if nodeid not in found and function_of(nodeid) in first_new:
                found[nodeid] = first_new[function_of(nodeid)]
        return replace(record, tests=found)
