import json
import os
import re
import subprocess
import sys

import pytest
from mcp import MCPError

from cadence.engine.planning.explanations import explain, terms
from cadence.formats.external import slash_commands
from cadence.mcp_server.brevity import compact, estimate
from tests.support.mcp_host import grant, in_process
from tests.support.repo import DRAFT

READING = "status progress next explain recommend resume"
WRITING = (
    "spec_new spec_approve draft_new draft_check draft_approve build_task settle handoff "
    "recommendation_add recommendation_promote recommendation_convert recommendation_archive "
    "milestone_propose verify_changes verify_coverage verify_phase doctor"
)


@pytest.fixture
def host(repo):
    repo.base({"src/shop.py": ""}).approved()
    with in_process(repo.root) as host:
        yield host


def test_every_tool_has_an_output_schema_and_a_read_only_hint(host):
    tools = host.ask("list_tools").tools
    hints = {each.name.removeprefix("cadence_"): each.annotations.read_only_hint for each in tools}
    wanted = dict.fromkeys(READING.split(), True) | dict.fromkeys(WRITING.split(), False)
    assert hints.items() >= wanted.items()
    harmless = [each.name for each in tools if each.annotations.destructive_hint is False]
    assert [name.removeprefix("cadence_") for name in harmless] == [
        *("spec_new", "draft_new", "draft_check", "recommendation_add")
    ]
    assert not [name for name in hints if name.startswith(("init", "config", "install", "trust"))]
    assert all(len(each.output_schema["properties"]) > 1 for each in tools)
    # The benchmark counts real tokens.
    sent = (each.model_dump_json(by_alias=True, exclude_none=True) for each in tools)
    assert sum(map(estimate, sent)) < 4000


def test_json_gives_what_the_cli_prints(host, repo):
    for tool in ("status", "next"):
        result = host.call(tool, json=True)
        printed = repo.cadence(tool, "--json").json
        assert json.loads(result.content[0].text) == result.structured_content == printed


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("build_task", {}, "'taskId' is a required"),
        ("build_task", {"taskID": "T1"}, "Did you mean `taskId`?"),
        ("build_task", {"taskId": "T1", "status": "FINE"}, "`status`: 'FINE' is not one of"),
        ("settle", {"force": True}, "has no argument `force`"),
        ("handoff", {"noStamp": None}, "It takes: label, force, noGit."),
        ("build_task", {"taskId": "T9"}, "no task `T9`"),
        ("draft_new", {"phase": "../../x", "num": "1"}, "cannot name a phase"),
        ("recommendation_convert", {"recId": "r", "toPhase": ".."}, "no phase `..`"),
    ],
)
def test_a_wrong_call_is_an_error_result_with_a_next_step(host, tool, arguments, cause):
    text = host.refused(tool, **arguments)
    assert cause in text
    assert "\nNext: " in text
    assert host.ok("status", json=None)["tasks"] == [{"id": "T1", "status": "DONE"}]


def test_an_unknown_tool_or_resource_is_the_protocols_error(host):
    with pytest.raises(MCPError, match="Try cadence_status") as tool:
        host.call("statsu")
    with pytest.raises(MCPError, match="Did you mean cadence://state") as resource:
        host.read("stat")
    assert (tool.value.code, resource.value.code) == (-32602, -32602)
    assert resource.value.data == {"uri": "cadence://stat"}


def test_a_crash_is_no_verdict(host, monkeypatch):
    monkeypatch.setattr("cadence.engine.state.status.status", None)
    assert "this is no verdict" in host.refused("status")


def test_converting_and_archiving(host):
    idea = host.ok("recommendation_add", title="X", areas=["a"], evidence="seen")["id"]
    assert host.ok("recommendation_convert", recId=idea, toPhase="01-work")["status"] == "converted"
    assert host.ok("recommendation_archive", recId=idea)["status"] == "archived"


