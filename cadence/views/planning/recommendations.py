"""Recommendations and milestones, as lines and as JSON."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from cadence.engine.planning.recommendations import Advice, Detail
from cadence.formats.state.ledgers import as_row
from cadence.formats.text.versioned_json import timestamp
from cadence.model.planning.recommendations import OPEN, Milestone, Ranked, Recommendation
from cadence.views.envelope import HEAD
from cadence.views.text import counted, indented, listed, shortened, table


def step_for(item: Recommendation) -> str:
    """The command that takes it one step further."""
    if item.archived_at or item.status not in (*OPEN, "settle-pending"):
        return "cadence next" if item.status == "converted" else "cadence recommend"
    promote = f"cadence recommendation promote {shlex.quote(item.id)}"
    if item.status == "settle-pending":
        return f"{promote} --status shipped --ref REF"
    if item.status == "candidate" or not item.readiness.startswith("ready-for-"):
        readiness = (
            "" if item.readiness.startswith("ready-") else " --readiness ready-for-milestone"
        )
        return f"{promote}{' --status accepted' * (item.status == 'candidate')}{readiness}"
    if item.readiness == "ready-for-milestone":
        return "cadence milestone propose"
    return f"cadence draft new --from-rec {shlex.quote(item.id)}"


def advisory(advice: Advice) -> dict[str, str]:
    if advice.open_draft:
        return {"kind": "finish-loop", "primary": f"finish {advice.open_draft} (cadence next)"}
    if not advice.top:
        return {"kind": "empty", "primary": "cadence recommendation add --title TITLE"}
    return {"kind": "top-recommendation", "primary": step_for(advice.top[0].recommendation)}


def advice_lines(advice: Advice, aside: bool = True) -> Iterator[str]:
    """`aside` adds those that do not rank."""
    ranking = advice.ranking
    rows = [(str(each.score), *_row(each.recommendation)) for each in advice.top]
    yield from table([("score", *_HEADINGS), *rows]) if rows else ["Nothing is ranked."]
    if rest := len(ranking.ranked) - len(advice.top):
        yield f"and {rest} more"
    if aside:
        yield from listed(
            "Parked", [f"{each.id}  {shortened(each.title)}" for each in ranking.parked]
        )
        outdated = [
            f"{e.id}  {e.decay_state}  {shortened(e.title)}" for e in ranking.needs_attention
        ]
        yield from listed("Needs attention", outdated)
    yield f"\nNext: {advisory(advice)['primary']}"


def totals(advice: Advice) -> dict[str, int]:
    ranking = advice.ranking
    counts = {
        "ranked": len(ranking.ranked),
        "parked": len(ranking.parked),
        "needsAttention": len(ranking.needs_attention),
    }
    return {"total": ranking.total, **counts, "excluded": ranking.total - sum(counts.values())}


def advice_data(advice: Advice) -> dict[str, Any]:
    return HEAD | {
        "generatedAt": timestamp(),
        "ranked": [_brief(each.recommendation) | _points(each) for each in advice.top],
        "parked": [_brief(each) for each in advice.ranking.parked],
        "needsAttention": [_brief(each) for each in advice.ranking.needs_attention],
        "advisory": advisory(advice),
        "totals": totals(advice),
    }


def _brief(item: Recommendation) -> dict[str, Any]:
    row = as_row(item)
    return {
        key: row[key] for key in ("id", "title", "status", "readiness", "priority", "decayState")
    }


def _points(ranked: Ranked) -> dict[str, Any]:
    terms = [{"label": label, "value": value} for label, value in ranked.terms.items()]
    return {"raw": ranked.raw, "score": ranked.score, "terms": terms}


_HEADINGS = ("id", "status", "readiness", "title")


def _row(item: Recommendation) -> tuple[str, ...]:
    return item.id, item.status, item.readiness, shortened(item.title)


def list_lines(items: Sequence[Recommendation], otherwise: str) -> Iterator[str]:
    yield from table([_HEADINGS, *map(_row, items)]) if items else [otherwise]


def list_data(items: Sequence[Recommendation]) -> dict[str, Any]:
    return HEAD | {"recommendations": [as_row(each) for each in items]}


def change_lines(item: Recommendation) -> Iterator[str]:
    phase = f" ({item.converted_to_phase_id})" if item.converted_to_phase_id else ""
    state = "archived" if item.archived_at else item.status
    yield f"{item.id} is {state}{phase}: {shortened(item.title)}"
    yield f"Next: {step_for(item)}"


def item_data(item: Recommendation) -> dict[str, Any]:
    return HEAD | {"id": item.id, "recommendation": as_row(item)}


def detail_lines(detail: Detail) -> Iterator[str]:
    ranked, item = detail.ranked, detail.ranked.recommendation
    points = ", ".join(f"{label} ({value:+g})" for label, value in ranked.terms.items() if value)
    facts = {
        "status": f"{item.status}, {item.readiness}, {item.priority}, {item.decay_state}",
        "score": f"{ranked.score}: {points}",
        "areas": ", ".join(item.affected_areas),
        "files": ", ".join(item.affected_files),
        "milestone": item.suggested_milestone_id,
        "phase": item.converted_to_phase_id,
        "shipped": item.shipped_ref,
        "archived": item.archived_at,
    }
    yield f"{item.id}: {item.title}"
    yield from indented(table([(name, text) for name, text in facts.items() if text]))
    yield from [f"\n{item.summary}"] if item.summary else []
    notes = {each.id: each.summary for each in detail.evidence}
    rows = [f"{name}  {notes.get(name, '(not in evidence.json)')}" for name in item.evidence_ids]
    yield from listed("Evidence", rows)
    yield f"\nNext: {step_for(item)}"


def detail_data(detail: Detail) -> dict[str, Any]:
    evidence = {"evidence": [as_row(each) for each in detail.evidence]}
    return item_data(detail.ranked.recommendation) | _points(detail.ranked) | evidence


def milestone_lines(milestones: Sequence[Milestone]) -> Iterator[str]:
    if not milestones:
        yield "No milestone. They are proposed from accepted recommendations that are ready-for-*."
    for each in milestones:
        size = counted(len(each.recommendation_ids), "recommendation")
        yield f"{each.id}  {each.status}  {shortened(each.name)} ({size})"
        if each.status == "proposed":
            risks = [risk for found in each.pre_mortem.values() for risk in found or ()]
            yield from indented([", ".join(each.recommendation_ids), *map(str, risks)])
    if proposed := [each.id for each in milestones if each.status == "proposed"]:
        yield f"Next: cadence milestone accept {shlex.quote(proposed[0])}"


def milestones_data(milestones: Sequence[Milestone]) -> dict[str, Any]:
    return HEAD | {"milestones": [as_row(each) for each in milestones]}
