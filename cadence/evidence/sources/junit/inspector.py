"""The `Inspector` for JUnit XML, which shows neither what a test asserts nor which lines it runs."""

from cadence.evidence.checks.failed_before import check_reported
from cadence.evidence.checks.inspector import Inspector
from cadence.evidence.checks.wording import Wording
from cadence.evidence.sources.junit.base import on_base
from cadence.evidence.sources.junit.runner import JunitRunner
from cadence.evidence.sources.junit.titles import written
from cadence.model.draft import Kind
from cadence.model.proof import Check, Excerpt, TestProof
from cadence.model.record import Test

UNSEEN_CHECKS = ("asserted", "exercised", "sensitive")
_UNSEEN = Check("unknown", "JUnit XML does not show it")


class JunitInspector(Inspector):
    """Of the four checks that one test must meet, it can make only `failed_before`."""

    def __init__(self, runner: JunitRunner, wording: Wording, full: bool) -> None:
        self.wording = wording
        self._runner = runner
        self._full = full

    def examine(self, test: Test, kind: Kind) -> TestProof:
        checks = dict.fromkeys(UNSEEN_CHECKS, _UNSEEN)
        checks["failed_before"] = self._failed_before(test, kind)
        return TestProof(test.nodeid, test.outcome, checks, self._source(test))

    def _failed_before(self, test: Test, kind: Kind) -> Check:
        if test.outcome != "passed":
            return Check("not-run", "the test did not pass")
        if not self._full:
            return Check("not-run", "settle and --full run it on the base")
        if doubt := self._runner.change.base_doubt:
            return doubt
        return check_reported(kind, on_base(test.nodeid, self._runner))

    def _source(self, test: Test) -> Excerpt | None:
        """The test's text, if a changed test file holds its title."""
        for file in self._runner.change.tests:
            if excerpt := written(file.path, file.new, test.titles[-1]):
                return excerpt
        return None
