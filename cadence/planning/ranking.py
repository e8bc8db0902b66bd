"""Which recommendation is most worth doing next."""

import math
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Decimal

from cadence.formats.text.versioned_json import parse_time
from cadence.model.planning.recommendations import (
    OPEN,
    OUTDATED,
    Evidence,
    Ranked,
    Ranking,
    Recommendation,
)

FRICTION = "[retro-friction:"
_POINTS = {
    "status": {"accepted": 6},
    "readiness": {
        "needs-evidence": 1,
        "needs-decision": 2,
        "ready-for-milestone": 7,
        "ready-for-cadence-spec": 10,
        "blocked": -12,
    },
    "decay_state": {"fresh": 4, "aging": 1, "stale": -6, "needs-revalidation": -5},
    "priority": {"medium": 2, "high": 5, "critical": 8},
}
_MOST_FRICTIONS = 3
_LOWEST, _SPAN = -23, 67


def rank(items: list[Recommendation], evidence: Iterable[Evidence]) -> Ranking:
    frictions = {each.id for each in evidence if each.summary.startswith(FRICTION)}
    live = [item for item in items if item.status in (*OPEN, "deferred")]
    current = [item for item in live if item.decay_state not in OUTDATED]
    scored = [
        score(item, len(frictions.intersection(item.evidence_ids)))
        for item in current
        if item.status in OPEN
    ]
    scored.sort(key=_order)
    return Ranking(
        ranked=tuple(scored),
        parked=tuple(item for item in current if item.status == "deferred"),
        needs_attention=tuple(item for item in live if item.decay_state in OUTDATED),
        total=len(items),
    )


def _order(ranked: Ranked) -> tuple[float, float, str]:
    try:
        created = parse_time(ranked.recommendation.created_at).timestamp()
    except ValueError:  # An entry typed by hand may have no date.
        created = math.inf
    return -ranked.raw, created, ranked.recommendation.id


def score(item: Recommendation, frictions: int) -> Ranked:
    # Decimals, so that a half is a half and rounds the same way everywhere.
    terms = {
        f"leverage {item.leverage_score:g}": Decimal(str(item.leverage_score)),
        f"confidence {item.confidence:g}": 6 * Decimal(str(item.confidence)),
        f"risk {item.risk_score:g}": -Decimal(str(item.risk_score)) / 2,
    }
    for name, points in _POINTS.items():
        value = getattr(item, name)
        terms[f"{name.removesuffix('_state')} {value}"] = Decimal(points.get(value, 0))
    terms[f"friction {frictions}"] = Decimal("1.5") * min(frictions, _MOST_FRICTIONS)
    raw = _half_up(10 * sum(terms.values(), Decimal())) / 10
    scaled = int(_half_up(100 * (raw - _LOWEST) / _SPAN))
    shown = {label: float(value) for label, value in terms.items()}
    return Ranked(item, shown, float(raw), min(max(scaled, 0), 100))


def _half_up(value: Decimal) -> Decimal:
    return (value + Decimal("0.5")).to_integral_value(ROUND_FLOOR)
