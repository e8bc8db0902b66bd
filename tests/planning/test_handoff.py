import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.formats.state.handoff import dump_handoff, parse_handoff
from cadence.model.planning.handoff import Facts
from tests.support.agent import CONTRACT, Agent, building
from tests.support.repo import Repo

WORK = {
    "src/shop.py": "def fee(n):\n    return n + 1\n",
    "tests/test_fee.py": "from shop import fee\ndef test_ac_1():\n    assert fee(1) == 2\n",
}


@pytest.fixture
def project(repo):
    repo.base({"src/shop.py": ""}).cadence("init")
    repo.commit()
    return repo


def handoff(repo, *args):
    result = repo.cadence("handoff", "--json", *args)
    assert result.status == 0, result.text
    return result.json


def everything(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


def test_it_holds_each_verdict_and_resume_says_what_has_changed(project):
    project.approved("", "", "- kind: manual").write(WORK)
    written = handoff(project)
    assert written["verdicts"] == {"AC-1": "passing", "AC-2": "unproven", "AC-3": "not-run"}
    assert "AC-2 Case 2: unproven (linked is no" in project.read(written["path"])
    assert "Nothing has changed since." in project.cadence("resume").out

    project.commit("Save the work")
    assert len(project.cadence("resume", "--json").json["drift"]) == 1, "committing edits no file"
    project.edit("src/shop.py", "+ 1", "+ 2")
    assert handoff(project, "quick", "--no-tests")["verdicts"]["AC-1"] == "not-run"
    project.cadence("block", "T1")
    project.cadence("verify", "coverage")
    project.git("switch", "-qc", "other")
    before = everything(project.root)
    text = project.cadence("resume", "--pick", "2", cwd="src").out
    assert everything(project.root) == before
    for change in (
        "The branch was main, and is other.",
        "T1 went from DONE to BLOCKED.",
        "AC-1 went from passing to unproven.",
        "Save the work",
        "Changed files: src/shop.py, .cadence/phases/01-work/01-01-PROGRESS.json.",
    ):
        assert change in text
    assert handoff(project, "reused", "--no-tests")["verdicts"]["AC-1"] == "unproven"


def test_tests_that_cannot_run_do_not_stop_it(project):
    project.approved().write({".cadence/config.toml": 'python = "no-such-python"'})
    written = handoff(project)
    assert "AC-1 Case 1: not-run (`python` in" in project.read(written["path"])


def test_it_carries_the_hooks_denials(repo):
    agent = Agent("claude-code", building(repo).root)
    for _ in range(2):
        agent.before_edit(CONTRACT)
    handoff(repo, "--no-tests")
    assert repo.cadence("resume").out.count("A hook denied: ") == 1


def test_one_is_replaced_only_by_force_and_checked_until_it_is_filled(project):
    path = handoff(project, "../My Label")["path"]
    assert re.fullmatch(r"\.cadence/handoff/SESSION-[-\d]{10}-my-label\.md", path)
    assert project.cadence("handoff", "my", "label").status == 1
    assert project.cadence("handoff", "--check").status == 1
    project.write({path: re.sub("<!--.*-->", "Mind the cache.", project.read(path))})
    assert project.cadence("handoff", "--check").status == 0
    brief, full = (project.cadence("resume", mode).out for mode in ("--brief", "--full"))
    assert (brief.count("Mind the cache."), full.count("Mind the cache.")) == (3, 4)
    assert len(handoff(project, "my label", "--force")["unfilled"]) == 4


def test_the_freshest_is_found_across_worktrees_of_a_subfolder_project(tmp_path):
    main = Repo(tmp_path / "top/app", tmp_path / "top").base({})
    main.cadence("init")
    assert main.cadence("resume", "--json").json["found"] is False
    handoff(main, "old")
    main.commit()
    main.git("worktree", "add", "-qb", "side", str(tmp_path / "side"))
    handoff(Repo(tmp_path / "side/app", tmp_path / "side"), "new")
    main.write({".cadence/handoff/SESSION-2020-01-01.md": "notes"})
    found = main.cadence("resume", "--json").json
    assert [each["label"] for each in found["candidates"]] == ["new", "old"]
    assert "SESSION-2020-01-01.md" in found["notices"][0]
    assert str(tmp_path / "side/app") in found["notices"][1]
    assert main.cadence("resume", "--local", "--json").json["handoffPath"].endswith("-old.md")


def test_one_from_the_typescript_tool_opens_as_saved_on_windows(project):
    front = "cadence_handoff: 1\ngenerated_at: 2026-08-21T01:48:30.464Z\nlabel: \n"
    front += "loop_position: IDLE\ngit_branch: main\ngit_dirty: true\ngit_head: 56940394\n"
    body = "## Gist\n<!-- FILL IN -->\n## State · pre-filled\n- x\n##\xa0Next action\nShip it.\n"
    text = f"\ufeff---\n{front}---\n{body}".replace("\n", "\r\n")
    project.write({".cadence/handoff/SESSION-2026-08-21.md": text})
    found = project.cadence("resume", "--json").json
    assert (found["doc"], found["unfilled"]) == ("## Next action\nShip it.", ["Gist"])
    assert "56940394 is not in this repository" in found["drift"][0]


TEXT = st.text(max_size=20) | st.sampled_from(["<!-- FILL IN", "\n## Next action", "a: b", "---"])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(TEXT, TEXT)
def test_any_words_read_back_and_start_no_section(label, name):
    facts = Facts("BUILD", branch=name, head="0" * 40, dirty=True, uncommitted={name: "1"})
    text = dump_handoff("2026-01-02T03:04:05.678Z", label, facts, [name], [label])
    found = parse_handoff(text, "handoff")
    assert (found.label, found.facts) == (label, facts)
    assert (len(found.sections), len(found.unfilled)) == (6, 4)
