"""What every check reads: the change, a run's record, and what each test reached."""

from collections.abc import Sequence
from itertools import chain

from cadence.evidence.change.diff import Change
from cadence.evidence.change.reach import Reach
from cadence.evidence.language.syntax import Statement
from cadence.model.record import Record, Test


class Analysis:
    """A run's record, read beside the source. The checks share one, since it keeps what it finds."""

    def __init__(self, change: Change, record: Record) -> None:
        self.change = change
        self.record = record
        moved = chain.from_iterable(unit.moved for unit in change.units)
        self.reach = Reach(change, record, moved)
        """Which changed statements a test ran or relied on."""

    def assertions(self, test: Test) -> tuple[Sequence[Statement], str]:
        """The checks that the test ran and that could have failed it, and if there are none, why."""
        return self.change.language(test.path).assertions_run(test)
