"""pytest-bdd's tests, linked to imported criteria."""

import pytest

FEATURE = """
    Feature: Fines
      Scenario Outline: Late books are fined
        When a book is <days> days late
        Then the fine is <cents>

        Examples:
          | days | cents |
          | 1    | 10    |
          | 3    | 30    |

      Scenario: Nothing is checked
        When a book is 2 days late

      Scenario: Punctual books are free
        When a book is 0 days late
        Then the fine is 0
"""
STEPS = """
    from pytest_bdd import parsers, scenarios, then, when

    import fines

    scenarios("../features/fines.feature")

    @when(parsers.parse("a book is {days:d} days late"), target_fixture="fine")
    def _(days):
        return fines.fine(days)

    @then(parsers.parse("the fine is {cents:d}"))
    def _(fine, cents):
        assert fine == cents
"""


@pytest.fixture
def project(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "cadence_pytest_plugin,pytest_bdd.plugin")
    repo.base({"src/fines.py": "def fine(days):\n    return 0\n"})
    repo.write({"features/fines.feature": FEATURE, "tests/test_fines.py": STEPS})
    for args in (["init"], ["draft", "import", "features"], ["draft", "approve"]):
        assert repo.cadence(*args).status == 0
    return repo.write({"src/fines.py": "def fine(days):\n    return days * 10\n"})


def linked(result):
    criteria = result.json["criteria"]
    return [[test["nodeid"].partition("::")[2] for test in each["tests"]] for each in criteria]


@pytest.mark.ac("01-01/AC-9")
def test_scenarios_link_by_their_words(project):
    project.edit("features/fines.feature", "Feature: Fines", "# Moved down.\n\nFeature: Fines")
    project.edit("features/fines.feature", "    Then the fine is 0\n", "")
    result = project.cadence("verify", "coverage", "--json")
    assert linked(result) == [
        ["test_late_books_are_fined[1-10]", "test_late_books_are_fined[3-30]"],
        ["test_nothing_is_checked"],
        [],
    ]
    assert [result.first_no(f"AC-{n}") for n in (1, 2, 3)] == [None, "asserted", "linked"]
    assert result.checks()["asserted"] == result.checks()["exercised"] == "yes"
    assert "its scenario differs" in result.criterion("AC-3")["checks"]["linked"]["reason"]


def test_a_scenario_is_proven_by_all_six_checks(project):
    result = project.cadence("verify", "coverage", "--full", "--json")
    assert result.criterion()["verdict"] == "proven"
    # The feature file is new, and must not be taken from the base's run as if it were product.
    assert "passes on the base" in result.criterion("AC-3")["checks"]["failed_before"]["reason"]
