"""Runs today's tests on the base's product code, and says which of the results can be trusted."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from cadence.evidence.checks import doubts
from cadence.evidence.python.testing.failures import is_import_failure, lacks_a_name
from cadence.evidence.runs.executor import Executor, is_migration
from cadence.evidence.runs.repeats import Cause, Repeats, StartedWrongly
from cadence.evidence.runs.requests import only_these
from cadence.evidence.runs.variant_runner import VariantRunner, control_limits, passing
from cadence.model.proof import Check
from cadence.model.record import Denial, Record, Test
from cadence.sandbox.conditions import MOST_WIDENINGS, Conditions
from cadence.sandbox.copying.working_copy import Files
from cadence.sandbox.forks import start_forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import TestRun, Variant, VariantKind

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

_MOST_HANGS = 3
_SLOWDOWN = 3
"""The base may be far slower, if the work was to speed it up."""
_NOT_REPEATED = "it failed on the base, and not when that was repeated"


class BaseRun:
    def __init__(
        self,
        executor: Executor,
        tests: Sequence[str],
        files: Files,
        suite: Record,
        stack: ExitStack,
    ) -> None:
        """It starts to collect at once, on another core, in the hope that forks will serve."""
        self._executor, self._suite, self._variant = (
            executor,
            suite,
            Variant(VariantKind.BASE, files),
        )
        # Nobody watches it until the control is through, so it must limit itself.
        cpu_seconds = control_limits(suite).seconds
        plan: RunRequest = {
            **only_these(executor.plan, tests),
            "stub_missing_names": True,
            "cpu_seconds": cpu_seconds,
        }
        self._forks = start_forks(executor.sandbox, plan, self._variant, Conditions(), stack)
        self._doubts: dict[str, Check] = {}
        self.record = Record(status=0)
        self.pretended: dict[str, Denial] = {}
        """Tests in which the base was stopped, and then let believe that it had its way."""

    def run(self, variant_runner: VariantRunner, repeats: Repeats) -> None:
        self._variant_runner, self._conditions = variant_runner, variant_runner.conditions
        self._sound = [each for each in variant_runner.tests if not variant_runner.doubt(each)]
        if (
            self._forks
            and variant_runner.can_fork
            and variant_runner.conditions == self._forks.conditions
        ):
            self._forks.wait_until_collected(self._limits)
        else:
            self.end_forks()
        while self._sound:
            with suppress(StartedWrongly):
                self._measure(repeats)
                break
            if not variant_runner.can_fork:
                self.end_forks()
        self.end_forks()

    def end_forks(self) -> None:
        if self._forks:
            self._forks.close()
            self._forks = None

    def _measure(self, repeats: Repeats) -> None:
        self._doubts = {}
        self.record = self._run(self._variant_runner.tests, trace=True)
        self._repeat_crashes()
        self._give_stand_ins()
        self._pretend()
        self._repeat_failures(repeats)

    # Running

    @property
    def _limits(self) -> Limits:
        return Limits(_SLOWDOWN * self._variant_runner.time_limit(cold=True))

    def _plan(self, tests: Sequence[str], trace: bool) -> "RunRequest":
        plan = only_these(
            self._executor.plan, tests if trace else (), self._variant_runner.selectors(tests)
        )
        cpu_seconds = _SLOWDOWN * self._variant_runner.cpu_limit(cold=True)
        return {**plan, "stub_missing_names": True, "cpu_seconds": cpu_seconds}

    def _run(self, tests: Sequence[str], trace: bool = False) -> Record:
        """A test that hangs or kills its process must not hide those after it."""
        records: list[Record] = []
        waiting = list(tests)
        while waiting and len(records) <= _MOST_HANGS:
            record = self._variant_runner.beyond_control(self._run_once(waiting, trace)).record
            records.append(record)
            known = (record.tests[each] for each in waiting if each in record.tests)
            waiting = [test.nodeid for test in known if test.outcome == "not-run"]
        found = {name: test for record in records for name, test in record.tests.items()}
        return replace(records[0], tests=found)

    def _run_once(self, tests: Sequence[str], trace: bool) -> TestRun:
        plan, variant = self._plan(tests, trace), self._variant
        if self._forks and self._forks.is_usable:
            usual, cpu = self._variant_runner.seconds, plan["cpu_seconds"]
            run = self._forks.run(variant, tests, self._limits, usual, trace=trace, cpu_seconds=cpu)
            if run:
                return run
        return self._executor.sandbox.pytest(plan, variant, self._conditions, self._limits)

    def _with_outcome(self, *outcomes: str) -> list[Test]:
        found = (self.record.tests.get(nodeid) for nodeid in self._sound)
        return [test for test in found if test and test.outcome in outcomes]

    # Making sure

    def _repeat_crashes(self) -> None:
        """Once, since a hang is dear, and in a new process, since the fork may be to blame."""
        if crashed := {test.nodeid for test in self._with_outcome("crashed")}:
            had_forks = bool(self._forks and self._forks.is_usable)
            self.end_forks()
            self.record = self._run(self._variant_runner.tests, trace=True)
            again = {test.nodeid for test in self._with_outcome("crashed")}
            for nodeid in again - crashed if had_forks else again ^ crashed:
                self._doubts[nodeid] = doubts.flaky(_NOT_REPEATED, self._variant_runner.state)

    def _give_stand_ins(self) -> None:
        """If the base writes behind a link, let it write on a stand-in, to see what it then does."""
        for _ in range(MOST_WIDENINGS):
            stopped = [test for test in self._with_outcome("failed", "crashed") if test.denials]
            denials = [denial for test in stopped for denial in test.denials]
            wider = self._executor.sandbox.widened(self._conditions, denials)
            if wider is None or not self._variant_runner.passes_under(wider).issuperset(
                self._sound
            ):
                return
            self._conditions = wider
            self.end_forks()
            self.record = self._run(self._variant_runner.tests, trace=True)

    def _pretend(self) -> None:
        """The old bug may be just that it writes in the wrong place. Does the test notice that?

        If it fails only for the denial, it passes now. The pretence is too thin for a catch.
        """
        stopped = [test for test in self._with_outcome("failed") if test.denials]
        self.pretended |= {
            t.nodeid: t.denials[0] for t in stopped if t.denials[0].action == "change"
        }
        if self.pretended and not self._conditions.pretend:
            self._conditions = replace(self._conditions, pretend=True)
            self.end_forks()
            self.record = self._run(self._variant_runner.tests, trace=True)

    def _repeat_failures(self, repeats: Repeats) -> None:
        failed = []
        for test in self._with_outcome("failed", "xfailed", "crashed"):
            if test.failure and is_import_failure(test.failure):
                continue  # A name that is missing once is missing always.
            if test.denials:
                self._doubts[test.nodeid] = doubts.denied_on_base(test.denials[0])
            elif test.nodeid in self.pretended and not self._is_own_finding(test):
                self._doubts[test.nodeid] = doubts.denied_on_base(self.pretended[test.nodeid])
            elif test.outcome != "crashed":
                failed.append(test.nodeid)
        ended = (test for test in self.record.tests.values() if test.outcome != "crashed")
        ran = [test.nodeid for test in ended if test.nodeid in self._variant_runner.tests]
        tests = dict(self.record.tests)
        for nodeid, cause in repeats.causes(self._run, self.record, ran, failed).items():
            if cause is Cause.CHANCE:
                self._doubts[nodeid] = doubts.flaky(_NOT_REPEATED, self._variant_runner.state)
            elif cause is Cause.STATE:
                self._doubts[nodeid] = doubts.leaked(self._variant_runner.state)
            elif cause is Cause.NEIGHBOUR:
                tests[nodeid] = replace(tests[nodeid], outcome="passed", failure=None)
        self.record = replace(self.record, tests=tests)

    def _is_own_finding(self, test: Test) -> bool:
        """It failed in its own code, and not for want of what the base only seemed to write."""
        failure = test.failure
        if failure is None or self.pretended[test.nodeid].target in failure.message:
            return False
        return not any(self._executor.change.is_product(frame.path) for frame in failure.frames)

    def doubt(self, nodeid: str) -> Check | None:
        """Why the test's result on the base may not be the doing of the base's code."""
        if self._executor.change.base_doubt:
            return self._executor.change.base_doubt
        if nodeid in self._doubts:
            return self._doubts[nodeid]
        old = self.record.tests.get(nodeid)
        if old and old.outcome == "failed" and self.may_meet_todays_schema:
            is_own_fault = lacks_a_name(old.failure)
            if not is_own_fault and (old.failed_in_setup or self._old_tests_fail_too):
                return doubts.migrated(self._variant_runner.state)
        return None

    @cached_property
    def may_meet_todays_schema(self) -> bool:
        """The suite has migrated a database, and no run has been seen to build that anew."""
        if not (self._executor.has_migration and self._variant_runner.state):
            return False
        control = self._variant_runner.control.tests.values()
        ran = {path for test in control for path in test.lines}
        return not any(
            is_migration(file) for file in self._executor.change.product if file.path in ran
        )

    @cached_property
    def _old_tests_fail_too(self) -> bool:
        """Whether the base fails its own tests, which no checkout of it would."""
        executor = self._executor
        executor.runner.announce(
            "Running the base's own tests, to see whether its database is stale"
        )
        plan: RunRequest = {
            **only_these(executor.plan, (), [""]),
            "files": [],
            "stub_missing_names": True,
        }
        base = Variant(VariantKind.BASE, executor.change.base_files())
        run = executor.sandbox.pytest(plan, base, self._conditions, control_limits(self._suite))
        red_today = self._suite.tests.keys() - passing(self._suite, list(self._suite.tests))
        failed = (test for test in run.record.tests.values() if test.outcome == "failed")
        return any(not test.denials and test.nodeid not in red_today for test in failed)
