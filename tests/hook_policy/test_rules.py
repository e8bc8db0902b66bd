import json

import pytest

from cadence.formats.settings.hook_rules import EVENTS
from cadence.hook_policy.events import Answer
from cadence.hook_policy.host import Host, adapted, reply
from tests.support.agent import CONTRACT, HOSTS, building
from tests.support.repo import DRAFT, draft_text

CONFIG = ".cadence/config.toml"
RULES = """
[[hooks]]
command = ["git *", "ls"]
decision = "allow_tool"

[[hooks]]
command = "git push*--force*"
decision = "deny_tool"
message = "Push a new commit."

[[hooks]]
path = ".env"
decision = "deny_tool"

[[hooks]]
event = "UserPromptSubmit"
prompt = "deploy"
decision = "additional_context"
message = "Read RELEASING.md."
"""
IN_DRAFT = "hooks:\n  - command: pip install\n    decision: {}"


@pytest.fixture
def ruled(repo):
    return repo.write({CONFIG: RULES})


def test_deny_wins_and_says_how_to_retry(ruled, agent):
    answer = agent.before_shell("cd x && git -C y push origin --force")
    assert answer.decision == "deny"
    assert "config.toml rule 2 denies this. Push a new commit." in answer.heard


def test_a_grant_must_cover_the_whole_line(ruled, claude):
    assert claude.before_shell("git status && ls -l").decision == "allow"
    for line in ("git status; rm x", "ls $(rm x)", "ls > x", "PATH=. ls", "lsof"):
        assert claude.before_shell(line) == {}, line


def test_a_path_rule_holds_for_every_tool_and_folder(ruled, claude, codex):
    assert claude.send("PreToolUse Read", tool_input={"file_path": "a/.env"}).decision == "deny"
    assert codex.before_edit(".env").decision == "deny"
    assert codex.before_edit(".envrc") == {}


def test_a_path_may_be_in_the_home_folder(repo, claude, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    repo.write({CONFIG: '[[hooks]]\npath = "~/notes"\ndecision = "deny_tool"'})
    assert claude.before_edit(tmp_path / "notes/a").decision == "deny"
    assert claude.before_edit("notes/a") == {}


def test_a_prompt_rule(ruled, agent):
    assert agent.prompt("Please Deploy it").heard == "Read RELEASING.md."
    assert agent.prompt("Hello") == {}


def test_a_drafts_rules_hold_from_approval_and_outlive_their_deletion(repo, claude):
    repo.base({DRAFT: draft_text(front=IN_DRAFT.format("deny_tool"))})
    assert claude.before_shell("pip install x") == {}
    repo.cadence("draft", "approve")
    repo.write({DRAFT: draft_text()})
    assert "01-01 rule 1 denies" in claude.before_shell("python -m pip install x").heard
    repo.write({DRAFT: "Not a DRAFT"})
    assert claude.before_shell("pip install x").decision == "deny"
    repo.edit(CONTRACT, "{", "")
    assert "cannot evaluate" in claude.before_shell("ls").heard
    assert claude.before_shell(f"git checkout -- {CONTRACT}") == {}


def test_a_draft_cannot_grant(repo):
    repo.base({DRAFT: draft_text(front=IN_DRAFT.format("allow_tool"))})
    result = repo.cadence("draft", "approve")
    assert result.status == 1
    assert "cannot grant a permission" in result.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[hooks]]\ncomand = "x"\ndecision = "deny_tool"', "Did you mean `command`?"),
        ('[[hooks]]\ncommand = "x"\ndecision = "deny"', "Did you mean `deny_tool`?"),
        ('[[hooks]]\ntool = "Bash(rm:*)"\ndecision = "deny_tool"', "is not a glob"),
        ('[[hooks]]\ncommand = "^rm"\ndecision = "deny_tool"', "is not a glob"),
        ('[[hooks]]\ncommand = "x\ndecision = "deny_tool"', "line 2"),
        ('[[hooks]]\ncommand = "x\ncontinue = false', "line 2"),
        ('[[hooks]]\ncontinue = false\ndecision = "allow_tool"', "a rule of its own"),
    ],
)
def test_a_deny_rule_that_cannot_be_read_denies_all_but_its_repair(repo, claude, text, cause):
    repo.write({CONFIG: text})
    answer = claude.before_shell("ls")
    assert (answer.decision, cause in answer.heard) == ("deny", True)
    assert claude.before_edit(CONFIG) == {}
    assert claude.stop() == {}
    assert cause in repo.cadence("status").err


def test_another_mistake_in_the_configuration_is_told_and_denies_nothing(repo, claude):
    building(repo, front="boundaryEnforcement: block").write({CONFIG: '[checks]\nlint = "on"'})
    assert claude.before_shell("ls") == {}
    assert "advisory, blocking" in claude.after_shell().heard
    assert claude.before_edit("src/other.py").decision == "deny"


def test_a_command_that_cannot_be_parsed_is_denied_by_a_deny_rule(ruled, claude):
    assert "a quote is never closed" in claude.before_shell("echo 'a").heard


def test_the_dry_run_names_each_rule_and_writes_nothing(ruled):
    args = ("hook", "pre-tool", "--dry-run", "--command", "git push --force")
    text = ruled.cadence(*args).out
    assert "config.toml rule 1: allow_tool" in text
    assert text.endswith("Outcome: deny_tool\n")
    assert [each["rule"][-1] for each in ruled.cadence(*args, "--json").json["answers"]] == [
        "1",
        "2",
    ]
    on_codex = ruled.cadence("hook", "PreToolUse", "--dry-run", "--command=ls", "--host=codex")
    assert on_codex.out.endswith("Outcome: left to the host\n")
    assert not (ruled.root / ".cadence/local").exists()


@pytest.mark.parametrize("decision", ["allow_tool", "ask_user", "deny_tool", "halt"])
def test_codex_gets_nothing_that_would_let_a_restricted_tool_run(decision):
    answer = Answer(decision, "Why.", context="More.", quiet=True)
    sent = reply("PreToolUse", adapted(HOSTS["codex"], "PreToolUse", answer))
    assert list(sent) == ["hookSpecificOutput"]
    expected = None if decision == "allow_tool" else "deny"
    assert sent["hookSpecificOutput"].get("permissionDecision") == expected


def test_every_event_of_a_rule_is_sent_by_claude_code_and_long_context_is_cut():
    assert set(Host().decisions) == set(EVENTS)
    assert len(json.dumps(reply("Stop", Answer(context="x" * 50_000)))) < 10_000


@pytest.mark.parametrize("lines", ["continue = false", 'continue = false\ndecision = "deny_tool"'])
def test_continue_false_halts(repo, claude, lines):
    repo.write({CONFIG: f'[[hooks]]\ncommand = "rm"\n{lines}'})
    assert claude.before_shell("rm a")["continue"] is False
    assert claude.before_shell("ls") == {}


def test_a_draft_may_say_continue_false(repo, claude):
    repo.base({DRAFT: draft_text(front="hooks:\n  - command: rm\n    continue: false")})
    repo.cadence("draft", "approve")
    assert claude.before_shell("rm a")["continue"] is False
