from cadence.hook_policy.activity import activity
from tests.support.agent import WORK, building
from tests.support.repo import DRAFT, draft_text


def test_the_brief_comes_at_the_start_and_after_compaction(repo, agent):
    building(repo)
    brief = agent.start().heard
    for fact in ("01-01", "BUILD", "AC-1", "cadence done T1"):
        assert fact in brief
    assert agent.start("compact").heard == brief


def test_the_brief_of_a_huge_draft_stays_short(repo, claude):
    building(repo)
    text = draft_text(*[""] * 300).replace("Case", "長い名前" * 50).replace("The work", "x " * 500)
    repo.write({DRAFT: text}).cadence("draft", "approve")
    # At three bytes a token, which is what Chinese and Japanese cost.
    assert 300 < len(claude.start().heard.encode()) < 1200


def test_the_brief_claims_nothing_of_a_draft_that_cannot_be_read(repo, claude):
    repo.base({}).cadence("init")
    repo.cadence("draft", "new", "01-work", "01")
    brief = claude.start().heard
    assert ("placeholder" in brief, "unproven" in brief.lower()) == (True, False)


def test_a_prompt_brings_only_what_changed(repo, agent):
    building(repo)
    agent.start()
    assert agent.prompt() == {}
    repo.cadence("done", "T1")
    news = agent.prompt().heard
    assert "cadence settle" in news
    assert "AC-1" not in news
    assert agent.prompt() == {}


def test_stop_follows_the_evidence(repo, claude):
    building(repo).write(WORK)
    assert claude.stop() == {}
    repo.cadence("done", "T1")
    reply = claude.stop()
    assert reply.decision == "block"
    assert all(word in reply.heard for word in ("AC-1", "cadence verify coverage", "cadence block"))
    assert claude.stop() == {}, "once for each state of the tree"

    assert repo.pytest(cwd="tests").status == 0
    repo.write({"README.md": "Docs need no proof.\n"}).commit()
    assert claude.stop() == {}

    repo.edit("src/calc.py", "* 2", "* 3")
    assert "stale: src/calc.py changed" in claude.stop().heard
    assert repo.pytest().status == 1
    assert "test_double" in claude.stop().heard


def test_stop_cannot_loop(repo, agent):
    building(repo).cadence("done", "T1")
    assert agent.stop(stop_hook_active=True) == {}
    decisions = []
    for number in range(5):
        repo.write({"src/calc.py": f"x = {number}\n"})
        decisions.append(agent.stop().decision)
    assert decisions == ["block"] * 3 + [None] * 2
    agent.prompt("<task-notification>Done</task-notification>")
    repo.write({"src/calc.py": "x = 8\n"})
    assert agent.stop().decision is None
    agent.prompt()
    repo.write({"src/calc.py": "x = 9\n"})
    assert agent.stop().decision == "block"


def test_a_blocked_or_questioning_agent_may_stop(repo, claude):
    building(repo)
    repo.write({DRAFT: repo.read(DRAFT).replace("## Bound", "### T2: More\n\n## Bound")})
    repo.cadence("done", "T1")
    assert claude.stop("Which do you want?\n\n1. Rounding\n2. Truncation") == {}
    assert claude.stop("**Shall I round it?** Tell me.") == {}
    repo.cadence("block", "T2")
    assert claude.stop() == {}
    repo.cadence("build", "task", "T2", "--status", "IN_PROGRESS")
    assert claude.stop("It matches `a?b` now.").decision == "block"


def test_once_the_tasks_are_done_a_question_silences_nothing(repo, agent):
    building(repo).cadence("build", "task", "T1", "--status", "DONE_WITH_CONCERNS")
    replies = []
    for number in range(4):
        repo.write({"src/calc.py": f"x = {number}\n"})
        replies.append(agent.stop("It works. What next?\n\n1. Commit\n2. Push"))
    assert [reply.decision for reply in replies] == ["block", "block", "block", None]
    assert "cadence needs-context" in replies[0].heard
    agent.prompt()
    repo.cadence("needs-context", "T1", "--notes", "Round up?")
    assert agent.stop("Shall I round up?") == {}


def test_a_draft_without_tasks_is_its_own_task(repo, claude):
    building(repo).write({DRAFT: draft_text().partition("## Tasks")[0]})
    assert claude.stop() == {}
    repo.cadence("done", "01-01")
    assert "AC-1 Case 1: no run has checked it" in claude.stop("Done. Anything else?").heard


def test_what_only_settle_can_judge_is_not_demanded_at_stop(repo, claude):
    building(repo, "- kind: manual", "- run: true").cadence("done", "T1")
    assert claude.stop() == {}
    repo.pytest()
    repo.write(WORK)
    assert claude.stop() == {}


def test_advice_at_stop_waits_for_the_next_prompt(repo, agent):
    building(repo, config='[checks]\nstop = "advisory"\n').cadence("done", "T1")
    agent.start()
    reply = agent.stop()
    assert list(reply) == ["systemMessage"]
    assert reply["systemMessage"] in agent.prompt().heard


def test_skills_and_subagents_are_recorded(repo, claude, codex):
    repo.base({}).cadence("init")
    claude.prompt("/brainstorm an idea")
    building(repo, front="requiredSkills: [tdd, brainstorm]").write(WORK).cadence("done", "T1")
    assert repo.settle().refused == ["skill-audit"]
    claude.send("PostToolUse Skill")
    claude.prompt("/tmp/file is in $HOME")
    claude.prompt("<task-notification>It printed $path</task-notification>")
    codex.prompt("Use $security-review.")
    codex.after_shell("cat .agents/skills/docs/SKILL.md")
    claude.send("SubagentStop", last_assistant_message="Found it")
    seen = activity(repo.root, "01-01")
    assert seen.skills == ("brainstorm", "tdd", "security-review", "docs")
    assert seen.subagents == ("Found it",)
    assert repo.settle().status == 0


def test_a_subagents_result_is_recorded_without_secrets(repo, claude, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-4f9a1c77e2")
    repo.write({".cadence/config.toml": ""})
    claude.send("SubagentStop", last_assistant_message="It uses made-up-4f9a1c77e2")
    [result] = activity(repo.root, "").subagents
    assert (result.startswith("It uses"), "4f9a1c77e2" in result) == (True, False)
