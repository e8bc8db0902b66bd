import json

import pytest

from cadence.evidence.contract import unapproved
from cadence.workspace.project import Project
from tests.support.calc import BASE, NEW_TESTS, WORK, honest
from tests.support.repo import DRAFT

pytestmark = pytest.mark.usefixtures("without_replay")

SUMMARY = DRAFT.replace("DRAFT.md", "SUMMARY")
SECOND = "### AC-2: Case 2\nGiven an input\nWhen it is used\nThen it works\n"


def changed_terms(repo):
    project = Project(repo.root)
    phase = project.chosen()
    return [each.term for each in unapproved(project, phase, phase.draft())]


@pytest.mark.parametrize(
    ("path", "old", "new", "term"),
    [
        (DRAFT, SECOND + "- tests: tests/a.py\n", "", "AC-2"),
        (DRAFT, "Then it works\n\n", "Then it mostly works\n\n", "AC-1"),
        (DRAFT, "Then it works\n\n", "Then it works\n- kind: keep\n", "AC-1 kind"),
        (DRAFT, "Then it works\n\n", "Then it works\n- run: true\n", "AC-1 run"),
        (DRAFT, "Then it works\n\n", "Then it works\n- replaces: tests\n", "AC-1 replaces"),
        (DRAFT, "- tests: tests/a.py", "", "AC-2 is linked to tests/a.py"),
        (DRAFT, "## Tasks", "## Boundaries\n- none\n## Tasks", "boundaries"),
        (DRAFT, "tier: standard", "tier: quick-fix", "tier"),
        ("pyproject.toml", "pythonpath", "testpaths = ['a']\npythonpath", "pytest: testpaths"),
        (".cadence/config.toml", '# floor = "proven"', "floor = 'passing'", "config.toml: floor"),
    ],
)
def test_a_change_of_meaning_is_seen(repo, path, old, new, term):
    repo.base(BASE).approved("", "- tests: tests/a.py").edit(path, old, new)
    assert changed_terms(repo) == [term]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (DRAFT, "\n", "\r\n"),
        (DRAFT, "Given an input", "Given  an\n  input  "),
        (DRAFT, "Do the work.", "Do it well."),
        (DRAFT, "- tests: tests/a.py", "- tests: tests/a.py, tests/b.py"),
        ("pyproject.toml", 'pythonpath = ["src"]', "pythonpath = [\n  'src',  # ours\n]"),
    ],
)
def test_spacing_and_prose_are_free(repo, path, old, new):
    repo.base(BASE).approved("", "- tests: tests/a.py").edit(path, old, new)
    assert changed_terms(repo) == []


def test_settings_that_others_changed_are_not_ours(repo):
    repo.base(BASE).cadence("init")
    repo.commit()
    repo.git("switch", "-qc", "work")
    repo.approved().commit()
    repo.git("switch", "-q", "main")
    repo.edit("pyproject.toml", "pythonpath", "addopts = '-q'\npythonpath")
    repo.commit("Theirs")
    repo.git("rebase", "-q", "main", "work")
    assert changed_terms(repo) == []
    repo.edit("pyproject.toml", "-q", "-q -k half")
    assert changed_terms(repo) == ["pytest: addopts"]


def test_dropping_a_criterion_refuses_until_approved_and_then_shows(repo):
    honest(repo, "", "").edit(DRAFT, SECOND, "")
    base = repo.git("rev-parse", "HEAD")
    repo.commit()
    assert repo.settle().refused == ["draft-read"]
    assert "AC-2" in repo.cadence("draft", "approve").out
    result = repo.settle()
    assert (result.status, result.json["base"]) == (0, base)
    [amendment] = json.loads(repo.read(f"{SUMMARY}.json"))["amendments"]
    assert (amendment["differences"][0]["term"], amendment["terminal"]) == ("AC-2", False)
    assert "Amendments after approval" in repo.read(f"{SUMMARY}.md")


def test_a_waiver_settles_and_is_recorded(repo):
    honest(repo, "", "")
    result = repo.settle("--waive", "evidence-floor", "--reason", "no <b>time</b>")
    assert [each["verdict"] for each in result.json["criteria"]] == ["proven", "waived"]
    assert result.json["waivers"][0]["terminal"] is False
    assert "no &lt;b>time" in repo.read(f"{SUMMARY}.md")


def test_a_waiver_covers_only_what_it_names(repo):
    honest(repo, "", "", "")
    assert repo.settle("--waive", "AC-2", "--reason", "later").refused == ["test-coverage"]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["--waive", "evidence-floor", "--reason", "x"], 1, "sealed"),
        (["--waive", "AC-1", "--reason", "x"], 1, "sealed"),
        (["--waive", "draft-red", "--reason", "x"], 2, "Did you mean draft-read?"),
        (["--waive", "draft-read"], 2, "--reason"),
        (["--waive", "draft-read", "--reason", " "], 2, "--reason"),
        (["--ac", "AC-1=pass"], 2, "needs a note"),
        (["--ac", "AC-9=pass:x"], 2, "no criterion"),
        (["--ac", "AC-1"], 2, "AC-3=pass:NOTE"),
    ],
)
def test_a_bad_excuse_is_refused_before_any_test_runs(repo, args, status, message):
    honest(repo, "- kind: manual", base={".cadence/config.toml": "sealed = ['evidence-floor']"})
    result = repo.settle(*args)
    assert (result.status, result.json["ok"]) == (status, False)
    assert message in result.err
    assert "Running" not in result.err


@pytest.mark.usefixtures("without_units")
def test_a_manual_criterion_needs_a_person_and_no_other_takes_their_word(repo):
    honest(repo, "", "- kind: manual", "")
    result = repo.settle("--auto", "--ac", "AC-3=pass:trust me")
    assert [each["verdict"] for each in result.json["criteria"]][1:] == ["unproven", "unproven"]
    result = repo.settle("--ac", "ac-2=pass:saw it", "--ac", "AC-1=fail:looks wrong")
    assert [each["verdict"] for each in result.json["criteria"]][:2] == ["unproven", "attested"]


@pytest.mark.usefixtures("without_units")
def test_commands_prove_only_what_they_could_not_do_before(repo):
    runs = ["grep -q 'x \\* 2' src/calc.py", "test -f src/calc.py", "test -f absent"]
    fixed = f"grep -q 'x \\* 2' '{repo.root}/src/calc.py'"
    honest(repo, *(f"- run: {each}" for each in (*runs, fixed)))
    result = repo.settle()
    assert [result.first_no(f"AC-{n}") for n in (1, 2, 3)] == [None, "failed_before", "passed"]
    assert result.criterion()["evidence"] == "command-only"
    assert result.criterion("AC-4")["verdict"] != "proven"


def test_the_floor_can_be_lowered_to_passing(repo):
    by_path = f"import runpy\ndouble = runpy.run_path({str(repo.root / 'src/calc.py')!r})['double']"
    test = WORK[NEW_TESTS].replace("from calc import double", by_path)
    result = honest(repo).write({NEW_TESTS: test}).settle()
    assert (result.status, result.checks()["failed_before"]) == (1, "unknown")
    assert (result.checks()["sensitive"], result.criterion()["survivors"]) == ("unknown", [])
    repo.write({".cadence/config.toml": "floor = 'passing'"}).cadence("draft", "approve")
    assert repo.settle().status == 0
