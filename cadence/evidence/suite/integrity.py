"""Whether the suite stays whole: no new failure, and no old test lost, silenced or bent."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from cadence.evidence.checks.doubts import how_to_mend
from cadence.evidence.python.testing.failures import advice
from cadence.evidence.python.testing.suspects import naming_the_hook
from cadence.evidence.runs.executor import Executor
from cadence.evidence.suite.old_failures import OldFailures
from cadence.evidence.suite.old_suite import FAILING, PASSING, OldSuite
from cadence.model.proof import CriterionProof, Problem, Suite
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import names_of

_RETIRE = "Restore it, or name it on a `- replaces:` line of the criterion that retires it."
_SAY_WHAT_IS_RIGHT = "Restore the old behaviour, or update the test to say what is right now."
_LINK = "Restore the old behaviour, or link the test to the criterion that changes it."
_KEEP_THE_ROW = "Restore the old behaviour, or keep the row's input with the result that is right"
_ONLY_INPUT = "It expects the same as before, and only supplies the input that is now required."
_UNMASK = (
    "Remove it, and fix the code or update the test. If the test is right to depend on it, "
    "have the test ask for it as a fixture, by an argument or `usefixtures`."
)
_ENDED_EARLY = "Fix what stops it. Options go in `pytest_args`, since PYTEST_ADDOPTS is ignored."


class SuiteCheck:
    """The one comparison of a suite with the base's, for any test runner. Run it once.

    - A test that fails today is a problem, unless it failed on the base too.
    - A test that passed on the base and no longer runs is a problem, unless it is retired.
    - A test whose old version fails on the new code was made to fit, unless it is linked to a
      criterion, or only supplies input that is now required. Then the edit is listed, for a
      reviewer to see.
    - A row that would now fail is lost unless its input is still there, even in a linked test.

    The `OldSuite` supplies the facts. A rule whose facts a runner lacks finds nothing.
    """

    def __init__(self, executor: Executor, suite: OldSuite) -> None:
        self._change = executor.change
        self._suite = suite
        self._now = suite.now
        self._allowed = suite.allowed
        self._shown = suite.wording.test
        self._old_failures = OldFailures(executor, suite)
        self._problems: list[Problem] = []
        self._failed_on_base: list[str] = []
        self._retired: list[str] = []
        self._expectations: dict[str, str] = {}
        self._awaited_errors: set[str] = set()

    def run(self) -> Suite:
        """What became of the base's tests, with a problem for each change that is not allowed."""
        if problem := self._broken_run():
            return Suite(0, (problem,))
        self._check_collection()
        self._check_failures()
        self._check_exit_status()
        masked = self._check_masking()
        for nodeid, old in self._suite.old_tests.items():
            current = self._suite.current.get(nodeid)
            if current is None or current.nodeid not in masked:
                self._check_old(old, current)
        for doubt in self._suite.unsupported():
            self._refuse(f"{doubt.reason}.", doubt.next_step)
        for nodeid in self._suite.lost_since_approval():
            if not self._suite.is_replaced(nodeid):
                self._refuse(f"{self._shown(nodeid)} was there at approval, and is gone.", _RETIRE)
        ran = [test for test in self._now.tests.values() if test.outcome != "deselected"]
        return Suite(
            len(ran),
            tuple(dict.fromkeys(self._problems)),
            tuple(self._failed_on_base),
            tuple(self._retired),
            self._suite.moved,
            self._expectations,
        )

    def warnings(self) -> list[str]:
        """What `run` could not check."""
        if self._broken_run() or not self._suite.base.fault:
            return []
        return [f"Lost tests may go unseen: on the base, {self._suite.base.fault.message}."]

    def with_emptied_tests(self, suite: Suite, proofs: Iterable[CriterionProof]) -> Suite:
        """The suite, with a problem for each test that would fail as it was, and asserts nothing.

        Such a test may say something new, but to say nothing is to delete it. One that only awaited
        an error need only run the change, since not raising is its whole result.
        """
        passing, heard = set(), set()
        for proof in proofs:
            for test in proof.tests:
                if test.outcome != "passed":
                    continue
                function = self._suite.function_of(test.nodeid)
                passing.add(function)
                asserts = test.checks["asserted"].result != "no"
                runs_the_change = test.checks["exercised"].result != "no"
                if asserts or (function in self._awaited_errors and runs_the_change):
                    heard.add(function)
        problems = list(suite.problems)
        for function in suite.changed_expectations:
            if function in passing and function not in heard:
                message = f"{self._shown(function)} would fail as it was, and now asserts nothing."
                problems.append(Problem(message, _SAY_WHAT_IS_RIGHT))
        return replace(suite, problems=tuple(problems))

    def _refuse(self, message: str, next_step: str) -> None:
        self._problems.append(Problem(message, next_step))

    def _broken_run(self) -> Problem | None:
        """Why today's run is not whole enough to be compared with anything."""
        if fault := self._now.fault:
            return Problem(f"{fault.message}.", fault.next_step)
        if self._now.ended_early:
            detail = f":\n{self._now.output}" if self._now.output else "."
            return Problem(f"pytest ended early{detail}", _ENDED_EARLY)
        return None

    # What fails today.

    def _check_collection(self) -> None:
        on_base = {error.nodeid: error for error in self._suite.base.errors}
        by_cause = defaultdict(list)
        for error in self._now.errors:
            old = on_base.get(error.nodeid)
            if old and self._old_failures.excuses_uncollected(old, error):
                self._failed_on_base.append(error.nodeid)
            else:
                by_cause[str(error.failure)].append(error)
        # One missing module may stop fifty files, and is one problem.
        for cause, (first, *rest) in by_cause.items():
            names = f"{first.nodeid} and {len(rest)} more" if rest else first.nodeid
            message = f"{names} cannot be collected ({cause})."
            self._refuse(message, advice(first.failure, "Fix it."))

    def _check_failures(self) -> None:
        on_base = {}
        for old_id, current in self._suite.current.items():
            on_base[current.nodeid] = self._suite.base.tests.get(old_id)
        for nodeid, test in self._now.tests.items():
            if test.outcome not in FAILING:
                continue
            old, name = on_base.get(nodeid), self._shown(nodeid)
            if old and _failed_before_too(old, test):
                self._check_excuse(old, test)
            elif test.outcome == "rewritten":
                hook = naming_the_hook(self._change)
                message = f"{name} fails ({test.failure}), and a hook reports it as passed{hook}."
                self._refuse(message, "Remove the hook, and fix the failure.")
            else:
                what = "never ran" if test.outcome == "not-run" else test.failure or test.outcome
                self._refuse(f"{name} is a new failure ({what}).", how_to_mend(nodeid))

    def _check_excuse(self, old: Test, test: Test) -> None:
        excuse = self._old_failures.excuse(old, test)
        if excuse.holds:
            self._failed_on_base.append(test.nodeid)
            return
        what = test.failure or test.outcome
        verdict = "is no old failure" if excuse.result == "no" else "may be a new failure"
        message = f"{self._shown(test.nodeid)} fails ({what}), and {verdict}: {excuse.reason}."
        self._refuse(message, excuse.next_step)

    def _check_exit_status(self) -> None:
        """A plugin may fail the run although every test passes, as for too little coverage."""
        if not self._now.has_unexplained_status:
            return
        base = self._suite.base
        what = f"{self._now.runner} exits with status {self._now.final_status}"
        if base.has_unexplained_status and base.final_status == self._now.final_status:
            self._failed_on_base.append(f"{what}, although no test fails")
            return
        message = f"{what}, which no failing test explains, and it did not on the base."
        last_lines = self._now.output.splitlines()[-3:]
        step = f"Run {self._now.runner}, and fix what it reports at the end."
        self._refuse("\n".join([message, *last_lines]), step)

    def _check_masking(self) -> set[str]:
        """Returns the tests that pass only because a hook or an autouse fixture hides a failure."""
        step = _UNMASK if self._allowed.without_draft else f"{_UNMASK} Then link it to a criterion."
        masked = set()
        for test in self._suite.masked_tests():
            masked.add(test.nodeid)
            fails = f"{self._shown(test.nodeid)} fails on the new code ({test.failure})"
            self._refuse(f"{fails}, and {test.culprit} hides that.", step)
        return masked

    # What became of each of the base's tests.

    def _check_old(self, old: Test, current: Test | None) -> None:
        if current and current.outcome in PASSING:
            self._check_edit(old, current)
        elif current and current.outcome in FAILING:
            return  # It is reported as a failure.
        elif not self._suite.passed_on_base(old):
            return
        elif current is None and self._suite.is_no_longer_supplied(old):
            self._check_lost_parameter_set(old)
        else:
            self._check_loss(old, current)

    def _check_edit(self, old: Test, current: Test) -> None:
        suite = self._suite
        function = suite.function_of(current.nodeid)
        is_linked = function in self._allowed.linked
        failure = suite.failure_on_new_code(old, current)
        if not failure or not (is_linked or suite.passed_on_base(old)):
            return
        if is_linked or suite.is_replaced(old.nodeid):
            self._expectations[function] = suite.describe_edit(old, current, failure)
            if suite.only_awaited_errors(old):
                self._awaited_errors.add(function)
            return
        if suite.only_gained_input(old):
            edit = suite.describe_edit(old, current, failure)
            self._expectations[function] = f"{_ONLY_INPUT}\n{edit}"
            return
        why = f"its old version fails on the new code ({failure})"
        self._refuse(f"{self._shown(function)} was made to fit: {why}.", _LINK)

    def _check_loss(self, old: Test, current: Test | None) -> None:
        error = self._now.why_uncollected(old.nodeid)
        if error and not error.skipped:
            return  # It is reported once, for its file.
        if self._suite.is_replaced(old.nodeid) or self._may_go(old):
            self._retired.append(old.nodeid)
            return
        if self._suite.is_lost_row(old) and not self._suite.passes_on_new_code(old):
            self._refuse_lost_row(old)
            return
        if current:
            fate = f"is now {current.outcome}"
        elif error:
            fate = "is now skipped"
        else:
            fate = "is gone"
        passed = f"{self._shown(old.nodeid)} passed on the base"
        if self._allowed.without_draft:
            self._refuse(f"{passed}, {fate}, and would fail on the new code.", _SAY_WHAT_IS_RIGHT)
        else:
            self._refuse(f"{passed} and {fate}.", _RETIRE)

    def _may_go(self, old: Test) -> bool:
        """Whether nothing is hidden by its loss, although no `replaces:` line names it."""
        suite = self._suite
        if self._allowed.without_draft:
            is_covered = suite.passes_on_new_code(old) or suite.is_taken_over(old)
            return is_covered or suite.tested_dead_code(old)
        function = suite.function_of(old.nodeid)
        is_linked = suite.moved.get(function, function) in self._allowed.linked
        return is_linked and suite.is_lost_row(old) and suite.passes_on_new_code(old)

    def _refuse_lost_row(self, old: Test) -> None:
        if self._allowed.without_draft:
            step = f"{_KEEP_THE_ROW}, in this test or in a new one."
        else:
            step = f"{_KEEP_THE_ROW}. To retire the row, write `- replaces: {old.nodeid}`."
        passed = f"{self._shown(old.nodeid)} passed on the base"
        self._refuse(f"{passed}, is gone, and would fail on the new code.", step)

    def _check_lost_parameter_set(self, old: Test) -> None:
        if self._allowed.without_draft:
            is_meant = self._suite.is_replaced(old.nodeid) or self._suite.is_accounted_for(old)
            name = f"{names_of(old.nodeid)[-1]}_removed"
            step = f"Restore it, or add a test that it is gone, with a name such as `{name}`."
        else:
            is_meant, step = self._suite.is_replaced(old.nodeid), _RETIRE
        if is_meant:
            self._retired.append(old.nodeid)
            return
        passed = f"{self._shown(old.nodeid)} passed on the base"
        self._refuse(f"{passed}, and the new code no longer supplies that row.", step)


def _failed_before_too(old: Test, test: Test) -> bool:
    """Whether the base's result is a failure that could excuse today's.

    A failure that a hook hides today, and did not hide on the base, is no old one.
    """
    if old.outcome == test.outcome:
        return True
    return test.outcome != "rewritten" and old.outcome in ("failed", "crashed")
