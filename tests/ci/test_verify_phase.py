"""What `verify phase` must notice in settled work, and what it must let be."""

import json
import shutil
from pathlib import Path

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

pytestmark = pytest.mark.usefixtures("without_replay")

CORPUS = Path(__file__).parents[3] / "shared/corpus/cadence-ts/phases"
BULK = f'@pytest.mark.ac("AC-1")\ndef test_bulk():\n    {ASSERTION}\n'


def verify(repo, *args):
    return repo.cadence("verify", "phase", "--json", *(args or ["--all"]))


def statuses(result, at=0):
    return [each["status"] for each in result.json["results"][at]["perAc"]]


def faults(result):
    checks = (each["checks"] for each in result.json["results"][0]["perAc"])
    return [name for each in checks for name, check in each.items() if check["result"] == "no"]


def test_a_shallow_clone_holds_and_is_left_as_it_was(origin, tmp_path):
    repo = clone(origin, tmp_path / "shallow", "--depth=1")
    before = repo.snapshot()
    result = verify(repo, "01-work", "01")
    assert (result.status, statuses(result)) == (0, ["holds", "holds"])
    assert (result.json["mode"], result.json["testRun"]) == (
        "single",
        {"ran": True, "passed": True},
    )
    first = result.json["results"][0]
    assert (first["phase"], first["id"], first["driftCount"]) == ("01-work", "01-01", 0)
    keys = ("recordedPass", "recordedEvidence", "currentlyCovered", "drift")
    assert [first["perAc"][0][key] for key in keys] == [True, "proven", True, False]
    assert first["perAc"][0]["checks"]["failed_before"]["result"] == "not-run"
    assert repo.snapshot() == before
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (CODE, "count > 9", "count > 10", ["passed"]),
        (CODE, "def price", "def cost", ["passed", "passed"]),
        (TESTS, BULK, "", ["linked"]),
        (TESTS, "def test_bulk", "def bulk", ["linked"]),
        (TESTS, "[20, 30]", "[20]", ["linked"]),
        (TESTS, "def test_bulk", "@pytest.mark.skip\ndef test_bulk", ["passed"]),
        (TESTS, "def test_bulk", "@pytest.mark.xfail\ndef test_bulk", ["passed"]),
        (TESTS, "import pytest", "import pytest\npytest.importorskip('x_y')", ["passed", "passed"]),
        ("pyproject.toml", "pythonpath", 'addopts = "-k rows"\npythonpath', ["passed"]),
        (TESTS, ASSERTION, "import os; os._exit(0)", ["passed", "passed"]),
        (TESTS, ASSERTION, "price(10)", ["asserted"]),
        (TESTS, ASSERTION, "assert price(10) is not None", ["sensitive"]),
        (TESTS, ASSERTION, "assert price(10)", ["sensitive"]),
        (TESTS, ASSERTION, "price = lambda n: n * 8\n    " + ASSERTION, ["exercised"]),
    ],
)
def test_it_notices(fresh, path, old, new, expected):
    fresh.edit(path, old, new)
    result = verify(fresh)
    assert (result.status, result.json["ok"], faults(result)) == (1, False, expected)
    assert result.json["results"][0]["driftCount"] == len(expected)


def test_a_failure_may_be_this_clones_own(fresh):
    fresh.edit(TESTS, ASSERTION, "open('built/manifest.json')")
    assert "If it passes elsewhere, set the project up here" in verify(fresh).out


def test_a_loose_comparison_is_found_by_mutants(fresh):
    fresh.edit(TESTS, ASSERTION, "assert price(10) != -12345")
    result = verify(fresh)
    assert (result.status, faults(result)) == (1, ["sensitive"])
    assert result.json["results"][0]["perAc"][0]["survivors"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Then it works", "Then it mostly works", "was edited after settle"),
        ("Then it works\n", "Then it works\n- kind: keep\n", "`change` is now `keep`"),
        ("### AC-2", "### AC-3", "was dropped"),
        ("## Tasks", "### AC-3: More\nThen more\n\n## Tasks", "is not in the SUMMARY"),
    ],
)
def test_an_edited_criterion(fresh, old, new, words):
    fresh.edit(DRAFT, old, new)
    result = verify(fresh, "--all", "--no-test-run")
    assert result.status == 1
    assert words in result.out


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda repo: repo.edit(SUMMARY, "test_bulk", "test_rows"), "contentHash"),
        (lambda repo: repo.edit(SUMMARY, "contentHash", "hash"), "contentHash"),
        (lambda repo: repo.write({SUMMARY: "{"}), "is damaged"),
        (lambda repo: repo.write({SUMMARY: "[]"}), "is damaged"),
        (lambda repo: repo.write({DRAFT: None}), "cannot be read"),
        (lambda repo: forge(repo, lambda s: s.update(schemaVersion=99)), "Upgrade"),
        (
            lambda repo: forge(repo, lambda s: s.update(schemaVersion=2, acResults=[])),
            "did not approve",
        ),
        (lambda repo: forge(repo, lambda s: s.pop("functions")), "is damaged"),
        (lambda repo: forge(repo, lambda s: s.update(base=5)), "is damaged"),
        (lambda repo: forge(repo, lambda s: s.update(ok=False)), "refused"),
        (lambda repo: forge(repo, lambda s: s.update(draftId="02-01")), "SUMMARY of 02-01"),
        (lambda repo: forge(repo, lambda s: s["criteria"].pop()), "not in the SUMMARY"),
        (lambda r: forge(r, lambda s: s["criteria"][0].update(verdict="waived")), "no waiver"),
        (lambda r: forge(r, lambda s: s["criteria"][0].update(verdict="attested")), "kind change"),
        (lambda r: forge(r, lambda s: s["criteria"][0]["tests"][0].update(outcome="")), "no test"),
    ],
)
def test_an_edited_summary(fresh, spoil, words):
    spoil(fresh)
    result = verify(fresh, "--all", "--no-test-run")
    assert result.status == 1
    assert words in result.out


