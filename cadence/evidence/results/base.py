"""What today's tests did on the base's product code."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from cadence.evidence.results.obstacles import Obstacle
from cadence.model.record import Record


@dataclass(frozen=True)
class BaseResults:
    """The base's run, and which of its results cannot be trusted."""

    record: Record
    obstacles: Mapping[str, Obstacle] = field(default_factory=dict)
    """For each test whose result may not be the doing of the base's code, why not."""
    pretended: frozenset[str] = frozenset()
    """Tests in which the base tried to write outside the sandbox, and was let believe it had."""
    todays_schema_in: str = ""
    """A database that today's migration may have changed before the base met it, if any."""


class ReportedOutcome(enum.Enum):
    """What a report with no lines or frames, such as JUnit XML, tells of a test on the base."""

    PASSED = enum.auto()
    ASSERTION = enum.auto()
    EXCEPTION = enum.auto()
    NOT_LOADED = enum.auto()
    """It is not in the report, which has a failure that the control's has not."""
    ABSENT = enum.auto()
    """It is skipped, or missing for no reason that the report gives."""


@dataclass(frozen=True)
class ReportedOnBase:
    """One test on the base, from a runner that reports only outcomes."""

    outcome: ReportedOutcome
    detail: str = ""
    """The failure's message, or for an absent test what was wrong with the run."""
    obstacle: Obstacle | None = None
    todays_schema_in: str = ""
    """As in `BaseResults`."""
