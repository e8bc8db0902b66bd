"""A test is not held against the work because the suite's run was traced."""

import pytest

from tests.support.branch import branch, verify

TESTS = """
    import os, sys
    import shop

    def test_slowed():
        assert shop.fee(2) == 4
        assert not shop.is_traced()

    def test_needs_a_leftover():
        was_there = os.path.exists("left.log") or shop.NEEDS_NOTHING
        open("left.log", "w").close()
        assert was_there
"""
SHOP = """
    import sys
    NEEDS_NOTHING = {}

    def is_traced():
        return sys._getframe().f_trace is not None

    def fee(n):
        return {}
"""


@pytest.mark.usefixtures("without_units", "without_replay")
def test_only_a_failure_that_tracing_explains_is_excused(repo):
    base = {"shop.py": SHOP.format(True, "n * 2"), "test_shop.py": TESTS}
    result = verify(branch(repo, base, {"shop.py": SHOP.format(False, "n + n")}, "*.log"))
    [problem] = result.json["suite"]["problems"]
    assert problem["message"].startswith("test_shop.py::test_needs_a_leftover is a new failure")
