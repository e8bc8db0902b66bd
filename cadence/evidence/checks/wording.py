"""How messages speak of one test runner's tests."""

from dataclasses import dataclass, replace

from cadence.evidence.change.diff import Change
from cadence.model.scripts import is_script
from cadence_pytest_plugin.protocol.nodeid import file_of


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
        return f"{self.quote}{nodeid}{self.quote}" if self.quote else shown(nodeid)


def shown(nodeid: str) -> str:
    """An id that is made of titles gets quotes, so that it stands out from the sentence."""
    return f"`{nodeid}`" if is_script(file_of(nodeid)) and " " in nodeid else nodeid


PYTEST_WORDING = Wording(
    quote="",
    expected_failure="xfail",
    not_found="was not collected",
    how_to_name="Copy its id from `pytest --collect-only -q`.",
    how_to_link='Mark a test with @pytest.mark.ac("{criterion}").',
    how_to_link_old="Write a test for this work, or name that one on a `- tests:` line.",
)
NODE_WORDING = Wording(
    quote="",
    expected_failure="`.fails`",
    not_found="no runner collects",
    how_to_name="Write it as `FILE::SUITE::TITLE`, or name just the file.",
    how_to_link="Put `{criterion}` in the title of a test.",
    how_to_link_old=PYTEST_WORDING.how_to_link_old,
)
_EITHER_WORDING = replace(
    PYTEST_WORDING,
    how_to_link='Mark a pytest test with @pytest.mark.ac("{criterion}"), or put `{criterion}` in '
    "the title of a Vitest or Jest test.",
)


def wording_for(change: Change) -> Wording:
    """For advice that concerns no test yet. It goes by the languages that the work is in."""
    if not change.node.packages:
        return PYTEST_WORDING
    paths = [file.path for file in (*change.product, *change.tests)]
    has_python = change.is_for_pytest and any(path.endswith(".py") for path in paths)
    has_scripts = any(map(change.runs_on_node, paths))
    if not change.is_for_pytest or (has_scripts and not has_python):
        return NODE_WORDING
    return PYTEST_WORDING if has_python and not has_scripts else _EITHER_WORDING
