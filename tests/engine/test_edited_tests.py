"""What `verify changes` makes of edits to old tests. One run accepts, and one refuses."""

import pytest

from tests.support.batch import problems_of, side_by_side
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_survivors, skipping_units

RETURNS = "def f(x):\n    return {}\n"
ADDS, DOUBLES = RETURNS.format("x + 2"), RETURNS.format("x * 2")
FACTORIAL = "import math\n" + RETURNS.format("math.factorial(x)")
READS = RETURNS.format("int(x[2:], {})")
PAIRS = (
    "@pytest.mark.parametrize('pair', [{}])\ndef test_it(pair):\n"
    "    assert calc.f(pair[0]) == pair[1]\n"
)
TEXTS = (
    "@pytest.mark.parametrize('text', {})\ndef test_it(text):\n"
    "    assert calc.f(text) == int(text, 16)\n"
)
HELPER = "def check(x):\n    assert calc.f(x) {}\ndef test_it():\n    check(3)\n"
RAISES = "with pytest.raises(ValueError) as caught:\n        calc.f(-1)\n    "
EMPTIED = "test_old would fail as it was, and now asserts nothing"


def expects(name, given, result):
    return f"def {name}():\n    assert calc.f({given}) == {result}\n"


def version(code, tests):
    return {"src/calc.py": code, "tests/test_calc.py": f"import calc, pytest\n{tests}"}


def renamed(name, given):
    """`test_value` gets this name, and a new result."""
    before = version(ADDS, expects("test_value", given, given + 2))
    return before, version(DOUBLES, expects(name, given, given * 2))


def rewritten(old, new):
    """The body of a test that would now fail is replaced, and a new test proves the change."""
    test = "def test_old():\n    {}\n"
    after = version(DOUBLES, test.format(new) + expects("test_new", 4, 8))
    return version(FACTORIAL, test.format(old)), after


# Each is the base, the work, and the verdict of every row that it gets.
ACCEPTED = {
    "new_row_although_ids_shift": (
        version(ADDS, PAIRS.format("(2, 4)")),
        version(DOUBLES, PAIRS.format("(3, 6), (2, 4)")),
        {"test_it[pair0]": "proven"},
    ),
    "new_row_of_hexadecimal_text": (
        version(READS.format(10), TEXTS.format(["0x1"])),
        version(READS.format(16), TEXTS.format(["0x1", "0x10"])),
        {"test_it[0x10]": "proven"},
    ),
    "xfail_removed": (
        version(ADDS, "@pytest.mark.xfail\n" + expects("test_it", 3, 6)),
        version(DOUBLES, expects("test_it", 3, 6)),
        {"test_it": "proven"},
    ),
    "changed_helper_beside_a_guard": (
        version(ADDS, HELPER.format("> 0")),
        version(DOUBLES, HELPER.format("== 6") + expects("test_guard", 2, 4)),
        {"test_it": "proven", "test_guard": "guard"},
    ),
    "more_words": (*renamed("test_value_of_5", 5), {"test_value_of_5": "proven"}),
    "more_camel_case_words": (*renamed("testValueOf6", 6), {"testValueOf6": "proven"}),
    "awaited_an_error": (
        *rewritten("pytest.raises(ValueError, calc.f, -1)", "calc.f(-1)"),
        {"test_old": "unproven", "test_new": "proven"},
    ),
    "awaited_an_errors_text": (
        *rewritten(f"{RAISES}assert 'negative' in str(caught.value)", "calc.f(-1)"),
        {"test_old": "unproven", "test_new": "proven"},
    ),
}
# Each is the base, the work, and words of its one problem.
REFUSED = {
    "other_name": (*renamed("test_other", 5), "test_value passed on the base, is gone"),
    "one_test_for_two": (
        version(ADDS, expects("test_a", 7, 9) + expects("test_b", 7, 9)),
        version(DOUBLES, expects("test_a_b", 7, 14)),
        "test_b passed on the base, is gone",
    ),
    "emptied": (*rewritten("assert calc.f(0) == 1", "calc.f(0)"), EMPTIED),
    "awaited_more_than_an_error": (
        *rewritten(f"{RAISES}assert calc.f(0) == 1", "calc.f(-1)"),
        EMPTIED,
    ),
    "awaited_an_error_and_runs_nothing": (*rewritten(RAISES, "pass"), EMPTIED),
}


def verify_together(folder, cases):
    bases = {name: base for name, (base, _, _) in cases.items()}
    works = {name: work for name, (_, work, _) in cases.items()}
    repo = Repo(folder).base(side_by_side(bases)).write(side_by_side(works))
    with skipping_survivors():
        return repo.cadence("verify", "changes", "--json")


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    return verify_together(tmp_path_factory.mktemp("accepted"), ACCEPTED)


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    with skipping_units():
        return verify_together(tmp_path_factory.mktemp("refused"), REFUSED)


@pytest.mark.parametrize("name", ACCEPTED)
def test_accepted(accepted, name):
    *_, expected = ACCEPTED[name]
    rows = {}
    for row in accepted.json["criteria"]:
        path, _, test = row["id"].partition("::")
        if path == f"tests/test_m_{name}.py":
            rows[test] = "guard" if row["guard"] else row["verdict"]
    assert rows == expected
    assert (accepted.status, accepted.json["suite"]["problems"]) == (0, [])


@pytest.mark.parametrize("name", REFUSED)
def test_refused(refused, name):
    *_, words = REFUSED[name]
    [message] = problems_of(name, refused.json["suite"])
    assert (refused.status, words in message) == (1, True), message
