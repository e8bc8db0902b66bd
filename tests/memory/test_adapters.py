"""`install --memory`: memory in the process of the loop's own hooks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cadence.memory.hook import EVENTS

CLAUDE = ("cadence-host-claude-code", ".claude/settings.json")
CODEX = ("cadence-host-codex", ".codex/hooks.json")
FAILURE = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2"}


def shell(agent, command, stdin=""):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": agent.repo.root, "capture_output": True, "text": True, "env": env}
    done = subprocess.run(command, shell=True, input=stdin, check=True, **options)
    return done.stdout


def install(agent, host, flags=""):
    """The one command of each event."""
    shell(agent, f"{host[0]} install --no-commands {flags}")
    hooks = json.loads(agent.repo.read(host[1]))["hooks"]
    return {name: entries[0]["hooks"][0]["command"] for name, entries in hooks.items()}


@pytest.mark.parametrize("flags", ["", "--cadence cadence"])
def test_one_hook_gives_both_briefs(agent, flags):
    agent.repo.approved()
    commands = install(agent, CLAUDE, f"--memory {flags}")
    assert set(EVENTS) <= set(commands)
    for name in ("PostToolUseFailure", "PostCompact", "SessionStart"):
        payload = agent.payload(name, compact_summary="Half way", **FAILURE)
        answer = shell(agent, commands[name], json.dumps(payload))
    context = json.loads(answer)["hookSpecificOutput"]["additionalContext"]
    assert all(text in context for text in ("DRAFT 01-01", "`make` fails", "Half way"))
    assert not (agent.repo.root / ".cadence/local/hooks/errors.log").exists()


def test_memory_is_off_until_asked_for_and_then_outlives_a_reinstall(agent):
    agent.memory.add("Sums are exact")
    start = json.dumps(agent.payload("SessionStart", source="clear"))
    for flags, is_on in (("", False), ("--memory", True), ("", True), ("--no-memory", False)):
        commands = install(agent, CODEX, flags)
        assert ("Sums are exact" in shell(agent, commands["SessionStart"], start)) == is_on
        assert ("PostCompact" in commands) == is_on
        assert not {"Setup", "StopFailure", "PostToolUseFailure"} & set(commands)
