"""How messages speak of one test runner's tests."""

from dataclasses import dataclass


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
