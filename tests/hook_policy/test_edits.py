import pytest

from cadence.hook_policy.activity import activity
from tests.support.agent import BASE, CONTRACT, WORK, Agent, building
from tests.support.repo import DRAFT

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

BLOCK = "boundaryEnforcement: block"
TESTS = BASE["tests/test_calc.py"]


def test_a_stray_edit_is_warned_of_before_and_once_after(repo, agent):
    building(repo)
    before = agent.before_edit("src/other.py")
    assert before.decision is None
    assert "src/other.py is outside the files approved for 01-01" in before.heard
    assert "src/other.py has changed" in agent.edit("src/other.py").heard
    assert agent.edit("src/other.py") == {}
    assert agent.edit("src/calc.py") == {}
    assert activity(repo.root, "01-01").touched == ("src/calc.py", "src/other.py")


def test_a_denial_says_how_to_go_on_and_is_recorded(repo, agent):
    building(repo, front=BLOCK)
    reply = agent.before_edit("src/other.py")
    assert reply.decision == "deny"
    assert "amend the DRAFT" in reply.heard
    assert [each.paths for each in activity(repo.root, "01-01").denials] == [("src/other.py",)]


def test_honest_edits_are_let_through_in_silence(repo, agent, tmp_path):
    building(repo, front=BLOCK, files="`src/calc.py`, `lib/**/*.sql`, `docs/`")
    repo.write({".gitignore": "*.log\n/build/\n"})
    for path in (
        *("src/calc.py", "src/../src/calc.py", "lib/a/b/q.sql", "lib/q.sql", "docs/new é.md"),
        *("tests/test_new.py", "tests/data/a.json", "conftest.py", "src/a.log", "build/x.py"),
        *(tmp_path / "notes.txt", ".cadence/phases/02-next/02-01-DRAFT.md"),
    ):
        assert agent.before_edit(path) == {}, path


def test_a_path_is_judged_by_where_it_leads(repo, agent, tmp_path):
    building(repo, front=BLOCK, files="`src/calc.py`, `lib/`")
    (repo.root / "lib").mkdir()
    (repo.root / "lib/alias.py").symlink_to("../src/other.py")
    (repo.root / "lib/home").symlink_to("../.cadence")
    (tmp_path / "door").symlink_to(repo.root)
    for path in ("lib/alias.py", "lib/../src/other.py", "lib/home/state.json"):
        assert agent.before_edit(path).decision == "deny", path
    agent.cwd = tmp_path / "door" / "src"
    assert agent.before_edit("calc.py") == {}
    assert agent.before_edit("other.py").decision == "deny"


def test_notebooks_and_each_file_of_a_patch_are_judged(repo, claude, codex):
    building(repo, front=BLOCK)
    given = {"notebook_path": str(repo.root / "book.ipynb")}
    assert claude.send("PreToolUse NotebookEdit", tool_input=given).decision == "deny"
    for line, decision in {
        "*** Move to: src/moved.py": "deny",
        "*** Delete File: src/other.py\r": "deny",
        "+*** Add File: src/quoted.py": None,
    }.items():
        patch = {"command": f"*** Begin Patch\n*** Update File: src/calc.py\n{line}\n*** End Patch"}
        assert codex.send("PreToolUse apply_patch", tool_input=patch).decision == decision


def test_the_contract_the_evidence_and_grants_are_always_protected(repo, agent):
    building(repo, files="`**`")
    for path in (
        *(CONTRACT, CONTRACT.lower(), CONTRACT.replace("CONTRACT", "SUMMARY")),
        *(".cadence/local/last-report.json", ".cadence/mcp-trust.json", ".cadence/state.json"),
    ):
        assert agent.before_edit(path).decision == "deny", path
        assert agent.before_shell(f"cat > {path} <<'E'\n{{}}\nE").decision == "deny", path
        assert agent.before_shell(f"cat {path}") == {}
    assert agent.before_shell("cd .cadence && rm -rf phases").decision == "deny"
    assert agent.before_shell(f"git rm -f {CONTRACT}").decision == "deny"
    assert agent.before_shell("git rm --cached .cadence/state.json") == {}


def test_a_contract_changed_by_a_script_is_noticed(repo, claude):
    building(repo)
    claude.start()
    repo.edit(CONTRACT, "src/calc.py", "src/")
    assert "only approval may write it" in claude.after_shell().heard


def test_the_draft_of_the_worktree_applies(repo, tmp_path, monkeypatch):
    building(repo, front=BLOCK)
    other = tmp_path / "tree"
    repo.git("worktree", "add", "-q", str(other))
    repo.edit(DRAFT, "src/calc.py", "src/other.py")
    repo.cadence("draft", "approve")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    monkeypatch.chdir(repo.root)
    agent = Agent("claude-code", other)
    assert agent.before_edit("src/calc.py") == {}
    assert agent.before_edit("src/other.py").decision == "deny"
    assert f"this work is in {other}" in agent.before_edit(repo.root / "src/other.py").heard


def test_widening_the_draft_takes_an_approval(repo, claude):
    building(repo, front=BLOCK)
    claude.edit(DRAFT, repo.read(DRAFT).replace("src/calc.py", "src/"))
    assert claude.before_edit("src/other.py").decision == "deny"
    repo.cadence("draft", "approve")
    assert claude.before_edit("src/other.py") == {}


def test_a_changed_criterion_is_told_at_once_and_new_spacing_is_not(repo, agent):
    text = building(repo).read(DRAFT)
    assert agent.edit(DRAFT, text.replace("it works", "it   works")) == {}
    reply = agent.edit(DRAFT, text.replace("it works", "it runs"))
    assert "AC-1 of 01-01 changed after approval" in reply.heard


