"""`cadence verify coverage --suggest`."""

import pytest

from tests.support.repo import DRAFT

OLD = """
    def fine(days):
        return 0

    def renew(loan):
        return loan + 21

    def shelve(books):
        return sorted(books)
"""
NEW = OLD.replace("return 0", "return min(days * 10, 500)")
TESTS = """
    import pytest

    import desk

    def test_books_are_sorted():
        assert desk.shelve(["b", "a"]) == ["a", "b"]

    def test_extension():
        assert desk.renew(1) == 22

    def test_a_fine_is_capped_in_name_only():
        assert len("capped") == 6
"""
FINES = """
    @pytest.mark.parametrize("days", [51, 900])
    def test_fines_are_capped(days):
        assert desk.fine(days) == 500

    class TestLateBooks:
        def test_cost_ten_cents_a_day(self):
            assert desk.fine(2) == 20

    @pytest.mark.ac("01-01/AC-4")
    def test_a_capped_fine_is_a_number():
        assert desk.fine(60) + 1 == 501
"""


def project(repo, *criteria):
    repo.base({"src/desk.py": OLD, "tests/test_desk.py": TESTS})
    blocks = (f"### AC-{number}: {text}\n" for number, text in enumerate(criteria, 1))
    return repo.write({DRAFT: "## Acceptance Criteria\n" + "".join(blocks)})


def suggested(result):
    return [
        [each["nodeid"].removeprefix("tests/test_desk.py::") for each in criterion["suggestions"]]
        for criterion in result.json["criteria"]
    ]


@pytest.mark.ac("02-01/AC-1")
def test_tests_of_the_change_are_ranked_by_their_names(repo):
    project(
        repo,
        "A fine is capped\nThen it is never above 500",
        "A late book costs ten cents a day\nThen two days cost 20",
        "Nobody is harmed\nThen all goes well",
        "Fines can be added up\nThen they are numbers",
        "It looks good\n- kind: manual",
    )
    repo.write({"src/desk.py": NEW, "tests/test_desk.py": TESTS + FINES})
    result = repo.cadence("verify", "coverage", "--suggest", "--json")
    capped, late = "test_fines_are_capped", "TestLateBooks::test_cost_ten_cents_a_day"
    assert suggested(result) == [[capped], [late], [late, capped], [], []]
    assert result.criterion()["suggestions"][0] == {
        "nodeid": f"tests/test_desk.py::{capped}",
        "passed": True,
        "changed_lines": 1,
        "functions": ["fine"],
        "words": ["fines", "capped"],
    }
    assert (result.status, result.criterion()["verdict"]) == (1, "unproven")


@pytest.mark.ac("02-01/AC-2")
def test_old_code_is_matched_by_names_and_functions(repo):
    project(
        repo,
        "Shelves are sorted\nThen books stand in order\n- kind: keep",
        "A loan can be renewed\nThen it lasts three more weeks\n- kind: keep",
        "Members get mail\nThen it arrives\n- kind: keep",
    )
    out = repo.cadence("verify", "coverage", "--suggest").out
    assert out[out.index("Tests that may") : out.index("\n\nRefused")].split("\n") == [
        "Tests that may be about AC-1:",
        "  tests/test_desk.py::test_books_are_sorted  runs no changed line; calls shelve; "
        "its name shares: books, sorted",
        "",
        "Tests that may be about AC-2:",
        "  tests/test_desk.py::test_extension  runs no changed line; calls renew",
        "",
        "These are guesses: read each test. To link one, add a line to its criterion:",
        "  - tests: tests/test_desk.py::test_books_are_sorted",
        "",
        "No test seems to be about AC-3.",
        "  Next: `cadence draft tests` writes a skeleton for each criterion with no link.",
    ]


def test_a_suite_that_cannot_run_is_not_taken_for_one_with_no_match(repo):
    project(repo, "Shelves are sorted").write({"tests/test_end.py": "import os\nos._exit(3)\n"})
    result = repo.cadence("verify", "coverage", "--suggest")
    assert result.status == 1
    assert "No test seems" not in result.out
    assert "ended early" in result.err
