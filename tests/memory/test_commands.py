"""`cadence memory`."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.memory.agent import TEST_ADD

DECISIONS = {
    "AC-3": "AC-3 needs a real database",
    "don't": "We don't retry",
    "src/a.py": "src/a.py owns the cache",
    "--strict": "mypy runs with --strict",
    'say "NOT"': 'Errors say "NOT found"',
    "缓存": "我们不用缓存了",
    "cafe": "The Café module is frozen",
    "migrating": "Migrations run at start",
    "=>": "Arrows are written =>",
    "why sqlite": "SQLite holds the queue",
}


def texts(result):
    return [each["text"] for each in result.json["records"]]


def test_queries_are_plain_text(agent):
    for text in (*DECISIONS.values(), "AC-30 is manual", "src/b.py has a helper"):
        agent.memory.add(text)
    for query, text in DECISIONS.items():
        assert texts(agent.repo.cadence("memory", "search", query, "--json")) == [text]


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*"\"'*^:(){}+-\0 é\ud800", "AND", "NEAR", "text:", "a"])))
def test_no_query_is_syntax(agent, parts):
    if not agent.folder.exists():
        agent.memory.add("a decision")
    assert [each.id for each in agent.memory.search("".join(parts))] in ([], [1])


def test_search_puts_what_holds_first_and_says_what_does_not(agent):
    agent.event("UserPromptSubmit", prompt="Use the cache")
    old = agent.memory.add("Cache in Redis").id
    agent.memory.add("Cache in SQLite", supersedes=old)
    assert agent.repo.cadence("memory", "search", "cache").out.splitlines() == [
        '[3] decision: "Cache in SQLite" (cadence memory add, just now)',
        '[2] decision: "Cache in Redis" (cadence memory add, just now; superseded by 3)',
        "[1] event: A prompt was submitted (prompt, just now, untrusted)"
        ' unverified: "Use the cache"',
    ]


def test_show_gives_the_evidence_and_the_brief(agent):
    agent.saw("pytest", f"the whole story\nFAILED {TEST_ADD} - assert 0\n1 failed in 0.1s", 1)
    shown = agent.repo.cadence("memory", "show", "2", cwd="src").out
    assert "\n> the whole story\n" in shown
    assert agent.repo.git("rev-parse", "HEAD")[:12] in shown
    assert agent.repo.cadence("memory", "show").out.strip() == agent.start()


def test_forget_leaves_no_byte_behind(agent):
    agent.memory.add("Sums are exact")
    agent.saw("make zebrafish", "the okapi broke " * 2000, 2)
    agent.end("Feed the narwhal")
    [thread] = (each for each in agent.memory.search("zebrafish") if each.kind == "thread")
    [prompt] = agent.memory.search("narwhal")
    result = agent.repo.cadence("memory", "forget", str(thread.id), str(prompt.id))
    assert result.out == "Forgot 3 records: 2, 3, 4.\n"
    assert not re.search(b"zebrafish|okapi|narwhal", agent.stored_bytes())
    assert "Sums are exact" in agent.start()


def test_export_holds_every_record_and_artifact(agent):
    for number in range(205):
        agent.saw(f"echo {number}", f"output {number}")
    rows = list(map(json.loads, agent.repo.cadence("memory", "export").out.splitlines()))
    assert [(row["schemaVersion"], row["id"]) for row in rows] == [(1, n) for n in range(1, 206)]
    assert json.loads(rows[-1]["artifact"])["tool_response"]["stdout"] == "output 204"


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["show", "99"], "no record 99"),
        (["show", "9" * 30], "no record"),
        (["forget", "1", "99"], "no record 99"),
        (["add", " "], "1 to 2,000 characters"),
        (["add", "x", "--file", "missing.py"], "not a file of this project"),
        (["add", "x", "--supersedes", "1"], "already superseded by 2"),
        (["add", "x", "--supersedes", "3"], "not a decision"),
        (["search", "--limit", "0"], "at least 1"),
    ],
)
def test_wrong_usage_changes_nothing(agent, args, complaint):
    agent.memory.add("New", supersedes=agent.memory.add("Old").id)
    agent.saw("ls")
    before = list(agent.memory.export())
    result = agent.repo.cadence("memory", *args, "--json")
    assert (result.status, result.json["ok"]) == (2, False)
    assert complaint in result.err
    assert list(agent.memory.export()) == before


def test_reading_and_the_loop_make_no_store(agent, home):
    agent.repo.approved()
    for args in (["search", "x"], ["show"], ["export"]):
        result = agent.repo.cadence("memory", *args)
        assert (result.status, result.err) == (0, "")
    for args in (["show", "1"], ["forget", "1"]):
        result = agent.repo.cadence("memory", *args)
        assert result.status == 2
        assert "no memory yet" in result.err
    assert not list(home.iterdir())


def test_the_brief_keeps_its_budget_and_room_for_decisions(agent):
    agent.memory.add("Exact")
    failures = "".join(f"FAILED {TEST_ADD}[{n}] - {'é' * 500}\n" for n in range(300))
    agent.saw("pytest", f"{failures}300 failed in 1.0s", 1)
    agent.end("long " * 999, "long " * 999)
    brief = agent.start()
    assert len(brief.encode()) <= 800 * 3
    assert '"Exact"' in brief
    assert re.search(r"- and \d+ more", brief)


def test_a_checkpoint_alone_is_not_injected(agent):
    agent.end()
    assert agent.start() == ""
