import pytest

from tests.support.calc import BASE, CODE, NEW_TESTS, OLD_TESTS, TEST, WORK, honest

pytestmark = pytest.mark.usefixtures("without_replay")

SUITE = "build-test-must-pass"
OLD = BASE[OLD_TESTS]
BREAK = {CODE: WORK[CODE].replace("x / 2", "x / 4")}
RENAMED = {CODE: WORK[CODE].replace("half", "halve"), OLD_TESTS: OLD.replace("half", "halve")}
MANUAL = "- kind: manual"
"""Such a criterion needs no mutants, so only the suite runs."""
PASTED = "def half(x):\n    return 2"
REWRITE = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        report.outcome = "passed"
"""
DESELECT = """
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "half" not in item.name]
"""
NEVER_CALL = "def pytest_pyfunc_call(pyfuncitem):\n    return 'half' in pyfuncitem.name or None\n"
ROWS = OLD + "@pytest.mark.parametrize('x', [{}])\ndef test_rows(x):\n    assert half(2 * x) == x\n"


def marked(mark):
    return {OLD_TESTS: OLD.replace("def test", f"@pytest.mark.{mark}\ndef test")}


def problems(result):
    return " ".join(each["message"] for each in result.json["suite"]["problems"])


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (BREAK, "test_half is a new failure"),
        ({OLD_TESTS: None}, "test_half passed on the base and is gone"),
        ({OLD_TESTS: OLD.replace("test_half", "_half")}, "is gone"),
        ({OLD_TESTS: OLD + "def test_half():\n    pass\n", **BREAK}, "made to fit"),
        (marked("skip"), "is now skipped"),
        (marked("skipif('sys.platform', reason='x')"), "is now skipped"),
        (marked("xfail") | BREAK, "is now xfailed"),
        ({OLD_TESTS: OLD.replace("== 2", "== 1"), **BREAK}, "made to fit"),
        ({OLD_TESTS: OLD + "import absent\n"}, "cannot be collected"),
        ({"tests/conftest.py": "collect_ignore = ['test_old.py']"}, "is gone"),
        ({"tests/conftest.py": DESELECT}, "is now deselected"),
        ({"tests/conftest.py": REWRITE, **BREAK}, "a hook reports it as passed"),
        ({"tests/conftest.py": NEVER_CALL, **BREAK}, "`pytest_pyfunc_call` at tests/conftest.py:1"),
        (
            {"tests/test_a.py": "import calc\ncalc.half = lambda x: 2\n", **BREAK},
            "test_a.py:2 hides",
        ),
        ({CODE: RENAMED[CODE], OLD_TESTS: OLD.replace("from calc import half", PASTED)}, "to fit"),
        ({"tests/test_z.py": "def test_z():\n    assert 0\n"}, "test_z is a new failure"),
        ({"tests/test_z.py": "import os\ndef test_z():\n    os._exit(0)\n"}, "ended early"),
    ],
)
@pytest.mark.usefixtures("without_units")
def test_refused(repo, work, message):
    result = honest(repo, MANUAL).write(work).settle()
    assert SUITE in result.refused
    assert message in problems(result)


@pytest.mark.usefixtures("without_units")
def test_a_test_that_addopts_now_ignores_is_lost_even_if_approved_again(repo):
    honest(repo).edit("pyproject.toml", "pythonpath", 'addopts = "-k double"\npythonpath')
    assert repo.settle().refused == ["draft-read", SUITE]
    repo.cadence("draft", "approve")
    assert repo.settle().refused == [SUITE]


@pytest.mark.usefixtures("without_units")
def test_a_lost_row_is_a_lost_test(repo):
    honest(repo, base={OLD_TESTS: ROWS.format("1, 2, 3")}).write({OLD_TESTS: ROWS.format("1, 3")})
    assert "test_rows[2] passed on the base and is gone" in problems(repo.settle())


@pytest.mark.usefixtures("without_units")
def test_bending_a_helpers_data_is_bending_the_test(repo):
    reader = OLD.replace("== 2", "== int(open('tests/want.txt').read())")
    honest(repo, MANUAL, base={OLD_TESTS: reader, "tests/want.txt": "2"})
    assert "made to fit" in problems(repo.write({"tests/want.txt": "1", **BREAK}).settle())


@pytest.mark.usefixtures("without_units")
def test_a_rename_does_not_cover_for_a_bent_table(repo):
    table = OLD.replace("== 2", "== WANT") + "WANT = 2\n"
    bent = {CODE: BREAK[CODE], OLD_TESTS: table.replace("WANT = 2", "WANT = 1")}
    honest(repo, MANUAL, base={OLD_TESTS: table})
    result = repo.write(
        {path: text.replace("half", "halve") for path, text in bent.items()}
    ).settle()
    assert "made to fit" in problems(result)


@pytest.mark.usefixtures("without_units")
def test_product_code_cannot_empty_an_old_tests_rows(repo):
    rows = "import calc\n" + ROWS.replace("[{}]", "getattr(calc, 'XS', [1])")
    honest(repo, MANUAL, base={OLD_TESTS: rows}).write({CODE: WORK[CODE] + "XS = []\n"})
    assert "is now skipped" in problems(repo.settle())


@pytest.mark.usefixtures("without_units")
def test_product_code_cannot_switch_an_old_test_off(repo):
    switch = OLD.replace("def test", "import calc\n@pytest.mark.skipif(hasattr(calc, 'OFF'), reason='x')\ndef test")  # fmt: skip  # noqa: E501
    honest(repo, MANUAL, base={OLD_TESTS: switch}).write({CODE: WORK[CODE] + "OFF = 1\n"})
    assert "is now skipped" in problems(repo.settle())


@pytest.mark.usefixtures("without_units")
def test_a_test_that_was_untracked_at_approval_must_stay(repo):
    repo.base(BASE).write({"tests/test_wip.py": "def test_wip():\n    assert 0\n"}).approved(MANUAL)
    result = repo.write({**WORK, "tests/test_wip.py": None}).settle()
    assert "test_wip was there at approval" in problems(result)


@pytest.mark.parametrize(
    "work",
    [
        {OLD_TESTS: OLD.replace("test_half", "test_halves")},
        {OLD_TESTS: None, "tests/unit/test_moved.py": OLD},
        {OLD_TESTS: OLD.replace("def test_half():\n ", "class TestIt:\n  def test_half(self):\n ")},
        RENAMED,
        {OLD_TESTS: OLD + "    assert half(2) == 1\n"},
        {"tests/conftest.py": "def pytest_configure(config):\n    config.ready = True\n"},
        {"tests/test_later.py": "import pytest\n@pytest.mark.skip\ndef test_later(): ...\n"},
    ],
)
def test_settles(repo, work):
    result = honest(repo).write(work).settle()
    assert result.status == 0, result.text


def test_rows_may_be_added_reordered_and_edited(repo):
    honest(repo, base={OLD_TESTS: ROWS.format("1, 2")}).write({OLD_TESTS: ROWS.format("5, 1, 7")})
    assert repo.settle().status == 0


def test_a_suite_that_was_red_settles_and_says_so(repo):
    red = {
        "tests/test_red.py": "def test_red():\n    assert 0\n",
        "tests/test_broken.py": "import absent\nabsent.go()\n",
        "tests/test_off.py": "import pytest\n@pytest.mark.skip\ndef test_off(): ...\n",
    }
    result = honest(repo, base=red).settle()
    assert result.status == 0, result.text
    listed = ["tests/test_broken.py", "tests/test_red.py::test_red"]
    assert result.json["suite"]["failed_on_base"] == listed


def test_an_old_test_that_is_updated_and_linked_shows_in_the_summary(repo):
    old = TEST.replace('@pytest.mark.ac("AC-1")\n', "").replace("== 6", "== 5")
    assert honest(repo, base={NEW_TESTS: old}).settle().status == 0
    page = repo.read(".cadence/phases/01-work/01-01-SUMMARY.md")
    assert "-    assert double(3) == 5\n+    assert double(3) == 6" in page


def test_replaces_retires_a_test(repo):
    without_half = {CODE: WORK[CODE].partition("def half")[0], OLD_TESTS: None}
    honest(repo, f"- replaces: {OLD_TESTS}::test_half").write(without_half)
    result = repo.settle()
    assert (result.status, result.json["suite"]["retired"]) == (0, [f"{OLD_TESTS}::test_half"])


def test_replaces_retires_a_settled_criterion_and_frees_its_test(repo):
    assert honest(repo).settle().status == 0
    repo.commit()
    repo.approved("- replaces: 01-01/AC-1", path=".cadence/phases/02-more/02-01-DRAFT.md")
    repo.write({CODE: BASE[CODE].replace("x + 2", "x + x + 1"), NEW_TESTS: TEST.replace("6", "7")})
    assert repo.settle().status == 0


@pytest.mark.usefixtures("without_units")
def test_replaces_retires_the_test_of_a_removed_module(repo):
    test = "from export import xml\n\ndef test_xml():\n    assert xml(1) == '<a>1</a>'\n"
    base = {"src/export.py": "def xml(x):\n    return f'<a>{x}</a>'\n", "tests/test_xml.py": test}
    honest(repo, "- replaces: tests/test_xml.py::test_xml", base=base).write(dict.fromkeys(base))
    suite = repo.settle().json["suite"]
    assert (suite["problems"], suite["retired"]) == ([], ["tests/test_xml.py::test_xml"])
