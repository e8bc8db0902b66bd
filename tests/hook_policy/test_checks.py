import json
import shlex
import sys

import pytest

from tests.support.agent import building

LINT = json.dumps(f"{shlex.quote(sys.executable)} -m ruff check --no-cache --no-fix --select F")
LEVELS = {"off": (False, False), "advisory": (True, False), "blocking": (True, True)}


def firmness(reply, words):
    return words in reply.heard, reply.decision in ("deny", "block")


@pytest.mark.parametrize("level", LEVELS)
def test_lint_reports_on_the_edited_file_alone(repo, claude, level):
    config = f'[checks]\nlint = "{level}"\nlint_commands = {{"*.py" = {LINT}}}\n'
    building(repo, config=config, files="`**`").write({"src/other.py": "import sys\n"})
    reply = claude.edit("-a; touch $(b).py", "import os\n")
    assert firmness(reply, "`os` imported but unused") == LEVELS[level]
    assert "sys" not in reply.heard.replace(sys.executable, "")
    assert repo.read("-a; touch $(b).py") == "import os\n"
    assert claude.edit("src/calc.py") == {}


def test_a_missing_linter_is_not_a_pass(repo, claude):
    building(repo, config='[checks.lint_commands]\n"*.py" = "no-such-linter"\n')
    assert "not found" in claude.edit("src/calc.py").heard


@pytest.mark.parametrize("level", LEVELS)
def test_a_push_is_held_to_the_evidence_and_the_command(repo, agent, level):
    building(repo, config=f'[checks]\npush = "{level}"\npush_command = "echo red; false"\n')
    reply = agent.before_shell("true && git -C . push")
    assert firmness(reply, "failed:\nred") == firmness(reply, "AC-1") == LEVELS[level]
    assert agent.before_shell("echo git push") == {}


def test_a_doc_must_follow_its_code(repo, claude):
    config = '[checks]\ndocs = "blocking"\ndocs_map = {"src/calc.py" = "docs/calc.md"}\n'
    building(repo, config=config)
    assert claude.stop() == {}
    repo.write({"src/calc.py": "x = 1\n"})
    assert firmness(claude.stop(), "src/calc.py changed and docs/calc.md did not") == (True, True)
    repo.write({"docs/calc.md": "New.\n"})
    assert claude.stop() == {}


def test_the_memory_budget_counts_the_files_and_our_brief(repo, claude):
    building(repo, config='[checks]\nmemory = "blocking"\nmemory_bytes = 1000\n', files="`*.md`")
    repo.write({"AGENTS.md": "x" * 600})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert "budget" not in claude.start().heard
    assert firmness(claude.edit("AGENTS.md", "x" * 950), "over the budget") == (True, True)
    assert "injected context" in claude.start().heard


def test_the_memory_budget_counts_the_override_that_codex_reads(repo, codex):
    config = '[checks]\nmemory = "advisory"\nmemory_bytes = 1000\n'
    repo.write({".cadence/config.toml": config, "AGENTS.md": "x", "AGENTS.override.md": "x" * 2000})
    assert "(AGENTS.override.md 2,000, injected" in codex.start().heard
