"""Claude Code as an MCP client, and each of its slash commands."""

import json

from cadence.formats.external.slash_commands import COMMANDS
from cadence.mcp_server.catalog import TOOLS
from tests.real_hosts.harness import call
from tests.support.agent import BASE, WORK, building
from tests.support.mcp_host import grant
from tests.support.repo import DRAFT, draft_text

ONE = {"phase": "01-work", "num": "01"}


def tool(name, **arguments):
    return call(f"mcp__cadence__cadence_{name}", arguments)


def connect(claude, repo):
    assert repo.cadence("mcp", "install").status == 0
    repo.commit()
    claude.allowed += ",mcp__cadence"


def test_claude_code_goes_from_a_draft_to_a_settled_phase(claude, repo):
    repo.base(BASE).write({DRAFT: draft_text()}).cadence("init")
    connect(claude, repo)
    run = claude.run(repo.root, "Go", [tool("status"), tool("draft_approve", **ONE)])
    assert [name for name in TOOLS if f"mcp__cadence__{name}\n" not in run.heard()] == []
    assert "waits for approval" in run.heard(1)
    assert "has no grant in this checkout" in run.heard(2)

    grant(repo, "draft_approve", "settle")
    script = [
        *(tool("draft_approve", **ONE), tool("build_task", taskId="T1"), tool("settle")),
        *(claude.shell(f"cat > {name} <<'END'\n{text}END") for name, text in WORK.items()),
        tool("settle", auto=True),
        call("ReadMcpResourceTool", {"server": "cadence", "uri": "cadence://phase/01/summary"}),
    ]
    run = claude.run(repo.root, "Go on", script)
    assert "no test is linked to it" in run.heard(3)
    assert "Settled 01-01: 1 proven" in run.heard(-2)
    assert "test_double" in run.heard().rpartition("cadence://phase/01/summary")[2]
    assert json.loads(repo.read(DRAFT.replace("DRAFT.md", "SUMMARY.json")))["ok"]


def test_a_prompt_is_a_slash_command_there(claude, repo):
    connect(claude, building(repo))
    heard = claude.run(repo.root, "/mcp__cadence__cadence_scout exports").heard(0)
    assert COMMANDS["scout"].guidance in heard
    assert "The user gave: exports" in heard


def test_every_slash_command_runs(claude, repo):
    repo.base(BASE).cadence("init")
    repo.cadence("recommendation", "add", "--title", "Double any number")
    claude.install(repo.root)
    repo.commit()
    claude.allowed, ran = "Read", set()

    def slash(line, expected):
        heard = claude.run(repo.root, f"/cadence-{line}").heard(0)
        assert expected in heard, line
        assert COMMANDS[line.split()[0]].guidance in heard
        ran.add(line.split()[0])

    slash("verify --base HEAD", "Nothing has changed")
    slash("recommend", "raw-idea   Double any number")
    slash("scout faster sums", "raw-idea   Double any number")
    slash("draft 01-work 01", f"Created {DRAFT}")
    repo.write({DRAFT: draft_text()})
    slash("check", "is well formed")
    slash("approve", "1 criterion frozen")
    slash("progress", "Reason: T1 is PENDING")
    slash("next", "Position: BUILD")
    slash("dispatch", "Never ask the user directly")
    slash("build T1 --status IN_PROGRESS", "T1 is IN_PROGRESS.")
    slash("needs-context T1 --notes 'Which sum?'", "T1 is NEEDS_CONTEXT.")
    slash("block T1", "T1 is BLOCKED.")
    slash("handoff half way", "-half-way.md")
    repo.write(WORK)
    slash("done T1", "T1 is DONE.")
    slash("resume", "T1 went from BLOCKED to DONE.")
    slash("settle", "Settled 01-01: 1 proven")
    assert ran == set(COMMANDS)
