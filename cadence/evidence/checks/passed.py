"""`passed`: whether a criterion's tests ran and passed."""

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.outcomes import LEFT_OUT, MEND, UserSelection, broken_run, unsupported
from cadence.evidence.links.linker import Links
from cadence.evidence.python.testing.defined_tests import is_edited
from cadence.evidence.python.testing.failures import advice
from cadence.evidence.python.testing.skips import why_always_skipped
from cadence.evidence.python.testing.suspects import naming_the_hook
from cadence.model.proof import YES, Check
from cadence.model.record import Record, Test

_FAULTS = {
    "xfailed": ("is an expected failure", "Make it pass, and remove the xfail."),
    "xpassed": ("is marked xfail", "Remove the xfail."),
    "rerun": ("passed only on a rerun", "Make it pass the first time."),
    "rewritten": ("failed, and a hook made that a pass", "Remove the hook, and mend the failure."),
    "crashed": ("ended its process", "Find what exits or crashes, and remove it."),
    "deselected": ("is deselected by pytest's configuration or a hook", "Let it run."),
    "not-run": ("was collected and never ran", "Find what ends the run early."),
}


class PassedCheck:
    """Decides `passed`: one linked test passed, and none failed or was silenced."""

    def __init__(self, analysis: Analysis, record: Record, selection: UserSelection) -> None:
        self._analysis, self._record, self._selection = analysis, record, selection

    def check(self, links: Links) -> Check:
        for test in links.tests:
            if not self._selection.passes_over(test, self._record) and (fault := self._fault(test)):
                return fault
        if problem := broken_run(self._record) or unsupported(self._record):
            return problem
        if self._selection.leaves_out_some(links, self._record):
            return LEFT_OUT
        if any(test.outcome == "passed" for test in links.tests):
            return YES
        return Check("no", _skipped(links.tests[0]), "Link a test that runs on this machine.")

    def warnings(self, links: Links) -> list[str]:
        """A line for each linked test that is skipped here: no evidence, and no fault."""
        found = []
        for test in links.tests:
            if test.outcome == "skipped" and not self._fault(test):
                warning = _skipped(test)
                if is_edited(test, self._analysis.change):
                    warning += ", and is new: it may never have run"
                found.append(warning)
        return found

    def _fault(self, test: Test) -> Check | None:
        if test.outcome == "failed":
            detail = f" ({test.failure})" if test.failure else ""
            return Check("no", f"{test.nodeid} failed{detail}", advice(test.failure, MEND))
        if test.outcome == "skipped":
            has_asserted = bool(self._analysis.assertions.ran(test)[0])
            why = why_always_skipped(test, self._analysis.change, has_asserted)
            return Check("no", f"{test.nodeid} {why}", "Let it run to its end.") if why else None
        if test.outcome == "passed" or (test.outcome == "not-run" and broken_run(self._record)):
            return None
        what, step = _FAULTS[test.outcome]
        if test.outcome == "rewritten":
            what += naming_the_hook(self._analysis.change)
        return Check("no", f"{test.nodeid} {what}", step)


def _skipped(test: Test) -> str:
    return f"{test.nodeid} is skipped here ({test.skip_reason.removeprefix('Skipped: ')})"
