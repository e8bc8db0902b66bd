"""A change's units, and `sensitive` from results that are made by hand. No test is run."""

import pytest

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.observed.dependence import Dependence, Need
from cadence.evidence.checks.observed.survivors import survivor_of
from cadence.evidence.checks.observed.values import ValueRule
from cadence.evidence.checks.sensitive import Attempt, SensitiveCheck
from cadence.evidence.language.mutants import RESULT
from cadence.evidence.results.differences import differences
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.evidence.verdict.targets import TargetFinder, When
from cadence.model.calls import Call, Shape, Value
from cadence.model.record import Denial, Failure, Frame, Record, Test
from cadence.workspace.project import Project
from tests.support.repo import Repo

OLD = """
    def price(n):
        return None
    def same():
        return 1
    def gone():
        return 2
    RATES = {
        "a": 10,
    }
"""
NEW = """
    def price(n):
        return n * 3
    def same():
        return 1  # Only a comment is new.
    RATES = {
        "a": 10,
        "b": 20,
    }
"""
TESTS = """
    from shop import price
    def test_exact():
        assert price(2) == 6
"""


def made(name, line, outcome="passed", failure=None, **more):
    """A test that ran this line of its own, and the body of `price`."""
    lines = {"test_shop.py": frozenset({line}), "src/shop.py": frozenset({2})}
    where = {"path": "test_shop.py", "name": name, "lines": lines, "own_lines": lines}
    return Test(f"test_shop.py::{name}", outcome, failure, **where, **more)


def gave(value):
    """The calls of a test to which `price(2)` gave this value."""
    result = Value("None", "None", Shape.LONE) if value is None else Value("int", str(value))
    return (Call("test_shop.py:3 price 0", result, "price", ("2",), runs_product=True),)


def failed(kind="AssertionError", **more):
    failure = Failure((kind,), "", (Frame("test_shop.py", 3, "test_exact"),))
    return made("test_exact", 3, "failed", failure, **more)


EXACT = made("test_exact", 3, calls=gave(6))
RECORD = Record({EXACT.nodeid: EXACT}, status=0)


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("project"))
    repo.base({"src/shop.py": OLD, "src/page.html": "<p>"})
    repo.write({"src/shop.py": NEW, "src/page.html": "<b>", "test_shop.py": TESTS})
    return Change(Project(repo.root), repo.git("rev-parse", "HEAD"))


@pytest.fixture
def mutants(change):
    """The first two of `return n * 3`, which are a different result and a decoy, and `n + 3`."""
    every = change.mutants_of(change.now("src/shop.py").statements[1])
    return [*every[:2], next(mutant for mutant in every if mutant.kind.name == "operator")]


def observed(result):
    """Where only a weak check failed, the mutant gave None."""
    found = differences(gave(6), gave(6), gave(None)) if "WEAK" in result else ()
    return Observation(MutantResult[result], tuple(found), is_repeated=True)


def sensitive(change, mutants, results, needs):
    """`results` has the name of the test's result on each mutant."""
    pairs = zip(mutants, results.split(), strict=False)
    attempts = [Attempt(mutant, observed(result), is_changed=True) for mutant, result in pairs]
    return SensitiveCheck(Analysis(change, RECORD)).check(EXACT, attempts, needs)


def test_the_old_entries_of_a_changed_table_get_no_mutant(change):
    table = change.now("src/shop.py").statements[-1]
    assert [mutant.line for mutant in change.mutants_of(table)] == [5, 7, 7]


def test_changed_lines_come_first_and_code_that_runs_on_import_waits(change):
    _, price, _, same, table = change.now("src/shop.py").statements
    targets = {same: When.IN_THE_TEST, table: When.ON_IMPORT, price: When.IN_THE_TEST}
    ordered = TargetFinder(Analysis(change, RECORD)).candidates([targets])
    turns = [f"{found.mutant.unit.name} {found.mutant.kind.name}" for found in ordered]
    assert list(dict.fromkeys(turns)) == [
        "price result",
        "price operator",
        "price constant",
        "RATES value",
        "price decoy",
        "RATES constant",
        "same result",
        "same constant",
        "same decoy",
    ]


@pytest.mark.parametrize(
    ("test", "reached", "expected"),
    [
        (failed(calls=gave(7)), True, "KILLED"),
        (made("test_exact", 3, calls=gave(7)), True, "SURVIVED"),
        (failed(calls=gave(None)), True, "KILLED_BY_WEAK_CHECK"),
        (failed("TypeError"), True, "CRASHED"),
        (failed("ImportError"), True, "NOT_LOADED"),
        (None, True, "NOT_LOADED"),
        (failed(), False, "NOT_EXECUTED"),
        (failed(denials=(Denial("change", "out"),)), True, "DENIED"),
    ],
)
def test_what_a_test_made_of_a_mutant(change, test, reached, expected):
    assert ValueRule(change, RECORD, {}).observe(test, RESULT, reached).result.name == expected


@pytest.mark.parametrize(
    ("results", "kind", "expected", "reason"),
    [
        ("SURVIVED CRASHED KILLED", "change", "yes", "catches a mutant of src/shop.py:2"),
        ("SURVIVED SURVIVED SURVIVED", "change", "no", "any of 2 mutants"),
        ("KILLED_BY_WEAK_CHECK", "change", "no", "only that a result is missing"),
        ("CRASHED FLAKY", "change", "unknown", "it is flaky"),
        ("NOT_EXECUTED NOT_EXECUTED", "keep", "unknown", "no mutant took effect"),
        ("CRASHED DENIED", "change", "unknown", "crashed, or was stopped by the sandbox"),
        ("CRASHED", "keep", "n/a", "every mutant merely crashed"),
        ("", "change", "unknown", "have no mutant"),
    ],
)
def test_a_tests_results_decide_its_check(change, mutants, results, kind, expected, reason):
    needs = None if kind == "keep" else Dependence(Need.NEW_CODE)
    check = sensitive(change, mutants, results, needs)
    assert check.result == expected
    assert reason in check.reason


@pytest.mark.parametrize(
    ("on_base", "on_mutant", "expected"),
    [
        ("KILLED", "SURVIVED", ("yes", "base")),
        ("KILLED_BY_WEAK_CHECK", "SURVIVED", ("no", "")),
        ("KILLED_BY_WEAK_CHECK", "CRASHED", ("yes", "base")),
    ],
)
def test_a_weak_check_catches_the_base_only_if_it_misses_no_mutant(
    change, mutants, on_base, on_mutant, expected
):
    needs = Dependence(Need.NEW_BEHAVIOUR, observed(on_base))
    check = sensitive(change, mutants, on_mutant, needs)
    assert (check.result, check.how) == expected


def test_a_survivor_is_a_fault_that_every_test_was_meant_to_catch_and_missed(mutants):
    def shown(*results):
        survivors = [survivor_of(mutant, map(observed, results)) for mutant in mutants]
        return [survivor.after.strip() for survivor in survivors if survivor]

    assert shown("SURVIVED") == ["return another_value_than(n * 3)", "return n + 3"]
    assert shown("SURVIVED", "KILLED") == []
