from dataclasses import replace

import pytest

from cadence.model.planning.recommendations import Evidence, Recommendation
from cadence.planning.milestones import propose
from cadence.planning.ranking import rank, score


def rec(name="rec-1", **values):
    return Recommendation(name, f"Title of {name}", **values)


@pytest.mark.parametrize(
    ("values", "frictions", "raw", "scaled"),
    [
        ({}, 0, 10.9, 51),
        ({"confidence": 0.7, "readiness": "ready-for-cadence-spec"}, 0, 22.7, 68),
        (
            {"status": "accepted", "readiness": "ready-for-milestone", "priority": "high"},
            0,
            26.9,
            74,
        ),
        ({"readiness": "needs-evidence", "decay_state": "aging", "priority": "low"}, 1, 8.4, 47),
        ({"readiness": "needs-decision", "decay_state": "needs-revalidation"}, 9, 8.4, 47),
        ({"risk_score": 5.1}, 0, 10.9, 51),
        (
            {"leverage_score": 0, "risk_score": 10, "confidence": 0, "priority": "low"}
            | {"readiness": "blocked", "decay_state": "stale"},
            0,
            -23,
            0,
        ),
        (
            {"leverage_score": 10, "risk_score": 0, "confidence": 1, "priority": "critical"}
            | {"readiness": "ready-for-cadence-spec", "status": "accepted"},
            3,
            48.5,
            100,
        ),
    ],
)
def test_score(values, frictions, raw, scaled):
    found = score(rec(**values), frictions)
    assert (found.raw, found.score) == (raw, scaled)


def test_only_linked_friction_notes_count():
    notes = [
        Evidence("ev-1", summary="[retro-friction:slow] again"),
        Evidence("ev-2", summary="see [retro-friction:slow]"),
        Evidence("ev-3", summary="[retro-friction:other]"),
    ]
    assert rank([rec(evidence_ids=("ev-1", "ev-2", "ev-9"))], notes).ranked[0].raw == 12.4


def test_order_and_groups():
    ranking = rank(
        [
            rec("c", created_at="2026-02-01T09:00Z"),
            rec("b", created_at="2026-02-01T09:00Z"),
            rec("old", created_at="2026-02-01T10:00+05:30"),
            rec("best", created_at="2026-03-01", status="accepted"),
            rec("later", status="deferred"),
            rec("wrong", decay_state="contradicted"),
            rec("done", status="shipped", decay_state="superseded"),
        ],
        [],
    )
    assert [each.recommendation.id for each in ranking.ranked] == ["best", "old", "b", "c"]
    assert [each.id for each in ranking.parked] == ["later"]
    assert [each.id for each in ranking.needs_attention] == ["wrong"]


def ready(name, **values):
    return rec(name, **{"status": "accepted", "readiness": "ready-for-milestone"} | values)


def test_milestones_group_what_is_accepted_ready_and_current():
    items = [
        ready("a", suggested_milestone_id="First Run", affected_files=("x.py",)),
        ready("b", suggested_milestone_id="first-run", affected_files=("x.py",)),
        ready("c", readiness="ready-for-cadence-spec"),
        ready("d", status="candidate"),
        ready("e", readiness="needs-decision"),
        ready("f", decay_state="superseded"),
    ]
    group, single = made = propose([], items, "then")
    assert (group.id, group.recommendation_ids) == ("mil-grp-first-run", ("a", "b"))
    assert group.pre_mortem["hiddenDependencies"] == ["a and b change x.py."]
    assert (single.id, single.name) == ("mil-rec-c", "Title of c")
    assert propose(made, items, "now") == made
    assert propose(made, items[2:], "now") == [single]


def test_a_decided_milestone_stays_and_a_latecomer_starts_another():
    items = [ready("a", suggested_milestone_id="x"), ready("b", suggested_milestone_id="x")]
    accepted = replace(propose([], items[:1], "then")[0], status="accepted")
    kept, second = propose([accepted], items, "now")
    assert kept == accepted
    assert (second.id, second.recommendation_ids) == ("mil-grp-x-2", ("b",))
