"""Settle and CI: the unchanged side of a rule, and a function that no test checks."""

import pytest

from tests.support.repo import Repo
from tests.support.settled import first_phase

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

OLD = """
    def total(goods, member):
        return goods

    def name(text):
        return text
    """
NEW = OLD.replace("return goods", "return goods - 10 if member else goods")
UNCHECKED = """
    def code(card):
        return card[::-1]
    """
TESTS = """
    import pytest
    import basket

    @pytest.mark.ac("AC-1")
    def test_member():
        assert basket.total(100, member=True) == 90

    @pytest.mark.ac("AC-2")
    def test_guest():
        assert basket.total(100, member=False) == 100
    """


def approved(folder, *criteria):
    repo = Repo(folder / "project").base({"src/basket.py": OLD})
    repo.git("checkout", "-q", "-b", "work")
    return repo.approved(*criteria)


def test_the_unchanged_side_is_proven_as_keep(tmp_path):
    repo = approved(tmp_path, "", "").write({"src/basket.py": NEW, "tests/test_basket.py": TESTS})
    result = repo.settle()
    guest = result.criterion("AC-2")
    assert (result.status, guest["verdict"], guest["kind"]) == (0, "proven", "change")
    assert guest["checks"]["failed_before"]["how"] == "keep"
    assert "proven (keep)" in repo.read(".cadence/phases/01-work/01-01-SUMMARY.md")
    assert "unchanged side of AC-1" in guest["checks"]["failed_before"]["reason"]


def test_input_that_a_new_check_lets_through_is_its_unchanged_side(tmp_path):
    checked = OLD.replace(
        "return text", "if not text:\n            raise ValueError(text)\n        return text"
    )
    tests = TESTS.replace(
        "assert basket.total(100, member=True) == 90", 'pytest.raises(ValueError, basket.name, "")'
    ).replace("assert basket.total(100, member=False) == 100", 'basket.name("Ann")')
    repo = approved(tmp_path, "", "").write(
        {"src/basket.py": checked, "tests/test_basket.py": tests}
    )
    result = repo.settle()
    assert (result.status, result.checks("AC-2")["asserted"]) == (0, "n/a"), result.text


def test_ci_refuses_a_function_that_was_added_after_settle(tmp_path):
    repo = first_phase(tmp_path / "project")
    repo.write({"src/cards.py": UNCHECKED}).commit()
    result = repo.cadence("verify", "phase", "--changed", "--base", "main", "--json")
    [phase] = result.json["results"]
    verdicts = {unit["name"]: unit["verdict"] for unit in phase["functions"]}
    assert (result.status, verdicts["code"]) == (1, "not-run")


def test_a_test_of_other_code_is_no_unchanged_side(tmp_path):
    tests = TESTS.replace("basket.total(100, member=False) == 100", "basket.name('a') == 'a'")
    repo = approved(tmp_path, "", "").write({"src/basket.py": NEW, "tests/test_basket.py": tests})
    result = repo.settle()
    assert (result.status, result.criterion("AC-2")["verdict"]) == (1, "unproven")


def test_a_waived_function_leaves_no_recorded_value_in_the_commit(tmp_path):
    tests = TESTS.replace("== 90", "== 90 and basket.code('zebra' + 'fish')")
    repo = approved(tmp_path, "", "")
    repo.write({"src/basket.py": NEW + UNCHECKED, "tests/test_basket.py": tests})
    refused = repo.cadence("settle")
    assert refused.status == 1 and "untested-change: refused" in refused.out
    assert "`code('zebrafish')` gives 'hsifarbez'" in refused.out

    assert repo.settle("--waive", "untested-change", "--reason", "Agreed").status == 0
    repo.commit()
    committed = repo.git("show", "HEAD")
    assert "unchecked" in committed
    assert "zebrafish" not in committed and "hsifarbez" not in committed
