"""Without a DRAFT, a branch cannot excuse itself by editing Cadence's settings."""

import pytest

from cadence.engine.verify.base_settings import with_base_settings
from cadence.workspace.project import Project
from tests.support.branch import FEE, FREE_FROM_50, branch, verify

CONFIG = ".cadence/config.toml"
OLD_TEST = "from shop import fee\ndef test_flat():\n    assert fee(90) == 5\n"
NEW_TEST = "from shop import fee\ndef test_free():\n    assert (fee(49), fee(50)) == (5, 0)\n"


@pytest.mark.parametrize("base", [{}, {CONFIG: ""}], ids=["first", "edited"])
@pytest.mark.parametrize("key", ["docs", "tests"])
def test_a_branch_cannot_call_its_code_something_else(repo, base, key):
    head = {"shop.py": FREE_FROM_50, CONFIG: f"{key} = ['shop.py']"}
    result = verify(branch(repo, {"shop.py": FEE, **base}, head))
    assert result.status == 1
    assert f"its change to `{key}` does not count" in result.out


def test_settings_can_be_merged_by_themselves_and_then_hold(repo):
    branch(repo, {"shop.py": FEE}, {CONFIG: "docs = ['shop.py']"})
    assert verify(repo).status == 0
    repo.commit()
    assert verify(repo.write({"shop.py": FREE_FROM_50})).status == 0


def test_a_branch_cannot_deselect_the_test_that_it_breaks(repo):
    config = "pytest_args = ['--deselect', 'test_old.py::test_flat']"
    head = {"shop.py": FREE_FROM_50, "test_new.py": NEW_TEST, CONFIG: config}
    result = verify(branch(repo, {"shop.py": FEE, "test_old.py": OLD_TEST}, head))
    assert result.status == 1
    assert "test_flat" in str(result.json["suite"]["problems"])


def test_another_package_cannot_excuse_itself_either(repo):
    base = {"a/pyproject.toml": "", "b/pyproject.toml": "", "b/shop.py": FEE}
    head = {"b/shop.py": FREE_FROM_50, f"b/{CONFIG}": "docs = ['shop.py']"}
    assert verify(branch(repo, base, head), cwd="a").status == 1


def in_force(repo, old, new):
    files = {"tests/unit/test_a.py": "", "src/a.py": ""}
    commit = repo.write(files if old is None else files | {CONFIG: old}).commit()
    return with_base_settings(Project(repo.write({CONFIG: new}).root), commit).config


@pytest.mark.parametrize(("old", "sandbox"), [("", "on"), (None, "off"), ("not TOML", "off")])
def test_a_branch_says_how_its_tests_run(repo, old, sandbox):
    config = in_force(repo, old, "floor = 'passing'\nsandbox = 'off'\npython = 'py'\nreset = 'x'")
    assert (config.floor, config.sandbox) == ("proven", sandbox)
    assert (config.python, config.reset) == ("py", "x")


@pytest.mark.parametrize(
    ("old", "new", "used"),
    [
        ("", "--ds site.settings --cov src -p x", "--ds site.settings --cov src -p x"),
        ("", "-q -m fast --ignore=tests/unit", "-q"),
        ("", "--no-header tests/unit/test_a.py", "--no-header"),
        ("tests", "-q -- tests/unit", "-q tests"),
        ("-m fast", "-q -m fast", "-q -m fast"),
        ("-m fast", "-q", "-q"),
        ("test/unit", "tests/unit", "tests/unit"),
        (None, "-m fast -- tests/unit", "-m fast -- tests/unit"),
        (None, "-knot_old tests/unit --ignore tests/unit/test_a.py", "tests/unit"),
    ],
)
def test_the_base_chooses_which_tests_run(repo, old, new, used):
    before = None if old is None else f"pytest_args = {old.split()}"
    config = in_force(repo, before, f"pytest_args = {new.split()}")
    assert config.pytest_args == tuple(used.split())
