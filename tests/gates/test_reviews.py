"""The review gates, through the commands, with the real client and a server on loopback."""

import json

import pytest

from cadence.gates.matrix import MATRIX
from tests.support.loopback import Answer
from tests.support.repo import DRAFT, draft_text
from tests.support.work import CODE, HONEST, configured, findings, gates, records, statuses, waiving

COMPLEX = "tier: complex"


@pytest.fixture
def one_review(monkeypatch):
    """Makes deep-verify the only review of a plain DRAFT, so that every request is its own."""
    monkeypatch.setitem(MATRIX["auto"], "standard", ("deep-verify",))


def sent(server, at=-1):
    return json.loads(server.requests[at]["body"]["messages"][1]["content"])


def test_with_no_reviewer_a_gate_is_not_run(repo, proven):
    result = configured(repo, profile="standard").approved(front=COMPLEX).settle()
    assert result.status == 0
    assert (statuses(result)["code-review"], statuses(result)["deep-verify"]) == ("not-run",) * 2


def test_with_no_reviewer_strict_refuses_at_each_step(repo, proven):
    configured(repo, profile="strict").write({DRAFT: draft_text(front=COMPLEX)})
    for command, gate in [
        (["draft", "approve"], "plan-review"),
        (["done", "T1"], "per-task-verify"),
    ]:
        refused = repo.cadence(*command)
        assert refused.status == 1
        assert "config set reviewer.provider" in refused.err
        assert repo.cadence(*command, *waiving(gate)).status == 0
    assert repo.settle().refused == ["code-review", "security-audit"]
    result = repo.settle(*waiving("code-review", "security-audit"))
    assert [each["gate"] for each in result.json["waivers"]] == [
        *("plan-review", "per-task-verify", "code-review", "security-audit")
    ]


def test_the_reviewer_gets_the_criteria_the_diff_and_the_evidence(repo, server, one_review):
    configured(repo, **server.keys).approved().write(CODE | HONEST)
    server.answers = [findings("low")]
    result = repo.settle()
    assert result.status == 0
    assert gates(result)["deep-verify"]["warnings"] == ["low: A low fault."]
    data = sent(server)
    assert "Then it works" in data["criteria"][0]["text"]
    assert list(data["diff"]) == ["src/calc.py", "tests/test_calc.py"]
    assert "-    return n\n+    return n * 2" in data["diff"]["src/calc.py"]
    assert data["evidence"]["criteria"][0]["verdict"] == "proven"


def test_rounds_converge_and_asking_again_gets_nothing_past(repo, proven, server, one_review):
    configured(repo, reviewer__rounds="2", **server.keys).approved().write(CODE)
    server.answers = [findings("high"), findings("high"), findings()]
    assert "rounds left: 1" in repo.cadence("settle").out
    assert repo.settle().refused == ["deep-verify"]
    assert len(server.requests) == 1
    for number in (1, 2):
        result = repo.write({"src/more.py": f"x = {number}"}).cadence("settle")
        assert result.status == 1
    assert len(server.requests) == 2
    assert "Every round ended in a refusal" in result.out
    assert repo.settle("--waive", "deep-verify", "--reason", "Read it").status == 0


def test_a_dry_run_and_unfinished_work_use_up_no_round(repo, proven, server, one_review):
    configured(repo, **server.keys).approved().write(CODE)
    server.answers = [findings("high")]
    assert repo.settle("--dry-run").refused == ["deep-verify"]
    repo.cadence("block", "T1")
    assert repo.settle().refused == ["structural-verifier", "deep-verify"]
    assert not [name for name in records(repo) if "REVIEW" in name]


def test_an_outage_refuses_until_it_is_waived(repo, proven, server, one_review):
    configured(repo, **server.keys).approved()
    server.answers = [Answer({"error": {"message": "No."}}, 404)]
    assert repo.settle().refused == ["deep-verify"]
    assert statuses(repo.settle(*waiving("deep-verify")))["deep-verify"] == "waived"


def test_a_refused_task_stays_open_but_can_be_blocked(repo, server):
    configured(repo, profile="strict", **server.keys).write({DRAFT: draft_text()})
    repo.cadence("draft", "approve")
    server.answers = [findings("critical")]
    for status in ("DONE", "DONE_WITH_CONCERNS"):
        assert "A critical fault" in repo.cadence("build", "task", "T1", "--status", status).err
    assert sent(server)["task"]["id"] == "T1"
    assert repo.cadence("status", "--json").json["tasks"] == [{"id": "T1", "status": "PENDING"}]
    assert repo.cadence("block", "T1").status == 0


def test_a_spec_is_reviewed_with_its_constraints_and_questions(repo, server):
    spec = DRAFT.replace("DRAFT", "SPEC")
    text = draft_text() + "\n## Constraints\n- No network\n## Open Questions\n- Which?\n"
    configured(repo, **server.keys).write({spec: text})
    server.answers = [findings("high")]
    assert (repo.cadence("spec", "approve").status, repo.read(spec)) == (1, text)
    data = sent(server)
    assert (data["boundaries"], data["open_questions"]) == (["No network"], "- Which?")
    assert repo.cadence("spec", "approve", *waiving("spec-review")).status == 0
