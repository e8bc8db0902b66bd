"""The host reviewers, against scripts that stand in for `claude` and `codex`."""

import json
import os
import sys

import pytest

from cadence.model.review import Prompt, ReviewerError
from cadence.reviewers.findings import SCHEMA

DATA = {"diff": "+ see @notes.txt $(date)"}
PROMPT = Prompt("Review it.", json.dumps(DATA), SCHEMA)
CLEAN = '{"findings": []}'


@pytest.fixture
def install(tmp_path):
    def install(name, code):
        program, seen = tmp_path / "bin" / name, tmp_path / "seen.json"
        program.parent.mkdir()
        program.write_text(
            f"#!{sys.executable} -S\nimport json, os, sys, time\n"
            "seen = dict(args=sys.argv, data=sys.stdin.read(), cwd=os.getcwd(), pid=os.getpid())\n"
            "seen['inside'] = os.environ['CADENCE_REVIEWING']\n"
            f"with open({str(seen)!r}, 'w') as file: json.dump(seen, file)\n{code}\n"
        )
        program.chmod(0o755)
        return seen

    return install


def prints(**result):
    return f"print({json.dumps(result)!r})"


def after(flag, args):
    return args[args.index(flag) + 1]


def test_claude_runs_without_tools_or_hooks_away_from_the_project(find, install):
    record = install("claude", prints(result=CLEAN, stop_reason="end_turn"))
    assert find(provider="claude", model="opus").ask(PROMPT, lambda: None) == CLEAN
    seen = json.loads(record.read_text())
    assert after("--tools", seen["args"]) == ""
    assert json.loads(after("--settings", seen["args"])) == {"disableAllHooks": True}
    assert after("--system-prompt", seen["args"]) == PROMPT.instructions
    assert {"--strict-mcp-config", "--model=opus"} <= set(seen["args"])
    assert json.loads(seen["data"]) == DATA
    assert "@" not in seen["data"]
    assert seen["inside"] == "1"
    assert not os.path.exists(seen["cwd"])


def test_codex_runs_read_only_without_hooks_or_a_shell(find, install):
    code = f"open(sys.argv[sys.argv.index('--output-last-message') + 1], 'w').write({CLEAN!r})"
    record = install("codex", code)
    assert find(provider="host-cli").ask(PROMPT, lambda: None) == CLEAN
    args = json.loads(record.read_text())["args"]
    assert after("--sandbox", args) == "read-only"
    assert {"features.hooks=false", "features.shell_tool=false"} <= {*args}


@pytest.mark.parametrize(
    ("host", "code", "said"),
    [
        ("claude", prints(result="Not logged in", is_error=True), "Not logged in"),
        ("claude", prints(result=CLEAN, stop_reason="max_tokens"), "before the end"),
        ("claude", prints(result="", stop_reason="refusal"), "declined"),
        ("claude", "sys.exit('unknown option --tools')", "unknown option"),
        ("codex", "sys.exit('ERROR: usage limit')", "usage limit"),
        ("codex", "", "no output"),
    ],
)
def test_a_host_that_fails_gives_no_review(find, install, host, code, said):
    install(host, code)
    with pytest.raises(ReviewerError, match=said):
        find(provider=host).ask(PROMPT, lambda: None)


def test_a_host_that_hangs_times_out(find, install):
    install("claude", "time.sleep(600)")
    with pytest.raises(ReviewerError, match=r"reviewer\.timeout"):
        find(provider="claude", timeout=0.1).ask(PROMPT, lambda: None)


def test_cancelling_ends_the_host(find, install):
    record = install("claude", "time.sleep(600)")

    def cancel_once_started():
        if record.exists() and record.read_text():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        find(provider="claude").ask(PROMPT, cancel_once_started)
    pid = json.loads(record.read_text())["pid"]
    with pytest.raises(ProcessLookupError):
        os.getpgid(pid)


def test_a_review_cannot_start_another(find, install, monkeypatch):
    install("claude", "")
    monkeypatch.setenv("CADENCE_REVIEWING", "1")
    with pytest.raises(ReviewerError, match="cannot start another"):
        find(provider="claude")
