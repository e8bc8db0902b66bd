"""However an assertion is spelt, the verdict depends only on what it would notice.

A spelling is a condition, inside a way to fail. Each of both is used at least once, in pairs that a
seed draws. All go into one project, so that one run judges them.
"""

import itertools
import random
from textwrap import indent

import pytest

from tests.support.branch import branch, row, verify
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("without_replay")

SEED = 15

EXACT = [
    "result == {value}",
    "not result != {value}",
    "operator.eq({value}, result)",
    "result in ({value},)",
    "({value}).__eq__(result) is True",
    "[result] == [{value}]",
    "repr(result) == repr({value})",
    "{value} <= result <= {value}",
    "len({{result, {value}}}) == 1",
    "all(each == {value} for each in [result])",
]
HOLLOW = [
    "result is not None",
    "result not in (None,)",
    "not result is None",
    "operator.is_not(result, None)",
    "result != None",
    "bool(result)",
    "type(result).__name__ != 'NoneType'",
    "isinstance(result, type({value}))",
    "result == {call}",
    "[result].count(None) == 0",
]
WAYS_TO_FAIL = [
    "assert {condition}",
    "holds = {condition}\nassert holds is True",
    "if not ({condition}):\n    raise ValueError(result)",
    "if not ({condition}):\n    pytest.fail('wrong')",
    "require({condition})",
    "helpers.insist(lambda: {condition})",
    "unittest.TestCase().assertTrue({condition})",
    "unittest.TestCase().assertFalse(not ({condition}))",
    "same = unittest.TestCase().assertEqual\nsame({condition}, True)",
    "match {condition}:\n    case False:\n        raise RuntimeError",
]
CALLS = {
    "new": ("shop.price(2)", "6"),
    "crash": ("shop.cents('1,50')", "150"),
    "none": ("shop.slug('Ab')", "'ab'"),
}
"""Of a new function, of one that crashed on the base, and of one that returned None there."""

OLD = """
    def cents(text):
        return round(float(text) * 100)

    def slug(title):
        return None
    """
NEW = """
    def cents(text):
        return round(float(text.replace(",", ".")) * 100)

    def slug(title):
        return title.lower() if title else None

    def price(count):
        return count * 3
    """
HELPERS = """
    class Broken(Exception):
        pass

    def insist(check):
        if not check():
            raise Broken
    """
HEADER = """
import operator
import unittest

import pytest
import shop
from tests import helpers

def require(holds):
    if not holds:
        raise ValueError
"""


def spellings():
    """The body of each test, by a name that starts with the verdict that it deserves."""
    chance, bodies = random.Random(SEED), {}
    for verdict, conditions in (("proven", EXACT), ("unproven", HOLLOW)):
        for kind, (call, value) in CALLS.items():
            ways = itertools.cycle(chance.sample(WAYS_TO_FAIL, len(WAYS_TO_FAIL)))
            for number, condition in enumerate(conditions):
                check = next(ways).format(condition=condition.format(call=call, value=value))
                bodies[f"{verdict}_{kind}_{number}"] = f"result = {call}\n{check}"
    return bodies


SPELLINGS = spellings()


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    tests = HEADER
    for name, body in SPELLINGS.items():
        tests += f"\ndef test_{name}():\n{indent(body, '    ')}\n"
    repo = Repo(tmp_path_factory.mktemp("spellings") / "project")
    base = {"shop.py": OLD, "tests/__init__.py": "", "tests/helpers.py": HELPERS}
    return verify(branch(repo, base, {"shop.py": NEW, "tests/test_shop.py": tests}))


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_verdict_does_not_depend_on_the_spelling(name, result):
    found = row(result, f"test_{name}")
    is_proven = found["verdict"] == "proven"
    assert is_proven == name.startswith("proven"), (SPELLINGS[name], found["checks"])
