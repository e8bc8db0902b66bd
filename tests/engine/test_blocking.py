"""The honest way out, for a DRAFT that has no tasks."""

import pytest

from tests.support.repo import DRAFT, draft_text


@pytest.fixture
def taskless(repo):
    repo.base({"src/calc.py": "", "tests/test_calc.py": "def test_a():\n    assert len('a')\n"})
    repo.write({DRAFT: draft_text("- kind: manual").partition("## Tasks")[0]})
    assert repo.cadence("init").status == repo.cadence("draft", "approve").status == 0
    return repo


def test_a_task_that_is_not_there_leads_to_the_whole_draft(taskless):
    result = taskless.cadence("block", "T1")
    assert result.status == 2
    assert "`01-01`" in result.err


def test_a_blocked_draft_is_shown_and_does_not_settle_until_it_is_done(taskless):
    assert 'cadence block 01-01 --notes "why"' in taskless.cadence("settle").out
    assert taskless.cadence("block", "01-01", "--notes", "No access").status == 0
    assert "01-01 is BLOCKED: No access" in taskless.cadence("status").out
    assert "BLOCKED" in taskless.cadence("dispatch", "plan").out
    taskless.cadence("handoff", "--no-tests")
    assert "BLOCKED (No access)" in taskless.cadence("resume").out
    assert taskless.settle("--ac", "AC-1=pass:seen").refused == ["structural-verifier"]

    assert taskless.cadence("done", "01-01").status == 0
    assert taskless.cadence("status", "--json").json["tasks"] == []
    assert taskless.settle("--ac", "AC-1=pass:seen").status == 0
    taskless.cadence("handoff", "after")
    assert "- No DRAFT is open." in taskless.cadence("resume").out
