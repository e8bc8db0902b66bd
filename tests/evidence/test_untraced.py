"""A test is not held against the work because the suite's run was traced."""

import pytest

from tests.support.branch import branch, verify

pytestmark = pytest.mark.usefixtures("without_units", "without_replay")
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

    def test_after_a_cold_cache():
        assert not shop.SPOILED
"""
FIRST_TEST = """
    import os
    import shop

    def test_warms_a_cache():
        shop.SPOILED = not (shop.NEEDS_NOTHING or os.path.exists("cache.log"))
        open("cache.log", "w").close()
"""
TAKE_TURNS = """
    import shop

    def test_one():
        assert shop.fee(2) == 4
        assert not shop.is_traced()

    def test_other():
        assert shop.NEEDS_NOTHING or shop.is_traced()
"""
SHOP = """
    import sys
    NEEDS_NOTHING = {}
    SPOILED = False

    def is_traced():
        return sys._getframe().f_trace is not None

    def fee(n):
        return {}
"""


def new_failures(repo, tests):
    base = {"shop.py": SHOP.format(True, "n * 2"), **tests}
    result = verify(branch(repo, base, {"shop.py": SHOP.format(False, "n + n")}, "*.log"))
    messages = [problem["message"] for problem in result.json["suite"]["problems"]]
    return [message.partition(" is a new failure")[0] for message in messages]


def test_only_a_failure_that_tracing_explains_is_excused(repo):
    assert new_failures(repo, {"test_a.py": FIRST_TEST, "test_shop.py": TESTS}) == [
        "test_shop.py::test_needs_a_leftover",
        "test_shop.py::test_after_a_cold_cache",
    ]


def test_no_failure_is_excused_if_another_takes_its_place(repo):
    assert new_failures(repo, {"test_shop.py": TAKE_TURNS}) == ["test_shop.py::test_one"]
