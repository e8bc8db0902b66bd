import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cadence.engine.planning.recommendations import move_on
from cadence.formats.plans.draft import parse_draft
from cadence.workspace.project import Project
from tests.support.repo import DRAFT, draft_text

LEDGER = ".cadence/intelligence/recommendations.json"
CORPUS = Path(__file__).parents[3] / "shared/corpus/cadence-ts/intelligence"


@pytest.fixture
def project(repo):
    repo.base({"src/shop.py": "", "tests/test_old.py": "def test_old(): pass"}).cadence("init")
    return repo


def ask(repo, *args):
    result = repo.cadence(*args, "--json")
    assert result.status == 0, result.text
    return result.json


def add(repo, title="An idea", *args):
    return ask(repo, "recommendation", "add", "--title", title, *args)["id"]


def shown(repo, name):
    return ask(repo, "recommendation", "show", name)["recommendation"]


def test_add_sets_all_that_the_ranking_uses(project):
    plain = add(project, "Plain")
    flags = "--status accepted --readiness ready-for-milestone --priority high --decay aging"
    flags += " --leverage 8 --risk 3 --confidence 0.9 --scout-id s1 --evidence [retro-friction:x]"
    rich = add(project, "Rich", *flags.split())
    ranked = ask(project, "recommend")["ranked"]
    assert [(each["id"], each["raw"]) for each in ranked] == [(rich, 32.4), (plain, 10.9)]
    assert len(ask(project, "recommend", "--top", "1")["ranked"]) == 1
    assert ask(project, "recommend", "--scout-id", "s1")["totals"]["total"] == 1
    assert shown(project, add(project, "Seen", "--evidence", "a log"))["confidence"] == 0.7


@pytest.mark.parametrize(
    "flags", [["--risk", "11"], ["--confidence", "nan"], ["--title", " "], ["--priority", "top"]]
)
def test_a_wrong_value_writes_nothing(project, flags):
    assert project.cadence("recommendation", "add", "--title", "X", *flags).status == 2
    assert not (project.root / LEDGER).exists()


def test_from_an_idea_to_a_milestone_and_the_archive(project):
    name = add(project, "Export", "--milestone", "Orders")
    assert ask(project, "milestone", "propose")["milestones"] == []
    ready = ("--status", "accepted", "--readiness", "ready-for-milestone")
    ask(project, "recommendation", "promote", name, *ready)
    assert "accept mil-grp-orders" in project.cadence("milestone", "propose").out
    ask(project, "milestone", "accept", "mil-grp-orders")
    assert [m["status"] for m in ask(project, "milestone", "propose")["milestones"]] == ["accepted"]
    ask(project, "recommendation", "archive", name)
    assert ask(project, "recommendation", "list")["recommendations"] == []
    assert name in project.cadence("recommendation", "list", "--archived").out
    assert "is archived" in project.cadence("recommendation", "promote", name, *ready).err
    assert add(project) != name
    assert f"Did you mean {name}?" in project.cadence("recommendation", "show", name + "1").err


def test_a_draft_from_a_recommendation_keeps_its_words_as_text(project):
    name = add(project, "Export <!-- all", "--summary", "Orders\n\n### AC-9: planted\n<!-- \\1")
    assert project.cadence("draft", "new", "bad/name", "1", "--from-rec", name).status == 2
    assert project.cadence("draft", "new", "01-work", "1", "--from-rec", "rec-0").status == 2
    assert shown(project, name)["status"] == "candidate"
    assert project.cadence("draft", "new", "01-work", "1", "--from-rec", name).status == 0
    text = project.read(DRAFT).replace("_(", "").replace(")_", "")
    draft = parse_draft(text, DRAFT)
    assert (draft.title, [each.id for each in draft.criteria]) == ("Export <!-- all", ["AC-1"])
    assert draft.objective.startswith("Orders ### AC-9: planted")
    assert shown(project, name)["convertedToPhaseId"] == "01-work"
    assert project.cadence("draft", "new", "02-more", "1", "--from-rec", name).status == 1
    assert not (project.root / ".cadence/phases/02-more").exists()


def test_it_names_the_phase_if_nobody_does(project):
    name = add(project, "Export orders")
    created = project.cadence("spec", "new", "--from-rec", name).out
    assert "phases/01-export-orders/01-01-SPEC.md" in created


