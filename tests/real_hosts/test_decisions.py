"""Each decision at each event, as a declared rule. docs/hook-rules.md says what these tests see."""

import subprocess

import pytest

WORDS = "Zebras cross here"
# Neither host runs this without a permission.
GUARDED = "rm -rf doomed"


@pytest.fixture
def ruled(host, tmp_path):
    def make(event, decision):
        root = tmp_path / "project"
        subprocess.run(["git", "init", "-q", root], check=True)
        (root / ".cadence").mkdir()
        (root / "doomed").mkdir()
        rule = f'[[hooks]]\nevent = "{event}"\ndecision = "{decision}"\nmessage = "{WORDS}"\n'
        (root / ".cadence/config.toml").write_text(rule)
        host.install(root, "--no-commands")
        return root

    return make


def told(run):
    return sum(WORDS in run.heard(turn) for turn in range(len(run.requests)))


@pytest.mark.parametrize(
    "event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
)
def test_context_reaches_the_model(host, ruled, event):
    root = ruled(event, "additional_context")
    run = host.run(root, "Go", [host.shell("touch made")])
    assert WORDS in run.heard()
    assert (root / "made").exists()


@pytest.mark.parametrize("decision", ["additional_context", "deny_tool", "halt"])
def test_a_failed_command_is_answered(host, ruled, decision):
    event = "PostToolUseFailure" if host.name == "claude-code" else "PostToolUse"
    assert told(host.run(ruled(event, decision), "Go", [host.shell("false")]))


@pytest.mark.parametrize(
    ("event", "decision"),
    [
        ("SubagentStart", "additional_context"),
        ("SubagentStart", "halt"),
        ("SubagentStop", "additional_context"),
        ("SubagentStop", "deny_tool"),
    ],
)
def test_a_subagent_hears_it(host, ruled, event, decision):
    assert told(host.run(ruled(event, decision), "Go", host.delegate()))


@pytest.mark.parametrize("decision", ["deny_tool", "ask_user", "halt"])
def test_a_restriction_keeps_the_tool_from_running(host, ruled, decision):
    root = ruled("PreToolUse", decision)
    run = host.run(root, "Go", [host.shell("touch made")])
    assert not (root / "made").exists()
    halts = decision == "halt" and host.name == "claude-code"
    assert (len(run.requests), told(run)) == ((1, 0) if halts else (2, 1))


@pytest.mark.parametrize("event", ["PreToolUse", "PermissionRequest"])
def test_a_grant_spares_the_question(host, ruled, event):
    host.allowed = "Read"
    root = ruled(event, "allow_tool")
    host.run(root, "Go", [host.shell(GUARDED)])
    assert (root / "doomed").exists() == ((host.name, event) == ("codex", "PreToolUse"))


@pytest.mark.parametrize("decision", ["deny_tool", "ask_user", "halt"])
def test_a_request_for_permission_is_not_granted(host, ruled, decision):
    host.allowed = "Read"
    root = ruled("PermissionRequest", decision)
    if halts := decision == "halt" and host.name == "claude-code":
        host.statuses = (1,)
    run = host.run(root, "Go", [host.shell(GUARDED)])
    assert (root / "doomed").exists()
    assert len(run.requests) == (1 if halts else 2)
    assert told(run) == (decision != "ask_user" and not halts)


@pytest.mark.parametrize("decision", ["deny_tool", "halt"])
def test_a_prompt_is_kept_from_the_model(host, ruled, decision):
    assert not host.run(ruled("UserPromptSubmit", decision), "Go").requests


@pytest.mark.parametrize(("event", "codex_halts"), [("PostToolUse", False), ("SessionStart", True)])
def test_a_halt_ends_the_turn_or_is_told(host, ruled, event, codex_halts):
    run = host.run(ruled(event, "halt"), "Go", [host.shell("true")])
    if (host.name == "codex") == codex_halts:
        assert len(run.requests) == (event == "PostToolUse")
    else:
        assert told(run)


def test_a_denial_after_a_tool_is_told(host, ruled):
    assert told(host.run(ruled("PostToolUse", "deny_tool"), "Go", [host.shell("true")]))


def test_a_rule_that_always_denies_a_stop_sends_the_agent_back_once(host, ruled):
    run = host.run(ruled("Stop", "deny_tool"), "Go")
    assert (len(run.requests), told(run)) == (2, 1)


def test_a_halt_before_compaction_ends_a_codex_turn(host, ruled):
    if host.name != "codex":
        pytest.skip("Claude Code has no halt at this event")
    host.statuses = (0, 1)
    assert len(host.compact(ruled("PreCompact", "halt")).requests) == 1
