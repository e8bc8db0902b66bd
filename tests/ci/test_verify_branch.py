"""`verify branch`: phases and other changes in one run, and the label that overrides it."""

import json
from dataclasses import replace
from types import SimpleNamespace

import coverage
import pytest

from cadence.engine.recheck.excuses import without_waived
from cadence.engine.verify.acceptance import Work, is_proven_by_phases
from cadence.engine.verify.settled_work import SettledWork
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Waiver
from cadence.model.proof import Problem, Report, Suite, UnitProof
from cadence.model.recheck import ClaimedCriterion, ClaimedTest, Claims
from cadence.workspace.github_event import overriding_label
from tests.support.settled import CODE, SECOND, TESTS, forge

VERIFY = ("verify", "branch", "--base", "origin/main", "--json")
REFUND = "\n\ndef refund(count):\n    return undefined\n"
COUNTING = """
import os

def test_counts_its_runs():
    assert "GITHUB_TOKEN" not in os.environ
    if os.getcwd() == {root!r}:
        with open({log!r}, "a") as log:
            log.write("run ")
"""
EXAMPLE = """\
- replaces: 01-01/AC-1, 01-01/AC-2
- example:
  ```python
  >>> from price import price
  >>> price(10), price(9)
  (70, 90)
  ```"""


def verdicts(units):
    return {unit["name"]: unit["verdict"] for unit in units}


def test_one_run_judges_a_phase_and_the_code_after_it(fresh, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "for-the-comment")
    log = tmp_path / "runs"
    counting = COUNTING.format(root=str(fresh.root), log=str(log))
    fresh.write({CODE: fresh.read(CODE) + REFUND, "tests/test_runs.py": counting}).commit()
    page = tmp_path / "branch.html"
    result = fresh.cadence(*VERIFY, "--coverage-data", ".coverage", "--html", str(page))
    assert "refund is not-run" in page.read_text() and ">01-01/AC-1</a>" in page.read_text()
    (phase,) = result.json["phases"]
    assert (result.status, phase["ok"], result.json["overridden_by"]) == (1, True, None)
    assert [each["status"] for each in phase["perAc"]] == ["proven", "proven"]
    assert verdicts(phase["functions"]) == {"price": "proven"}
    assert verdicts(result.json["functions"]) == {"refund": "not-run"}
    measured = [each["id"] for each in result.json["criteria"]]
    assert measured == ["tests/test_runs.py::test_counts_its_runs"]
    assert (result.json["suite"]["problems"], log.read_text()) == ([], "run ")
    data = coverage.CoverageData(str(fresh.root / ".coverage"))
    data.read()
    contexts = data.contexts_by_lineno(str(fresh.root / CODE))
    expected = {1: {""}, 2: {"01-01/AC-1", "01-01/AC-2"}, 5: {""}}
    assert {line: set(names) for line, names in contexts.items()} == expected


def test_what_settle_accepted_passes(fresh):
    """An example, `replaces:`, a setting of its own, two confirmed waivers, and a refactor."""
    old_tests = {"tests/test_old.py": "import old\n\ndef test_a():\n    assert old.a() == 1\n"}
    old_tests["tests/test_tax.py"] = "import tax\n\ndef test_tax():\n    assert tax.of(2) == 5\n"
    fresh.write({"src/tax.py": "def of(n):\n    return n * 2 + 1\n"})
    base = fresh.write({"src/old.py": "def a():\n    return 1\n", **old_tests}).commit()
    fresh.git("update-ref", "refs/remotes/origin/main", base)
    fresh.git("branch", "-f", "main", base)
    assert fresh.cadence("config", "set", "docs", "src/notes.py").status == 0
    fresh.approved(EXAMPLE, path=SECOND)
    code = fresh.read(CODE).replace("8", "7") + REFUND
    fresh.write({CODE: code, TESTS: None, "src/notes.py": REFUND, "tests/test_old.py": None})
    fresh.write({"src/old.py": "def a():\n    return 2\n"})
    waivers = ("--waive", "untested-change", "--waive", "build-test-must-pass")
    settled = fresh.cadence("settle", *waivers, "--reason", "Agreed")
    assert settled.status == 0, settled.text
    confirmed = {"confirmation": {"confirmed_by": "terminal", "at": ""}}
    forge(fresh, lambda data: data.update(confirmed), SECOND.replace("DRAFT.md", "SUMMARY.json"))
    fresh.commit()
    fresh.edit("src/tax.py", "n * 2 + 1", "1 + 2 * n")
    result = fresh.cadence(*VERIFY)
    assert result.status == 0, result.text
    assert verdicts(result.json["functions"]) == {"of": "guarded"}
    assert verdicts(result.json["phases"][1]["functions"]) == {
        "price": "proven",
        "refund": "not-run",
        "a": "not-run",
    }


