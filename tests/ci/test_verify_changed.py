"""`verify phase --changed`: forgeries fail, and honest histories of every shape pass."""

import json
import shlex

import pytest

from tests.support.repo import DRAFT
from tests.support.settled import (
    ASSERTION,
    CODE,
    NEW_CODE,
    NEW_TESTS,
    OLD_CODE,
    SECOND,
    SUMMARY,
    TESTS,
    clone,
    forge,
    settle,
)

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

CONTRACT = DRAFT.replace("DRAFT.md", "CONTRACT.json")


def changed(repo, base="origin/main", *flags):
    return repo.cadence("verify", "phase", "--changed", "--base", base, "--json", *flags)


def statuses(result):
    return [each["status"] for phase in result.json["results"] for each in phase["perAc"]]


def first_no(result, at=0):
    checks = result.json["results"][0]["perAc"][at]["checks"]
    return next(name for name, check in checks.items() if check["result"] == "no")


def move_main(repo):
    repo.git("checkout", "-q", "main")
    repo.write({"src/other.py": "LIMIT = 1\n"}).commit("Theirs")
    repo.git("checkout", "-q", "work")


def test_a_change_that_touches_no_phase(fresh):
    fresh.write({"README.md": "Prices"})
    fresh.git("mv", ".cadence/phases/01-work", ".cadence/phases/01-prices")
    assert changed(fresh, "HEAD", "--no-test-run").status == 0
    fresh.commit()
    result = changed(fresh, "HEAD")
    assert (result.status, result.json["results"], result.json["testRun"]) == (0, [], None)


def test_a_summary_cannot_claim_an_unlinked_test_or_hide_a_failing_one(fresh):
    fresh.edit(TESTS, '@pytest.mark.ac("AC-1")\n', "")
    hidden = "import pytest\n@pytest.mark.ac('AC-2')\ndef test_hard():\n    assert 1 + 1 == 3\n"
    result = changed(fresh.write({"tests/test_hard.py": hidden}))
    assert (result.status, first_no(result), first_no(result, 1)) == (1, "linked", "passed")


@pytest.mark.usefixtures("without_units")
def test_a_summary_that_was_forged_for_a_weak_test(repo):
    repo.base({CODE: ""}).git("checkout", "-q", "-b", "work")
    weak = NEW_TESTS.partition("assert")[0] + "assert price(10) is not None\n"
    repo.approved().write({CODE: NEW_CODE, TESTS: weak})
    data = repo.settle().json

    def accept(summary):
        summary.update(ok=True, gates=[])
        summary["criteria"][0]["verdict"] = "proven"

    forge(repo.write({SUMMARY: json.dumps(data)}), accept)
    result = changed(repo, "main")
    assert (result.status, first_no(result)) == (1, "sensitive")


def test_a_summary_cannot_claim_work_from_before_the_branch(fresh):
    fresh.git("checkout", "-q", "-b", "late", "origin/main")
    done = fresh.write({CODE: NEW_CODE}).commit("The work, by somebody else")
    fresh.git("checkout", "work", "--", ".")
    result = changed(fresh, done)
    assert (result.status, first_no(result)) == (1, "exercised")


def test_a_criterion_that_was_settled_as_an_unchanged_side_is_proven_again(repo):
    repo.base({CODE: OLD_CODE}).git("checkout", "-q", "-b", "work")
    tests = NEW_TESTS.replace(ASSERTION, "assert price(1) == 10")
    settle(repo.approved("", "").write({CODE: NEW_CODE, TESTS: tests}))
    assert statuses(changed(repo, "main")) == ["proven", "proven"]


def test_a_forgery_in_the_typescript_format(fresh):
    summary = {"schemaVersion": 2, "draftId": "01-01", "acResults": [{"id": "AC-1", "pass": True}]}
    fresh.write({SUMMARY: json.dumps(summary), CONTRACT: None})
    result = changed(fresh)
    assert (result.status, statuses(result)) == (1, ["recorded"])
    assert changed(fresh.write({".cadence/config.json": "{}"})).status == 0


def test_a_sealed_gate_cannot_be_waived_by_forgery(fresh):
    waiver = {"gate": "evidence-floor", "reason": "r", "terminal": True, "criterion": ""}
    forge(fresh, lambda summary: summary["waivers"].append(waiver))
    fresh.write({".cadence/config.toml": 'sealed = ["evidence-floor"]'})
    assert "is sealed" in changed(fresh, "origin/main", "--no-test-run").out


