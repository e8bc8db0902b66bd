"""The guards hold in whichever folder the agent stands."""

import pytest

from tests.support.agent import CONTRACT, Agent, building

NO_PIP = '[[hooks]]\ncommand = "pip"\ndecision = "deny_tool"\n'


@pytest.fixture
def inner(repo):
    """A repository inside the project's, as a submodule is."""
    building(repo, config=NO_PIP, boundaries="- DO NOT edit `src/other.py` or `vendor/`")
    repo.git("init", "-q", "vendor")
    return repo.root / "vendor"


def test_the_sessions_project_applies_where_no_other_does(repo, inner, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    repo.cadence("done", "T1")
    agent = Agent("claude-code", inner)
    assert agent.before_edit(f"../{CONTRACT}").decision == "deny"
    assert "vendor/lib.c is behind a boundary" in agent.before_edit("lib.c").heard
    assert agent.before_edit("../src/calc.py") == {}
    assert agent.before_shell(f"echo > ../{CONTRACT}").decision == "deny"
    assert agent.before_shell("make") == {}
    assert agent.stop().decision == "block"
    agent.cwd = tmp_path
    assert agent.before_shell("pip list").decision == "deny"


def test_a_project_guards_its_files_against_an_agent_that_stands_elsewhere(repo, inner, agent):
    agent.cwd = inner
    for _ in ("in no project", "in one of its own"):
        assert agent.before_edit(f"../{CONTRACT}").decision == "deny"
        assert "src/other.py is behind a boundary" in agent.before_edit("../src/other.py").heard
        assert agent.before_edit("../src/calc.py") == {}
        (inner / ".cadence").mkdir(exist_ok=True)


def test_another_project_grants_nothing(repo, tmp_path):
    repo.write({".cadence/config.toml": '[[hooks]]\npath = "**"\ndecision = "allow_tool"\n'})
    assert Agent("claude-code", repo.root).before_edit("a.py").decision == "allow"
    assert Agent("claude-code", tmp_path).before_edit(repo.root / "a.py") == {}