def test_a_long_refusal_is_shortened_and_keeps_its_verdict(repo):
    repo.base({"src/shop.py": ""}).approved(*[""] * 60)
    grant(repo, "settle")
    with in_process(repo.root) as host:
        for tool, last in (("verify_coverage", "Refused."), ("settle", "cadence block")):
            result = host.call(tool)
            assert result.is_error
            assert last in result.content[0].text.splitlines()[-1]
            assert estimate(result.content[0].text + compact(result.structured_content)) < 500
            assert result.structured_content["shortened"] == "json:true gives all."
        assert len(host.ok("status", json=True)["acs"]) == 60


def test_a_long_handoff_leads_with_its_next_action(host, repo):
    path = repo.cadence("handoff", "--no-tests", "--json").json["path"]
    repo.write({path: re.sub("<!--.*-->", "Mind the cache. " * 50, repo.read(path))})
    result = host.call("resume")
    for text in (result.content[0].text, result.structured_content["doc"]):
        assert "Next action: Mind the cache." in text
        assert "mode:full gives all" in text
    assert host.ok("resume", mode="full")["doc"] == repo.read(path)


def test_no_term_is_shortened(host):
    for term in (None, *(name for group in terms().values() for name in group)):
        assert host.call("explain", concept=term).content[0].text == explain(term)


def test_resources_are_read_on_demand(host, repo):
    listed = [each.uri for each in host.ask("list_resources").resources]
    templates = host.ask("list_resource_templates").resource_templates
    assert (len(listed), len(templates)) == (5, 3)
    with pytest.raises(MCPError, match=r"no .cadence/ROADMAP.md.\nNext"):
        host.read("roadmap")
    with pytest.raises(MCPError, match="is not settled"):
        host.read("phase/01-work/summary")
    repo.write({".cadence/ROADMAP.md": "Roads", ".cadence/PROJECT.md": "Rules"})
    assert (host.read("roadmap"), host.read("project")) == ("Roads", "Rules")
    assert host.read("state").startswith("BUILD")
    assert json.loads(host.read("state.json"))["activeDraft"] == "01-01"
    assert json.loads(host.read("recommendations"))["ranked"] == []
    assert host.read("phase/01/draft") == repo.read(DRAFT)


def test_no_uri_reaches_outside(host, repo):
    repo.write({"private/01-01-DRAFT.md": "private"})
    os.symlink(repo.root / "private", repo.root / ".cadence/phases/02-link")
    os.symlink(repo.root / "private/01-01-DRAFT.md", repo.root / ".cadence/PROJECT.md")
    absolute = str(repo.root / "private").replace("/", "%2F")
    for name in ("../../private", "..%2F..%2Fprivate", "..%5C..%5Cprivate", absolute, "*", "%00"):
        with pytest.raises(MCPError, match=r"no resource|No phase"):
            host.read(f"phase/{name}/draft")
    for path in ("phase/02-link/draft", "project"):
        with pytest.raises(MCPError, match="leads outside"):
            host.read(path)


def test_prompts_share_the_slash_commands_text(host):
    prompts = {
        p.name: [each.name for each in p.arguments] for p in host.ask("list_prompts").prompts
    }
    assert prompts == {
        "cadence_scout": ["topic"],
        "cadence_next": [],
        "cadence_draft": ["phase", "num"],
        "cadence_settle": [],
    }
    for name, arguments in prompts.items():
        text = (
            host.ask("get_prompt", name, dict.fromkeys(arguments, "{x}")).messages[0].content.text
        )
        assert slash_commands.COMMANDS[name.removeprefix("cadence_")].guidance in text
        assert text.count("{x}") == len(arguments)
        with pytest.raises(MCPError, match="has no argument `other`"):
            host.ask("get_prompt", name, {"other": "x"})


def test_start_up_imports_none_of_the_judge():
    code = "import sys, cadence.cli.setup.mcp, cadence.mcp_server.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = ("cadence.evidence", "cadence.gates", "pluggy", "jsonschema", "pytest")
    assert [name for name in loaded if name.startswith(heavy)] == []
