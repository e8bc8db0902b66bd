"""A settled test that expects something else has drifted, until `replaces:` retires it."""

import shutil

import pytest

from cadence.evidence.change.diff import Change
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.testing.rewording import dropped_expectation
from cadence.evidence.settled.expectations import changed_example
from cadence.evidence.settled.phases import SettledPhases
from cadence.model import record
from cadence.workspace.project import Project
from tests.support.repo import DRAFT, draft_text
from tests.support.settled import ASSERTION, CODE, SECOND, SUMMARY, TESTS, forge, settle

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

CHEAPER = "def price(count):\n    return count * (7 if count == 10 else 8 if count > 9 else 10)\n"


def verify(repo, *args):
    result = repo.cadence("verify", "phase", "--json", *args)
    statuses = [row["status"] for phase in result.json["results"] for row in phase["perAc"]]
    return statuses, result.out


def test_a_rewritten_test_drifts_until_the_advice_is_followed(fresh):
    fresh.write({CODE: CHEAPER}).edit(TESTS, ASSERTION, "assert price(10) == 70")
    statuses, said = verify(fresh, "--all")
    assert (statuses, "- replaces: 01-01/AC-1" in said) == (["drifted", "holds"], True)
    advice = fresh.approved(path=SECOND).cadence("settle").out
    assert ("write `- replaces: 01-01/AC-1` under it" in advice, "- tests:" in advice) == (
        True,
        False,
    )
    settle(fresh.approved("- replaces: 01-01/AC-1", path=SECOND))
    assert verify(fresh, "--all")[0] == ["replaced", "holds", "holds"]


def test_an_expected_value_that_lies_in_a_helper(fresh):
    fresh.write({"tests/rates.py": "BULK = 80"})
    fresh.edit(TESTS, ASSERTION, "from rates import BULK\n    assert price(10) == BULK")
    fresh.commit()
    fresh.write({CODE: CHEAPER, "tests/rates.py": "BULK = 70"})
    assert verify(fresh, "--changed", "--base", "HEAD")[0] == ["drifted", "holds"]


def test_a_new_conftest_that_puts_the_old_value_back(fresh):
    fresh.edit(CODE, "(8 if", "(RATE if")
    fresh.write(
        {CODE: f"RATE = 7\n{fresh.read(CODE)}", "conftest.py": "import price\nprice.RATE = 8"}
    )
    assert verify(fresh, "--changed", "--base", "HEAD")[0] == ["drifted", "drifted"]


def test_a_rename_does_not_hide_a_new_value(fresh):
    tests = fresh.read(TESTS).replace("80", "70").replace("price(", "cost(")
    fresh.write({CODE: CHEAPER.replace("price", "cost")})
    fresh.write({TESTS: tests.replace("import price", "import cost")})
    statuses, said = verify(fresh, "--all")
    assert (statuses, "it has lost 80" in said) == (["drifted", "holds"], True)


TWO = "def test(): assert f(1) == {}; assert f(2) == {}"
ROWS = "@pytest.mark.parametrize('n, total', {})\ndef test(n, total): assert f(n) == total"


@pytest.mark.parametrize(
    ("then", "now", "lost"),
    [
        ("def test(): assert f(2) == 20", "def test(): assert g(Order(2), 'eur') == 20", ""),
        ("def test(): assert f(2)['a'] == 20, 'why'", "def test(): assert g(2).b == 20", ""),
        ("def test(): assert f(2) == 20", "N = 20\ndef test(): assert g(2) == N", ""),
        ("def test(s): s.assertEqual(f(2), 20)", "def test(s): s.assertEqual(g(2), 3)", "20"),
        ("N = 20\ndef test(): assert f(2) == N", "N = 3\ndef test(): assert g(2) == N", "20"),
        (ROWS.format("[(2, 20)]"), ROWS.format("[(2, 20), (3, 30)]"), ""),
        (ROWS.format("[(2, 20)]"), ROWS.format("[(2, 3)]"), "20"),
        ("def test(): assert f(2, 'eur') == 20", "def test(): assert g(2) == 20", ""),
        ("def test(): assert f(2, 'eur') == 20", "def test(): assert g(2, EUR) == 20", ""),
        ("def test(): assert f(2, 'eur') == 20", "def test(): assert g(2, 'usd') == 20", "'eur'"),
        ("def test(): assert f(2, 1) == 20", "def test(): n = 3; assert g(n, 1) == 20", "2"),
        ("def test(): assert f(2) == Sum(20)", "def test(): assert g(2) == Sum(3)", "20"),
        ("def test(): assert f(0) == 0", "def test(): assert g(0) == 1", "0"),
        ("def test(): assert f(0, 0) == 1", "def test(): n = 0; assert g(n, n) == 1", ""),
        (
            "def test(): assert f(2) == (1, 3)",
            "def test(): r = g(2); assert r.a == 1 < 3 == r.b",
            "",
        ),
        ("def test(s): s.assertRaises(E, f, 2)", "def test(s): s.assertRaises(E, g, 3)", "2"),
        (TWO.format(10, 20), TWO.format(20, 10), "10"),
        (TWO.format(10, 20), ROWS.format("[(1, 10), (2, 20)]"), ""),
    ],
)
def test_values_that_an_unrunnable_version_asserted(then, now, lost):
    old, new = (Source("test_a.py", text.encode()) for text in (then, now))
    assert dropped_expectation(old, "test", new, "test").rpartition("lost ")[2] == lost