def test_without_a_run_nothing_is_said_to_hold(fresh):
    fresh.edit(TESTS, "test_bulk", "test_many")
    result = verify(fresh, "01-01", "--no-test-run")
    assert (result.status, result.json["testRun"]) == (0, None)
    assert statuses(result) == ["not-checked", "not-checked"]
    fresh.write({TESTS: None})
    assert faults(verify(fresh, "01-01", "--no-test-run")) == ["linked", "linked"]


def _renamed_and_moved(repo):
    moved = NEW_TESTS.replace("test_bulk", "test_many").replace('@pytest.mark.ac("AC-1")\n', "")
    repo.write({TESTS: None, "tests/unit/test_cost.py": moved})


def _made_inherited(repo):
    mixin = f"from price import price\nclass Checks:\n    def test_many(self):\n        {ASSERTION}"
    child = "from checks import Checks\nclass TestShop(Checks): pass"
    repo.write({"tests/checks.py": mixin, "tests/test_shop.py": child}).edit(TESTS, BULK, "")


def _refactored(repo):
    tests = NEW_TESTS.replace("price", "cost").replace("test_bulk", "test_cost")
    code = NEW_CODE.replace("price", "cost")
    repo.write({CODE: None, "src/cost.py": code, TESTS: tests.replace("30]", "40, 50]")})


def _saved_on_windows(repo):
    repo.edit(DRAFT, "Given an input", "Given  an\ninput")
    for name in (DRAFT, SUMMARY, TESTS):
        (repo.root / name).write_text(repo.read(name), "utf-8-sig", newline="\r\n")


def _broken_elsewhere(repo):
    repo.write({"tests/test_x.py": "import x_y", TESTS: NEW_TESTS + "def test_red(): assert 0"})
    repo.edit("pyproject.toml", "pythonpath", 'addopts = "-x"\npythonpath')


@pytest.mark.parametrize(
    "later",
    [_renamed_and_moved, _made_inherited, _refactored, _saved_on_windows, _broken_elsewhere],
)
def test_it_survives(fresh, later):
    later(fresh)
    result = verify(fresh)
    assert (result.status, statuses(result)) == (0, ["holds", "holds"])


def test_an_edited_test_that_still_catches_mutants_holds(fresh):
    fresh.edit(TESTS, ASSERTION, "total = price(11)\n    assert total == 88")
    result = verify(fresh, "01-work")
    assert result.status == 0
    assert result.json["results"][0]["perAc"][0]["checks"]["sensitive"]["result"] == "yes"


def test_mutants_go_first_to_the_phases_own_code(fresh):
    """The test also runs more lines of plumbing than there are mutants to spend."""
    lines = "".join(f"    step{number} = count + {number}\n" for number in range(60))
    fresh.write({"src/audit.py": f"def note(count):\n{lines}"})
    fresh.edit(TESTS, ASSERTION, f"import audit\n    audit.note(10)\n    {ASSERTION}")
    (first, _) = verify(fresh).json["results"][0]["perAc"]
    assert f"catches a mutant of {CODE}" in first["checks"]["sensitive"]["reason"]
    assert [survivor for survivor in first["survivors"] if survivor["path"] != CODE] == []


def test_the_next_drafts_test_does_not_stand_in_for_a_deleted_one(fresh):
    fresh.approved(path=SECOND)
    fresh.edit(TESTS, f"test_bulk():\n    {ASSERTION}", "test_one():\n    assert price(1) == 10")
    assert faults(verify(fresh)) == ["linked"]


