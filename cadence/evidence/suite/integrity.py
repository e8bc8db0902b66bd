"""Whether the suite stays whole: no new failure, and no old test lost, silenced or bent."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from cadence.evidence.checks.outcomes import unsupported
from cadence.evidence.python.assertions.sites import only_awaits_errors
from cadence.evidence.python.reach import Reach
from cadence.evidence.python.testing.defined_tests import body_digest, defined_tests
from cadence.evidence.python.testing.failures import advice, lacks_a_name
from cadence.evidence.python.testing.renames import Renames
from cadence.evidence.python.testing.suspects import either, naming_the_hook
from cadence.evidence.runs.executor import Executor
from cadence.evidence.suite.masking import Masking
from cadence.evidence.suite.matching import SuiteMatches
from cadence.evidence.suite.old_failures import FAILING, OldFailures
from cadence.evidence.suite.old_tests import OldTests
from cadence.evidence.suite.supplied_parameters import is_accounted_for, shrunk_functions
from cadence.model.proof import CriterionProof, Problem, Suite
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of, prefixes

_PASSING = ("passed", "rerun")
_CALLED = {"Skipped", "SkipTest", "XFailed"}
_RETIRE = "Restore it, or name it on a `- replaces:` line of the criterion that retires it."
_SAY_WHAT_IS_RIGHT = "Restore the old behaviour, or update the test to say what is right now."
_UNMASK = (
    "Remove it, and mend the code or update the test. If the test is right to depend on it, "
    "have the test ask for it as a fixture, by an argument or `usefixtures`."
)
_ENDED_EARLY = "Mend what stops it. Options go in `pytest_args`, since PYTEST_ADDOPTS is ignored."


@dataclass(frozen=True)
class AllowedChanges:
    linked: Collection[str] = ()
    """Test functions whose expectations may change."""
    replaced: Collection[str] = ()
    """Selectors of tests that are retired."""
    uncommitted: Mapping[str, str] = field(default_factory=dict)
    without_draft: bool = False
    """Nothing can retire a test, so one may go if it would still pass."""


class SuiteCheck:
    def __init__(
        self, executor: Executor, now: Record, old: OldTests, allowed: AllowedChanges
    ) -> None:
        self._executor, self._change, self._now, self._allowed = (
            executor,
            executor.change,
            now,
            allowed,
        )
        self._old, self._replaced = old, frozenset(allowed.replaced)
        self._old_failures = OldFailures(executor, now, old.runner)
        self._reach = Reach(executor.change, now)
        self._renames = Renames(executor.change)
        self._problems: list[Problem] = []
        self._red: list[str] = []
        self._retired: list[str] = []
        self._expectations: dict[str, str] = {}
        self._awaited_errors: set[str] = set()
        self._shrunk: frozenset[str] = frozenset()

    def run(self) -> Suite:
        if self._now.ended_early:
            detail = f":\n{self._now.output}" if self._now.output else "."
            return Suite(0, (Problem(f"pytest ended early{detail}", _ENDED_EARLY),))
        replayed = self._old.on_new_code
        self._shrunk = frozenset(shrunk_functions(self._change, self._now, self._old))
        doubts = sorted({*self._doubts(replayed), *self._shrunk})
        base = self._old.on_base(doubts) if doubts else Record(status=0)
        old = {**base.tests, **replayed.tests}
        successors = self._successors(old.values())
        self._check_collection(base)
        self._check_failures(base, successors)
        self._check_exit_status(base)
        masked = self._check_masking(replayed, successors)
        for nodeid, test in old.items():
            heir = successors.of.get(nodeid)
            if not (heir and heir.nodeid in masked):
                self._check_old(test, base, replayed, heir)
        for doubt in filter(None, map(unsupported, (self._now, replayed, base))):
            self._problems.append(Problem(f"{doubt.reason}.", doubt.next_step))
        self._check_uncommitted()
        return Suite(
            sum(test.outcome != "deselected" for test in self._now.tests.values()),
            tuple(dict.fromkeys(self._problems)),
            tuple(self._red),
            tuple(self._retired),
            successors.moved,
            self._expectations,
        )

    def with_emptied_tests(self, suite: Suite, proofs: Iterable[CriterionProof]) -> Suite:
        """An old test that would fail may say something new, but not nothing: that deletes it."""
        tests = [test for each in proofs for test in each.tests if test.outcome == "passed"]

        def having(check: str) -> set[str]:
            return {function_of(each.nodeid) for each in tests if each.checks[check].result != "no"}

        heard = having("asserted") | (self._awaited_errors & having("exercised"))
        silent = {function_of(test.nodeid) for test in tests} - heard
        problems = (
            Problem(f"{name} would fail as it was, and now asserts nothing.", _SAY_WHAT_IS_RIGHT)
            for name in suite.changed_expectations
            if name in silent
        )
        return replace(suite, problems=(*suite.problems, *problems))

    def _doubts(self, replayed: Record) -> Iterator[str]:
        """Tests and files that matter only if they passed on the base."""
        successors = self._successors(replayed.tests.values())
        for test in self._now.tests.values():
            if test.outcome not in _PASSING and not self._is_off_as_ever(test, replayed):
                # With the rest of its file, in case it passes only after those.
                yield file_of(test.nodeid) if test.outcome in FAILING else function_of(test.nodeid)
        for each in (*self._now.uncollected, *replayed.uncollected):
            yield "" if each.nodeid == "." else each.nodeid
        for nodeid, test in replayed.tests.items():
            heir = successors.of.get(nodeid)
            is_off = test.outcome not in (*_PASSING, *FAILING)
            is_intact = heir and (heir.outcome in _PASSING or (is_off and heir.nodeid == nodeid))
            if not is_intact or (test.outcome in FAILING and not self._is_linked(heir)):
                yield file_of(nodeid) if test.outcome in FAILING else nodeid
        if any(test.kind == "doctest" for test in self._now.tests.values()):
            for file in self._change.files.values():
                if file.role != "test" and _examples(file.old) - _examples(file.new):
                    yield file.path
        if replayed.ended_early and replayed.output and not replayed.tests:
            yield ""
        if self._now.has_unexplained_status:
            yield ""

    def _is_off_as_ever(self, test: Test, replayed: Record) -> bool:
        """Its old marks, which the product's change cannot sway, switched it off as well."""
        old = replayed.tests.get(test.nodeid)
        if test.outcome in FAILING or (old and old.outcome != test.outcome):
            return False
        is_by_a_mark = not (
            test.failure and test.failure.frames and _CALLED & {*test.failure.kinds}
        )
        is_same = old is not None or not (self._old.is_whole or test.path in self._change.files)
        if test.outcome == "deselected" or not is_same:
            return is_same
        return (
            is_by_a_mark and not self._change.data and not self._reach.marks_read_the_change(test)
        )

    def _is_linked(self, test: Test | None) -> bool:
        return test is not None and function_of(test.nodeid) in self._allowed.linked

    def _successors(self, old: Iterable[Test]) -> SuiteMatches:
        """With no DRAFT, nothing can say that a new test replaces an old one but its name."""
        return SuiteMatches(
            self._executor.change, self._now, list(old), by_words=self._allowed.without_draft
        )

    def _is_replaced(self, nodeid: str) -> bool:
        return not self._replaced.isdisjoint(prefixes(nodeid))

    def _check_collection(self, base: Record) -> None:
        old, by_cause = {each.nodeid: each for each in base.errors}, defaultdict(list)
        for each in self._now.errors:
            if each.nodeid in old and self._old_failures.excuses_uncollected(
                old[each.nodeid], each
            ):
                self._red.append(each.nodeid)
            else:
                by_cause[str(each.failure)].append(each)
        for cause, (first, *rest) in by_cause.items():
            names = f"{first.nodeid} and {len(rest)} more" if rest else first.nodeid
            message = f"{names} cannot be collected ({cause})."
            self._problems.append(Problem(message, advice(first.failure, "Mend it.")))

    def _check_failures(self, base: Record, successors: SuiteMatches) -> None:
        was = {heir.nodeid: base.tests.get(nodeid) for nodeid, heir in successors.of.items()}
        for nodeid, test in self._now.tests.items():
            if test.outcome not in FAILING:
                continue
            # A failure that is hidden today, and was not on the base, is no old one.
            alike = () if test.outcome == "rewritten" else ("failed", "crashed")
            if (old := was.get(nodeid)) and old.outcome in (*alike, test.outcome):
                self._check_excuse(old, test)
            elif test.outcome == "rewritten":
                hook = naming_the_hook(self._change)
                message = f"{nodeid} fails ({test.failure}), and a hook reports it as passed{hook}."
                self._problems.append(Problem(message, "Remove the hook, and mend the failure."))
            else:
                what = "never ran" if test.outcome == "not-run" else test.failure or test.outcome
                message = f"{nodeid} is a new failure ({what})."
                self._problems.append(Problem(message, "Mend the code, or the test."))

    def _check_excuse(self, old: Test, test: Test) -> None:
        excuse = self._old_failures.excuse(old, test)
        if excuse.holds:
            self._red.append(test.nodeid)
            return
        what = test.failure or test.outcome
        verdict = "is no old failure" if excuse.result == "no" else "may be a new failure"
        message = f"{test.nodeid} fails ({what}), and {verdict}: {excuse.reason}."
        self._problems.append(Problem(message, excuse.next_step))

    def _check_exit_status(self, base: Record) -> None:
        if not self._now.has_unexplained_status:
            return
        what = f"pytest exits with status {self._now.final_status}"
        if base.has_unexplained_status and base.final_status == self._now.final_status:
            self._red.append(f"{what}, although no test fails")
            return
        message = f"{what}, which no failing test explains, and it did not on the base."
        last_words = "".join(f"\n{row}" for row in self._now.output.splitlines()[-3:])
        step = "Run pytest, and mend what it reports at the end."
        self._problems.append(Problem(message + last_words, step))

    def _check_masking(self, replayed: Record, successors: SuiteMatches) -> set[str]:
        """Returns the tests that pass only because a hook or an autouse fixture hides a failure."""
        pairs = []
        for nodeid, test in replayed.tests.items():
            heir = successors.of.get(nodeid)
            is_mended = test.outcome == "failed" and heir and heir.outcome in _PASSING
            if heir and is_mended and not self._is_replaced(nodeid):
                pairs.append((test, heir))
        masked = Masking(self._change, self._old).find(pairs)
        step = _UNMASK if self._allowed.without_draft else f"{_UNMASK} Then link it to a criterion."
        for test, heir in pairs:
            if suspects := masked.get(heir.nodeid):
                message = (
                    f"{heir.nodeid} fails on the new code ({test.failure}), "
                    f"and {either(suspects)} hides that."
                )
                self._problems.append(Problem(message, step))
        return set(masked)

    def _check_old(self, test: Test, base: Record, replayed: Record, heir: Test | None) -> None:
        nodeid = test.nodeid
        again = replayed.tests.get(nodeid)
        error = None if again else replayed.why_uncollected(nodeid)
        would_fail = again.outcome in FAILING if again else error is not None
        failure = again.failure if again else error.failure if error else None
        # An old test that passes on the new code counts as passed, whatever a copy makes of it.
        passed = any(each and each.outcome in _PASSING for each in (base.tests.get(nodeid), again))
        if not passed and self._old_failures.may_have_passed(base.tests.get(nodeid)):
            # It may well have passed, so it is not free to go or to change.
            passed = not heir or heir.outcome not in _PASSING or bool(self._difference(test, heir))
        if heir and heir.outcome in _PASSING:
            only_moved = lacks_a_name(failure) and self._renames.survives(test)
            # A replay that never started has shown nothing of an edit.
            would_fail |= not again and replayed.ended_early and bool(self._difference(test, heir))
            if would_fail and not only_moved and (passed or self._is_linked(heir)):
                self._check_edit(test, heir, str(failure or "it does not finish"))
        elif passed and not (heir or again or error) and function_of(nodeid) in self._shrunk:
            self._check_lost_row(nodeid)
        elif passed and not (heir and heir.outcome in FAILING):
            self._check_loss(nodeid, heir, would_fail or again is None)

    def _check_edit(self, test: Test, heir: Test, failure: str) -> None:
        name = function_of(heir.nodeid)
        if self._is_linked(heir) or self._is_replaced(test.nodeid):
            unseen = f"Its own text is the same. With the old helpers and data: {failure}"
            self._expectations[name] = self._difference(test, heir) or unseen
            source = self._change.before(test.path)
            if (was := source.definitions.get(test.name)) and only_awaits_errors(was, source):
                self._awaited_errors.add(name)
            return
        message = f"{name} was made to fit: its old version fails on the new code ({failure})."
        step = "Restore the old behaviour, or link the test to the criterion that changes it."
        self._problems.append(Problem(message, step))

    def _difference(self, old: Test, new: Test) -> str:
        before, today = self._change.before(old.path), self._change.now(new.path)
        was, now = before.definitions.get(old.name), today.definitions.get(new.name)
        if body_digest(was) == body_digest(now):
            return ""
        rows = difflib.unified_diff(before.whole(was), today.whole(now), lineterm="", n=1)
        return "\n".join(list(rows)[2:])

    def _check_loss(self, nodeid: str, heir: Test | None, would_fail: bool) -> None:
        error = self._now.why_uncollected(nodeid)
        if error and not error.skipped:
            return  # Reported once, for its file.
        if self._is_replaced(nodeid) or (self._allowed.without_draft and not would_fail):
            self._retired.append(nodeid)
            return
        fate = f"is now {heir.outcome}" if heir else "is now skipped" if error else "is gone"
        message = f"{nodeid} passed on the base and {fate}."
        step = _RETIRE
        if self._allowed.without_draft:
            message = f"{nodeid} passed on the base, {fate}, and would fail on the new code."
            step = _SAY_WHAT_IS_RIGHT
        self._problems.append(Problem(message, step))

    def _check_lost_row(self, nodeid: str) -> None:
        allowed, step = self._allowed, _RETIRE
        is_meant = self._is_replaced(nodeid)
        if allowed.without_draft:
            is_meant = is_accounted_for(nodeid, self._change, self._now, allowed.linked)
            name = f"{names_of(nodeid)[-1]}_removed"
            step = f"Restore it, or add a test that it is gone, with a name such as `{name}`."
        if is_meant:
            self._retired.append(nodeid)
        else:
            message = f"{nodeid} passed on the base, and the new code no longer supplies that row."
            self._problems.append(Problem(message, step))

    def _check_uncommitted(self) -> None:
        """Tests that approval saw, and that no commit holds."""
        if not self._allowed.uncommitted:
            return
        modules = (f.path for f in self._change.tests if f.is_python and f.new is not None)
        written = [each for path in modules for each in defined_tests(self._change.now(path))]
        present = {each.nodeid for each in written} | {body_digest(w.statement) for w in written}
        present.update(map(function_of, self._now.tests))
        for nodeid, digest in self._allowed.uncommitted.items():
            if present.isdisjoint((nodeid, digest)) and not self._is_replaced(nodeid):
                self._problems.append(
                    Problem(f"{nodeid} was there at approval, and is gone.", _RETIRE)
                )


def _examples(data: bytes | None) -> set[bytes]:
    return {row.strip() for row in (data or b"").splitlines() if row.lstrip().startswith(b">>>")}