RAISES = "with pytest.raises(ValueError): g('')"


@pytest.mark.parametrize(
    ("then", "now", "why"),
    [
        ("assert f('') == []", RAISES, "an error for '', not a result"),
        (RAISES, "assert g('') == []", "a result for '', not an error"),
        ("assert f(bob)", "assert not g(bob)", "a false result for bob, not a true result"),
        ("s.assertTrue(f(1))", "s.assertFalse(g(1))", "a false result for 1, not a true result"),
        ("assert f('') == []", "assert not g('')", ""),
        ("assert f('') == []", f"assert g('') == []\n {RAISES}", ""),
        ("assert f(1); assert not h(1)", "assert g(1); assert not h(1)", ""),
    ],
)
def test_a_reversed_expectation_of_an_unrunnable_version(then, now, why):
    old, new = (Source("test_a.py", f"def test(s):\n {body}".encode()) for body in (then, now))
    assert dropped_expectation(old, "test", new, "test").rpartition("expects ")[2] == why


@pytest.mark.parametrize(
    ("examples", "why"),
    [(">>> f(2)\n3", "`f(2)` gave `20`"), (">>> f(2)\n20\n>>> f(0)\n0", "")],
)
def test_a_doctest_is_compared_by_reading(repo, examples, why):
    module = "def f(n):\n    {!r}\n"
    repo.base({CODE: module.format(">>> f(2)\n20")}).write({CODE: module.format(examples)})
    test = record.Test(f"{CODE}::price.f", kind="doctest", docstring=examples)
    assert changed_example(test, Change(Project(repo.root), "HEAD")) == why


def test_two_phases_with_one_id(fresh):
    """The second is a copy that lists other tests, as if another branch had settled it."""

    def rename_tests(summary):
        for criterion in summary["criteria"]:
            for test in criterion["tests"]:
                test["nodeid"] = test["nodeid"].replace("test_price", "test_tax")

    def retired():
        settled = SettledPhases(Project(fresh.root))
        return {
            entry.phase.name: settled.required(entry, entry.claims.criteria[0]).replaced_by
            for entry in settled.entries
        }

    fresh.approved("- replaces: 01-01/AC-1", path=SECOND)
    fresh.write({CODE: CHEAPER}).edit(TESTS, ASSERTION, "assert price(10) == 70")
    settle(fresh)
    folder = (fresh.root / DRAFT).parent
    shutil.copytree(folder, folder.with_name("01-tax"))
    forge(fresh, rename_tests, SUMMARY.replace("01-work", "01-tax"))
    assert retired() == {"01-tax": "", "01-work": "02-01/AC-1", "02-more": ""}

    third = ".cadence/phases/03-last/03-01-DRAFT.md"
    refused = fresh.write({third: draft_text("- replaces: 01-01/AC-2")}).cadence("draft", "approve")
    assert "`01-tax/01-01/AC-2` or `01-work/01-01/AC-2`" in refused.err
    fresh.approved("- replaces: 01-tax/01-01/AC-2", path=third)
    statuses = verify(fresh, "01-01", "--no-test-run")[0]
    assert statuses[1::2] == ["replaced", "not-checked"]
