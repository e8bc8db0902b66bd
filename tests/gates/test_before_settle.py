"""The table of gates, and those that run at approval."""

import pytest

from cadence.engine.hooks.snapshot import compile_snapshot
from cadence.formats.plans.boundaries import forbidden_paths
from cadence.gates.matrix import gates_for
from cadence.hook_policy.checkout import Checkout
from tests.support.repo import DRAFT, draft_text
from tests.support.work import configured, gates, records, statuses, waiving

EVERYWHERE = {
    *("coherence-check", "draft-read", "structural-verifier", "boundary-scan"),
    *("build-test-must-pass", "test-coverage", "evidence-floor", "untested-change"),
}


@pytest.mark.parametrize("tier", ["quick-fix", "standard", "complex"])
@pytest.mark.parametrize("profile", ["auto", "standard", "strict"])
def test_each_gate_of_a_cell_runs_and_no_other(repo, proven, server, profile, tier):
    configured(repo, profile=profile, **server.keys)
    repo.write({DRAFT: draft_text(front=f"tier: {tier}")})
    assert repo.cadence("draft", "approve", *waiving("soft-cap")).status == 0
    repo.cadence("done", "T1")
    result = repo.settle()
    assert result.status == 0, result.text
    assert set(gates(result)) == EVERYWHERE | set(gates_for(profile, tier))


def test_the_soft_cap_needs_a_waiver_which_the_summary_shows(repo, proven):
    configured(repo).write({DRAFT: draft_text(front="tier: complex")})
    before = records(repo)
    refused = repo.cadence("draft", "approve")
    assert (refused.status, records(repo)) == (1, before)
    assert "--waive soft-cap" in refused.err
    repo.cadence("draft", "approve", "--waive", "soft-cap", "--reason", "A rename")
    repo.cadence("done", "T1")
    assert statuses(repo.settle())["soft-cap"] == "waived"
    assert "soft-cap: A rename (not confirmed" in repo.read(DRAFT.replace("DRAFT", "SUMMARY"))


def test_a_draft_may_tighten_the_projects_settings_and_not_loosen_them(repo, proven):
    configured(repo, profile="standard", boundaries="block")
    repo.approved(front="profile: Auto\nboundaryEnforcement: warn").write({"stray.py": ""})
    assert repo.cadence("status", "--json").json["profile"] == "standard"
    assert compile_snapshot(Checkout(str(repo.root)))["blocks_strays"]
    result = repo.settle()
    assert result.refused == ["boundary-scan"]
    assert ["looser" in each for each in gates(result)["coherence-check"]["warnings"]] == [True] * 2
    repo.edit(DRAFT, "Auto", "strict")
    assert repo.cadence("status", "--json").json["profile"] == "strict"


@pytest.mark.parametrize("front", ["profile: strikt", "boundaryEnforcement: blok"])
def test_a_misspelt_setting_loosens_nothing(repo, front):
    result = configured(repo).write({DRAFT: draft_text(front=front)}).cadence("draft", "approve")
    assert result.status == 1
    assert front.split()[1] in result.err


def test_a_task_may_not_list_what_the_project_rules_out(repo):
    rules = "# Rules\r\n\r\n- **Do not edit** `vendor/` or schema.sql.\r\n"
    configured(repo).write({".cadence/PROJECT.md": rules})
    repo.write({DRAFT: draft_text(files="`vendor/a.py`, `db/schema.sql`, `src/vendors.py`")})
    result = repo.cadence("draft", "approve")
    assert result.status == 1
    assert [row.split()[3] for row in result.err.splitlines()[1:-1]] == [
        *("vendor/a.py,", "db/schema.sql,")
    ]


@pytest.mark.parametrize(("tier", "warns"), [("standard", True), ("quick-fix", False)])
def test_approval_says_that_settle_will_want_a_verify_line(repo, tier, warns):
    text = draft_text(front=f"tier: {tier}").replace("- verify: pytest --cadence\n", "")
    result = configured(repo).write({DRAFT: text}).cadence("draft", "approve")
    assert (result.status, "`- verify:` line on T1" in result.out) == (0, warns)


def test_a_large_task_with_no_stop_line_is_only_a_warning(repo):
    configured(repo).write({DRAFT: draft_text(files="`a`, `b`, `c`, `d`")})
    result = repo.cadence("draft", "approve")
    assert result.status == 0
    assert "T1 is complex, and has no `- stop:`" in result.out


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("DO NOT edit `src/a b.py`", ["src/a b.py"]),
        ("Never touch `a/x`, `b/*.sql`, or `c/d` (generated)", ["a/x", "b/*.sql", "c/d"]),
        ("Don't modify anything under db/migrations/.", ["db/migrations/"]),
        ("do not change setup.py", ["**/setup.py"]),
        ("DO NOT change `api.py`'s signatures", []),
        ("DO NOT edit `api.py` except to add the route", []),
        ("DO NOT change the public API", []),
    ],
)
def test_only_a_rule_about_whole_files_is_enforced(text, paths):
    assert forbidden_paths([text]) == paths


def test_a_sealed_gate_that_cannot_run_refuses_and_cannot_be_waived(repo):
    configured(repo, profile="standard", sealed="approve").write({DRAFT: draft_text()})
    assert "sealed, and did not run" in repo.cadence("draft", "approve").err
    assert "cannot be waived" in repo.cadence("draft", "approve", *waiving("approve")).err


def test_a_gate_of_another_step_cannot_be_waived_in_advance(repo):
    configured(repo).write({DRAFT: draft_text()})
    assert (
        repo.cadence("draft", "approve", "--waive", "evidence-floor", "--reason", "x").status == 2
    )


def test_a_list_under_do_not_edit_is_enforced_until_other_words_come():
    lines = ["**Do not edit these files:**", "`a/b/`", "d/e.py (made)", "Keep it small", "`f/g`"]
    assert forbidden_paths(lines) == ["a/b/", "d/e.py"]
    assert forbidden_paths(["\n\n- ".join(lines)]) == ["a/b/", "d/e.py"]
