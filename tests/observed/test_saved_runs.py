"""Runs that are left out or shared change no verdict."""

import subprocess
import sys

import pytest

from tests.support.branch import branch, row, verify
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_units

FEES = range(6)
FEE = "def fee{0}(total):\n    return total * 2 if total > 10 else total + {0}\n"
TEST_OF_A_FEE = "def test_fee{0}():\n    assert fees.fee{0}(50) == 100\n"
RATES = "RATE = {}\n\ndef price(n):\n    return n * RATE\n\ndef label():\n    return 'price'\n"
TEST_OF_A_RATE = """
    import rates

    def test_rate():
        assert rates.label() == "price"
        assert rates.price(2) == 6
    """
TEST_WITH_ROWS = """
    import limits, pytest

    @pytest.mark.parametrize(("n", "expected"), [(50, True), (0, None)])
    def test_rows(n, expected):
        assert limits.is_large(n) is expected
    """
LAZY = """
    class App:
        def serve(self):
            self.routes = ["/"]

        def count(self, n):
            return n + 1

    app = App()
    app.routes = None
    """
TESTS_OF_THE_LAZY = """
    from lazy import app

    def test_serve():
        app.serve()
        assert app.routes == ["/"]

    def test_count():
        assert app.count(1) == 2
    """


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    work = {
        "fees.py": "\n".join(map(FEE.format, FEES)),
        "test_a_fees.py": "\n".join(["import fees", *map(TEST_OF_A_FEE.format, FEES)]),
        "rates.py": RATES.format(3),
        "lazy.py": LAZY,
        "test_with_state.py": TESTS_OF_THE_LAZY,
        "limits.py": "def is_large(n):\n    return n > 10 if n else None\n",
        "test_the_rows.py": TEST_WITH_ROWS,
        "test_rates.py": TEST_OF_A_RATE,
    }
    repo = branch(Repo(tmp_path_factory.mktemp("saved")), {"rates.py": RATES.format(2)}, work)
    with skipping_units():
        return verify(repo)


def test_only_the_first_proven_criteria_are_searched_for_survivors(result):
    rows = [row(result, f"test_fee{number}") for number in FEES]
    assert {each["verdict"] for each in rows} == {"proven"}
    assert rows[0]["survivors"]
    assert (rows[-1]["mutants"], rows[-1]["survivors"]) == (1, [])


def test_a_test_that_was_spared_mutants_is_not_said_to_miss_them(result):
    tests = row(result, "test_rows")["tests"]
    assert [test["checks"]["sensitive"]["result"] for test in tests] == ["yes", "not-run"]


def test_what_an_earlier_test_built_is_not_lost_by_the_mutant(result):
    """Only in the control does `test_serve` run first, and leave the routes for `count` to see."""
    sensitive = row(result, "test_count")["checks"]["sensitive"]
    assert (sensitive["result"], sensitive["how"]) == ("yes", "mutant")


def test_a_mutant_that_acted_on_import_counts_in_each_run_of_its_process(result):
    """Its second run spares the call of `label`, and is the one that decides."""
    sensitive = row(result, "test_rate")["checks"]["sensitive"]
    assert (sensitive["result"], sensitive["how"]) == ("yes", "mutant")


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize(("package", "forks"), [("shop", True), ("pluggy", False)])
def test_a_template_that_has_loaded_the_project_does_not_fork(package, forks):
    code = (
        "from cadence_pytest_plugin.recorder import template\n"
        f"template.start([{package!r}])\n"
        "print(template.is_in_a_fork)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{forks}\n"
