"""Whether a failure on the base excuses one today. It may be the sandbox's, or a database's."""

from functools import cached_property

from cadence.evidence.checks import doubts
from cadence.evidence.links.scenarios import scenario_text
from cadence.evidence.python.testing.defined_tests import body_of, is_edited
from cadence.evidence.python.testing.failures import gist
from cadence.evidence.python.testing.renames import Renames
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import PytestRunner, files_in_error
from cadence.model.proof import YES, Check
from cadence.model.record import Record, Test, Uncollected
from cadence.sandbox.variant import CONTROL
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

FAILING = ("failed", "crashed", "rewritten", "not-run")


class OldFailures:
    def __init__(self, executor: Executor, now: Record, runs: PytestRunner) -> None:
        self._executor, self._now, self._runs = executor, now, runs

    def excuse(self, old: Test, now: Test) -> Check:
        """Whether a test's failure on the base excuses its failure today."""
        if self._executor.change.base_doubt:
            return self._executor.change.base_doubt
        if self._was_edited(old, now):
            step = "Make it pass. If that must wait, mark it xfail, with the reason."
            return Check("no", "it failed on the base too, but the work has edited it", step)
        if _only_in_teardown(old) and now.failure and not _only_in_teardown(now):
            return Check(
                "no", "on the base only its teardown failed", "Mend the code, or the test."
            )
        is_alike = gist(old.failure) == gist(now.failure)
        # The same failure is no coincidence, unless a new schema brings it about on both sides.
        if self._runs.state and (
            self._executor.has_migration or old.failed_in_setup or not is_alike
        ):
            return doubts.stale(self._runs.state)
        if old.failed_in_setup and not (is_alike and now.failed_in_setup):
            return doubts.not_set_up(str(old.failure))
        if is_alike:
            return YES
        if old.denials:
            return doubts.denied(old.denials[0], "on the base")
        # It fails in another way there, which may be the copy's doing and not the base's.
        copied = self._today_in_copy.tests.get(now.nodeid)
        if copied and gist(copied.failure) == gist(old.failure):
            return doubts.failed_control(str(old.failure), copied.denials, "")
        return YES

    def _was_edited(self, old: Test, now: Test) -> bool:
        """In what it does. Marks, other rows, a move and a rename in the product do not count."""
        change = self._executor.change
        if old.scenario and now.scenario:
            was = scenario_text(change.before(old.scenario.path).text, old.scenario)
            return was != scenario_text(change.now(now.scenario.path).text, now.scenario)
        if now.kind == "other" or not is_edited(now, change):
            return False
        if now.kind == "doctest":
            return _examples(old.docstring) != _examples(now.docstring)
        if old.params_digest != now.params_digest and function_of(old.nodeid) == function_of(
            now.nodeid
        ):
            return True
        before = body_of(change.before(old.path).definitions.get(old.name))
        today = body_of(change.now(now.path).definitions.get(now.name))
        return before != today and not Renames(change).existed(now)

    def excuses_uncollected(self, old: Uncollected, now: Uncollected) -> bool:
        """The same, for a file that cannot be collected."""
        if self._executor.change.base_doubt:
            return False
        is_alike = gist(old.failure) == gist(now.failure)
        if self._runs.state or is_alike:
            return is_alike and not (self._runs.state and self._executor.has_migration)
        copied = (each for each in self._today_in_copy.errors if each.nodeid == now.nodeid)
        return all(gist(each.failure) != gist(old.failure) for each in copied)

    def may_have_passed(self, old: Test | None) -> bool:
        """It failed on the base for what may be the sandbox's fault, or a stale database's."""
        if old is None or old.outcome not in FAILING:
            return False
        if self._executor.change.base_doubt:
            return True
        return bool(old.denials or (self._runs.state and self._executor.has_migration))

    @cached_property
    def _today_in_copy(self) -> Record:
        red = (test for test in self._now.tests.values() if test.outcome in FAILING)
        return self._runs.run(
            CONTROL, sorted({*(file_of(test.nodeid) for test in red), *files_in_error(self._now)})
        )


def _only_in_teardown(test: Test) -> bool:
    return test.failure is not None and test.failure.in_teardown


def _examples(docstring: str) -> list[tuple[str, str]]:
    import doctest  # Late, since it brings the debugger with it.

    examples = doctest.DocTestParser().get_examples(docstring)
    return [(example.source, example.want) for example in examples]
