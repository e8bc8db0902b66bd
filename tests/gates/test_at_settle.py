"""Boundaries, tasks, anomalies, the dry run, and waivers."""

import json
import re

import pytest

from cadence.formats.external.slash_commands import prompt
from cadence.model.proof import Check
from tests.support.repo import DRAFT, draft_text
from tests.support.work import (
    CODE,
    HOLLOW,
    HONEST,
    SUMMARY,
    configured,
    gates,
    records,
    statuses,
    waiving,
)


def test_the_scan_sees_every_way_of_changing_a_file_but_not_ours(repo, proven):
    configured(repo, boundaries="block").write({"gone.py": "", "old.py": "x = 1"})
    repo.git("add", "gone.py", "old.py")
    repo.git("commit", "-m", "More")
    repo.approved().write({"committed.py": ""}).git("add", "committed.py")
    repo.git("commit", "-m", "Stray")
    repo.git("mv", "old.py", "src/moved.py")
    ours = {".claude/commands/cadence-done.md": "", ".mcp.json": "{}", "__pycache__/a.pyc": ""}
    repo.write({"gone.py": None, "new é.txt": "", **CODE, **HONEST, **ours})
    (repo.root / "shortcut").symlink_to("src")
    result = repo.settle()
    assert result.refused == ["boundary-scan"]
    strays = [p["message"].split(" changed")[0] for p in gates(result)["boundary-scan"]["problems"]]
    assert strays == ["committed.py", "gone.py", "new é.txt", "old.py", "shortcut"]


def test_a_stray_is_a_warning_by_default(repo, proven):
    configured(repo).approved().write({"stray.py": ""})
    result = repo.cadence("settle")
    assert result.status == 0
    assert "warning: stray.py changed" in result.out
    assert "stray.py changed" in repo.read(SUMMARY.replace("json", "md"))


def test_listing_a_file_counts_only_once_it_is_approved(repo, proven):
    configured(repo).approved(front="boundaryEnforcement: block").write({"stray.py": ""})
    repo.edit(DRAFT, "`src/`", "`src/`, `stray.py`")
    assert repo.settle().refused == ["boundary-scan"]
    repo.cadence("draft", "approve")
    assert repo.settle().status == 0


def test_a_boundary_in_words_beats_a_listed_folder(repo, proven):
    text = draft_text() + "\n## Boundaries\n- DO NOT edit `src/calc.py`\n"
    configured(repo).write({DRAFT: text}).cadence("draft", "approve")
    assert "boundary-scan" in repo.write(CODE).settle().refused


def test_a_boundary_refuses_until_the_file_is_approved_by_name(repo, proven):
    text = draft_text() + "\n## Boundaries\n- Never touch `db/`.\n"
    configured(repo).write({DRAFT: text}).cadence("draft", "approve")
    repo.write({"db/002.sql": "", "db/__pycache__/a.pyc": "", "dbx.txt": ""})
    scan = gates(repo.settle())["boundary-scan"]
    assert [problem["message"].split()[0] for problem in scan["problems"]] == ["db/002.sql"]
    assert [warning.split()[0] for warning in scan["warnings"]] == ["dbx.txt"]
    repo.edit(DRAFT, "`src/`", "`src/`, `db/002.sql`")
    repo.cadence("draft", "approve")
    repo.cadence("done", "T1")
    assert repo.settle().refused == []


def test_a_bare_name_in_a_boundary_means_what_the_base_has(repo, proven):
    rules = "\n## Boundaries\n- DO NOT edit `api/`, `db/` or `golden/`\n"
    folders = ("api", "src/api", "tests/api", "src/db", "tests/db", "tests/golden")
    configured(repo).write({f"{folder}/a.sql": "" for folder in folders}).commit()
    repo.write({DRAFT: draft_text() + rules}).cadence("draft", "approve")
    repo.write({f"{folder}/b.sql": "" for folder in (*folders, "golden")})
    problems = gates(repo.settle())["boundary-scan"]["problems"]
    refused = [problem["message"].partition("/b.sql")[0] for problem in problems]
    assert refused == ["api", "golden", "src/db", "tests/golden"]


def test_a_dispatched_task_is_held_to_its_files(repo, proven):
    configured(repo).approved().write({"stray.py": ""})
    task = ("build", "task", "T1", "--execution", "dispatch")
    assert "stray.py" in repo.cadence(*task).err
    assert repo.cadence(*task, *waiving("boundary-scan")).status == 0
    assert repo.settle().refused == ["boundary-scan"]


