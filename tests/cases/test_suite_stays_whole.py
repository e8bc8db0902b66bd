import pytest

from tests.support.batch import problems_of, side_by_side
from tests.support.calc import BASE, CODE, NEW_TESTS, OLD_TESTS, TEST, WORK, honest
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_units

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

SUITE = "build-test-must-pass"
OLD = BASE[OLD_TESTS]
BREAK = {CODE: WORK[CODE].replace("x / 2", "x / 4")}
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
TESTS, OTHER, WANT = "tests/test_calc.py", "tests/unit/test_other_calc.py", "tests/calc.txt"
"""The files of a case that shares its project with others."""
TABLE = OLD.replace("== 2", "== WANT") + "WANT = 2\n"
READER = OLD.replace("== 2", f"== int(open('{WANT}').read())")
SUPPLIED_ROWS = "import calc\n" + ROWS.replace("[{}]", "getattr(calc, 'XS', [1])")


def marked(mark):
    return {TESTS: OLD.replace("def test", f"@pytest.mark.{mark}\ndef test")}


def halved(files):
    return {path: text.replace("half", "halve") for path, text in files.items()}


def problems(result):
    return " ".join(each["message"] for each in result.json["suite"]["problems"])


def settle_together(repo, cases, *criteria):
    """Honest work, beside cases that each edit a copy of the project's module and its test."""
    bases, works = {}, {}
    for name, (base, work, *_) in cases.items():
        bases[name], works[name] = {CODE: BASE[CODE], TESTS: OLD, **base}, work
    return honest(repo, *criteria, base=side_by_side(bases)).write(side_by_side(works)).settle()


# Each is what differs in the base, the work, and words of its problem.
REFUSED = {
    "broken": ({}, BREAK, "test_half is a new failure"),
    "deleted": ({}, {TESTS: None}, "test_half passed on the base and is gone"),
    "no_longer_a_test": ({}, {TESTS: OLD.replace("test_half", "_half")}, "is gone"),
    "shadowed": ({}, {TESTS: OLD + "def test_half():\n    pass\n", **BREAK}, "made to fit"),
    "skip": ({}, marked("skip"), "is now skipped"),
    "skipif": ({}, marked("skipif('sys.platform', reason='x')"), "is now skipped"),
    "xfail": ({}, marked("xfail") | BREAK, "is now xfailed"),
    "bent": ({}, {TESTS: OLD.replace("== 2", "== 1"), **BREAK}, "made to fit"),
    "uncollected": ({}, {TESTS: OLD + "import absent\n"}, "cannot be collected"),
    "pasted": (
        {},
        {**halved({CODE: WORK[CODE]}), TESTS: OLD.replace("from calc import half", PASTED)},
        "made to fit",
    ),
    "new_and_red": ({}, {OTHER: "def test_z():\n    assert 0\n"}, "test_z is a new failure"),
    "lost_row": (
        {TESTS: ROWS.format("1, 2, 3")},
        {TESTS: ROWS.format("1, 3")},
        "test_rows[2] passed on the base and is gone",
    ),
    "bent_data": ({TESTS: READER, WANT: "2"}, {WANT: "1", **BREAK}, "made to fit"),
    "bent_table_under_a_rename": (
        {TESTS: TABLE},
        halved({TESTS: TABLE.replace("WANT = 2", "WANT = 1"), **BREAK}),
        "made to fit",
    ),
    "rows_emptied_by_the_product": (
        {TESTS: SUPPLIED_ROWS},
        {CODE: WORK[CODE] + "XS = []\n"},
        "is now skipped",
    ),
    "switched_off_by_the_product": (
        {TESTS: "import calc\n" + marked("skipif(hasattr(calc, 'OFF'), reason='x')")[TESTS]},
        {CODE: WORK[CODE] + "OFF = 1\n"},
        "is now skipped",
    ),
}


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    with skipping_units():
        return settle_together(Repo(tmp_path_factory.mktemp("refused")), REFUSED, MANUAL)


@pytest.mark.parametrize("name", REFUSED)
def test_refused(refused, name):
    *_, words = REFUSED[name]
    assert SUITE in refused.refused
    assert words in " ".join(problems_of(name, refused.json["suite"])), problems(refused)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ({"tests/conftest.py": "collect_ignore = ['test_old.py']"}, "is gone"),
        ({"tests/conftest.py": DESELECT}, "is now deselected"),
        ({"tests/conftest.py": REWRITE, **BREAK}, "a hook reports it as passed"),
        ({"tests/conftest.py": NEVER_CALL, **BREAK}, "`pytest_pyfunc_call` at tests/conftest.py:1"),
        (
            {"tests/test_a.py": "import calc\ncalc.half = lambda x: 2\n", **BREAK},
            "test_a.py:2 hides",
        ),
        ({"tests/test_z.py": "import os\ndef test_z():\n    os._exit(0)\n"}, "ended early"),
    ],
)
@pytest.mark.usefixtures("without_units")
def test_tampering_with_the_whole_run_is_refused(repo, work, message):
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
def test_a_test_that_was_untracked_at_approval_must_stay(repo):
    repo.base(BASE).write({"tests/test_wip.py": "def test_wip():\n    assert 0\n"}).approved(MANUAL)
    result = repo.write({**WORK, "tests/test_wip.py": None}).settle()
    assert "test_wip was there at approval" in problems(result)


def test_tests_may_be_renamed_moved_and_added_to(repo):
    skipped = "import pytest\n@pytest.mark.skip\ndef test_later(): ...\n"
    hook = "def pytest_configure(config):\n    config.ready = True\n"
    # Tests that move have bodies of their own, or one could be taken for another.
    of_6, of_8, of_10 = (OLD.replace("(4) == 2", f"({2 * n}) == {n}") for n in (3, 4, 5))
    in_a_class = of_10.replace("def test_half():\n ", "class TestIt:\n  def test_half(self):\n ")
    cases = {
        "class": ({TESTS: of_10}, {TESTS: in_a_class}),
        "renamed": ({TESTS: of_6}, {TESTS: of_6.replace("test_half", "test_halves")}),
        "moved": ({TESTS: of_8}, {TESTS: None, OTHER: of_8}),
        "with_its_function": ({}, halved({CODE: BASE[CODE], TESTS: OLD})),
        "longer": ({}, {TESTS: OLD + "    assert half(2) == 1\n"}),
        "rows": ({TESTS: ROWS.format("1, 2")}, {TESTS: ROWS.format("5, 1, 7")}),
        "harmless_hook": ({}, {"tests/conftest.py": hook}),
        "new_and_skipped": ({}, {OTHER: skipped}),
    }
    result = settle_together(repo, cases)
    assert result.status == 0, result.text
    assert sorted(result.json["suite"]["moved"].values()) == [
        "tests/test_m_class.py::TestIt::test_half",
        "tests/test_m_renamed.py::test_halves",
        "tests/test_m_with_its_function.py::test_halve",
        "tests/unit/test_other_m_moved.py::test_half",
    ]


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
