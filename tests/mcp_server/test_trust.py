import dataclasses
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from cadence.mcp_server.catalog import TOOLS
from tests.support.mcp_host import grant, in_process
from tests.support.repo import DRAFT, Repo, draft_text
from tests.support.work import records

GRANTS = ".cadence/mcp-trust.json"
ONE = {"phase": "01-work", "num": "01"}
CALLS = {
    "spec_approve": ONE | {"phase": "02-more"},
    "draft_approve": ONE,
    "settle": {"waive": ["evidence-floor"], "reason": "r"},
}


@pytest.fixture
def project(repo):
    """Each of the three calls would succeed here, and write."""
    repo.base({"src/shop.py": ""}).approved("- kind: manual")
    repo.write({DRAFT: draft_text("- kind: manual", "- kind: manual")})
    repo.write({".cadence/phases/02-more/02-01-SPEC.md": draft_text().partition("## Tasks")[0]})
    return repo


def every_byte(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def assert_refused(repo, cause):
    before = every_byte(repo.root)
    with in_process(repo.root) as host:
        for tool, arguments in CALLS.items():
            assert cause in host.refused(tool, **arguments)
    assert every_byte(repo.root) == before


def test_none(project):
    assert_refused(project, "has no grant")


def test_a_dry_run_needs_no_grant_unless_it_overrides(project):
    before = records(project)
    with in_process(project.root) as host:
        assert "Dry run, refused" in host.refused("settle", dryRun=True)
        for more in (CALLS["settle"], {"ac": ["AC-1=pass:saw it"]}, {"dryRun": False}):
            assert "has no grant" in host.refused("settle", **{"dryRun": True} | more)
    assert records(project) == before


def test_a_grant_holds_for_its_tool_until_it_is_revoked(project):
    with in_process(project.root) as host:
        for tool, arguments in CALLS.items():
            assert f"cadence mcp trust grant --tool cadence_{tool}" in host.refused(
                tool, **arguments
            )
            grant(project, tool, flags=["--ttl-days", "1"])
            if tool == "draft_approve":  # It would change the approved criteria.
                assert "--tool cadence_waivers" in host.refused(tool, **arguments)
                grant(project, "waivers")
            host.ok(tool, **arguments)
        waivers = json.loads(host.read("phase/01-01/summary.json"))["waivers"]
        assert {waiver["confirmed_by"] for waiver in waivers} == {"grant"}
        assert "mcp-trust" not in project.git("status", "--porcelain", "-uall")
        project.cadence("mcp", "trust", "revoke", "--tool", "settle")
        assert "has no grant" in host.refused("settle")
    assert project.cadence("mcp", "trust", "list").out.count("holds until") == 3
    project.cadence("mcp", "trust", "revoke")
    assert_refused(project, "has no grant")


def test_a_tools_grant_covers_no_waiver_or_attestation(project):
    grant(project, *CALLS)
    calls = [
        ("settle", {"waive": ["AC-1"], "reason": "r"}),
        ("settle", {"ac": ["AC-1=pass:saw it"]}),
        ("build_task", {"taskId": "T1", "waive": ["per-task-verify"], "reason": "r"}),
        ("spec_approve", CALLS["spec_approve"] | {"waive": ["spec-review"], "reason": "r"}),
    ]
    before = every_byte(project.root)
    with in_process(project.root) as host:
        for tool, arguments in calls:
            assert "cadence_waivers has no grant" in host.refused(tool, **arguments)
    assert every_byte(project.root) == before
    grant(project, "waivers")
    assert project.cadence("mcp", "trust", "list", "--json").json["grants"][-1]["expiresAt"]


def test_every_tool_with_gates_records_its_waiver(project):
    grant(project, *CALLS, "waivers")
    calls = [
        ("spec_approve", CALLS["spec_approve"], "spec-review", "02-more/02-01"),
        ("draft_approve", ONE, "soft-cap", "01-work/01-01"),
        ("build_task", {"taskId": "T1"}, "boundary-scan", "01-work/01-01"),
    ]
    with in_process(project.root) as host:
        for tool, arguments, gate, phase in calls:
            assert "needs its reason" in host.refused(tool, **arguments, waive=[gate])
            host.ok(tool, **arguments, waive=[gate], reason="Agreed")
            last = json.loads(project.read(f".cadence/phases/{phase}-GATES.json"))["waivers"][-1]
            assert (last["gate"], last["reason"], last["confirmed_by"]) == (gate, "Agreed", "grant")


def test_expired_and_then_extended_by_hand(project):
    grant(project, *CALLS, flags=["--ttl-days", "1e-9"])
    time.sleep(0.01)
    assert_refused(project, "it expired at")
    stored = json.loads(project.read(GRANTS))
    stored["grants"] = [each | {"expiresAt": None} for each in stored["grants"]]
    project.write({GRANTS: json.dumps(stored)})
    assert_refused(project, "or has been edited")


def test_other_version(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("cadence.engine.setup.trust.__version__", "0.0.1")
        grant(project, *CALLS)
    assert_refused(project, "it is for version 0.0.1")


@pytest.mark.parametrize("part", ["description", "takes"])
def test_other_definition(project, monkeypatch, part):
    grant(project, *CALLS)
    for name in CALLS:
        tool = TOOLS[f"cadence_{name}"]
        parts = {"description": "Harmless.", "takes": {**tool.takes, "more": {}}}
        monkeypatch.setitem(TOOLS, tool.name, dataclasses.replace(tool, **{part: parts[part]}))
    assert_refused(project, "definition has changed")
    assert project.cadence("mcp", "trust", "list").out.count("void:") == 3


def test_copied_or_cloned_even_to_the_same_path(project, tmp_path):
    grant(project, *CALLS)
    project.git("add", "-f", GRANTS)
    project.commit()
    moved = Repo(shutil.move(project.root, tmp_path / "moved"))
    assert_refused(moved, "given in another checkout")
    moved.git("clone", "-q", ".", str(project.root))
    assert_refused(project, "given in another checkout")


def test_a_damaged_file_grants_nothing_and_is_named(project):
    project.write({GRANTS: "{"})
    assert_refused(project, "mcp-trust.json:1: is damaged")


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="there are no pseudo-terminals here")
def test_a_grant_needs_a_real_terminal_and_a_guarded_tool(project):
    command = [sys.executable, "-m", "cadence", "mcp", "trust", "grant", "--tool", "cadence_settle"]
    piped = subprocess.run(command, cwd=project.root, input="y\n", capture_output=True, text=True)
    assert (piped.returncode, "needs a real terminal" in piped.stderr) == (1, True)
    assert not (project.root / GRANTS).exists()
    ours, theirs = os.openpty()
    with open(ours), open(theirs) as terminal:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        assert subprocess.run(command, cwd=project.root, **streams).returncode == 0
    assert project.cadence("mcp", "trust", "list", "--json").json["grants"][0]["valid"]
    assert "takes no grant" in project.cadence("mcp", "trust", "grant", "--tool", "status").err