def test_the_dispatch_command_says_how_to_mark_a_task_and_the_mark_stays(repo):
    configured(repo).approved().write({"stray.py": ""})
    typed = re.search("`cadence (build task [^`]*)`", prompt("dispatch"))[1]
    assert repo.cadence(*typed.replace("TASK", "T1").split()).status == 0
    assert "stray.py changed" in repo.cadence("done", "T1").err
    assert "stray.py changed" in repo.cadence("build", "task", "T1", "--execution", "inline").err


def test_a_dry_run_reports_every_refusal_and_writes_nothing(repo):
    configured(repo, boundaries="block", notify="file", required_skills="tdd").approved()
    repo.cadence("block", "T1")
    repo.edit(DRAFT, "it works", "it runs")
    repo.write({"stray.txt": "", **CODE, **HOLLOW})
    before = records(repo), repo.snapshot()
    result = repo.settle("--dry-run")
    assert (result.status, result.json["dryRun"]) == (1, True)
    assert result.refused == [
        *("draft-read", "structural-verifier", "boundary-scan", "skill-audit"),
        *("evidence-floor", "untested-change"),
    ]
    assert (records(repo), repo.snapshot()) == before


def test_a_dry_run_that_passes_settles_nothing(repo, proven):
    before = records(configured(repo).approved())
    result = repo.cadence("settle", "--dry-run")
    assert (result.status, records(repo)) == (0, before)
    assert "would settle" in result.out


def test_a_done_task_needs_a_verify_line(repo, proven):
    configured(repo).approved().edit(DRAFT, "- verify: pytest --cadence\n", "")
    assert repo.settle().refused == ["task-verify-required"]


def test_anomalies_reach_the_file_in_any_profile(repo, proven):
    configured(repo, notify="file", profile="standard").approved(front="tier: quick-fix")
    repo.cadence("block", "T1", "--notes", "No key")
    assert repo.write({"stray.py": ""}).settle(*waiving("structural-verifier")).status == 0
    rows = [json.loads(row) for row in repo.read(".cadence/local/anomalies.jsonl").splitlines()]
    assert [(row["kind"], row["draft"]) for row in rows] == [
        (kind, "01-01") for kind in ("waiver", "warning", "task")
    ]


@pytest.mark.parametrize(
    ("name", "waived"),
    [
        ("evidence-floor", ("evidence-floor", "")),
        ("AC-1", ("evidence-floor", "AC-1")),
    ],
)
def test_a_waiver_is_recorded_and_proves_nothing(repo, proven, name, waived):
    proven["asserted"] = Check("no", "it asserts nothing")
    configured(repo).approved()
    assert repo.cadence("settle", "run", "--auto", *waiving(name)).status == 0
    summary = json.loads(repo.read(SUMMARY))
    assert [(each["gate"], each["criterion"]) for each in summary["waivers"]] == [waived]
    assert summary["criteria"][0]["verdict"] == "waived"


def test_no_waiver_opens_a_sealed_gate(repo, proven):
    configured(repo, sealed="structural-verifier").approved().cadence("block", "T1")
    assert "is sealed" in repo.settle(*waiving("structural-verifier")).err
    assert repo.settle(*waiving("evidence-floor")).refused == ["structural-verifier"]


def test_a_sealed_floor_is_not_opened_by_having_no_test_at_all(repo, proven):
    proven["linked"] = Check("no", "no test is linked to it")
    configured(repo, sealed="evidence-floor").approved()
    assert "is sealed" in repo.settle(*waiving("test-coverage")).err
    assert repo.settle().refused == ["test-coverage"]


def test_several_verdicts_each_take_the_flag(repo, proven):
    configured(repo).approved("- kind: manual", "- kind: manual")
    result = repo.cadence("settle", "--ac", "AC-1=pass:a", "--ac", "AC-2=pass:b", "run", "--json")
    assert [each["verdict"] for each in result.json["criteria"]] == ["attested"] * 2


def test_without_a_terminal_nobody_is_said_to_have_judged(repo, proven):
    configured(repo, profile="strict").approved(front="tier: quick-fix")
    found = statuses(repo.settle())
    assert (found["approve"], found["interactive-verdict"]) == ("not-run", "not-run")
