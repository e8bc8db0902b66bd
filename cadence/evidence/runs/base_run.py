"""Runs today's tests on the base's product code, and finds which of the results can be trusted."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from cadence.evidence.change.diff import Change
from cadence.evidence.python.testing.doctests import with_todays_docstring
from cadence.evidence.python.testing.failures import is_import_failure, lacks_a_name
from cadence.evidence.results.base import BaseResults
from cadence.evidence.results.obstacles import DeniedOnBase, Leaked, Migrated, NotRepeated, Obstacle
from cadence.evidence.runs.executor import Executor, is_migration
from cadence.evidence.runs.head_start import HeadStart, head_start
from cadence.evidence.runs.repeats import Cause, Repeats, StartedWrongly
from cadence.evidence.runs.requests import only_these
from cadence.evidence.runs.variant_runner import VariantRunner, control_limits, passing
from cadence.model.record import Denial, Record, Test
from cadence.sandbox.conditions import MOST_WIDENINGS, Conditions
from cadence.sandbox.forks import Forks, start_forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import Detail, TestRun, Variant, VariantKind
from cadence_pytest_plugin.protocol.nodeid import file_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

_MOST_HANGS = 3
_RUNS_TO_COME = 3
"""At the least, each test meets the base again, the control again, and a mutant."""
_SLOWDOWN = 3
"""The base may be far slower, if the work was to speed it up."""


@dataclass
class PreparedBase:
    """The base as a variant, and a fork server that has begun to collect the tests on it."""

    variant: Variant
    forks: Forks | None
    start_forks: Callable[[], Forks | None] = lambda: None
    head_start: HeadStart | None = None
    """The first run, which has the forks to itself until it has ended."""

    def end_forks(self) -> None:
        """From now on, each run of the base starts a new process."""
        running, self.head_start = self.head_start, None
        if running:
            running.stop()
        if self.forks:
            self.forks.close()
            self.forks = None


def prepare_base(
    executor: Executor, tests: Sequence[Test], suite: Record, stack: ExitStack
) -> PreparedBase:
    """Start on the base, on another core, while the caller runs the control."""
    variant = _base_variant(executor.change, tests)
    if not variant.files or any(executor.is_on_node(test.nodeid) for test in tests):
        return PreparedBase(variant, None)
    request = only_these(executor.watching, [test.nodeid for test in tests])
    request["stub_missing_names"] = True
    # Nobody watches it until the control is through, so it must limit itself.
    request["cpu_seconds"] = control_limits(suite).seconds
    start = partial(start_forks, executor.sandbox, request, variant, Conditions(), stack)
    base = PreparedBase(variant, start(), start)
    stack.callback(base.end_forks)
    if base.forks:
        base.head_start = head_start(executor.sandbox, base.forks, variant, tests)
    return base


def _base_variant(change: Change, tests: Iterable[Test]) -> Variant:
    """The base's product code. A doctest is a test, so the base gets today's docstring."""
    files = change.base_product()
    for test in tests:
        path = file_of(test.nodeid)
        module = files.get(path)
        if test.kind == "doctest" and path.endswith(".py") and module:
            files[path] = with_todays_docstring(module, test, change)
    return Variant(VariantKind.BASE, files)


class BaseRun:
    """Runs the tests on the base, and then again in whatever way each doubtful failure calls for."""

    def __init__(
        self,
        executor: Executor,
        base: PreparedBase,
        runner: VariantRunner,
        repeats: Repeats,
        suite: Record,
    ) -> None:
        self._executor, self._base, self._runner = executor, base, runner
        self._repeats, self._suite = repeats, suite
        self._conditions, self._state = runner.conditions, runner.control.state
        self._sound = [nodeid for nodeid in runner.tests if not runner.control.obstacle(nodeid)]
        """The tests whose control passed."""
        self._ready: TestRun | None = None
        """The first run, if it was made beside the control."""
        self._record = Record(status=0)
        self._obstacles: dict[str, Obstacle] = {}
        self._pretended: dict[str, Denial] = {}

    def run(self) -> BaseResults:
        """What each test did on the base."""
        if not self._base.variant.files:
            # The work changes no product code, so the control has run the base already.
            return BaseResults(self._runner.control.record, {}, frozenset(), "")
        forks = self._base.forks
        if forks and self._runner.can_fork and self._conditions == forks.conditions:
            self._runner.lanes.expect_seconds(_RUNS_TO_COME * self._runner.control_seconds)
            self._wait_for(forks)
        else:
            self._base.end_forks()
        while self._sound:
            try:
                self._measure()
                break
            except StartedWrongly:
                if not self._runner.can_fork:
                    self._base.end_forks()
        database = self._state if self._may_meet_todays_schema() else ""
        if database and not self._executor.change.base_doubt:
            self._blame_todays_schema()
        return BaseResults(self._record, self._obstacles, frozenset(self._pretended), database)

    def _wait_for(self, forks: Forks) -> None:
        """Keep the head start's run, if it stayed within the limits that are known by now."""
        base = self._base
        if base.head_start:
            run = base.head_start.result() if not self._state else None
            if (
                run
                and run.seconds < self._limits.seconds
                and run.record.cpu_seconds < self._cpu_limit
            ):
                self._ready = run
                return
            if not (self._state or forks.is_usable):
                return
            # These forks may have met the control's server, and would go on taking its port for
            # somebody else's.
            base.end_forks()
            base.forks = base.start_forks()
        if base.forks:
            base.forks.wait_until_collected(self._limits)

    def _measure(self) -> None:
        self._obstacles = {}
        self._record = self._run(self._runner.tests, trace=True)
        self._repeat_crashes()
        self._give_stand_ins()
        self._pretend()
        self._repeat_failures()

    # Running

    @property
    def _limits(self) -> Limits:
        return Limits(_SLOWDOWN * self._runner.recipe.time_limit(cold=True))

    @property
    def _cpu_limit(self) -> float:
        return _SLOWDOWN * self._runner.recipe.cpu_limit(cold=True)

    def _run(self, tests: Sequence[str], trace: bool = False) -> Record:
        """The tests' record. If one hangs or kills its process, those after it get a new run."""
        records: list[Record] = []
        found: dict[str, Test] = {}
        waiting = list(tests)
        while waiting and len(records) <= _MOST_HANGS:
            record = self._run_once(waiting, trace).beyond(self._runner.control.denials).record
            records.append(record)
            found.update(record.tests)
            waiting = [test.nodeid for test in _with_outcome(record, waiting, "not-run")]
        return replace(records[0], tests=found)

    def _run_once(self, tests: Sequence[str], trace: bool) -> TestRun:
        ready, self._ready = self._ready, None
        if ready:
            return ready
        variant, forks, cpu_seconds = self._base.variant, self._base.forks, self._cpu_limit
        if forks and forks.is_usable:
            usual = self._runner.control_seconds
            detail = Detail.LINES if trace else Detail.OUTCOME
            run = forks.run(variant, tests, self._limits, usual, detail, cpu_seconds=cpu_seconds)
            if run:
                return run
        traced = tests if trace else ()
        request = only_these(self._executor.watching, traced, self._runner.recipe.selectors(tests))
        request["stub_missing_names"] = True
        request["cpu_seconds"] = cpu_seconds
        return self._executor.run_in_copy(request, variant, self._conditions, self._limits)

    def _run_all_in_a_new_process(self) -> None:
        self._base.end_forks()
        self._record = self._run(self._runner.tests, trace=True)

    def _sound_tests(self, *outcomes: str) -> list[Test]:
        """The tests whose control passed, and that had one of these outcomes on the base."""
        return _with_outcome(self._record, self._sound, *outcomes)

    # Making sure

    def _repeat_crashes(self) -> None:
        """Repeat once, since a hang is dear, and in a new process, since the fork may be to blame."""
        crashed = {test.nodeid for test in self._sound_tests("crashed")}
        if not crashed:
            return
        had_forks = self._base.forks is not None and self._base.forks.is_usable
        self._run_all_in_a_new_process()
        crashed_again = {test.nodeid for test in self._sound_tests("crashed")}
        unsteady = crashed_again - crashed
        if not had_forks:
            unsteady |= crashed - crashed_again
        for nodeid in unsteady:
            self._obstacles[nodeid] = NotRepeated(self._state)

    def _give_stand_ins(self) -> None:
        """If the base writes behind a link, let it write on a stand-in, to see what it then does."""
        for _ in range(MOST_WIDENINGS):
            denials: list[Denial] = []
            for test in self._sound_tests("failed", "crashed"):
                denials += test.denials
            wider = self._executor.sandbox.widened(self._conditions, denials)
            if wider is None or not self._runner.run_control_under(wider).issuperset(self._sound):
                return
            self._conditions = wider
            self._run_all_in_a_new_process()

    def _pretend(self) -> None:
        """Let the base believe that its writes outside the sandbox succeed, and run it again.

        The old bug may be just that it writes in the wrong place. A test that failed only for the
        denial passes now, and so does not notice the bug. The pretence is too thin for a catch.
        """
        for test in self._sound_tests("failed"):
            if test.denials and test.denials[0].action == "change":
                self._pretended[test.nodeid] = test.denials[0]
        if self._pretended and not self._conditions.pretend:
            self._conditions = replace(self._conditions, pretend=True)
            self._run_all_in_a_new_process()

    def _repeat_failures(self) -> None:
        """Find the cause of each failure. One that only a neighbour caused becomes a pass."""
        failed = []
        for test in self._sound_tests("failed", "xfailed", "crashed"):
            if test.failure and is_import_failure(test.failure):
                continue  # A name that is missing once is missing always.
            if test.denials:
                self._obstacles[test.nodeid] = DeniedOnBase(test.denials[0])
            elif test.nodeid in self._pretended and not self._fails_despite_pretence(test):
                self._obstacles[test.nodeid] = DeniedOnBase(self._pretended[test.nodeid])
            elif test.outcome != "crashed":
                failed.append(test.nodeid)
        tests = dict(self._record.tests)
        ran = []
        for test in tests.values():
            if test.outcome != "crashed" and test.nodeid in self._runner.tests:
                ran.append(test.nodeid)
        # Where a service keeps state, a later run would meet the mutants' leftovers.
        causes = self._repeats.find_causes(
            self._run, self._record, ran, failed, put_one_off=not self._state
        )
        for nodeid, cause in causes.items():
            if cause is Cause.CHANCE:
                self._obstacles[nodeid] = NotRepeated(self._state)
            elif cause is Cause.STATE:
                self._obstacles[nodeid] = Leaked(self._state)
            elif cause is Cause.NEIGHBOUR:
                tests[nodeid] = replace(tests[nodeid], outcome="passed", failure=None)
        self._record = replace(self._record, tests=tests)

    def _fails_despite_pretence(self, test: Test) -> bool:
        """Whether it failed in its own code, and not for want of what the base seemed to write."""
        failure = test.failure
        if failure is None or self._pretended[test.nodeid].target in failure.message:
            return False
        return not any(self._executor.change.is_product(frame.path) for frame in failure.frames)

    # A database that today's migration has changed

    def _may_meet_todays_schema(self) -> bool:
        """Whether the suite has migrated a database, and no run has been seen to build that anew."""
        if not (self._executor.has_migration and self._state):
            return False
        ran: set[str] = set()
        for test in self._runner.control.record.tests.values():
            ran.update(test.lines)
        product = self._executor.change.product
        return not any(is_migration(file) for file in product if file.path in ran)

    def _blame_todays_schema(self) -> None:
        """Set aside the failures that today's schema may have caused.

        A missing name is the base's own fault. A failure in setup is taken for the schema's, and so
        is any other if the base cannot pass even its own tests.
        """
        in_setup, later = [], []
        for test in self._sound_tests("failed"):
            if test.nodeid in self._obstacles or lacks_a_name(test.failure):
                continue
            if test.failed_in_setup:
                in_setup.append(test.nodeid)
            else:
                later.append(test.nodeid)
        self._obstacles |= dict.fromkeys(in_setup, Migrated(self._state))
        if later and self._fails_its_own_tests():
            self._obstacles |= dict.fromkeys(later, Migrated(self._state))

    def _fails_its_own_tests(self) -> bool:
        """Whether the base fails tests of its own, which no fresh checkout of it would."""
        executor = self._executor
        executor.runner.announce(
            "Running the base's own tests, to see whether its database is stale"
        )
        everything = only_these(executor.request, (), [""])
        request: RunRequest = {**everything, "files": [], "stub_missing_names": True}
        base = Variant(VariantKind.BASE, executor.change.base_files())
        run = executor.run_in_copy(request, base, self._conditions, control_limits(self._suite))
        failing_today = self._suite.tests.keys() - passing(self._suite, list(self._suite.tests))
        for test in run.record.tests.values():
            if test.outcome == "failed" and not test.denials and test.nodeid not in failing_today:
                return True
        return False


def _with_outcome(record: Record, nodeids: Iterable[str], *outcomes: str) -> list[Test]:
    """Those of the tests that the record holds with one of these outcomes."""
    tests = map(record.tests.get, nodeids)
    return [test for test in tests if test and test.outcome in outcomes]
