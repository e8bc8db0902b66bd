"""The `OldSuite` for `junit.command`, which knows tests by their titles and runs them all."""

from collections.abc import Mapping
from functools import cached_property

from cadence.evidence.change.matching import Key, Matcher
from cadence.evidence.checks.wording import Wording
from cadence.evidence.sources.junit.records import passed
from cadence.evidence.sources.junit.runner import JunitRunner
from cadence.evidence.sources.junit.titles import body_of, is_named, without_tokens
from cadence.evidence.suite.old_suite import PASSING, AllowedChanges, OldSuite
from cadence.model.record import Failure, Record, Test


class JunitSuite(OldSuite):
    """Compares three whole runs: today's, the base's, and the base's tests on today's code."""

    def __init__(self, runner: JunitRunner, wording: Wording, allowed: AllowedChanges) -> None:
        self.runner = self._junit = runner
        self.wording = wording
        self.allowed = allowed
        self.now = runner.now

    @property
    def base(self) -> Record:
        return self._junit.base

    @property
    def old_tests(self) -> Mapping[str, Test]:
        return self.base.tests

    @cached_property
    def current(self) -> Mapping[str, Test]:
        found = {}
        for name in self.base.tests:
            if test := self.now.tests.get(self.moved.get(name, name)):
                found[name] = test
        return found

    @cached_property
    def moved(self) -> Mapping[str, str]:
        """A test keeps its own title, but for criteria's ids, or else it keeps its body."""
        base, now = self.base.tests, self.now.tests
        keys: list[Key[str]] = [
            Key(
                of_old=lambda name: without_tokens(base[name].titles[-1]),
                of_new=lambda name: without_tokens(now[name].titles[-1]),
            ),
            Key(allows=lambda old, new: self._has_body_of(base[old], now[new])),
        ]
        matcher = Matcher(name for name in now if name not in base)
        for name in base:
            if name not in now:
                matcher.match([name], keys)
        return matcher.pairs

    def is_replaced(self, nodeid: str) -> bool:
        return any(is_named(nodeid, selector) for selector in self.allowed.replaced)

    def gist(self, failure: Failure | None) -> str:
        return failure.message if failure else ""

    def may_have_failed_in_setup(self, test: Test) -> bool:
        """JUnit XML does not tell an error in set-up from any other that is no assertion's."""
        return not (test.failure and test.failure.is_assertion)

    def passed_on_base(self, old: Test) -> bool:
        """Node reports a file that holds no test as a test that passed. That one is free to go."""
        current = self.current.get(old.nodeid)
        passes_today = current is not None and current.outcome in PASSING
        was_empty_file = old.nodeid in self._junit.change.files and not passes_today
        return old.outcome == "passed" and not was_empty_file

    def failure_on_new_code(self, old: Test, current: Test) -> str:
        """It counts only if today's version passes in a copy, or the copy may be to blame."""
        if old.outcome != "passed":
            return ""
        replayed = self._junit.old_tests.tests.get(old.nodeid)
        if replayed and replayed.failure and passed(self._junit.control, current.nodeid):
            return str(replayed.failure)
        return ""

    def describe_edit(self, old: Test, current: Test, failure: str) -> str:
        return f"The old version fails with: {failure}"

    def _has_body_of(self, old: Test, new: Test) -> bool:
        files = self._junit.change.tests
        old_bodies = {body_of(file.old, old.titles[-1]) for file in files} - {""}
        return any(body_of(file.new, new.titles[-1]) in old_bodies for file in files)
