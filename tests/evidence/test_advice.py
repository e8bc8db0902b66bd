from cadence.evidence.checks import doubts
from tests.support.repo import DRAFT


def test_nobody_is_told_to_fix_an_example_that_approval_froze():
    for nodeid, step in (
        (f"{DRAFT}::test_it", "Make the code meet the example."),
        ("tests/test_a.py::test_it[DRAFT.md]", "Fix the code, or the test."),
    ):
        assert doubts.how_to_mend(nodeid) == step
        assert doubts.not_set_up(nodeid, "OSError").next_step.startswith(step)
