"""What the tests did on the unchanged code in the sandbox."""

from collections.abc import Sequence
from dataclasses import dataclass

from cadence.evidence.results.obstacles import (
    ChildNotStarted,
    ControlFailed,
    ControlStopped,
    Obstacle,
)
from cadence.model.record import Denial, Record, Test

_MOST_LETTERS = 160


@dataclass(frozen=True)
class ControlResults:
    """The control. A test's failure on a variant means something only if it passed here."""

    record: Record
    denials: Sequence[Denial] = ()
    exceeded: str = ""
    """What the run did to pass a limit, if it was stopped for that."""
    state: str = ""
    """What may carry state from run to run with nothing to reset it, or an empty string."""

    def obstacle(self, nodeid: str) -> Obstacle | None:
        """What keeps the sandbox from showing anything about this test, if anything does."""
        test = self.record.tests.get(nodeid)
        if test and test.outcome == "passed":
            return _unstarted_child(test)
        error = self.record.why_uncollected(nodeid)
        if test and test.failure:
            what = str(test.failure)
        elif error:
            what = str(error.failure)
        elif self.exceeded:
            return ControlStopped(f"{self.record.runner} {self.exceeded}")
        elif test:
            what = test.outcome
        elif self.record.ended_early:
            last_line = self.record.output.rpartition("\n")[2]
            what = f"{self.record.runner} ended early: {last_line[:_MOST_LETTERS]}"
        else:
            what = "it is not collected there; does its id change from run to run?"
        return ControlFailed(what, test.denials if test else self.denials, self.state)


def _unstarted_child(test: Test) -> ChildNotStarted | None:
    """A test that passes although its child never ran is not the test that the suite ran."""
    for denial in test.denials:
        if denial.action == "start" and denial.at >= test.started:
            return ChildNotStarted(denial)
    return None
