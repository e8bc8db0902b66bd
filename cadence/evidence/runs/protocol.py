"""What the judge and the suite check need of a test runner, whichever it is.

A runner has three parts, all private: a `TestRunner` runs tests, an `Inspector` (checks/inspector.py)
says what can be told of one test, and an `OldSuite` (suite/old_suite.py) says what can be told of the
base's tests. pytest has all the facts. JUnit XML has outcomes and messages, and little else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Wording:
    """The few words of a message that depend on the runner."""

    quote: str
    """Goes around a test's id. A title such as `adds two numbers` needs it, and a node id does not."""
    expected_failure: str
    """What the runner calls the mark of a test that is expected to fail."""
    not_found: str
    """Said of an entry of a `tests:` line that names no test."""
    how_to_name: str
    """The next step in that case."""
    how_to_link: str
    """The next step if a criterion has no test. `{criterion}` stands for its id."""
    how_to_link_old: str
    """The next step if only an old test has the criterion's id."""

    def test(self, nodeid: str) -> str:
        """The test's id as a sentence shows it."""
        return f"{self.quote}{nodeid}{self.quote}"


PYTEST_WORDING = Wording(
    quote="",
    expected_failure="xfail",
    not_found="was not collected",
    how_to_name="Copy its id from `pytest --collect-only -q`.",
    how_to_link='Mark a test with @pytest.mark.ac("{criterion}").',
    how_to_link_old="Write a test for this work, or name that one on a `- tests:` line.",
)