@pytest.mark.parametrize(
    ("verdict", "removed_from", "is_proven"),
    [("proven", CODE, True), ("guarded", CODE, False), ("proven", "src/routes.py", False)],
)
def test_a_phase_proves_no_other_change(verdict, removed_from, is_proven):
    settled = SettledWork()
    settled.files = {CODE}
    removal = SimpleNamespace(unit=SimpleNamespace(path=removed_from), why_alive="it is exported")
    work = Work(SimpleNamespace(removals=[removal]), settled=settled)
    report = Report(None, "", (), functions=(UnitProof("src/tax.py", "of", 1, verdict, ""),))
    assert is_proven_by_phases(work, report) is is_proven


@pytest.mark.parametrize(("by", "count"), [(Confirmation.TERMINAL, 2), (Confirmation.NOBODY, 3)])
def test_a_waiver_covers_only_the_tests_that_it_was_given_for(by, count):
    waiver = Waiver("build-test-must-pass", "Agreed", confirmed_by=by)
    hollow = ClaimedTest("t.py::test_c", "", (), False, "", False)
    claims = replace(
        Claims("01-01", True, "", True, (ClaimedCriterion("AC-1", "waived", True, "", (hollow,)),)),
        waivers=(waiver,),
        findings={waiver.gate: ("t.py::test_a passed on the base and is gone.",)},
    )
    standing = ["t.py::test_ab is a new failure.", "t.py::test_c is a new failure."]
    messages = [*standing, "t.py::test_a is gone.", "t.py::test_c is new, and checks nothing: no."]
    left = without_waived(Suite(3, tuple(map(Problem, messages))), [claims]).problems
    assert [problem.message for problem in left] == messages[:count]


def test_an_open_draft_is_refused(fresh, without_units):
    fresh.git("update-ref", "refs/remotes/origin/main", "HEAD")
    result = fresh.approved("", path=SECOND).write({"src/refund.py": REFUND}).cadence(*VERIFY[:-1])
    assert (result.status, "02-01 was approved, and never settled" in result.out) == (1, True)
    assert "Not checked: the branch's other changes" in result.out


def test_the_label_passes_a_branch_and_shows_what_is_wrong(repo, tmp_path_factory, monkeypatch):
    repo.base({"tests/test_old.py": "def test_old():\n    assert 'a'.upper() == 'A'\n"})
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.write({"src/refund.py": REFUND})
    folder = tmp_path_factory.mktemp("github")
    event, page, junit = folder / "event.json", folder / "summary.md", folder / "junit.xml"
    event.write_text(json.dumps({"pull_request": {"labels": [{"name": "Cadence-Waive"}]}}))
    variables = {"ACTIONS": "true", "BASE_REF": "main", "EVENT_PATH": event, "STEP_SUMMARY": page}
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))
    result = repo.cadence("verify", "branch", "--junit", str(junit))
    assert result.status == 0
    for output in (result.out, result.err, page.read_text(), junit.read_text()):
        assert "overridden" in output.lower()
        assert "cadence-waive" in output
        assert "refund" in output
    assert "::error" not in result.err
    assert "<failure" not in junit.read_text()

    event.write_text(json.dumps({"pull_request": {"labels": [{"name": "cadence-waived"}]}}))
    assert overriding_label() == ""