def test_replaces_retires_work_and_all_phases_share_one_run(fresh, tmp_path):
    fresh.edit(TESTS, "test_rows", "test_table")
    fresh.commit("Rename")
    fresh.approved(f"- replaces: 01-01/AC-1, {TESTS}::test_table", path=SECOND)
    flat = NEW_TESTS.partition("def")[0] + "def test_flat():\n    assert price(10) == 100\n"
    fresh.write({CODE: OLD_CODE, TESTS: flat})
    assert statuses(verify(fresh, "--all", "--no-test-run")) == ["replaced", "replaced"]
    assert verify(fresh).status == 1
    settle(fresh)
    repo, runs = clone(fresh, tmp_path / "later"), tmp_path / "runs"
    repo.write({"conftest.py": f"open({str(runs)!r}, 'a').write('x')"})
    result = verify(repo)
    assert (statuses(result), statuses(result, 1)) == (["replaced", "replaced"], ["holds"])
    assert (result.status, runs.read_text()) == (0, "x")
    repo.edit(SECOND.replace("DRAFT.md", "SUMMARY.json"), "test_flat", "test_other")
    assert statuses(verify(repo, "01", "--no-test-run")) == ["drifted", "drifted"]


def test_commands_attestations_and_waivers(repo):
    repo.base({CODE: OLD_CODE}).approved("- run: grep -q 8 src/rates.csv", "- kind: manual", "")
    repo.write({"src/rates.csv": "8"})
    settle(repo, "--ac", "AC-2=pass:saw it", "--waive", "AC-3", "--reason", "no rig")
    assert statuses(verify(repo)) == ["holds", "attested", "waived"]
    repo.write({"src/rates.csv": None})
    assert statuses(verify(repo)) == ["drifted", "attested", "waived"]


def test_a_waived_settle_of_a_draft_that_was_edited_after_approval(repo):
    repo.base({CODE: OLD_CODE}).approved().edit(DRAFT, "Case 1", "Less")
    settle(repo, "--waive", "draft-read", "--waive", "AC-1", "--reason", "no time")
    result = verify(repo, "--changed", "--base", "HEAD^")
    assert (result.status, statuses(result)) == (1, ["waived"])
    assert "No person confirmed the waiver of" in result.out
    assert "draft-read was waived" in result.out


def test_other_rows_do_not_stand_in_for_a_marked_one(repo):
    row = 'pytest.param(10, 80, marks=pytest.mark.ac("AC-1"))'
    tests = NEW_TESTS.partition("@")[0] + (
        f'@pytest.mark.parametrize("count, total", [(1, 10), (2, 20), {row}])\n'
        "def test_rows(count, total):\n    assert price(count) == total\n"
    )
    settle(repo.base({CODE: OLD_CODE}).approved().write({CODE: NEW_CODE, TESTS: tests}))
    repo.edit(TESTS, row, "")
    assert "test_rows[10-80] is gone" in verify(repo).out


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_tests_in_another_language(repo):
    command = "node --test --test-reporter=junit --test-reporter-destination=out.xml"
    config = f'floor = "passing"\n[junit]\ncommand = "{command}"\nreports = ["out.xml"]\n'
    repo.base(
        {".cadence/config.toml": config, ".gitignore": "out.xml", "src/a.js": "exports.n = 1"}
    )
    one = "require('node:test')('AC-1 %s', () => require('assert').ok(require('../src/a').n > 1))\n"
    tests = "test/a.test.js"
    settle(repo.approved().write({"src/a.js": "exports.n = 2", tests: one % "a" + one % "b"}))
    assert statuses(verify(repo, "--changed", "--base", "HEAD^")) == ["passing"]
    assert statuses(verify(repo)) == ["holds"]
    assert "AC-1 b is gone" in verify(repo.write({tests: one % "a"})).out


@pytest.mark.parametrize("version", [1, 2])
def test_a_typescript_summary_is_recorded_and_never_proven(repo, version):
    results = [{"id": "AC-1", "pass": True, "evidence": "ai-verified"}]
    summary = {"schemaVersion": version, "draftId": "01-01", "acResults": results}
    repo.base({SUMMARY: json.dumps(summary)})
    result = repo.cadence("verify", "phase", "01-work", "01")
    assert (result.status, statuses(verify(repo))) == (0, ["recorded"])
    assert "proven" not in result.out
    assert "was not checked" in result.out


@pytest.mark.skipif(not CORPUS.exists(), reason="the shared corpus is absent")
def test_the_typescript_tools_own_phases(repo):
    shutil.copytree(CORPUS, repo.base({}).root / ".cadence/phases", copy_function=shutil.copyfile)
    result = verify(repo)
    assert (result.status, len(result.json["results"])) == (0, 40)
    assert {status for at in range(40) for status in statuses(result, at)} == {"recorded"}


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "--all"),
        (["01-work", "--all"], "in one way"),
        (["--changed"], "go together"),
        (["--changed", "--base", "nowhere"], "is not a commit"),
        (["01-wrok", "01"], "01-work 01"),
        (["../../etc", "01"], "names no phase"),
    ],
)
def test_wrong_usage(fresh, args, words):
    result = fresh.cadence("verify", "phase", "--json", *args)
    assert (result.status, result.json["ok"]) == (2, False)
    assert words in result.err


def test_an_open_phase_is_not_verified(fresh):
    result = fresh.write({SUMMARY: None}).cadence("verify", "phase", "01-work", "01")
    assert result.status == 1
    assert "not settled" in result.err