def test_settled_work_cannot_be_rewritten(fresh):
    fresh.edit(DRAFT, "Case 1", "Less")
    assert "was edited" in changed(fresh, "HEAD", "--no-test-run").out
    text = "Less Given an input When it is used Then it works"
    forge(fresh, lambda s: s["terms"].update({"AC-1": text}))
    assert "AC-1 as it was approved" in changed(fresh, "origin/main", "--no-test-run").out
    result = changed(fresh, "HEAD", "--no-test-run")
    assert (result.status, "has changed" in result.out) == (1, True)
    result = changed(fresh.write({SUMMARY: None}), "HEAD")
    assert (result.status, "was deleted" in result.out) == (1, True)


def test_a_deleted_phase_is_refused_and_the_step_brings_it_back(fresh):
    fresh.git("rm", "-rq", ".cadence/phases")
    (result,) = changed(fresh, "HEAD", "--no-test-run").json["results"]
    (problem,) = result["problems"]
    assert problem["message"] == f"{SUMMARY} was deleted."
    fresh.git(*shlex.split(problem["next"].split("`")[1])[1:])
    assert changed(fresh, "HEAD", "--no-test-run").status == 0


def test_an_approved_draft_must_settle_or_be_abandoned(repo):
    def said():
        result = changed(repo, "main", "--no-test-run")
        found = result.json["results"]
        problems = [problem["message"] for phase in found for problem in phase["problems"]]
        return result.status, problems

    never, gone = "01-01 was approved, and never settled.", "and its files were deleted."
    repo.base({CODE: OLD_CODE}).approved()
    assert said() == (1, [never])
    repo.commit("The approval is on the base")
    assert said() == (0, [])
    repo.write({CODE: NEW_CODE})
    assert said() == (1, [never])
    repo.git("rm", "-rq", ".cadence/phases")
    assert said() == (1, [f"01-01 was approved, {gone}"])
    repo.git("checkout", "main", "--", ".cadence")
    assert repo.cadence("draft", "abandon", "01-work", "01", "--reason", "no").status == 0
    assert said() == (0, [])


def test_an_earlier_phases_test_that_the_branch_loosens(fresh):
    fresh.edit(TESTS, ASSERTION, "assert price(10) != -12345")
    result = changed(fresh, "HEAD")
    assert (result.status, first_no(result)) == (1, "sensitive")


def test_work_that_landed_between_approval_and_settle(fresh):
    fresh.git("checkout", "-q", "-b", "trunk", "origin/main")
    fresh.git("checkout", "work", "--", ".")
    landed = fresh.write({SUMMARY: None}).commit("Not settled yet")
    fresh.git("checkout", "work", "--", ".")
    result = changed(fresh, landed)
    assert (result.status, result.json["mode"], statuses(result)) == (0, "changed", ["proven"] * 2)
    assert result.json["results"][0]["base"] == fresh.git("rev-parse", "origin/main")


@pytest.fixture(scope="module")
def stacked(origin, tmp_path_factory):
    """A refactor, 02-01, on top of 01-01, while the default branch moves on."""
    repo = clone(origin, tmp_path_factory.mktemp("stacked"))
    repo.approved(f"- kind: keep\n- tests: {TESTS}::test_bulk", path=SECOND)
    settle(repo.write({CODE: OLD_CODE.replace("10", "(10 if count < 10 else 8)")}))
    move_main(repo)
    return repo


def _merged(repo):
    repo.git("merge", "-q", "--no-edit", "origin/main")


def _rebased(repo):
    repo.git("rebase", "-q", "origin/main")


def _squashed(repo):
    repo.git("checkout", "-q", "-b", "squashed", "origin/main")
    repo.git("merge", "-q", "--squash", "work")
    repo.commit("Both")


@pytest.mark.parametrize(
    ("history", "last"), [(_merged, "proven"), (_rebased, "proven"), (_squashed, "holds")]
)
def test_stacked_phases(stacked, tmp_path, history, last):
    author = clone(stacked, tmp_path / "author")
    history(author)
    repo = clone(author, tmp_path / "ci", "--single-branch")
    result = changed(repo, stacked.git("rev-parse", "main"), "--all")
    assert (result.status, statuses(result)) == (0, ["proven", "proven", last])
