"""The seventh check, and expectations that were bent to fit."""

import json
from textwrap import indent

import pytest

from tests.support.batch import HONEST, Batch, Case, Refused, selected
from tests.support.repo import DRAFT, Repo

pytestmark = pytest.mark.usefixtures("without_replay")

SUMMARY = DRAFT.replace("DRAFT.md", "SUMMARY.json")


def case(expect, steps, new, check, old="def f(x):\n    return x\n", arguments=""):
    test = (
        "import subprocess, sys, pytest\nfrom unittest.mock import Mock\nimport calc\n\n"
        f"@pytest.mark.ac('AC-1')\ndef test_it({arguments}):\n{indent(check, '    ')}\n"
    )
    return Case(expect, test, old=old, new=new, options=steps)


def missing(value):
    return Refused("stated", f"states {value}, and none of its tests uses it")


HOURS = "def f(x):\n    return int(x[:-1]) * {'s': 1, 'h': 3600}[x[-1]]\n"
LENGTH = "def f(x):\n    return len(x) >= {}\n"
SIDES = "assert [calc.f('x' * n) for n in ({}, {})] == [False, True]"
TAX = "RATE = {}\n\ndef f(x):\n    return x + x * RATE // 100\n"
OLD_SIGN_UP = "def sign_up(x):\n    return x\n"
CHECK = "def check(x):\n    if not x:\n        raise ValueError(x)\n\n"
CASES = {
    "every_case": case(
        HONEST, 'And "2h" gives 7200', HOURS, "assert calc.f('2h') == 2 * calc.f('1h') > 3600"
    ),
    "half_done": case(missing('"2h"'), 'And "2h" works', HOURS, "assert calc.f('12h') == 43200"),
    "only_in_a_message": case(
        missing('"2h"'), 'And "2h" works', HOURS, "x = '2h'\nassert calc.f('9s') == 9, '2h'"
    ),
    "limit": case(
        HONEST, "And at least 12 letters do", LENGTH.format("6 + 6"), SIDES.format(11, 12)
    ),
    "limit_off_by_one": case(
        missing("the limit 12"),
        "And at least 12 letters do",
        LENGTH.format(13),
        SIDES.format(12, 13),
    ),
    "percent": case(
        HONEST, "And 20% is added", "def f(x):\n    return x * 6 // 5\n", "assert calc.f(50) == 60"
    ),
    "mirror": case(
        missing("20%"), "And 20% is added", TAX.format(2), "assert calc.f(100) == 100 + calc.RATE"
    ),
    "other_unit": case(
        HONEST,
        "And it lasts 5 minutes",
        "def f(x):\n    return x + 300\n",
        "assert calc.f(1) == 301",
    ),
    "months": case(
        HONEST, "And it adds 1.5 months", "def f(x):\n    return x + 45\n", "assert calc.f(2) == 47"
    ),
    "wired": case(
        HONEST,
        "And `signUp` raises ValueError",
        CHECK + "def sign_up(x):\n    check(x)\n",
        "with pytest.raises(ValueError):\n    calc.sign_up('')",
        old=OLD_SIGN_UP,
    ),
    "not_wired": case(
        missing("`sign_up`"),
        "And `sign_up` raises ValueError",
        CHECK + OLD_SIGN_UP,
        "assert calc.sign_up\nwith pytest.raises(ValueError):\n    calc.check('')",
        old=OLD_SIGN_UP,
    ),
    "deep_in_a_result": case(
        HONEST,
        'And it says "item 77"',
        "def f(x):\n    return {'rows': ['.' * 200 + ' item %d' % n for n in range(x)]}\n",
        "assert len(calc.f(90)['rows'][80]) == 208",
    ),
    "passed_to_a_mock": case(
        HONEST,
        'And it sends "Hello <name>!" and 42',
        "def f(x):\n    x('Hel' + 'lo Al!', 40 + 2)\n",
        "send = Mock()\ncalc.f(send)\nassert send.call_args[0][1] % 41 == 1",
    ),
    "other_case": case(
        missing('"Done"'),
        'And it says "Done"',
        "def f(x):\n    return 'done'\n",
        "assert calc.f(3) == 'done'",
    ),
}


@pytest.fixture(scope="module")
def settled(request, tmp_path_factory):
    batch = Batch(Repo(tmp_path_factory.mktemp("stated")), selected(CASES, request))
    return batch, batch.repo.settle("--dry-run")


@pytest.mark.parametrize("name", CASES)
def test_case(settled, name):
    batch, result = settled
    batch.assert_as_expected(name, result, "proven")
    assert result.checks(batch.id(name))["stated"] in ("yes", "no")


BASKET = "def total(goods, member):\n    return goods + 5\n"
OLD_TESTS = """
    import pytest
    from basket import total

    def test_guest():
        assert total(100, False) == 105

    def test_member():
        assert total(100, True) == 105

    @pytest.mark.parametrize("goods, price", [(1, 6), (2, 7)])
    def test_rows(goods, price):
        assert total(goods, False) == price
    """


def test_an_edited_expectation_must_be_a_stated_value(repo, without_units):
    repo.base({"src/basket.py": BASKET, "tests/test_basket.py": OLD_TESTS})
    repo.approved("And a member pays 95\n- tests: tests/test_basket.py")
    repo.write({"src/basket.py": BASKET.replace("goods + 5", "goods - 5 if member else goods")})
    for old, new in (("False) == 105", "False) == 100"), ("True) == 105", "True) == 95")):
        repo.edit("tests/test_basket.py", old, new)
    repo.edit("tests/test_basket.py", "(1, 6), (2, 7)", "(1, 1), (2, 2)")
    messages = [each["message"] for each in repo.settle().json["suite"]["problems"]]
    assert [message.partition("::")[2] for message in messages] == [
        "test_guest was bent to fit: it now expects 100, and AC-1 states 95.",
        "test_rows was bent to fit: it now expects 2, and AC-1 states 95.",
    ]


def test_approval_freezes_the_values_and_no_recorded_value_is_committed(repo, without_units):
    repo.base({"src/calc.py": "def f(x, y):\n    return 0\n"}).approved("And it is 6")
    contract = DRAFT.replace("DRAFT.md", "CONTRACT.json")
    assert json.loads(repo.read(contract))["values"] == {"AC-1": [{"number": "6", "outcome": True}]}
    work = case(HONEST, "", "", "assert calc.f(3, 'unseen'.upper()) == 6")
    repo.write({"src/calc.py": "def f(x, y):\n    return x * 2\n", "tests/test_calc.py": work.test})

    repo.edit(DRAFT, "And it is 6", "And it is 6\n- values: none")
    assert "draft-read" in repo.settle().refused
    repo.edit(DRAFT, "\n- values: none", "")

    assert (
        "the outcome of f(3, 'UNSEEN')"
        in repo.cadence("verify", "coverage", "--full", "--explain", "AC-1").out
    )
    assert repo.settle().status == 0
    assert "UNSEEN" not in repo.read(SUMMARY)
    assert json.loads(repo.read(SUMMARY))["criteria"][0]["values"][0]["test"].endswith("test_it")
