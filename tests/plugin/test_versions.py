"""What differs between versions of Python and pytest. `.ci/versions` runs these on other ones."""

import pytest

from tests.support.branch import branch, row, verify
from tests.support.calc import honest
from tests.support.repo import DRAFT, Repo, draft_text
from tests.support.shortcuts import skipping_units

OLD = "def price(n):\n    return n * 2\n\ndef tax(n):\n    return n // 10\n"
NEW = "CACHE = {}\n" + OLD.replace("* 2", "* 3").replace("10", "5")
TESTS = {
    "conftest.py": """
        import os, re, sys, pytest

        def pytest_sessionstart():
            if "CADENCE_TESTED_ON" in os.environ:
                found = f"Python {sys.version} pytest {pytest.__version__}"
                assert re.match(os.environ["CADENCE_TESTED_ON"], found), found
    """,
    "test_guard.py": """
        import pytest, shop

        @pytest.fixture(autouse=True)
        def clean():
            shop.CACHE.clear()

        def test_guard():
            assert shop.price(0) == 0

        class TestOwnFixture:
            @pytest.fixture(autouse=True, scope="class")
            def clean_once(self):
                shop.CACHE.clear()

            def test_guard_in_a_class(self):
                assert shop.tax(0) == 0
    """,
    "test_pools.py": """
        import multiprocessing
        import shop

        def in_a_pool(function, argument):
            with multiprocessing.get_context("forkserver").Pool(1) as pool:
                return pool.apply(function, [argument])

        def test_first_pool():
            assert in_a_pool(shop.price, 0) == 0

        def test_second_pool():
            assert in_a_pool(shop.tax, 0) == 0
    """,
    "test_ids.py": """
        import uuid
        import pytest, shop

        @pytest.mark.parametrize("text", [uuid.uuid4().hex])
        def test_unstable(text):
            assert shop.price(text) == text + text + text

        @pytest.mark.parametrize("text", [uuid.uuid4().hex])
        def test_unstable_guard(text):
            assert shop.price(text).startswith(text)
    """,
}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("versions") / "project")
    base = {"shop.py": OLD, "conftest.py": TESTS["conftest.py"]}
    with skipping_units():  # Only guards run `tax`.
        return verify(branch(repo, base, {"shop.py": NEW, **TESTS}))


def test_the_project_runs_on_the_versions_that_were_asked_for(judged):
    """Its conftest ends the run on any others."""
    assert (judged.status, judged.json["suite"]["ran"]) == (0, 6), judged.text


@pytest.mark.parametrize("name", ["test_guard", "test_guard_in_a_class", "test_unstable_guard"])
def test_a_guard_stays_a_guard(judged, name):
    assert row(judged, name)["guard"] is True


@pytest.mark.parametrize("name", ["test_first_pool", "test_second_pool"])
def test_each_test_gets_the_lines_of_its_own_pool(judged, name):
    assert row(judged, name)["checks"]["exercised"]["result"] == "yes"
    lines = [
        line["line"]
        for line in judged.json["changed"]
        if f"test_pools.py::{name}" in line["criteria"]
    ]
    assert lines == [3 if name == "test_first_pool" else 6]


def test_a_row_whose_id_changes_at_each_collection_is_proven(judged):
    assert row(judged, "test_unstable")["verdict"] == "proven"


def test_a_private_name_that_is_missing_gives_unknown(repo):
    renaming = """
        import _pytest.fixtures, pytest

        @pytest.fixture(autouse=True)
        def needs_the_new_code():
            import calc
            calc.NEW

        def pytest_collection_finish():
            del _pytest.fixtures.FixtureManager._getautousenames
    """
    honest(repo).write({"conftest.py": renaming}).edit(
        "src/calc.py", "def half", "NEW = 1\ndef half"
    )
    result = repo.cadence("verify", "coverage", "--full", "--json")
    check = result.criterion()["checks"]["failed_before"]
    assert (result.status, check["result"]) == (1, "unknown")
    assert "lacks FixtureManager._getautousenames" in check["reason"]


def test_an_example_gets_the_fixtures_of_the_folder_of_tests(repo):
    code = "import shop\n  def test_price(two):\n      assert shop.price(two) == 6"
    fixture = "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n"
    repo.base({"src/shop.py": OLD, "tests/conftest.py": fixture})
    repo.write({DRAFT: draft_text(f"- example:\n  ```python\n  {code}\n  ```")}).cadence("init")
    result = repo.write({"src/shop.py": NEW}).cadence("verify", "coverage", "--json")
    assert result.criterion()["verdict"] == "passing", result.text