def test_a_shell_write_is_told_afterwards_even_if_the_command_failed(repo, claude):
    building(repo)
    repo.write({"src/other.py": "LIMIT = 2\n", ".coverage": "", "env/pyvenv.cfg": "", "env/a": ""})
    reply = claude.send("PostToolUseFailure Bash")
    assert reply.heard.count("has changed") == 1
    assert "src/other.py has changed" in reply.heard
    assert claude.after_shell() == {}
    assert activity(repo.root, "01-01").touched == ("src/other.py",)


def test_the_agent_is_not_told_to_undo_what_the_user_wrote(repo, claude, monkeypatch):
    monkeypatch.setattr("cadence.hook_policy.decisions.tree._CLOCK_SLACK", 0)
    building(repo).write({"src/other.py": "LIMIT = 2\n"})
    claude.prompt()
    assert claude.after_shell("ls") == {}
    repo.write({"src/earlier.py": ""}).git("status")
    repo.cadence("draft", "approve")
    assert claude.after_shell("cadence draft approve") == {}


@pytest.mark.parametrize(
    "ban",
    [
        {"boundaries": "- DO NOT edit `src/other.py`."},
        {"config": '[[hooks]]\npath = "other.py"\ntool = "Edit"\ndecision = "deny_tool"\n'},
    ],
    ids=["boundary", "rule"],
)
@pytest.mark.usefixtures("without_units")
def test_a_denied_edit_made_from_the_shell_is_told_and_stops_the_settle(repo, claude, ban):
    building(repo, files="`src/`", **ban).write(WORK).cadence("done", "T1")
    assert claude.before_edit("src/other.py").decision == "deny"
    repo.write({"src/other.py": "LIMIT = 2\n"})
    assert "src/other.py has changed" in claude.after_shell("cat > src/other.py <<E\nx\nE").heard
    assert repo.settle().refused == ["denied-edits" if "config" in ban else "boundary-scan"]
    repo.git("checkout", "src/other.py")
    assert repo.settle().refused == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "deleted from tests/test_calc.py: test_add"),
        (TESTS.replace("def test", "@pytest.mark.skip\ndef test"), "now skipped"),
        (
            TESTS.replace("def test", "@pytest.mark.xfail(\n  reason='x'\n)\ndef test"),
            "now skipped",
        ),
        (TESTS.replace("    assert", "    pytest.skip()\n    assert"), "now skipped"),
        (f"pytestmark = pytest.mark.skip\n{TESTS}", "now skipped"),
        (TESTS + "def test_new():\n  if WINDOWS:\n    pytest.skip()\n", ""),
        (TESTS + '"""\n@pytest.mark.skip\ndef test_quoted(): ...\n"""\n', ""),
        ("\ufeff" + TESTS.replace("\n", "\r\n"), ""),
    ],
)
def test_a_weakened_test_is_told_at_once(repo, claude, text, said):
    building(repo)
    heard = claude.edit("tests/test_calc.py", text).heard
    assert said in heard if said else not heard


def test_a_test_deleted_from_the_shell_is_told_unless_it_is_replaced(repo, claude):
    building(repo).write({"tests/test_calc.py": None})
    assert "deleted from tests/test_calc.py" in claude.after_shell("rm tests/test_calc.py").heard
    repo.edit(DRAFT, "it works\n", "it works\n- replaces: tests/test_calc.py::test_add\n")
    repo.cadence("draft", "approve")
    claude.start()
    assert "deleted" not in claude.edit("tests/test_calc.py", "").heard


def test_the_user_is_asked_before_the_agent_excuses_itself(repo, claude, codex):
    building(repo)
    for command in (
        "cadence draft approve",
        "uv run cadence draft approve 01-work 1",
        "pytest && python -m cadence settle --waive evidence-floor --reason x",
        "cadence settle run --ac AC-1=pass:fine",
        "cadence settle '--ac=AC-1= PASS:fine'",
        "cadence settle --waive=AC-1 --reason --dry-run",
        "cadence settle --base HEAD~3",
        "cadence slash settle < arguments",
        "sed -i s/a/b/ .cadence/config.toml",
    ):
        assert claude.before_shell(command).decision == "ask", command
        assert codex.before_shell(command).decision == "deny", command
    for command in (
        "cadence settle --auto",
        "cadence draft approve 02-next 01",
        "cadence done T1 --notes '--waive is now a flag'",
        "cadence settle --ac 'AC-1=fail:it says x=pass'",
        "git commit -m 'cadence settle --waive x'",
    ):
        assert claude.before_shell(command) == {}, command


@pytest.mark.parametrize(
    ("tool", "given", "decision"),
    [
        ("cadence_settle", {"auto": True, "waive": []}, None),
        ("cadence_settle", {"ac": ["AC-1=pass:fine"]}, "ask"),
        ("cadence_settle", {"ac": ["AC-1=fail:it does not pass"]}, None),
        ("cadence_settle", {"waive": ["AC-1"], "dryRun": True}, None),
        ("cadence_settle", {"waive": ["structural-verifier"]}, "ask"),
        ("cadence_build_task", {"taskId": "T1", "waive": ["boundary-scan"]}, "ask"),
        ("cadence_spec_approve", {"waive": ["spec-review"]}, "ask"),
        ("cadence_draft_approve", {"phase": "01-work", "num": "01"}, "ask"),
        ("cadence_draft_approve", {"phase": "02-next", "num": "01"}, None),
        ("push_files", {"waive": True}, None),
    ],
)
def test_the_same_holds_over_mcp(repo, claude, tool, given, decision):
    building(repo)
    reply = claude.send("PreToolUse Read", tool_name=f"mcp__any__{tool}", tool_input=given)
    assert reply.decision == decision
