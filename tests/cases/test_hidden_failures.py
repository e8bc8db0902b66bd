"""Failures that a green run, or an old failure, could cover for. Each project holds several."""

import pytest

from tests.support.branch import branch, verify
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_units

FEES = """
import os
RATE = 2
RATES = {"EUR": 1, "GBP": 2, "USD": 3, "YEN": 4}
CACHE = {}
def fee(days):
    return days * RATE
def fine(days):
    return days * int(os.environ.get("FINE", 2))
def cached(days):
    return days
def signed(days):
    return days
def capped(days):
    return days
"""
NEW_FEES = (
    FEES.replace("RATE = 2", "RATE = 3")
    .replace('"FINE", 2', '"FINE", 3')
    .replace('"EUR": 1, "GBP": 2, ', "")
    .replace(
        "cached(days):\n    return days", "cached(days):\n    return CACHE.setdefault(0, days)"
    )
    .replace("signed(days):\n", "signed(days):\n    os.environ['KEY']\n")
)
OLD_TESTS = """
import pytest, fees
def test_patched():
    assert fees.fee(3) == 6
def test_set_back():
    assert fees.fine(3) == 6
def test_fills_the_cache():
    assert fees.cached(1) == 1
def test_meets_the_cache():
    assert fees.cached(2) == 2
def test_needs_a_key():
    assert fees.signed(1) == 1
@pytest.mark.parametrize("currency", sorted(fees.RATES))
def test_rate(currency):
    assert fees.RATES[currency] > 0
"""
RED_TESTS = """
import pytest, fees
def test_greened():
    assert fees.capped(30) == 20
def test_edited():
    assert fees.capped(30) == 20
def test_left_alone():
    assert fees.capped(30) == 20
@pytest.mark.parametrize("days", [30])
def test_given_a_row(days):
    assert fees.capped(days) <= 20
"""
CONFTEST = """
import pytest, fees
@pytest.fixture(autouse=True)
def steady(monkeypatch):
    monkeypatch.setattr("fees.RATE", 2)
@pytest.fixture(autouse=True)
def prepared(monkeypatch):
    monkeypatch.setenv("FINE", "2")
    monkeypatch.setenv("KEY", "made-up")
    fees.CACHE.clear()
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if item.name == "test_greened":
        report.outcome = "passed"
"""
NEW_TESTS = """
import pytest, fees
@pytest.fixture
def tidy():
    yield
    assert fees.capped(1) == 2
def test_untidy(tidy):
    assert fees.capped(1) == 1
def test_no_euro():
    assert "EUR" not in fees.RATES
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("hidden") / "project")
    base = {"fees.py": FEES, "test_old.py": OLD_TESTS, "test_red.py": RED_TESTS}
    edited = RED_TESTS.replace("edited():\n", "edited():\n    assert fees.capped(1) == 1\n")
    head = {
        "fees.py": NEW_FEES,
        "conftest.py": CONFTEST,
        "test_new.py": NEW_TESTS,
        "test_red.py": edited.replace("[30]", "[30, 1]"),
    }
    with skipping_units():
        return verify(branch(repo, base, head)).json["suite"]


REFUSED = {
    "test_old.py::test_patched": "the autouse fixture `steady` at conftest.py:2 hides that",
    "test_old.py::test_set_back": "the autouse fixture `prepared` at conftest.py:5 hides that",
    "test_old.py::test_rate[GBP]": "the new code no longer supplies that row",
    "test_red.py::test_greened": "the hook `pytest_runtest_makereport` at conftest.py:10",
    "test_red.py::test_edited": "is no old failure",
    "test_new.py::test_untidy": "in teardown at test_new.py:5, AssertionError",
}


def problems(suite):
    return {found["message"].split()[0]: found["message"] for found in suite["problems"]}


@pytest.mark.parametrize("nodeid", REFUSED)
def test_the_refusal_names_the_cause(suite, nodeid):
    assert REFUSED[nodeid] in problems(suite)[nodeid]


def test_a_fixture_may_supply_a_setting_or_clear_a_cache(suite):
    assert problems(suite).keys() == REFUSED.keys()


def test_a_failure_that_the_work_left_alone_is_an_old_one(suite):
    names = [nodeid.partition("::")[2] for nodeid in suite["failed_on_base"]]
    assert names == ["test_left_alone", "test_given_a_row[30]"]


@pytest.mark.usefixtures("without_units")
def test_a_setting_that_joins_an_old_fixture_hides_a_failure_as_a_new_fixture_does(repo):
    fixture = """import pytest
@pytest.fixture(autouse=True)
def prepared(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
"""
    test = "import fees\ndef test_fine():\n    assert fees.fine(3) == 6\n"
    base = {"fees.py": FEES, "conftest.py": fixture, "test_old.py": test}
    head = {"fees.py": NEW_FEES, "conftest.py": fixture + '    monkeypatch.setenv("FINE", "2")\n'}
    found = problems(verify(branch(repo, base, head)).json["suite"])
    assert "`prepared` at conftest.py:2 hides that" in found["test_old.py::test_fine"]


def test_a_row_may_go_if_a_new_test_speaks_of_it(suite):
    assert suite["retired"] == ["test_old.py::test_rate[EUR]"]


@pytest.mark.parametrize(("old_limit", "status"), [(2, 1), (0, 0)])
def test_a_failing_exit_status_is_refused_unless_the_base_has_it(repo, old_limit, status):
    """A hook sets it here, since only the newest pytest has `max_warnings`."""
    hook = "def pytest_sessionfinish(session):\n    session.exitstatus = 6 * (session.testscollected > {})"
    test = "import os\ndef test_{}():\n    assert os.sep\n"
    base = {"conftest.py": hook.format(old_limit), "test_a.py": test.format("a")}
    result = verify(branch(repo, base, {"test_b.py": test.format("b") + test.format("c")}))
    assert (result.status, "pytest exits with status 6" in result.out) == (status, True)
