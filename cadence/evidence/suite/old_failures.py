"""Whether a failure on the base excuses one today. It may be the sandbox's, or a database's."""

from functools import cached_property

from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import files_in_error
from cadence.evidence.suite.old_suite import FAILING, OldSuite
from cadence.model.proof import YES, Check
from cadence.model.record import Record, Test, Uncollected
from cadence.sandbox.variant import CONTROL
from cadence_pytest_plugin.protocol.nodeid import file_of


class OldFailures:
    """Tells a test that was broken already from one that only fails in a copy of the base.

    Say that a test needs a file that the copy lacks. It then fails on the base, and that must not
    excuse the work for breaking it in another way.
    """

    def __init__(self, executor: Executor, suite: OldSuite) -> None:
        self._executor = executor
        self._suite = suite

    def excuse(self, old: Test, current: Test) -> Check:
        """Whether a test's failure on the base excuses its failure today."""
        suite = self._suite
        if self._executor.change.base_doubt:
            return self._executor.change.base_doubt
        if suite.was_edited(old, current):
            step = "Make it pass. If that must wait, mark it xfail, with the reason."
            return Check("no", "it failed on the base too, but the work has edited it", step)
        if _only_in_teardown(old) and current.failure and not _only_in_teardown(current):
            step = doubts.how_to_mend(current.nodeid)
            return Check("no", "on the base only its teardown failed", step)
        is_alike = suite.gist(old.failure) == suite.gist(current.failure)
        state = suite.runner.state
        # The same failure is no coincidence, unless a new schema brings it about on both sides.
        if state and (self._executor.has_migration or old.failed_in_setup or not is_alike):
            return doubts.stale(state)
        if old.failed_in_setup and not (is_alike and current.failed_in_setup):
            return doubts.not_set_up(current.nodeid, str(old.failure))
        return YES if is_alike else self._excuse_by_another_failure(old, current)

    def excuses_uncollected(self, old: Uncollected, current: Uncollected) -> bool:
        """Whether a file that the base could not collect excuses the same file today."""
        if self._executor.change.base_doubt:
            return False
        gist, state = self._suite.gist, self._suite.runner.state
        if gist(old.failure) == gist(current.failure):
            return not (state and self._executor.has_migration)
        if state:
            return False
        for copied in self._today_in_copy.errors:
            if copied.nodeid == current.nodeid and gist(copied.failure) == gist(old.failure):
                return False
        return True

    def _excuse_by_another_failure(self, old: Test, current: Test) -> Check:
        """It fails in another way on the base, which may be the copy's doing and not the base's."""
        if old.denials:
            return doubts.denied(old.denials[0], "on the base")
        if self._suite.may_have_failed_in_setup(old):
            return doubts.not_set_up(current.nodeid, str(old.failure))
        copied = self._today_in_copy.tests.get(current.nodeid)
        if copied and self._suite.gist(copied.failure) == self._suite.gist(old.failure):
            return doubts.failed_control(str(old.failure), copied.denials, "")
        return YES

    @cached_property
    def _today_in_copy(self) -> Record:
        """The control: what the files that fail in the user's tree do in an unchanged copy."""
        files = files_in_error(self._suite.now)
        for test in self._suite.now.tests.values():
            if test.outcome in FAILING:
                files.add(file_of(test.nodeid))
        return self._suite.runner.run(CONTROL, sorted(files))


def _only_in_teardown(test: Test) -> bool:
    return test.failure is not None and test.failure.in_teardown
