import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cadence.engine.doctor import environment
from cadence.workspace.project import Project
from tests.support.repo import DRAFT, draft_text

STATE = ".cadence/state.json"
NO_PYTHON = {".cadence/config.toml": 'python = "no-such-python"'}


def doctor(repo, *flags):
    result = repo.cadence("doctor", "--json", *flags)
    assert result.status == (not result.json["ok"])
    return {each["name"]: each for each in result.json["checks"]}


def statuses(checks, *names):
    return [checks[name]["status"] for name in names]


@pytest.fixture
def project(repo):
    return repo.base({"src/shop.py": "", "tests/test_a.py": "def test_a(): pass"}).approved()


def test_a_sound_set_up_is_really_tried(project, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    assert project.cadence("init", "--host", "claude-code").status == 0
    project.write({".mcp.json": '{"mcpServers": {"cadence": {"command": "npx"}}}'})
    checks = doctor(project, "--fix")
    assert {name for name in checks if checks[name]["status"] != "ok"} == {"reviewer"}, checks
    assert "denied a trial edit" in checks["hooks"]["message"]


def test_outside_a_project(repo):
    assert doctor(repo)["project"]["next"] == "Run `cadence init`."


def test_what_cannot_be_tried_is_not_passed(project):
    checks = doctor(project.write(NO_PYTHON))
    assert statuses(checks, "python", "plugin", "hooks", "mcp") == ["failed", *["not-checked"] * 3]


def test_each_fault_is_named(project):
    contract = DRAFT.replace("DRAFT.md", "CONTRACT.json")
    project.edit(contract, project.git("rev-parse", "HEAD"), "1" * 40)
    entry = {"command": "${NO_SUCH:-false}", "args": ["mcp", "serve"]}
    project.write(
        {
            "tests/test_a.py": "import no_such_module",
            ".mcp.json": json.dumps({"mcpServers": {"cadence": entry}}),
            ".cadence/config.toml": '[reviewer]\nprovider = "nobody"',
        }
    )
    checks = doctor(project)
    for name, cause in (
        ("base", "is not in this clone"),
        ("plugin", "no_such_module"),
        ("mcp", "does not answer"),
        ("reviewer", "No reviewer is called"),
    ):
        assert (checks[name]["status"], cause in checks[name]["message"]) == ("failed", True), name


def test_an_interpreter_without_pytest(project, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    (found,) = environment.interpreter(Project(project.root), print)
    assert (found.status, "No module named 'pytest'" in found.message) == ("failed", True)


def test_local_state_is_rebuilt_from_committed_files_and_the_damage_kept(project):
    project.write({DRAFT.replace("01-01", "01-02"): draft_text(), **NO_PYTHON})
    project.write({STATE: "<<<<", ".cadence/mcp-trust.json": "[", ".cadence/.gitignore": "mine\n"})
    names = ("state", "grants", "ignored")
    assert statuses(doctor(project), *names) == ["failed", "failed", "warning"]
    assert project.read(STATE) == "<<<<"
    assert statuses(doctor(project, "--fix"), *names) == ["ok"] * 3
    assert project.cadence("status", "--json").json["tasks"] == [{"id": "T1", "status": "DONE"}]
    kept = sorted(path.read_text() for path in project.root.glob(".cadence/local/*.damaged"))
    assert kept == ["<<<<", "["]
    assert project.read(".cadence/.gitignore").startswith("mine\n")


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_two_branches_ledgers_are_joined(project, how):
    def add(title):
        command = (
            "recommendation",
            "add",
            "--title",
            title,
            "--evidence",
            f"for {title}",
            "--json",
        )
        return project.cadence(*command).json["id"]

    shared = add("Shared")
    project.write(NO_PYTHON).commit()
    project.git("branch", "side")
    for branch, flags in (("main", ["--priority", "high"]), ("side", ["--status", "accepted"])):
        project.git("switch", "-q", branch)
        add(branch)
        project.cadence("recommendation", "promote", shared, *flags, "--evidence", branch)
        project.commit()
    assert subprocess.run(["git", how, "main"], cwd=project.root, capture_output=True).returncode
    assert "cadence doctor --fix" in project.cadence("recommend").err
    assert statuses(doctor(project, "--fix"), "ledgers") == ["ok"]
    found = {}
    for each in project.cadence("recommend", "--json").json["ranked"]:
        notes = project.cadence("recommendation", "show", each["id"], "--json").json["evidence"]
        assert {note["recommendationId"] for note in notes} == {each["id"]}
        found[each["title"]] = (each["status"], each["priority"], {n["summary"] for n in notes})
    assert found == {
        "Shared": ("accepted", "high", {"for Shared", "main", "side"}),
        "main": ("candidate", "medium", {"for main"}),
        "side": ("candidate", "medium", {"for side"}),
    }
