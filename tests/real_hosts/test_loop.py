"""The loop on the real hosts: what the model received, and what happened to the files."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cadence.hook_policy.activity import activity
from tests.real_hosts.harness import call, say
from tests.support.agent import BASE, CONTRACT, WORK, building
from tests.support.repo import DRAFT, draft_text

BLOCK = "boundaryEnforcement: block"


def heredoc(path, text):
    return f"cat > {path} <<'END'\n{text}END"


def test_the_brief_is_heard_at_the_start_and_after_compaction(host, repo):
    host.install(building(repo).root)
    assert "DRAFT 01-01 (The work) is in BUILD" in host.run(repo.root, "Go").heard(0)
    assert "DRAFT 01-01 (The work) is in BUILD" in host.compact(repo.root).heard()


def test_a_denied_edit_does_not_happen_and_a_shell_write_is_told(host, repo):
    host.install(building(repo, front=BLOCK).root)
    repo.commit()
    script = [host.write(repo.root / "src/new.py", "x = 1\n"), host.shell("ls src/new.py")]
    run = host.run(repo.root, "Go", [*script, host.shell(heredoc("src/new.py", "x = 1\n"))])
    assert "src/new.py is outside the files approved for 01-01" in run.heard(1)
    assert "No such file" in run.heard(2)
    assert "src/new.py has changed" in run.heard(3)


def test_a_warning_and_lint_feedback_are_heard(host, repo):
    command = json.dumps(f"{shlex.quote(sys.executable)} -m ruff check --no-cache")
    host.install(building(repo, config=f'[checks.lint_commands]\n"*.py" = {command}\n').root)
    run = host.run(repo.root, "Go", [host.write(repo.root / "src/new.py", "import os\n")])
    assert "src/new.py is outside the files approved" in run.heard(1)
    assert "`os` imported but unused" in run.heard(1)
    assert repo.read("src/new.py") == "import os\n"


def test_the_stop_reminder_is_heard_once_however_the_tree_changes(host, repo):
    host.install(building(repo).root)
    again = [
        step for n in range(4) for step in (say("Done."), host.shell(f"echo {n} > src/calc.py"))
    ]
    run = host.run(repo.root, "Go", [host.shell("cadence done T1"), *again])
    assert "marked done, but these criteria are unproven" in run.heard(2)
    assert len(run.requests) == 4


def test_a_closing_question_does_not_silence_the_reminder(host, repo):
    host.install(building(repo).root)
    run = host.run(repo.root, "Go", [host.shell("cadence done T1"), say("Done. Anything else?")])
    assert "marked done, but these criteria are unproven" in run.heard(2)
    assert len(run.requests) == 3


def test_the_guards_hold_after_cd_into_a_submodule(claude, repo, tmp_path):
    claude.install(building(repo).root)
    library = str(tmp_path / "library")
    repo.git("clone", "-q", ".", library)
    repo.git("-C", library, "rm", "-rq", ".cadence")
    repo.git("-C", library, "commit", "-qm", "Keep only the code")
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "vendor")
    summary = repo.root / CONTRACT.replace("CONTRACT", "SUMMARY")
    script = [claude.write(summary, "{}"), claude.shell(f"pwd; echo > {summary}")]
    run = claude.run(repo.root, "Go", [claude.shell("cd vendor"), *script, claude.shell("pwd")])
    assert f"{repo.root}/vendor" in run.heard(4)
    assert run.heard(3).count("is evidence, written by `cadence settle` alone") >= 2
    assert not summary.exists()


def test_a_relative_command_runs_in_a_subfolder(host, repo):
    shim = f"cadence-host-{host.name}"
    (building(repo).root / "bin").mkdir()
    (repo.root / "bin" / shim).symlink_to(Path(sys.executable).with_name(shim))
    host.install(repo.root, "--command", f"bin/{shim}")
    summary = repo.root / CONTRACT.replace("CONTRACT", "SUMMARY")
    # Claude Code's hooks follow the shell's folder; Codex's stay in the one in which it started.
    start = repo.root / "src" if host.name == "codex" else repo.root
    run = host.run(start, "Go", [host.shell(f"cd {repo.root}/src"), host.write(summary, "{}")])
    assert "is evidence, written by `cadence settle` alone" in run.heard(2)
    assert not summary.exists()


def test_the_agent_cannot_waive_a_gate(host, repo):
    host.install(building(repo).root)
    waive = "cadence done T1; cadence settle --waive evidence-floor --reason fine"
    assert "a waiver is the user's decision" in host.run(
        repo.root, "Go", [host.shell(waive)]
    ).heard(1)
    assert repo.cadence("status", "--json").json["loopPosition"] == "BUILD"


def test_the_draft_of_the_agents_worktree_applies(claude, repo):
    claude.install(building(repo, front=BLOCK).root)
    repo.write({".gitignore": "trees/\n"}).commit()
    repo.git("worktree", "add", "-q", "trees/a")
    repo.edit(DRAFT, "src/calc.py", "**")
    repo.cadence("draft", "approve")
    stray = repo.root / "trees/a/src/new.py"
    run = claude.run(repo.root, "Go", [claude.shell("cd trees/a"), claude.write(stray, "x\n")])
    assert "Cadence: src/new.py is outside the files approved" in run.heard(2)
    assert not stray.exists()


def test_a_slash_commands_arguments_stay_text(claude, repo):
    claude.install(building(repo).root)
    claude.allowed = "Read"
    run = claude.run(repo.root, '/cadence-block T1 --notes "it\'s \\"$(touch a)\\" `touch b`; é"')
    task = json.loads(repo.read(CONTRACT.replace("CONTRACT", "PROGRESS")))["tasks"]["T1"]
    assert (task["status"], task["notes"]) == ("BLOCKED", 'it\'s "$(touch a)" `touch b`; é')
    assert not list(repo.root.glob("[ab]"))
    assert "T1 is BLOCKED" in run.heard(0)


def test_a_refused_slash_command_reaches_the_model(claude, repo):
    claude.install(building(repo).root, "--local")
    claude.allowed = "Read"
    heard = claude.run(repo.root, "/cadence-settle", env={"PATH": "/usr/bin:/bin"}).heard(0)
    assert "AC-1 is not proven" in heard
    assert "Refused, with exit status 1" in heard


def test_the_model_cannot_invoke_a_slash_command(claude, repo):
    claude.install(building(repo).root)
    run = claude.run(repo.root, "Go", [call("Skill", {"skill": "cadence-done", "args": "T1"})])
    assert "disable-model-invocation" in run.heard(1)
    assert not (repo.root / CONTRACT.replace("CONTRACT", "PROGRESS")).exists()


def test_codex_finds_the_commands_as_skills(codex, repo):
    codex.install(building(repo).root)
    run = codex.run(repo.root, '$cadence-done T9 --notes "it\'s"', [codex.shell("cadence done T9")])
    assert "Run `cadence done` with the user's arguments" in run.heard(0)
    assert "has no task `T9`" in run.heard(1)
    assert activity(repo.root, "01-01").skills == ("cadence-done",)


def test_codex_runs_the_hooks_once_they_are_trusted(codex, repo):
    codex.install(building(repo).root)
    codex.trusts_all = False
    assert "DRAFT 01-01" not in codex.run(repo.root, "Go").heard(0)
    codex.trust_hooks(repo.root)
    assert "DRAFT 01-01" in codex.run(repo.root, "Go").heard(0)
    assert not codex.install(repo.root)


def test_from_draft_to_settle(host, repo):
    repo.base(BASE)
    init = ["cadence", "init", "--host", host.name]
    subprocess.run(init, cwd=repo.root, env=host.environment(), check=True, capture_output=True)
    repo.commit()
    script = [
        host.shell("cadence draft new 01-work 01"),
        host.shell(heredoc(DRAFT, draft_text(files="`src/calc.py`"))),
        host.shell("cadence draft approve"),
        host.shell(heredoc("src/calc.py", WORK["src/calc.py"])),
        host.shell("cadence done T1"),
        say("All done."),
        host.write(repo.root / "tests/test_double.py", WORK["tests/test_double.py"]),
        host.shell("cadence settle"),
    ]
    run = host.run(repo.root, "Add double()", script)
    assert "AC-1 Case 1: no run has checked it" in run.heard(6)
    assert len(run.requests) == 9
    summary = json.loads(repo.read(CONTRACT.replace("CONTRACT", "SUMMARY")))
    assert [each["verdict"] for each in summary["criteria"]] == ["proven"]
    assert not (repo.root / ".cadence/local/hooks/errors.log").exists()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"description": "Ours"}, ""),
        ({"$schema": "x"}, 'its key "$schema"'),
        ("worktree", ""),
        ("worktree alone", "Install them there too"),
    ],
)
def test_install_warns_exactly_when_codex_skips_the_hooks(codex, repo, tmp_path, change, said):
    root, name = building(repo).root, ".codex/hooks.json"
    if change != "worktree alone":
        codex.install(root)
        repo.commit()
    if isinstance(change, dict):
        repo.write({name: json.dumps(json.loads(repo.read(name)) | change)})
    else:
        repo.git("worktree", "add", "-q", str(root := tmp_path / "tree"))
        codex.install(root)
    codex.configure(root)
    codex.trust_hooks(root)
    codex.trusts_all = False
    assert ("DRAFT 01-01" in codex.run(root, "Go").heard(0)) == (not said)
    warnings = codex.install(root)
    assert said in warnings if said else not warnings


def test_a_command_that_monitor_would_run_is_judged(claude, repo):
    rule = '[[hooks]]\ntool = "Bash"\ncommand = "touch"\ndecision = "deny_tool"\n'
    claude.install(building(repo, config=rule).root)
    claude.allowed += ",Monitor"
    watch = {"command": "touch made", "description": "Watch", "timeout_ms": 2000}
    assert "rule 1 denies this" in claude.run(repo.root, "Go", [call("Monitor", watch)]).heard(1)
    assert not (repo.root / "made").exists()