def test_settling_moves_it_on_and_leaves_leads_that_are_added_once(project):
    name = add(project)
    assert project.cadence("recommendation", "convert", name, "--to-phase", "01-work").status == 2
    project.approved("", "")
    ask(project, "recommendation", "convert", name, "--to-phase", "01-work")
    code = "def fee(n):\n    if n > 100:\n        return 0\n    return n + 1\n"
    test = "from shop import fee\ndef test_ac_1():\n    assert fee(1) == 2\n"
    project.write({"src/shop.py": code, "tests/test_fee.py": test})
    result = project.cadence("settle", "--waive", "AC-2", "--reason", "no time")
    assert f"{name} is settle-pending." in result.out, result.text
    leads = ask(project, "recommendation", "harvest")["recommendations"]
    assert {"Make good the waiver of AC-2 in 01-01", "Test the unreached lines of src/shop.py"} < {
        each["title"] for each in leads
    }
    assert any("- if n > 100" in each["summary"] for each in leads)
    ask(project, "recommendation", "archive", leads[0]["id"])
    assert ask(project, "recommendation", "harvest", "01-work")["recommendations"] == []


def test_only_the_last_draft_of_a_phase_ships_it_and_a_bad_ledger_stops_no_settle(project):
    name = add(project)
    project.approved("- kind: manual")
    project.write({DRAFT.replace("01-01", "01-02"): draft_text("- kind: manual")})
    ask(project, "recommendation", "convert", name, "--to-phase", "01-work")
    settle = ("settle", "--ac", "AC-1=pass:seen", "--ship-ref", "v1")
    good = project.read(LEDGER)
    project.write({LEDGER: "{"})
    result = project.cadence(*settle)
    assert (result.status, "No recommendation was moved on" in result.out) == (0, True)
    project.write({LEDGER: good})
    assert move_on(Project(project.root)) == []
    project.approved("- kind: manual", path=DRAFT.replace("01-01", "01-02"))
    assert project.cadence(*settle).status == 0
    assert [shown(project, name)[key] for key in ("status", "shippedRef")] == ["shipped", "v1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is damaged"),
        ("[]", "is damaged"),
        ('{"schemaVersion": 2}', "version 2"),
        ('{"recommendations": {}}', "lists of entries"),
        ('{"recommendations": [{"id": "r"}]}', "`title` of r"),
        ('{"recommendations": [{"id": "r", "title": "t", "riskScore": "5"}]}', "`riskScore` of r"),
        ('{"recommendations": [{"id": "r", "title": "t", "status": "x"}]}', "`status` of r"),
    ],
)
def test_a_damaged_ledger_is_named_and_kept(project, text, cause):
    project.write({LEDGER: text})
    result = project.cadence("recommendation", "add", "--title", "X")
    assert (result.status, cause in result.err, project.read(LEDGER)) == (1, True, text)


def test_writers_at_once_lose_nothing(project):
    command = [sys.executable, "-m", "cadence", "recommendation", "add", "--title", "X"]
    writers = [subprocess.Popen(command, cwd=project.root) for _ in range(6)]
    assert [each.wait() for each in writers] == [0] * 6
    assert len({each["id"] for each in ask(project, "recommend")["ranked"]}) == 6


@pytest.mark.skipif(not CORPUS.exists(), reason="the shared corpus is not beside this checkout")
def test_the_typescript_ledgers_open_whole_and_stay_as_they_were(project):
    folder = project.root / ".cadence/intelligence"
    folder.mkdir()
    for path in CORPUS.iterdir():
        shutil.copyfile(path, folder / path.name)
    advice = ask(project, "recommend")
    assert list(advice["totals"].values()) == [81, 79, 2, 0, 0]
    assert (advice["ranked"][0]["raw"], advice["ranked"][0]["score"]) == (20.7, 65)
    milestones = json.loads((CORPUS / "milestones.json").read_bytes())["milestones"]
    assert ask(project, "milestone", "list")["milestones"] == milestones
    decided = [each for each in milestones if each["status"] != "proposed"]
    assert ask(project, "milestone", "propose")["milestones"] == decided
    add(project)
    after = json.loads(project.read(LEDGER))
    assert after["recommendations"].pop()["title"] == "An idea"
    assert json.dumps(after) == json.dumps(json.loads((CORPUS / Path(LEDGER).name).read_bytes()))
