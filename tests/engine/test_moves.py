"""From a SPEC to a settled phase, by following `next`; abandoning; `config`."""

import re

import pytest

from tests.support.repo import DRAFT, draft_text
from tests.support.work import CODE, HONEST, configured, gates, records

SPEC = DRAFT.replace("DRAFT", "SPEC")


def follow(repo, position):
    found = repo.cadence("next", "--json").json
    command = found["legalMoves"][0]["command"]
    assert found["position"] == position
    assert repo.cadence("progress", "--json").json["command"] == command
    assert repo.cadence("status", "--json").json["next"]["command"] == command
    return repo.cadence(*command.split()[1:])


def commands(repo):
    return [move["command"] for move in repo.cadence("next", "--json").json["legalMoves"]]


def test_following_next_leads_from_a_spec_to_a_settled_phase(repo):
    configured(repo).cadence("spec", "new", "01-work", "01")
    assert "placeholder" in follow(repo, "SPEC").err
    assert repo.cadence("draft", "new", "01-work", "01").status == 1
    repo.write({SPEC: draft_text().partition("## Tasks")[0]})
    assert "spec-review: not run" in follow(repo, "SPEC").out
    assert "from its SPEC" in follow(repo, "IDLE").out
    assert follow(repo, "DRAFT").status == 0
    assert follow(repo.write(CODE | HONEST), "BUILD").out.startswith("T1 is DONE")
    assert "Settled 01-01" in follow(repo, "BUILD").out
    assert "02-my-phase" in follow(repo, "IDLE").out


def test_a_spec_edited_after_approval_seeds_nothing(repo):
    configured(repo).write({SPEC: draft_text()}).cadence("spec", "approve", "01-work", "1")
    repo.edit(SPEC, "it works", "it runs")
    assert "changed after its approval" in repo.cadence("draft", "new", "01-work", "01").err
    assert repo.cadence("spec", "check", "--json").json["status"] == "EDITED"


def test_a_new_spec_does_not_displace_the_work_being_built(repo):
    configured(repo).approved().cadence("spec", "new", "--title", "Sign in, again!")
    assert (repo.root / ".cadence/phases/02-sign-in-again/02-01-SPEC.md").exists()
    assert repo.cadence("status", "--json").json["activeDraft"] == "01-01"


def test_next_respects_dependencies_and_puts_blocked_tasks_last(repo):
    more = "### T2: B\n- depends: T3\n### T3: C\n"
    configured(repo).write({DRAFT: draft_text() + more}).cadence("draft", "approve")
    repo.cadence("block", "T1", "--notes", "No key")
    assert commands(repo)[:2] == ["cadence done T3", "cadence done T1"]
    found = repo.cadence("next", "--json").json
    assert (found["remainingTasks"], found["blockedOn"]) == (["T1", "T2", "T3"], ["AC-1"])
    assert repo.cadence("status", "--json").json["acs"][0]["state"] == "blocked"


def test_done_marks_all_of_its_tasks_or_none(repo):
    configured(repo).write({DRAFT: draft_text() + "### T2: B\n### T3: C\n"})
    repo.cadence("draft", "approve")
    repo.cadence("build", "task", "T3", "--status", "IN_PROGRESS", "--execution", "dispatch")
    before = records(repo.write({"stray.py": "X = 1\n"}))
    assert repo.cadence("done", "T1", "T9").status == 2
    assert "T3 is not marked done, and so neither is T1" in repo.cadence("done", "T1", "T3").err
    assert records(repo) == before
    done = repo.cadence("done", "T1", "t2", "T1")
    assert done.out == "T1 is DONE.\nT2 is DONE.\nNext: cadence done T3\n"


def test_next_follows_a_refusal_until_a_file_changes(repo):
    configured(repo).approved().write(CODE)
    refused = gates(repo.settle())
    advised = [
        "cadence verify coverage --full --explain AC-1",
        "cadence explain untested-change",
        "cadence settle",
    ]
    assert commands(repo) == advised
    reason = repo.cadence("status", "--json").json["next"]["reason"]
    [problem] = refused["test-coverage"]["problems"]
    assert reason == f"Settle refused: {problem['message']} {problem['next']}"

    repo.write({".cadence/handoff/note.md": "Half way"}).commit()
    assert commands(repo) == advised
    plain = ["cadence settle", "cadence settle --dry-run"]
    assert commands(repo.write(HONEST)) == plain
    assert commands(repo.write(dict.fromkeys(HONEST))) == advised
    repo.edit(DRAFT, "action: edit", "action: mend")
    assert commands(repo) == plain
    repo.edit(DRAFT, "action: mend", "action: edit")
    assert commands(repo) == advised
    assert commands(repo.write({".cadence/local/last-refusal.json": "{"})) == plain


def test_with_several_open_drafts_next_offers_each(repo):
    configured(repo).write({DRAFT: draft_text(), ".cadence/phases/P2/02-01-DRAFT.md": draft_text()})
    assert commands(repo) == ["cadence draft approve 01-work 01", "cadence draft approve P2 01"]


