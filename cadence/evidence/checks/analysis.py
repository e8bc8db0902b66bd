"""What every check reads: the change, a run's record, and two analyses of them."""

from itertools import chain

from cadence.evidence.change.diff import Change
from cadence.evidence.python.assertions.executed import Assertions
from cadence.evidence.python.reach import Reach
from cadence.model.record import Record


class Analysis:
    """A run's record, read beside the source. The checks share one, since it keeps what it finds."""

    def __init__(self, change: Change, record: Record) -> None:
        self.change = change
        self.record = record
        self.assertions = Assertions(change)
        """Which assertions a test ran."""
        moved = chain.from_iterable(unit.moved for unit in change.units)
        self.reach = Reach(change, record, moved)
        """Which changed statements a test ran or relied on."""
