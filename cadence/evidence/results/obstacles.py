"""Facts that keep a run from showing anything about a test. `checks.doubts` puts them in words.

`state` names a service that may carry state from run to run with nothing to reset it, such as
a database's address. It is empty if there is none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from cadence.model.record import Denial


@dataclass(frozen=True)
class ControlFailed:
    """The test does not pass on the unchanged code in the sandbox."""

    what: str
    denials: Sequence[Denial]
    state: str


@dataclass(frozen=True)
class ControlStopped:
    """The unchanged code's run passed a limit before the test had a result."""

    what: str


@dataclass(frozen=True)
class ChildNotStarted:
    """The test passed although the sandbox could not start its child process."""

    denial: Denial


@dataclass(frozen=True)
class DeniedOnBase:
    """The sandbox stopped something that the base's code did, and the test may fail for that."""

    denial: Denial


@dataclass(frozen=True)
class NotRepeated:
    """The test failed on the base, and not when that was repeated."""

    state: str


@dataclass(frozen=True)
class Leaked:
    """The test passed on the unchanged code, and after some variant it no longer does."""

    state: str


@dataclass(frozen=True)
class Migrated:
    """The base met a database that today's migration had already changed."""

    state: str


Obstacle = (
    ControlFailed
    | ControlStopped
    | ChildNotStarted
    | DeniedOnBase
    | NotRepeated
    | Leaked
    | Migrated
)
