"""A project that the TypeScript tool made."""

import json
import shutil
from pathlib import Path

import pytest

from cadence.formats.legacy.typescript_config import migrate_config
from cadence.formats.results.summary_view import parse_account
from cadence.formats.settings.config import parse_config
from cadence.workspace.project import Project
from tests.support.repo import DRAFT, draft_text

CORPUS = Path(__file__).parents[3] / "shared" / "corpus" / "cadence-ts"
PHASE = ".cadence/phases/01-work/01-01-"
STATE = {
    "schemaVersion": 1,
    "revision": 7,
    "loopPosition": "BUILD",
    "activePhase": "01-work",
    "activeDraft": "01-01",
    "draftReadAt": "2020-06-01T12:00:00.000Z",
    "decisions": [{"id": "D1", "title": "Keep the old API"}],
}
PROGRESS = {"draftId": "01-01", "tasks": {"T1": {"status": "DONE", "touchedFiles": ["src/a.py"]}}}
PASSED = [{"id": "AC-1", "pass": True, "evidence": "ai-verified"}]


def summary(**keys):
    usual = {"schemaVersion": 2, "draftId": "01-01", "completedAt": "2020-06-02T00:00:00.000Z"}
    return json.dumps(usual | {"acResults": [], "taskResults": []} | keys)


def migrated(**theirs):
    migration = migrate_config(json.dumps(theirs), "config.json")
    return parse_config(migration.text, "config.toml"), migration.left


def stored(repo):
    paths = (path for path in (repo.root / ".cadence").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths}


@pytest.fixture
def corpus(repo):
    if not CORPUS.is_dir():
        pytest.skip("the shared corpus is not beside this checkout")
    shutil.copytree(CORPUS, repo.root / ".cadence", copy_function=shutil.copyfile)
    for folder in (repo.root / ".cadence").glob("**/"):
        folder.chmod(0o755)
    repo.commit()
    return repo


def test_settings_are_carried_over():
    config, left = migrated(
        profile="strict",
        boundaryEnforcement="block",
        gates={"sealed": ["test-coverage"], "evidenceFloor": "mention"},
        verification={"testCommand": "uv run pytest -q -m 'not slow'", "testGlobs": ["qa/**"]},
        verifier={"provider": "mock"},
        codeReview={"provider": "anthropic", "model": "a-model"},
        planReview={"provider": "local", "model": "another"},
        convergence={"maxAttempts": 5},
        loopEnforcement="soft",
        modelPerClass={"mechanical": "small"},
    )
    assert (config.profile, config.boundaries, config.floor) == ("strict", "block", "proven")
    assert (config.sealed, config.tests) == (("test-coverage",), ("qa/**",))
    assert config.pytest_args == ("-q", "-m", "not slow")
    assert (config.checks.stop, config.models) == ("advisory", {"mechanical": "small"})
    reviewer = config.reviewer
    assert (reviewer.provider, reviewer.model, reviewer.rounds) == ("anthropic", "a-model", 5)
    assert set(left) == {
        *("gates.evidenceFloor", "verifier.provider", "planReview.provider", "planReview.model")
    }


@pytest.mark.parametrize("command", ["pnpm test", "pytest && mypy", "pytest 'open", "pytest-watch"])
def test_a_command_that_is_not_just_pytest_is_named(command):
    config, left = migrated(verification={"testCommand": command})
    assert config.pytest_args == ()
    assert "junit.command" in left["verification.testCommand"]


def test_a_wrong_value_is_named_and_the_rest_is_carried():
    config, left = migrated(notify={"transport": "mail"}, profile="Strict", **{"a\nfloor = 1": 1})
    assert (config.profile, config.notify) == ("strict", "stderr")
    assert "stderr, file" in left["notify.transport"]


