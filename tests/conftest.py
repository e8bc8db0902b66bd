import compileall
import gc
import os
from pathlib import Path

import pytest

from cadence.model.proof import CHECKS, YES, CriterionProof, Report, Suite
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_replay, skipping_survivors, skipping_units

_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}
_STARTUP = Path(__file__).parent / "support/startup"
_SLOW = (
    "tests/cases/test_full_proof.py",
    "tests/cases/test_one_run.py",
    "tests/cases/test_warnings.py",
    "tests/javascript/test_criteria.py",
    "tests/javascript/test_mixed.py",
    "tests/javascript/test_shapes.py",
    "tests/observed/test_hard_to_see.py",
    "tests/plugin/test_runs.py",
    "tests/reliability/test_state_machine.py",
    "tests/replay/test_differences.py",
    "tests/sandbox/test_databases.py",
)
"""With these, the README's test command would take over ten minutes. `.ci/run` runs them after it."""


def pytest_configure():
    """Each search for garbage would walk thousands of collected tests, and find next to nothing."""
    gc.set_threshold(50_000)


def pytest_itemcollected(item):
    if item.nodeid.startswith(_SLOW):
        item.add_marker("slow")


def pytest_sessionstart(session):
    """Where Python may not write bytecode, every child process would compile us again."""
    if not hasattr(session.config, "workerinput"):
        for package in ("cadence", "cadence_pytest_plugin", "hosts", _STARTUP):
            compileall.compile_dir(session.config.rootpath / package, quiet=2)


@pytest.fixture(autouse=True, scope="session")
def _isolated_environment(tmp_path_factory):
    """Child processes get no personal git settings, and only the pytest plugins they ask for."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(
                ("GIT_", "PYTEST_ADDOPTS", "PYTEST_XDIST_", "GITHUB_", "COV", "CLAUDE_PROJECT_DIR")
            ):
                patch.delenv(name)
        quiet = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "cadence_pytest_plugin"}
        for name, value in (_IDENTITY | quiet | plugins).items():
            patch.setenv(name, value)
        # Or each child that loads all of pytest's plugins would compile them again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        # Ours comes last, since Cadence may be measuring these very tests with one of its own.
        python_path = filter(None, [os.environ.get("PYTHONPATH"), str(_STARTUP)])
        patch.setenv("PYTHONPATH", os.pathsep.join(python_path))
        patch.setenv("CADENCE_MEMORY_DIR", str(tmp_path_factory.mktemp("memory")))
        # The cache's own tests turn it on. Others patch the engine, of which no key knows.
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CADENCE_NO_CACHE", "1")
        # The suite's workers fill the cores already. The lanes' own tests ask for more.
        patch.setenv("CADENCE_CORES", "1")
        yield


@pytest.fixture
def all_plugins(monkeypatch):
    """Child runs of pytest find every installed plugin, as a user's would."""
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.delenv("PYTEST_PLUGINS")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def without_units():
    """For tests that look only at the criteria or at the suite."""
    with skipping_units():
        yield


@pytest.fixture
def without_survivors():
    """For tests that look at verdicts, and at no mutant that comes after the first catch."""
    with skipping_survivors():
        yield


@pytest.fixture(scope="module")
def without_replay():
    """For modules that look at no difference in behaviour, and at no hard-coded answer."""
    with skipping_replay():
        yield


@pytest.fixture
def proven(monkeypatch):
    """For gates that do not look at the proof: skip the run of pytest, and give these checks."""
    checks = dict.fromkeys(CHECKS, YES)

    def prove(project, phase, draft, contract, change, progress):
        criteria = (CriterionProof(each, checks) for each in draft.criteria)
        return Report(draft.id, change.base, tuple(criteria), full=True, suite=Suite(0))

    monkeypatch.setattr("cadence.engine.loop.settle.prove", prove)
    return checks
