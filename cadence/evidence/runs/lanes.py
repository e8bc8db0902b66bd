"""Makes runs on other cores before they are asked for."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial

from cadence.evidence.results.differences import are_alike
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.launcher import Job, Launcher, Recipe
from cadence.model.record import Record
from cadence.sandbox.beside import Beside, Stopped, was_unhindered
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import Detail, TestRun
from cadence.workspace import processes

_LEAST_SECONDS = 3.0
_SAVING_FOR_EACH_COST = 2
"""A lane starts once the runs take that long, and so many times what it costs to start one."""
_MOST_KEPT = 64


@dataclass(eq=False)
class _Lane:
    began: float = field(default_factory=time.monotonic)
    control: Record | None = None
    """Its run of the unchanged code, once all the tests have passed there."""
    is_faithful: bool | None = None
    """Whether their calls went as in the command's own process. None until that is asked."""


@dataclass(eq=False)
class _Ticket:
    """A job that is foreseen. It waits, then it is taken, and then it is done."""

    job: Job
    is_certain: bool = False
    is_taken: bool = False
    is_done: bool = False
    lane: _Lane | None = None
    """None if the command's own launcher took it."""
    run: TestRun | None = None
    """None also if it is done, and its run cannot be used."""


class Lanes:
    """Further working copies, each with a thread and a process to fork from.

    The search for a catch stays serial: it asks for one run, reads it, and asks for the next. But
    it also says which runs it is likely to want, and lanes make those meanwhile. So it asks for the
    same runs in the same order on any number of cores, and some are just ready sooner. A run that
    nobody asks for is thrown away.

    A lane's run must be what the command's own would have been. So a lane may take no port and reach
    no server, and it begins with the control. If a test fails there, or its calls differ by more
    than they do between two runs of one process, as with an id drawn on import, all lanes close.
    """

    def __init__(
        self, executor: Executor, recipe: Recipe, own: Launcher, tests: Sequence[str], most: int
    ) -> None:
        self._executor, self._recipe, self._own, self._tests = executor, recipe, own, tests
        self._most = most
        self.before_each_run: Callable[[], None] = lambda: None
        """Whoever knows what is to come sets this, and calls `foresee` in it."""
        self._seconds = 0.0
        """What the runs have taken so far, and are known to be about to take."""
        self._threads: dict[_Lane, Beside[None]] = {}
        self._changed = threading.Condition()
        """It guards the next two, and is told when they or a lane's control change."""
        self._tickets: list[_Ticket] = []
        self._is_open = most > 0

    # What is to come

    def expect_seconds(self, seconds: float) -> None:
        """Runs of this length are certain to follow, so lanes that pay for that start now."""
        self._seconds += seconds
        self._start_lanes()

    @property
    def room(self) -> int:
        """How many jobs it is worth foreseeing. 0 while no lane would pay."""
        return 2 * self._worth_having() + 1 if self._worth_having() else 0

    def foresee(self, jobs: Sequence[Job]) -> None:
        """These are likely to be asked for, the likeliest first. Earlier guesses are dropped."""
        with self._changed:
            kept = [each for each in self._tickets if each.is_taken or each.is_certain]
            self._tickets = kept[-_MOST_KEPT:]
            for job in jobs:
                if not self._tickets_for(job):
                    self._tickets.append(_Ticket(job))
            self._changed.notify_all()
        if jobs:
            self._start_lanes()

    def peek(self, job: Job) -> TestRun | None:
        """The job's run if it is ready, for a better guess at what follows. It is not for a verdict."""
        with self._changed:
            return next((each.run for each in self._tickets_for(job) if each.run), None)

    # Runs

    def run(self, job: Job, second: Callable[[], Record], twice: bool = False) -> TestRun:
        """The job's run, from a lane if one has made it. `second` gives the second control.

        With `twice`, it is made here, and a lane makes it too, for the next time that it is asked.
        """
        self.before_each_run()
        start = time.monotonic()
        if twice and self._threads:
            with self._changed:
                self._tickets.append(_Ticket(job, is_certain=True))
                self._changed.notify_all()
        ticket = None if twice else self._claim(job)
        is_sound = ticket is not None and self._is_faithful(ticket.lane, second)
        run = ticket.run if ticket and ticket.run and is_sound else self._own.run(job)
        self._seconds += time.monotonic() - start
        return run

    def second_control(self) -> Record | None:
        """The first lane's control, if it shows nothing to vary, and so can serve as the second."""
        lane = next(iter(self._threads), None)
        if lane is None:
            return None
        halfway = lane.began + self._recipe.startup_seconds + self._recipe.control.seconds / 2
        with self._changed:
            while self._is_open and lane.control is None and time.monotonic() > halfway:
                self._wait()
        is_same = lane.control and self._agrees(self._recipe.control.record, lane.control)
        return lane.control if is_same else None

    def close(self) -> None:
        """From now on, each run is made when it is asked for."""
        self._give_up()
        with ExitStack() as stack:
            while self._threads:
                stack.callback(self._threads.popitem()[1].stop)

    def _claim(self, job: Job) -> _Ticket | None:
        """The job's finished ticket. While a lane is at it, our own launcher takes another."""
        while True:
            with self._changed:
                tickets = self._tickets_for(job)
                if not tickets:
                    return None
                ticket = min(tickets, key=lambda each: (not each.is_done, each.is_taken))
                if ticket.is_done or not ticket.is_taken:
                    self._tickets.remove(ticket)
                    return ticket if ticket.run else None
                other = self._take(None)
                if other is None:
                    self._wait()
                    continue
            run = self._own.run(other.job)
            self._finish(other, run if self._own.can_fork else None)
            if not self._own.can_fork:
                self._own.collect()  # A run that may never be asked for must cost us no forks.

    def _is_faithful(self, lane: _Lane | None, second: Callable[[], Record]) -> bool:
        if lane is None:
            return True
        if lane.is_faithful is None:
            lane.is_faithful = lane.control is not None and self._agrees(second(), lane.control)
        if not lane.is_faithful:
            self.close()
        return lane.is_faithful

    def _agrees(self, second: Record, other: Record) -> bool:
        """Whether each test's calls in `other` are the control's, but for what varies in `second`."""
        for nodeid in self._tests:
            first = self._recipe.control.record.tests[nodeid]
            again = second.tests.get(nodeid, first)
            if not are_alike(first.calls, again.calls, other.tests[nodeid].calls):
                return False
        return True

    # The lanes

    def _worth_having(self) -> int:
        if not (self._is_open and self._own.can_fork):
            return 0
        cost = self._recipe.startup_seconds + self._recipe.control.seconds
        return min(
            self._most, int(self._seconds / max(_LEAST_SECONDS, _SAVING_FOR_EACH_COST * cost))
        )

    def _start_lanes(self) -> None:
        while len(self._threads) < self._worth_having():
            lane = _Lane()
            self._threads[lane] = Beside(self._executor.sandbox, partial(self._work, lane))

    def _work(self, lane: _Lane, sandbox: Sandbox) -> None:
        """A lane's whole life, in its own thread."""
        with ExitStack() as stack, suppress(Stopped):
            launcher = Launcher(self._executor, sandbox, self._recipe, stack)
            stack.callback(self._give_up)
            launcher.collect()
            if not (launcher.can_fork and self._passes_the_control(lane, launcher)):
                return
            while ticket := self._next_for(lane):
                run = launcher.run(ticket.job)
                if not launcher.can_fork:
                    return
                self._finish(ticket, run if was_unhindered(run) else None)

    def _passes_the_control(self, lane: _Lane, launcher: Launcher) -> bool:
        run = launcher.run(Job(self._recipe.unchanged, self._tests, Detail.CALLS))
        results = map(run.record.tests.get, self._tests)
        if not (was_unhindered(run) and all(test and test.outcome == "passed" for test in results)):
            return False
        with self._changed:
            lane.control = run.record
            self._changed.notify_all()
        return True

    def _give_up(self) -> None:
        with self._changed:
            self._is_open, self._tickets = False, []
            self._changed.notify_all()

    # Tickets

    def _next_for(self, lane: _Lane) -> _Ticket | None:
        """Waits for one. None once the lanes are closed."""
        with self._changed:
            while self._is_open:
                if ticket := self._take(lane):
                    return ticket
                self._changed.wait()
        return None

    def _take(self, lane: _Lane | None) -> _Ticket | None:
        waiting = [each for each in self._tickets if not each.is_taken]
        if not waiting:
            return None
        ticket = max(waiting, key=lambda each: each.is_certain)
        ticket.is_taken, ticket.lane = True, lane
        return ticket

    def _finish(self, ticket: _Ticket, run: TestRun | None) -> None:
        """Without a run, the job is left for the command to make itself, if it wants it."""
        with self._changed:
            ticket.run, ticket.is_done = run, True
            self._changed.notify_all()

    def _tickets_for(self, job: Job) -> list[_Ticket]:
        return [each for each in self._tickets if each.job.key == job.key]

    def _wait(self) -> None:
        self._executor.runner.tick()
        self._changed.wait(processes.TICK)
