"""What the judge and the suite check need of a test runner, whichever it is.

A runner has three parts, all private: a `TestRunner` runs tests, an `Inspector` (checks/inspector.py)
says what can be told of one test, and an `OldSuite` (suite/old_suite.py) says what can be told of the
base's tests. pytest has all the facts. JUnit XML has outcomes and messages, and little else.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from cadence.model.record import Record

if TYPE_CHECKING:
    from cadence.sandbox.variant import Variant


class TestRunner(Protocol):
    """Runs tests in the sandbox, and judges nothing."""

    def run(self, variant: "Variant", tests: Sequence[str]) -> Record:
        """What the tests did on that variant of the project.

        `tests` holds ids of tests or of their files, and "" stands for all. A runner that cannot
        select tests runs them all, so the record may hold more than was asked for.
        """

    @property
    def state(self) -> str:
        """A service that the runs used and that nothing resets, or an empty string."""
