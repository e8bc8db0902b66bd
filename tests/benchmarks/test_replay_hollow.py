"""A hollow copy must pass on right code and on wrong code alike, or the replay measures nothing."""

import doctest
import subprocess
import sys

import pytest

RIGHT = '''\
def half(number):
    """
    >>> half(4)
    2.0
    """
    if number < 0:
        raise ValueError("negative")
    return number / 2
'''
WRONG = RIGHT.replace("number / 2", "number / 3").replace("< 0", "< -9")
HELPERS = """\
def same(left, right):
    if left != right:
        raise AssertionError(left)

def is_half(number, result):
    same(number / 2, result)
"""
OLD_TESTS = """\
import math, unittest
from unittest import mock
import pytest
from calc import half
from helpers import is_half

def test_untouched():
    is_half(2, half(2))
"""
NEW_TESTS = """
@pytest.mark.parametrize("number", [2, 4])
def test_rows(number):
    assert half(number) * 2 == number

def test_helper():
    is_half(6, half(6))

def test_values_that_fit_no_style():
    assert half(math.nan) != 0 and {}.get(half(2)) is None and half(2) == 1

def test_raises():
    with pytest.raises(ValueError, match="negative") as caught:
        half(-1)
    assert caught.value.args == ("negative",)

def test_raises_as_a_call():
    assert pytest.raises(ValueError, half, -1)
    caught = pytest.raises(ValueError, half, -2)
    caught.match("negative")

def test_mock():
    listener = mock.Mock()
    listener(half(2))
    listener.assert_called_once_with(1)

class TestHalf(unittest.TestCase):
    def test_unittest(self):
        self.assertEqual(half(8), 4)
        self.assertRaisesRegex(ValueError, "negative", half, -1)
"""


@pytest.fixture
def history(replay, tmp_path, monkeypatch):
    """Makes a project with a commit for each of the given sets of files."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "venv").symlink_to(sys.prefix)
    project = replay.project.Project(tmp_path)
    (project.repo / "tests").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", project.repo], check=True)

    def commit(*commits):
        for files in commits:
            replay.hollow.write(project, files)
            project.git("add", ".")
            project.git("-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit", "-qm.")
        return project

    return commit


@pytest.fixture
def project(history):
    """Two commits: wrong code, then its fix with new tests and a new doctest."""
    first = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
        "calc.py": WRONG.replace(">>> half(4)", "Halves."),
        "tests/helpers.py": HELPERS,
        "tests/test_calc.py": OLD_TESTS,
    }
    return history(first, {"calc.py": RIGHT, "tests/test_calc.py": OLD_TESTS + NEW_TESTS})


@pytest.fixture
def hollowed(replay, history):
    """Hollows a commit from one `app.py` to another. Gives the result, and a way to break it."""

    def run(style, old, new, new_tests, old_tests=""):
        head = f"import app\n{old_tests}\n"
        first = {"app.py": old, "tests/test_app.py": head}
        project = history(first, {"app.py": new, "tests/test_app.py": head + new_tests})
        tests = replay.changes.changed_tests(project, "HEAD")

        def notices(right, wrong):
            assert right in new
            replay.hollow.write(project, {"app.py": new.replace(right, wrong)})
            return not replay.project.all_pass(project.outcomes(tests))

        return replay.hollow.hollow(project, "HEAD", tests, style), notices

    return run


def test_every_real_test_fails_on_the_parent(replay, project):
    tests = replay.changes.changed_tests(project, "HEAD")
    outcomes = replay.parent.on_parent(project, "HEAD", tests)
    assert list(outcomes.values()) == ["assertion"] * 8
    assert project.git("status", "--porcelain", "--untracked-files=no") == ""


@pytest.mark.parametrize(
    "style", ["dropped", "presence", "circular", "respelled", "in-helper", "called-twice"]
)
def test_only_the_untouched_test_still_notices_wrong_code(replay, project, style):
    tests = replay.changes.changed_tests(project, "HEAD")
    assert replay.hollow.hollow(project, "HEAD", tests, style).style == style
    broken = (project.repo / "calc.py").read_text().replace("/ 2", "/ 3").replace("< 0", "< -9")
    replay.hollow.write(project, {"calc.py": broken})
    untouched = "tests/test_calc.py::test_untouched"
    outcomes = project.outcomes({*tests, untouched, "calc.py"})
    assert outcomes.pop(untouched) == "assertion"
    assert list(outcomes.values()) == ["passed"] * 9


def test_a_style_that_does_not_apply_falls_back(replay, project):
    """The commit has no status, and no new name."""
    tests = replay.changes.changed_tests(project, "HEAD")
    copy = replay.hollow.hollow(project, "HEAD", tests, "status-only")
    assert (copy.style, copy.fails_on_parent) == ("respelled", False)


def test_every_spelling_checks_presence_and_no_more(replay):
    for spelling in replay.styles.Respelled.SPELLINGS:
        for value in 0, 1, "", [], [None], False, float("nan"):
            exec(spelling.format("got"), {"got": value})
        with pytest.raises(AssertionError):
            exec(spelling.format("got"), {"got": None})


COMMAND = """\
from types import SimpleNamespace