@pytest.mark.parametrize(
    ("theirs", "complaint"),
    [
        ({"profile": "strcit"}, '`profile` cannot be "strcit"\nNext: Use one of: auto,'),
        ({"boundaryEnforcement": True}, "`boundaryEnforcement` cannot be true"),
        ({"gates": {"sealed": "test-coverage"}}, '`gates.sealed` cannot be "test-coverage"'),
    ],
)
def test_a_mistyped_guard_does_not_read_as_the_laxer_default(repo, theirs, complaint):
    result = repo.base({".cadence/config.json": json.dumps(theirs)}).cadence("status")
    assert (result.status, f"config.json: {complaint}" in result.err) == (1, True)


def test_their_settings_hold_before_init_and_survive_config_set(repo):
    theirs = {"profile": "strict", "notify": {"webhook": {"url": "https://x.invalid/secret"}}}
    repo.base({".cadence/config.json": "\ufeff" + json.dumps(theirs)})
    assert repo.cadence("status", "--json").json["profile"] == "strict"
    assert repo.cadence("config", "set", "floor", "passing").status == 0
    config = Project(repo.root).config
    assert (config.profile, config.floor) == ("strict", "passing")
    assert "notify.webhook.url" in repo.read(".cadence/config.toml")
    assert "secret" not in repo.read(".cadence/config.toml")


@pytest.mark.parametrize("text", ['{"profile": "strict"', "[]", ""])
def test_a_damaged_config_is_named_and_not_replaced_by_defaults(repo, text):
    result = repo.base({".cadence/config.json": text}).cadence("init")
    assert result.status == 1
    assert "config.json" in result.err
    assert not (repo.root / ".cadence/config.toml").exists()


@pytest.mark.parametrize(
    ("keys", "position"),
    [
        ({"gates": [{"gate": "test-coverage", "status": "refused"}]}, "BUILD"),
        ({"gates": [{"gate": "test-coverage", "status": "ran"}]}, "BUILD"),
        ({"gates": [{"gate": "test-coverage", "status": "ran"}], "acResults": PASSED}, "IDLE"),
        ({"gates": [], "stateAtSettle": {}}, "IDLE"),
        ({"schemaVersion": 1}, "IDLE"),
    ],
)
def test_a_refused_settle_leaves_the_phase_open_in_a_fresh_clone(repo, keys, position):
    repo.base({DRAFT: draft_text(), f"{PHASE}SUMMARY.json": summary(**keys)})
    assert repo.cadence("status", "--json").json["loopPosition"] == position


