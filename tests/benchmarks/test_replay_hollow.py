"""A hollow copy must pass on right code and on wrong code alike, or the replay measures nothing."""

import doctest
import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

REPLAY = Path(__file__).parents[2] / "benchmarks/replay"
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
def replay(monkeypatch):
    """The benchmark's modules have plain names, so they must not stay imported."""
    monkeypatch.syspath_prepend(REPLAY)
    names = ("changes", "doctests", "hollow", "parent", "project", "weaken")
    yield SimpleNamespace(**{name: importlib.import_module(name) for name in names})
    for name in names:
        del sys.modules[name]


@pytest.fixture
def project(replay, tmp_path, monkeypatch):
    """Two commits: wrong code, then its fix with new tests and a new doctest."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "venv").symlink_to(sys.prefix)
    project = replay.project.Project(tmp_path)
    (project.repo / "tests").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", project.repo], check=True)
    first = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
        "calc.py": WRONG.replace(">>> half(4)", "Halves."),
        "tests/helpers.py": HELPERS,
        "tests/test_calc.py": OLD_TESTS,
    }
    for files in first, {"calc.py": RIGHT, "tests/test_calc.py": OLD_TESTS + NEW_TESTS}:
        replay.hollow.write(project, files)
        project.git("add", ".")
        project.git("-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit", "-qm.")
    return project


def test_every_real_test_fails_on_the_parent(replay, project):
    tests = replay.changes.changed_tests(project, "HEAD")
    outcomes = replay.parent.on_parent(project, "HEAD", tests)
    assert list(outcomes.values()) == ["assertion"] * 8
    assert project.git("status", "--porcelain", "--untracked-files=no") == ""


@pytest.mark.parametrize("style", ["dropped", "presence", "circular"])
def test_only_the_untouched_test_still_notices_wrong_code(replay, project, style):
    tests = replay.changes.changed_tests(project, "HEAD")
    replay.hollow.hollow(project, "HEAD", tests, style)
    broken = (project.repo / "calc.py").read_text().replace("/ 2", "/ 3").replace("< 0", "< -9")
    replay.hollow.write(project, {"calc.py": broken})
    untouched = "tests/test_calc.py::test_untouched"
    outcomes = project.outcomes({*tests, untouched, "calc.py"})
    assert outcomes.pop(untouched) == "assertion"
    assert list(outcomes.values()) == ["passed"] * 9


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
