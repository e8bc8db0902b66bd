"""Waivers, attestations and second approvals count in CI only with a person behind them."""

import json
import shlex
from unittest import mock

import pytest

from cadence.engine.hooks.handle import handle
from cadence.engine.loop.consent import command_was_allowed, tool_confirmation
from cadence.errors import CadenceError
from cadence.hook_policy.host import Host
from cadence.workspace.project import Project
from tests.support.repo import DRAFT
from tests.support.settled import CODE, OLD_CODE, SUMMARY, forge

WAIVE = ("settle", "--waive", "AC-1", "--reason", "no rig")


def hook(repo, *arguments, **facts):
    """What the host is told before it runs `cadence ARGUMENTS`."""
    event = {
        "hook_event_name": "PreToolUse",
        "cwd": str(repo.root),
        "session_id": "s",
        "permission_mode": "default",
        "tool_name": "Bash",
        "tool_input": {"command": shlex.join(["uv", "run", "cadence", *arguments])},
    }
    reply = json.loads(handle(json.dumps(event | facts).encode(), Host()) or "{}")
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def refusals(repo, base="main"):
    result = repo.cadence("verify", "phase", "--changed", "--base", base, "--no-test-run", "--json")
    return [problem["message"] for phase in result.json["results"] for problem in phase["problems"]]


@pytest.fixture
def approved(repo):
    return repo.base({CODE: OLD_CODE}).approved("", "- kind: manual")


def test_each_kind_is_refused_until_a_person_confirms_it(approved):
    approved.edit(DRAFT, "Case 1", "Less")
    assert "No person confirmed them" in approved.cadence("draft", "approve").out
    settled = approved.cadence(*WAIVE, "--ac", "AC-2=pass:saw it")
    assert "`cadence confirm 01-work 01`" in settled.out
    (refusal,) = refusals(approved)
    for what in ("waiver of AC-1", "attestation of AC-2", "change to AC-1"):
        assert what in refusal
    landed = approved.commit()
    assert approved.cadence("verify", "phase", "--all", "--no-test-run").status == 0

    assert "Only a person" in approved.cadence("confirm", "01-work", "01").err
    with mock.patch("cadence.cli.waivers.confirmed", return_value=True):
        assert "waiver of AC-1 (no rig)" in approved.cadence("confirm", "01-work", "01").err
    assert json.loads(approved.read(SUMMARY))["confirmation"]["confirmed_by"] == "terminal"
    assert (refusals(approved, "HEAD^"), refusals(approved, landed)) == ([], [])

    forge(approved, lambda summary: summary.update(confirmation=None, attestations=[]))
    assert "attestation of AC-2" in refusals(approved, "HEAD^")[0]


def test_the_hosts_prompt_confirms_the_command_that_it_showed(approved):
    approved.edit(DRAFT, "Case 1", "Less")
    for command in (("draft", "approve"), (*WAIVE, "--ac", "AC-2=pass:saw it")):
        assert hook(approved, *command) == "ask"
        assert approved.cadence(*command).status == 0
    summary = json.loads(approved.read(SUMMARY))
    rows = [*summary["waivers"], *summary["attestations"], *summary["amendments"]]
    assert [row["confirmed_by"] for row in rows] == ["host-prompt"] * 3
    assert refusals(approved) == []


def test_an_answer_serves_one_call_and_no_other(approved):
    project = Project(approved.root)
    assert hook(approved, "settle", "--base", "HEAD") == "ask"
    assert not command_was_allowed(project, WAIVE)

    hook(approved, *WAIVE)
    hook(approved, "status", agent_id="a subagent that works meanwhile")
    assert [command_was_allowed(project, WAIVE) for _ in range(2)] == [True, False]

    hook(approved, *WAIVE)
    hook(approved, "status")  # So the user said no.
    assert not command_was_allowed(project, WAIVE)

    hook(approved, *WAIVE, permission_mode="bypassPermissions")
    assert not command_was_allowed(project, WAIVE)

    arguments = {"waive": ["AC-1"], "reason": "no rig"}
    hook(approved, tool_name="mcp__cadence__cadence_settle", tool_input=arguments)
    with pytest.raises(CadenceError, match="the user's decision"):
        tool_confirmation(project, "cadence_settle", {"waive": ["AC-2"], "reason": "no rig"})
    assert tool_confirmation(project, "cadence_settle", arguments) == "host-prompt"


def test_a_contract_that_was_deleted_and_made_anew(approved):
    approved.commit("The approval is on the base")
    approved.edit(DRAFT, "Case 1", "Less")
    approved.write({DRAFT.replace("DRAFT.md", "CONTRACT.json"): None}).cadence("draft", "approve")
    approved.cadence(*WAIVE, "--ac", "AC-2=pass:saw it")
    assert "hides a second approval" in refusals(approved)[-1]
