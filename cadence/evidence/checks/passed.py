"""`passed`: whether a criterion's tests ran and passed."""

from cadence.base.redact import redacted
from cadence.evidence.checks.inspector import Inspector
from cadence.evidence.checks.outcomes import FIX, LEFT_OUT, UserSelection, broken_run, unsupported
from cadence.evidence.checks.wording import NODE_WORDING
from cadence.evidence.links.linker import Links
from cadence.evidence.python.testing.failures import advice
from cadence.model.proof import YES, Check
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.examples import FOUND_INPUT, is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of

MEET_THE_EXAMPLE = (
    "Make the code meet the example. If the example is wrong, correct it and approve again."
)
# What to say of each outcome that is no pass, and the next step.
_FAULTS = {
    "xfailed": ("is an expected failure", "Make it pass, and remove the {mark}."),
    "xpassed": ("is marked {mark}", "Remove the {mark}."),
    "rerun": ("passed only on a rerun", "Make it pass the first time."),
    "rewritten": ("failed, and a hook made that a pass", "Remove the hook, and fix the failure."),
    "crashed": ("ended its process", "Find what exits or crashes, and remove it."),
    "deselected": ("is deselected by pytest's configuration or a hook", "Let it run."),
    "not-run": ("was collected and never ran", "Find what ends the run early."),
}


class PassedCheck:
    """Decides `passed`: one linked test passed, and none failed or was silenced.

    A test that is skipped on this machine only, such as one for Windows, is no fault. It is no
    evidence either, so another linked test must pass.
    """

    def __init__(self, inspector: Inspector, record: Record, selection: UserSelection) -> None:
        self._inspector = inspector
        self._record = record
        self._selection = selection

    def check(self, links: Links) -> Check:
        """The check for a criterion that has tests. The first fault gives the reason."""
        for test in links.tests:
            if self._selection.passes_over(test, self._record):
                continue
            if fault := self._fault(test):
                return fault
        if problem := broken_run(self._record) or unsupported(self._record):
            return problem
        if self._selection.leaves_out_some(links, self._record):
            return LEFT_OUT
        if any(test.outcome == "passed" for test in links.tests):
            return YES
        return Check("no", self._skipped(links.tests[0]), "Link a test that runs on this machine.")

    def warnings(self, links: Links) -> list[str]:
        """A line for each linked test that is skipped on this machine."""
        found = []
        for test in links.tests:
            if test.outcome == "skipped" and not self._fault(test):
                warning = self._skipped(test)
                if self._inspector.is_edited(test):
                    warning += ", and is new: it may never have run"
                found.append(warning)
        return found

    def _fault(self, test: Test) -> Check | None:
        """The refusal that this test's outcome calls for, if any."""
        is_on_node = test.titles and test.kind == "function"
        wording = NODE_WORDING if is_on_node else self._inspector.wording
        name = wording.test(test.nodeid)
        if test.outcome == "passed":
            return None
        if test.outcome == "failed":
            detail = f" ({test.failure})" if test.failure else ""
            return Check("no", f"{name} failed{_line_in_example(test)}{detail}", _how_to_fix(test))
        if test.outcome == "skipped":
            why = self._inspector.why_always_skipped(test)
            return Check("no", f"{name} {why}", "Let it run to its end.") if why else None
        if test.outcome == "not-run" and broken_run(self._record):
            return None  # What broke the run is the better reason.
        what, step = _FAULTS[test.outcome]
        what = what.format(mark=wording.expected_failure)
        if test.outcome == "rewritten":
            what += self._inspector.naming_the_hook()
        return Check("no", f"{name} {what}", step.format(mark=wording.expected_failure))

    def _skipped(self, test: Test) -> str:
        reason = test.skip_reason.removeprefix("Skipped: ")
        return f"{self._inspector.wording.test(test.nodeid)} is skipped here ({reason})"


def _line_in_example(test: Test) -> str:
    """An example has no name of its own to search for, so say where in the DRAFT it failed."""
    frames = test.failure.frames if test.failure else ()
    lines = [frame.line for frame in frames if is_draft(frame.path)]
    return f" at line {lines[-1]}" if lines else ""


def _how_to_fix(test: Test) -> str:
    if not is_draft(file_of(test.nodeid)):
        return advice(test.failure, FIX)
    if test.failure and FOUND_INPUT in test.failure.message:
        repeat = test.failure.message.rpartition("\n")[2]
        return f"{MEET_THE_EXAMPLE} {redacted(repeat)}"
    return MEET_THE_EXAMPLE