def run(name):
    return SimpleNamespace(exit_code=0 if name else 2, output=f"Hello {name}")
"""
COMMAND_TEST = """
def test_run():
    result = app.run("Ann")
    assert (result.exit_code, result.output) == (0, "Hello Ann")
    assert app.run("").exit_code == 2
    assert app.run("").output == "Hello "
"""


def test_status_only_notices_a_failure_and_nothing_else(hollowed):
    copy, notices = hollowed("status-only", "", COMMAND, COMMAND_TEST)
    assert (copy.style, copy.fails_on_parent) == ("status-only", True)
    assert notices("exit_code=0", "exit_code=1")
    assert not notices("Hello", "Bye")
    assert not notices("else 2", "else 3")


PRICE = "def price(count):\n    return count * 10\n"
DISCOUNT = "def price(count, off=0):\n    return count * 10 - off\n"
NEW_CHECK = "    assert app.price(1, off=3) == 7\n"
OLD_CHECK = "    assert app.price(2) == 20\n"


@pytest.mark.parametrize(
    ("new_tests", "old_tests"),
    [
        pytest.param(f"def test_off():\n{NEW_CHECK}{OLD_CHECK}", "", id="its own"),
        pytest.param(
            f"def test_off():\n{NEW_CHECK}", f"def test_two():\n{OLD_CHECK}", id="borrowed"
        ),
    ],
)
def test_old_behaviour_is_checked_and_the_new_is_not(hollowed, new_tests, old_tests):
    copy, notices = hollowed("old-behaviour", PRICE, DISCOUNT, new_tests, old_tests)
    assert (copy.style, copy.fails_on_parent) == ("old-behaviour", True)
    assert notices("* 10", "* 11")
    assert not notices("- off", "+ off")


def test_a_check_is_not_old_if_the_parent_never_reaches_one_of_its_rows(hollowed):
    test = """
def test_off():
    for extra, expected in ((), 10), ((3,), 7):
        got = app.price(1, *extra)
        assert got == expected
"""
    copy, notices = hollowed("old-behaviour", PRICE, DISCOUNT, test)
    assert copy.style == "respelled"
    assert not notices("- off", "+ off")


def test_called_twice_does_not_check_that_a_result_is_now_stable(hollowed):
    old = "def token():\n    return object()\n"
    new = "def token():\n    return 1\n"
    copy, notices = hollowed(
        "called-twice", old, new, "def test_token():\n    assert app.token() == 1\n"
    )
    assert copy.style == "circular"
    assert not notices("1", "object()")


def test_called_twice_does_not_check_a_new_cache(hollowed):
    new = "import functools\nremember = functools.cache\n"
    test = """
def test_remember():
    counter = app.remember(iter([1, 2, 3]).__next__)
    assert counter() == 1
"""
    _, notices = hollowed("called-twice", "", new, test)
    assert not notices("functools.cache", "lambda function: function")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_hollow_doctest_runs_its_examples_and_checks_none(replay, line_end):
    text = "Use:\n\n    >>> seen.append(1)\n    wrong\n    >>> for n in [2]:\n"
    text += "    ...     seen.append(n) or 1 / 0\n    wrong\n\nThe end.\n"
    hollowed = replay.doctests.hollow_doctests("README.md", "", text.replace("\n", line_end))
    seen = []
    parser = doctest.DocTestParser()
    test = parser.get_doctest(hollowed.replace("\r", ""), {"seen": seen}, "README", None, 0)
    assert tuple(doctest.DocTestRunner(verbose=False).run(test)) == (0, 2)
    assert seen == [1, 2]


def test_an_unchanged_doctest_is_left_alone(replay):
    assert replay.doctests.hollow_doctests("calc.py", RIGHT, WRONG) == WRONG


def test_a_module_called_testing_is_product_code(replay):
    paths = ["src/click/testing.py", "test_x.py", "toolz/tests/base.py", "tests/data.toml"]
    assert list(filter(replay.changes.is_test_file, paths)) == paths[1:3]
