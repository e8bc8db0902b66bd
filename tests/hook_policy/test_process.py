"""Hooks as the processes that hosts start."""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cadence.hook_policy.activity import activity
from cadence.hook_policy.payload import MAX_BYTES
from tests.support.agent import CONTRACT, building

BIN = Path(sys.executable).parent
DENY_EDITS = '[[hooks]]\ntool = "Edit"\npath = "secret"\ndecision = "deny_tool"\n'
BAD = [
    b"",
    b"\xff\xfe\x00",
    b"[]",
    b'{"hook_event_name": "Sunrise"}',
    b'{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": 5}',
    b'{"hook_event_name": "Stop", "cwd": 7}',
    b'{"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"file_path":"a\\u0000"}}',
    b"[" * 100_000,
    b'{"hook_event_name":"PreToolUse","tool_input":{"file_path":"%s"}}' % (b"a/" * 100_000),
]


def fire(words, payload, cwd=None):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = subprocess.run([BIN / words[0], *words[1:]], input=data, capture_output=True, cwd=cwd)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_every_recorded_payload_is_met_with_silence_outside_a_project(repo, agent):
    assert [name for name in agent.recorded if agent.send(name)] == []
    assert [path.name for path in repo.root.iterdir()] == [".git"]


def test_every_recorded_payload_is_understood_inside_one(repo, agent):
    building(repo, files="`**`")
    text = json.dumps(agent.recorded).replace("/project", str(repo.root))
    agent.recorded = json.loads(text)
    spoken = {name.split()[0] for name in agent.recorded if agent.send(name)}
    assert spoken == {"SessionStart"}


def test_bad_input_is_logged_and_only_a_call_that_may_write_waits(repo, claude, log, monkeypatch):
    monkeypatch.chdir(building(repo).root)
    expected = ["ask" if b"PreToolUse" in payload else None for payload in BAD]
    assert [claude.raw(payload).decision for payload in BAD] == expected
    assert log.read_text().count("was not checked") == len(BAD)


def test_an_oversized_edit_is_the_users_decision_unless_a_rule_denies_it(repo, claude, log):
    payload = claude.edit_payload("PreToolUse", "a.py") | {"padding": "x" * (MAX_BYTES + 200_000)}
    repo.write({".cadence/config.toml": ""})
    assert '"ask"' in fire(["cadence-host-claude-code", "hook"], payload)
    assert "over the limit" in log.read_text()
    repo.write({".cadence/config.toml": DENY_EDITS})
    assert claude.raw(json.dumps(payload).encode()).decision == "deny"


def test_a_command_that_nests_too_deeply_is_the_users_decision(repo, claude, log):
    repo.write({".cadence/config.toml": ""})
    line = f"echo {'$(' * 2000}{')' * 2000}; echo > {CONTRACT}"
    assert claude.before_shell(line).decision == "ask"


@pytest.mark.parametrize(
    "broken",
    [
        "hook_policy.decisions.guards.before_tool",
        "engine.hooks.snapshot_cache.current",
        "engine.hooks.handle.find",
    ],
)
def test_a_fault_lets_no_edit_through_and_traps_nobody(
    repo, claude, codex, log, monkeypatch, broken
):
    repo.write({".cadence/config.toml": ""})
    monkeypatch.setattr(f"cadence.{broken}", lambda _: 1 / 0)
    assert claude.before_edit(CONTRACT).decision == "ask"
    assert claude.before_shell(f"rm {CONTRACT}").decision == "ask"
    assert codex.before_edit(CONTRACT).decision == "deny"
    assert claude.send("PreToolUse Read") == claude.stop() == codex.stop() == {}


def test_a_fault_of_ours_is_logged_and_leaves_the_rules_in_force(repo, claude, log, monkeypatch):
    building(repo, config=DENY_EDITS)
    monkeypatch.setattr("cadence.hook_policy.decisions.guards.before_tool", lambda turn: 1 / 0)
    assert "errors.log" in claude.before_edit("src/other.py").heard
    assert claude.before_edit("secret").decision == "deny"
    assert "ZeroDivisionError" in log.read_text()


def test_damaged_local_files_are_made_anew(repo, claude, log):
    building(repo, config=DENY_EDITS)
    claude.edit("tests/test_calc.py")
    for damage in ("{", "[" * 100_000, "[]"):
        for path in log.parent.glob("*.json*"):
            path.write_text(damage)
        assert claude.before_edit("secret").decision == "deny"
    assert len(activity(repo.root, "01-01").denials) == 1


def test_a_snapshot_or_record_that_lacks_a_key_loses_no_denial(repo, claude, log):
    building(repo, config=DENY_EDITS)
    claude.before_edit("secret")
    repo.edit(log.with_name("snapshot.json"), '"decision"', '"other"')
    repo.edit(log.with_name("records-01-01.jsonl"), '"reason"', '"other"')
    assert claude.before_edit("secret").decision == "deny"
    assert [each.paths for each in activity(repo.root, "01-01").denials] == [("secret",)]


def test_the_core_and_the_adapters_answer_alike(repo, agent, log):
    building(repo, config='[[hooks]]\ndecision = "ask_user"\n')
    payload, shim = agent.edit_payload("PreToolUse", "src/calc.py"), agent.host.shim
    answer = fire([shim, "hook"], payload)
    assert ('"ask"' if agent.host.name == "claude-code" else '"deny"') in answer
    assert fire([shim, "hook", "--cadence", shlex.quote(str(BIN / "cadence"))], payload) == answer
    assert not log.exists()
    assert fire([shim, "hook", "--cadence", "no-such-program"], payload) == answer
    assert "no-such-program" in log.read_text()


def test_sixteen_hooks_at_once_lose_no_record(repo, claude):
    building(repo)
    names = sorted(f"src/{number}.py" for number in range(16))
    payloads = [claude.edit_payload("PostToolUse", name) for name in names]
    with ThreadPoolExecutor(16) as pool:
        answers = list(
            pool.map(lambda each: fire(["cadence", "hook", "post-tool-edit"], each), payloads)
        )
    assert all(name in answer for name, answer in zip(names, answers, strict=True))
    assert list(activity(repo.root, "01-01").touched) == names


@pytest.mark.parametrize("start", ["cadence_hosts.claude_code hook", "cadence.__main__ hook EVENT"])
def test_edit_hooks_import_next_to_nothing(repo, claude, start):
    building(repo, config=DENY_EDITS)
    claude.start()
    module, *args = start.split()
    script = (
        f"import json, sys; before = set(sys.modules); from {module} import main; main();"
        "print(*set(sys.modules) - before, file=sys.stderr)"
    )
    for event in ("PreToolUse", "PostToolUse"):
        payload = json.dumps(claude.edit_payload(event, "tests/test_calc.py"))
        words = [sys.executable, "-c", script, *(each.replace("EVENT", event) for each in args)]
        done = subprocess.run(words, input=payload, capture_output=True, text=True, check=True)
        added = {name for name in done.stderr.split() if not name.startswith("cadence")}
        assert added <= {"__future__", "binascii", "encodings.utf_8_sig", "fnmatch", "gc"}
