"""A change's units, and `sensitive` from a matrix that is made by hand. No test is run."""

import pytest

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.failed_before import FailedBeforeCheck
from cadence.evidence.checks.sensitive import SensitiveCheck
from cadence.evidence.python.mutants import DECOY, RESULT, SKIPPED_CALL
from cadence.evidence.results.base import BaseResults
from cadence.evidence.results.control import ControlResults
from cadence.evidence.results.matrix import Matrix, MutantResult
from cadence.evidence.verdict.targets import candidates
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
    def test_weak():
        assert price(2) is not None
"""


def made(name, line, outcome="passed", failure=None, **more):
    """A test that ran this line of its own, and the body of `price`."""
    lines = {"test_shop.py": frozenset({line}), "src/shop.py": frozenset({2})}
    where = {"path": "test_shop.py", "name": name, "lines": lines, "own_lines": lines}
    return Test(f"test_shop.py::{name}", outcome, failure, **where, **more)


def failed(name, line, kind="AssertionError", message="assert 7 == 6", **more):
    failure = Failure((kind,), message, (Frame("test_shop.py", line, name),))
    return made(name, line, "failed", failure, **more)


EXACT, WEAK = made("test_exact", 3), made("test_weak", 5)
WEAK_ON_NONE = failed("test_weak", 5, message="assert None is not None")


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("project"))
    repo.base({"src/shop.py": OLD, "src/page.html": "<p>"})
    repo.write({"src/shop.py": NEW, "src/page.html": "<b>", "test_shop.py": TESTS})
    return Change(Project(repo.root), repo.git("rev-parse", "HEAD"))


@pytest.fixture
def mutants(change):
    """The first two of `return n * 3`, which are a different result and a decoy, and `n + 3`."""
    every = change.language.mutants(change.now("src/shop.py").statements[1])
    return [*every[:2], next(mutant for mutant in every if mutant.kind.name == "operator")]


def sensitive(change, matrix, on_base=()):
    record = Record({test.nodeid: test for test in (EXACT, WEAK)}, status=0)
    base = Record({test.nodeid: test for test in on_base}, status=1)
    analysis = Analysis(change, record)
    before = FailedBeforeCheck(analysis, ControlResults(record), BaseResults(base))
    return SensitiveCheck(analysis, before, matrix)


def matrix_of(mutants, **columns):
    """Each keyword is a test, with the names of its results on the mutants."""
    matrix = Matrix()
    for name, results in columns.items():
        for mutant, result in zip(mutants, results.split(), strict=False):
            matrix.add(mutant.id, {f"test_shop.py::{name}": MutantResult[result]})
    return matrix


def test_the_old_entries_of_a_changed_table_get_no_mutant(change):
    table = change.now("src/shop.py").statements[-1]
    assert [mutant.line for mutant in change.language.mutants(table)] == [5, 7, 7]


def test_changed_lines_come_first_and_code_that_runs_on_import_waits(change):
    _, price, _, same, table = change.now("src/shop.py").statements
    targets = [{same: False, table: True, price: False}]
    ordered = candidates(targets, {price, table}, change.language.mutants)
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
    ("kind", "test", "reached", "expected"),
    [
        (RESULT, failed("test_exact", 3), True, "KILLED"),
        (RESULT, EXACT, True, "SURVIVED"),
        (DECOY, EXACT, True, "SURVIVED_OPTIONAL"),
        (RESULT, WEAK_ON_NONE, True, "KILLED_BY_WEAK_CHECK"),
        (SKIPPED_CALL, WEAK_ON_NONE, True, "SURVIVED_OPTIONAL"),
        (RESULT, failed("test_exact", 3, "TypeError"), True, "ERROR"),
        (RESULT, None, True, "ERROR"),
        (RESULT, failed("test_exact", 3), False, "NOT_EXECUTED"),
        (RESULT, failed("test_exact", 3, denials=(Denial("change", "out"),)), True, "DENIED"),
    ],
)
def test_what_a_test_made_of_a_mutant(change, kind, test, reached, expected):
    assert sensitive(change, Matrix()).result_on_mutant(kind, test, reached).name == expected


@pytest.mark.parametrize(
    ("results", "kind", "expected", "reason"),
    [
        ("SURVIVED ERROR KILLED", "change", "yes", "catches a mutant of src/shop.py:2"),
        ("SURVIVED SURVIVED_OPTIONAL KILLED_BY_WEAK_CHECK", "change", "no", "any of 2 mutants"),
        ("ERROR FLAKY", "change", "unknown", "it is flaky"),
        ("NOT_EXECUTED NOT_EXECUTED", "keep", "unknown", "no mutant took effect"),
        ("ERROR DENIED", "change", "unknown", "crashed, or was stopped by the sandbox"),
        ("ERROR", "keep", "n/a", "every mutant merely crashed"),
        ("", "change", "unknown", "have no mutant"),
    ],
)
def test_a_tests_results_decide_its_check(change, mutants, results, kind, expected, reason):
    matrix = matrix_of(mutants, test_exact=results, test_weak="KILLED KILLED KILLED")
    check = sensitive(change, matrix).check(EXACT, kind, mutants)
    assert check.result == expected
    assert reason in check.reason


@pytest.mark.parametrize(
    ("test", "on_base", "result", "expected"),
    [
        (EXACT, failed("test_exact", 3), "SURVIVED", ("yes", "base")),
        (WEAK, WEAK_ON_NONE, "SURVIVED", ("no", "")),
        (WEAK, WEAK_ON_NONE, "ERROR", ("yes", "base")),
    ],
)
def test_a_weak_check_catches_the_base_only_if_it_misses_no_mutant(
    change, mutants, test, on_base, result, expected
):
    matrix = matrix_of(mutants, **{test.name: result})
    check = sensitive(change, matrix, [on_base]).check(test, "change", mutants)
    assert (check.result, check.how) == expected


def test_what_another_criterion_kills_is_no_survivor_of_a_proven_one(change, mutants):
    matrix = matrix_of(
        mutants, test_weak="SURVIVED SURVIVED_OPTIONAL SURVIVED", test_exact="KILLED"
    )

    def shown(is_proven):
        survivors = sensitive(change, matrix).survivors(mutants, [WEAK.nodeid], is_proven)
        return [survivor.after.strip() for survivor in survivors]

    assert shown(is_proven=False) == ["return another_value_than(n * 3)", "return n + 3"]
    assert shown(is_proven=True) == ["return n + 3"]