def test_an_abandoned_draft_is_kept_and_its_id_is_not_used_again(repo):
    configured(repo).approved().write(CODE)
    before = repo.snapshot()
    assert repo.cadence("draft", "abandon", "--reason", "Not needed").status == 0
    kept = repo.read(DRAFT.replace("DRAFT", "ABANDONED"))
    assert kept.startswith(draft_text()) and "Not needed" in kept
    assert repo.snapshot() == before
    assert repo.cadence("status", "--json").json["loopPosition"] == "IDLE"
    assert repo.settle().status == repo.cadence("draft", "new", "01-other", "01").status == 1


def test_a_number_taken_on_the_default_branch_is_skipped_or_warned_of(repo):
    configured(repo).commit()
    repo.git("branch", "topic")
    repo.write({DRAFT: draft_text()}).commit()
    repo.git("switch", "topic")
    assert "02-mine" in repo.cadence("draft", "new", "--title", "Mine").out
    assert "main has the phase 01-work" in repo.cadence("draft", "new", "01-b").err


def test_config_is_read_and_set_by_name(repo):
    configured(repo, reviewer__rounds="5", pytest_args="-x,-q")
    assert repo.cadence("config", "get", "profile").out == "auto\n"
    assert repo.cadence("config", "get", "pytest_args").out == '["-x", "-q"]\n'
    assert "reviewer.rounds = 5\n" in repo.cadence("config", "get", "reviewer").out


@pytest.mark.parametrize("args", [("get", "flor"), ("set", "flor", "x"), ("set", "floor", "x")])
def test_a_wrong_setting_changes_nothing(repo, args):
    before = records(configured(repo))
    assert (repo.cadence("config", *args).status, records(repo)) == (2, before)


def test_a_recommendation_starts_a_spec(repo):
    added = configured(repo).cadence(
        "recommendation", "add", "--title", "Cache", "--summary", "Be fast"
    )
    name = re.search(r"rec-[\w-]+", added.out)[0]
    assert repo.cadence("spec", "new", "01-work", "01", "--from-rec", name).status == 0
    assert "\u2014 Cache\n\n## Objective\n\nBe fast\n" in repo.read(SPEC)


@pytest.mark.parametrize(
    ("name", "old", "new", "term"),
    [
        (DRAFT, "it works", "it runs", "AC-1"),
        ("pyproject.toml", "pythonpath", 'addopts = "-x"\npythonpath', "pytest: addopts"),
    ],
)
def test_an_amendment_must_be_approved_before_next_says_settle(repo, name, old, new, term):
    configured(repo).approved().edit(name, old, new)
    assert f"Changed since approval: {term}." in repo.cadence("next").out
    assert "again" in follow(repo, "BUILD").out
    assert commands(repo)[0] == "cadence settle"


def test_a_draft_with_no_tasks_is_built_before_next_says_settle(repo):
    configured(repo).write({DRAFT: draft_text().partition("## Tasks")[0]})
    repo.cadence("draft", "approve")
    assert commands(repo) == ["cadence done 01-01", "cadence verify coverage"]
    assert follow(repo, "BUILD").out.endswith("Next: cadence settle\n")


def test_a_typed_approval_counts_only_in_the_typescript_tools_project(repo):
    configured(repo).write({SPEC: draft_text(front="status: APPROVED")})
    assert "is no approval" in repo.cadence("spec", "check").out
    assert commands(repo) == ["cadence spec approve 01-work 01"]
    assert "is not approved" in repo.cadence("draft", "new", "01-work", "01").err
    repo.write({".cadence/config.json": "{}"})
    assert "from its SPEC" in follow(repo, "IDLE").out


@pytest.mark.parametrize("words", ["01-work", "01-work 1", "1", "P01 01", "01-01"])
def test_a_spec_and_its_draft_answer_to_the_same_names(repo, words):
    configured(repo).write({SPEC: draft_text()})
    assert repo.cadence("spec", "approve", "01-other", "01").status == 2
    assert repo.cadence("spec", "approve", *words.split()).status == 0
    repo.cadence("draft", "new", "01-work", "01")
    assert repo.cadence("draft", "approve", *words.split()).status == 0


def test_a_monorepos_top_names_the_projects_below_it(repo):
    for name in ("libs/a", "b"):
        repo.write({f"{name}/pyproject.toml": ""}).cadence("init", cwd=name)
    assert "Next: Go to a folder that is one: b, libs/a." in repo.cadence("status").err


def test_init_keeps_the_line_ends_of_the_settings(repo):
    path = configured(repo).root / ".cadence/config.toml"
    path.write_bytes(b'# Ours\r\nprofile = "auto"\r\n')
    repo.cadence("init", "--profile", "strict")
    assert path.read_bytes() == b'# Ours\r\nprofile = "strict"\r\n'
