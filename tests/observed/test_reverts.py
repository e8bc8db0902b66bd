"""A file with old behaviour put back. Each test runs the result."""

import pytest

from cadence.evidence.python.reverts import reverted
from tests.support.in_memory import source_of

OLD = """
    import math

    RATES = {"low": 1}

    def first(text, limit=1):
        return text.split()[:limit]

    def floor(number):
        return math.floor(number)

    class Cart:
        FEE = 1

        def total(self):
            return 10

        def count(self):
            return 20
    """
NEW = """
    RATES = {"low": 2}
    RATES["high"] = 9

    def first(text, limit=2, *, sep=" "):
        return text.split(sep)[:limit]

    def floor(number):
        return int(number)

    def added():
        return "new"

    class Cart:
        FEE = 2

        def total(self):
            return 11

        def count(self):
            return 21
    """
WAS_AND_NOW = {
    "RATES": ("RATES", {"low": 1}, {"low": 2, "high": 9}),
    "first": ("first('a b,c,d', sep=',')", ["a"], ["a b", "c"]),
    "floor": ("floor(-1.5)", -2, -1),
    "Cart": ("Cart.FEE", 1, 2),
    "Cart.total": ("Cart().total()", 10, 11),
    "Cart.count": ("Cart().count()", 20, 21),
}
"""By unit: an expression that only it decides, and that expression's two values."""


def put_back(unit=None, old=OLD, new=NEW):
    names = {}
    exec(reverted(source_of(old), source_of(new), unit), names)
    return names


@pytest.mark.parametrize("unit", WAS_AND_NOW)
def test_one_unit_goes_back_and_the_others_stay(unit):
    names = put_back(unit)
    for name, (expression, was, now) in WAS_AND_NOW.items():
        assert eval(expression, names) == (was if name == unit else now), name


def test_all_go_back_and_new_names_stay():
    names = put_back()
    for expression, was, _ in WAS_AND_NOW.values():
        assert eval(expression, names) == was
    assert names["added"]() == "new"


def test_a_future_import_stays_first():
    old = "import os\ndef f():\n    return 1\n"
    new = "from __future__ import annotations\ndef f(x: Missing = 0):\n    return 2\n"
    assert put_back(old=old, new=new)["f"](5) == 1


def test_a_file_that_does_not_parse_has_no_revert():
    assert reverted(source_of("def f(:"), source_of(NEW)) is None


def test_a_function_that_replaces_a_registered_one_is_not_registered():
    registry = "RULES = []\ndef register(rule):\n    RULES.append(rule.__name__)\n    return rule\n"
    old = source_of(registry + "@register\ndef on_call(): return 1\n")
    new = source_of(registry + "@register\ndef on_attribute(): return 2\n")
    module = {}
    exec(reverted(old, new), module)
    assert (module["RULES"], module["on_attribute"]()) == (["on_call"], 2)
