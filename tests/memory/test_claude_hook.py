"""`project-memory-claude-hook`."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from cadence import memory
from cadence.errors import FormatError
from cadence.memory.hook import EVENTS
from tests.memory.agent import TEST_ADD

HOOK = shutil.which("project-memory-claude-hook", path=sysconfig.get_path("scripts"))
USERS = """\
{
    "model": "opus",
    "hooks": {
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}]
    }
}
"""
FAILURE = {
    "tool_name": "Bash",
    "tool_input": {"command": "pytest"},
    "error": f"Exit code 1\nFAILED {TEST_ADD} - assert 0\n1 failed in 0.1s",
}


def run(agent, *args, stdin=""):
    options = {"cwd": agent.repo.root, "capture_output": True, "text": True}
    return subprocess.run(args, input=stdin, **options)


def test_an_installed_hook_fires_and_commands_find_its_store(agent, home):
    assert run(agent, HOOK, "install-settings", "--data-dir", "../it's here").returncode == 0
    hooks = json.loads(agent.repo.read(".claude/settings.local.json"))["hooks"]
    assert len(hooks) == 12

    def fire(name, **fields):
        command, payload = hooks[name][0]["hooks"][0]["command"], agent.payload(name, **fields)
        done = run(agent, "sh", "-c", f"cd /; {command}", stdin=json.dumps(payload))
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert fire("SessionStart") == fire("PostToolUseFailure", **FAILURE) == ""
    answer = json.loads(fire("SessionStart"))["hookSpecificOutput"]
    assert answer["hookEventName"] == "SessionStart"
    assert f"{TEST_ADD} fails" in answer["additionalContext"]
    assert TEST_ADD in agent.repo.cadence("memory", "search", "test_add").out
    assert not list(home.iterdir())


def test_a_relative_command_and_the_projects_variable_hold_in_any_folder(agent, home):
    root = agent.repo.root
    (root / "hook").symlink_to(HOOK)
    folder = "$CLAUDE_PROJECT_DIR/.store"
    run(agent, HOOK, "install-settings", "--command", "./hook", "--data-dir", folder)
    settings = agent.repo.read(".claude/settings.local.json")
    assert str(root) not in settings
    command = json.loads(settings)["hooks"]["PostToolUseFailure"][0]["hooks"][0]["command"]
    host = ("env", f"CLAUDE_PROJECT_DIR={root}", "sh", "-c", f"cd .claude; {command}")
    run(agent, *host, stdin=json.dumps(agent.payload("PostToolUseFailure", **FAILURE)))
    assert (root / ".store").is_dir()
    assert not list(root.rglob("$*"))
    assert TEST_ADD in agent.repo.cadence("memory", "search", "test_add").out
    assert (
        "$UNSET, which is not set"
        in agent.repo.cadence("memory", "show", "--data-dir=$UNSET/a").err
    )


@pytest.mark.parametrize("stdin", ["", "{", "[1]", "[" * 100_000])
def test_bad_input_is_passed_over(agent, stdin):
    done = run(agent, HOOK, "--data-dir=../data", stdin=stdin)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "", False)


def test_print_validate_and_uninstall_globally(agent, home):
    target = ("--target", "global")
    assert run(agent, HOOK, "validate-settings", *target).returncode == 1
    run(agent, HOOK, "install-settings", "--command", "uvx hook", *target)
    printed = run(agent, HOOK, "print-settings", "--command", "uvx hook").stdout
    assert json.loads(printed) == json.loads((home / ".claude/settings.json").read_text())
    assert run(agent, HOOK, "validate-settings", *target).returncode == 0
    run(agent, HOOK, "uninstall-settings", *target)
    assert not (home / ".claude/settings.json").exists()


def test_installing_is_repeatable_and_reversible(tmp_path):
    (path := tmp_path / "settings.json").write_text(USERS)
    assert memory.install_settings(path, "old")
    assert memory.install_settings(path)
    assert not memory.install_settings(path)
    assert memory.validate_settings(path) == []
    assert "Is it done?" in path.read_text()
    assert memory.uninstall_settings(path)
    assert path.read_text() == USERS


def test_a_hook_that_the_user_put_beside_ours_is_kept(tmp_path):
    settings = memory.print_settings()
    ours = settings["hooks"]["Stop"][0]["hooks"]
    ours += [{"type": "command", "command": "notify"}, ours[0]]
    del settings["hooks"]["Setup"]
    (path := tmp_path / "settings.json").write_text(json.dumps(settings))
    problems = ["Stop has 2 managed hooks, not 1.", "Setup has 0 managed hooks, not 1."]
    assert memory.validate_settings(path) == problems
    memory.install_settings(path)
    assert memory.validate_settings(path) == []
    memory.uninstall_settings(path)
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [ours[1]]}]}}


def test_malformed_settings_are_refused_untouched(tmp_path):
    (path := tmp_path / "settings.json").write_text('{\n"hooks": }')
    with pytest.raises(FormatError, match=r"settings\.json:2"):
        memory.install_settings(path)
    assert path.read_text() == '{\n"hooks": }'


def test_no_event_imports_anything_slow(agent):
    payloads = [agent.payload(name, **FAILURE) for name in (*EVENTS, "SessionStart")]
    program = (
        "import json, sys; before = set(sys.modules); import cadence_hosts.claude_code._memory_hook\n"
        "from cadence.memory.hook import handle\n"
        "assert [handle(each) for each in json.load(sys.stdin)][-1]\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = run(agent, sys.executable, "-c", program, stdin=json.dumps(payloads)).stdout.split()
    assert "sqlite3" in loaded
    slow = {"click", "dataclasses", "pathlib", "subprocess", "tomllib", "typing"}
    assert slow.isdisjoint(loaded)
