"""`linked` and `passed`: whether a criterion has tests, and whether they ran and passed."""

from dataclasses import dataclass

from cadence.evidence.checks.examiner import Examiner
from cadence.evidence.links.linker import Links
from cadence.evidence.python.testing.defined_tests import DefinedTest, is_edited
from cadence.evidence.python.testing.failures import advice
from cadence.evidence.python.testing.skips import why_always_skipped
from cadence.evidence.python.testing.suspects import naming_the_hook
from cadence.model.proof import YES, Check
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, prefixes

MEND = "Mend the test or the code."
_MEND_THE_RUN = "Mend it: a run that cannot collect proves nothing."
_FAULTS = {
    "xfailed": ("is an expected failure", "Make it pass, and remove the xfail."),
    "xpassed": ("is marked xfail", "Remove the xfail."),
    "rerun": ("passed only on a rerun", "Make it pass the first time."),
    "rewritten": ("failed, and a hook made that a pass", "Remove the hook, and mend the failure."),
    "crashed": ("ended its process", "Find what exits or crashes, and remove it."),
    "deselected": ("is deselected by pytest's configuration or a hook", "Let it run."),
    "not-run": ("was collected and never ran", "Find what ends the run early."),
}
LEFT_OUT = Check("not-run", "left out of this run")


def unsupported(record: Record) -> Check | None:
    """Why nothing can be concluded from a run whose pytest is not as the recorder expects."""
    if not record.missing_names:
        return None
    names = ", ".join(record.missing_names)
    reason = f"Cadence cannot follow this version of pytest or of a plugin, which lacks {names}"
    return Check("unknown", reason, "Upgrade Cadence, or pin the version that you had before.")


@dataclass(frozen=True)
class UserSelection:
    """How the user narrowed a run."""

    selects: bool = False
    """By `-k` or the like, so that a deselected test is the user's choice."""
    paths: tuple[str, ...] = ("",)
    """Where tests were collected."""
    runs_nothing: bool = False

    def leaves_out(self, nodeid: str) -> bool:
        return set(self.paths).isdisjoint(prefixes(nodeid))


class Outcomes:
    def __init__(self, examiner: Examiner, record: Record, scope: UserSelection) -> None:
        self._examiner, self._record, self._scope = examiner, record, scope

    def is_partial(self, links: Links) -> bool:
        """Whether the user left out some of these tests."""
        missing = [*links.unmatched, *(w.nodeid for w in links.uncollected if not w.shadowed)]
        return any(map(self._scope.leaves_out, missing)) or any(map(self._left_out, links.tests))

    def _left_out(self, test: Test) -> bool:
        if test.outcome == "deselected":
            return self._scope.selects
        return test.outcome == "not-run" and (self._record.stopped or self._scope.runs_nothing)

    def linked(self, links: Links, criterion: str) -> Check:
        broken = self._broken_run()
        if unmatched := [each for each in links.unmatched if not self._scope.leaves_out(each)]:
            reason = f"`tests:` names {unmatched[0]}, which was not collected"
            return broken or Check("no", reason, "Copy its id from `pytest --collect-only -q`.")
        if links.tests:
            return YES
        if self.is_partial(links):
            return LEFT_OUT
        if broken:
            return broken
        if links.uncollected:
            return self._uncollected(links.uncollected[0])
        if links.stale:
            nodeid, why = links.stale[0]
            step = "Write a test for this work, or name that one on a `- tests:` line."
            return Check("no", f"{nodeid} says {criterion}, but {why}", step)
        step = f'Mark a test with @pytest.mark.ac("{criterion}").'
        return Check("no", "no test is linked to it", step)

    def _uncollected(self, written: DefinedTest) -> Check:
        where = f"{written.statement.path}:{written.statement.first}"
        if written.shadowed:
            reason = f"the test at {where} is hidden by a later one of the same name"
            return Check("no", reason, "Rename one of them.")
        step = "Name the file, class and function as pytest expects, and do not ignore them."
        return Check("no", f"pytest does not collect the test at {where}", step)

    def _broken_run(self) -> Check | None:
        if error := next(iter(self._record.errors), None):
            reason = f"{error.nodeid or 'conftest.py'} cannot be collected ({error.failure})"
            return Check("no", reason, advice(error.failure, _MEND_THE_RUN))
        if self._record.ended_early:
            last = self._record.output.strip().splitlines()[-3:]
            detail = f" ({' / '.join(filter(None, map(str.strip, last)))})" if last else ""
            step = "Run pytest, and mend what stops it: a run that dies proves nothing."
            return Check("no", f"pytest ended early{detail}", step)
        return None

    def passed(self, links: Links) -> Check:
        faults = (self._fault(test) for test in links.tests if not self._left_out(test))
        if fault := next(filter(None, faults), None) or self._broken_run():
            return fault
        if doubt := unsupported(self._record):
            return doubt
        if self.is_partial(links):
            return LEFT_OUT
        if any(test.outcome == "passed" for test in links.tests):
            return YES
        reason = f"{links.tests[0].nodeid} is skipped here ({_skip_reason(links.tests[0])})"
        return Check("no", reason, "Link a test that runs on this machine.")

    def _fault(self, test: Test) -> Check | None:
        if test.outcome == "failed":
            detail = f" ({test.failure})" if test.failure else ""
            return Check("no", f"{test.nodeid} failed{detail}", advice(test.failure, MEND))
        if test.outcome == "skipped":
            has_asserted = bool(self._examiner.assertions.ran(test)[0])
            why = why_always_skipped(test, self._examiner.change, has_asserted)
            return Check("no", f"{test.nodeid} {why}", "Let it run to its end.") if why else None
        if test.outcome == "passed" or (test.outcome == "not-run" and self._broken_run()):
            return None
        what, step = _FAULTS[test.outcome]
        if test.outcome == "rewritten":
            what += naming_the_hook(self._examiner.change)
        return Check("no", f"{test.nodeid} {what}", step)

    def warnings(self, links: Links) -> list[str]:
        """Linked tests that are no evidence, and spoil nothing."""
        found = [
            f"{test.nodeid} is skipped here ({_skip_reason(test)})"
            + (", and is new: it may never have run" * is_edited(test, self._examiner.change))
            for test in links.tests
            if test.outcome == "skipped" and not self._fault(test)
        ]
        lost = (w for w in links.uncollected if not self._scope.leaves_out(file_of(w.nodeid)))
        never_ran = [f"{self._uncollected(each).reason}, so it has never run" for each in lost]
        return found + never_ran if links.tests else []


def _skip_reason(test: Test) -> str:
    return test.skip_reason.removeprefix("Skipped: ")