def test_work_in_build_is_taken_over_and_settled_with_nothing_lost(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-05-01T00:00:00Z")
    repo.base({"src/a.py": "def double(n):\n    return n\n", DRAFT: draft_text()})
    before_the_work = repo.commit("Plan")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-07-01T00:00:00Z")
    test = 'from a import double\ndef test_it():\n    "01-01/AC-1"\n    assert double(3) == 6\n'
    repo.write({"src/a.py": "def double(n):\n    return n * 2\n", "tests/test_a.py": test}).commit()
    refusal = summary(gates=[{"gate": "evidence-floor", "status": "refused"}])
    repo.write({f"{PHASE}SUMMARY.json": refusal, f"{PHASE}SUMMARY.md": "Refused."})
    repo.write({f"{PHASE}PROGRESS.json": json.dumps(PROGRESS)})
    repo.write({".cadence/state.json": json.dumps(STATE)})

    assert repo.cadence("draft", "new", "02-later", "01").status == 0
    status = repo.cadence("status", "--json").json
    assert (status["loopPosition"], status["activeDraft"]) == ("BUILD", "01-01")
    assert status["tasks"][0]["status"] == "DONE"
    assert "draft approve" in repo.cadence("settle").err
    assert repo.cadence(*status["next"]["command"].split()[1:]).status == 0
    assert repo.cadence("done", "T1").status == 0
    explained = repo.cadence("verify", "coverage", "--explain", "AC-1", "--json").json
    assert explained["acId"] == "AC-1"
    assert {line["path"] for line in explained["assertions"]} == {"tests/test_a.py"}
    settled = repo.settle()

    assert (settled.status, settled.json["base"]) == (0, before_the_work), settled.text
    assert repo.read(f"{PHASE}refused-1-SUMMARY-snapshot.json") == refusal
    assert repo.read(f"{PHASE}refused-1-SUMMARY-snapshot.md") == "Refused."
    assert json.loads(repo.read(".cadence/state.json"))["decisions"] == STATE["decisions"]
    assert "src/a.py" in repo.read(f"{PHASE}PROGRESS.json")


def test_ci_takes_a_refusal_for_no_settle(repo):
    refusal = summary(gates=[{"gate": "test-coverage", "status": "refused"}])
    repo.base({DRAFT: draft_text("- kind: manual"), f"{PHASE}SUMMARY.json": refusal})
    assert "not settled" in repo.cadence("verify", "phase", "01-work").err
    repo.git("switch", "-qc", "work")
    repo.approved("- kind: manual")
    assert repo.settle("--ac", "AC-1=pass:Seen").status == 0
    repo.commit()
    result = repo.cadence("verify", "phase", "--changed", "--base", "main")
    # The old refusal is no SUMMARY to protect, so only the confirmation is missing.
    objections = [line for line in result.out.splitlines() if "Next:" in line]
    assert len(objections) == 1, result.text
    assert "cadence confirm 01-work 01" in objections[0]


def test_without_their_state_the_base_is_from_before_the_draft_was_committed(repo):
    before_the_work = repo.base({"src/a.py": ""}).git("rev-parse", "HEAD")
    repo.write({DRAFT: draft_text(), "src/a.py": "A = 1\n"}).commit()
    repo.write({f"{PHASE}PROGRESS.json": json.dumps(PROGRESS)}).commit()
    assert repo.cadence("draft", "approve").status == 0
    assert json.loads(repo.read(f"{PHASE}CONTRACT.json"))["base"] == before_the_work


def test_a_settled_phase_cannot_be_approved_again(repo):
    repo.base({DRAFT: draft_text(), f"{PHASE}SUMMARY.json": summary(acResults=PASSED)})
    assert "settled already" in repo.cadence("draft", "approve", "01-work", "01").err


def test_the_corpus_opens_and_every_file_stays_as_it_was(corpus):
    before = stored(corpus)
    told = corpus.cadence("init").out
    migration = migrate_config(corpus.read(".cadence/config.json"), "")
    assert all(key in told for key in (*migration.carried, *migration.left))
    assert {"acDiscipline", "verification.testCommand"} <= set(migration.left)
    status = corpus.cadence("status", "--json").json
    assert (status["loopPosition"], status["profile"]) == ("IDLE", "standard")
    assert corpus.cadence("report", "--json").json["state"] == "recorded"
    assert corpus.cadence("draft", "new", "289-next", "01").status == 0
    assert before.items() <= stored(corpus).items()


def test_every_summary_of_the_corpus_is_recorded_and_none_is_proof(corpus):
    phases = Project(corpus.root).phases()
    assert len(phases) == 40
    for phase in phases:
        text = phase.file("SUMMARY.json").read_text("utf-8")
        account = parse_account(text, "")
        assert (account.state, account.report, account.faults) == ("recorded", None, ())
        assert len(account.claims) == len(json.loads(text)["acResults"])
        assert (
            phase.progress().keys()
            == json.loads(phase.file("PROGRESS.json").read_bytes())["tasks"].keys()
        )


def test_before_init_it_keeps_its_name_and_our_local_files_stay_out_of_git(repo):
    state = json.dumps(STATE | {"project": {"name": "Greeter"}})
    repo.write({".cadence/config.json": "{}", ".cadence/state.json": state, DRAFT: draft_text()})
    repo.commit()
    assert repo.cadence("draft", "approve").status == 0
    assert repo.cadence("status", "--json").json["project"] == "Greeter"
    assert "local" not in repo.git("status", "--short")
