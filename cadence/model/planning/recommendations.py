"""Recommendations, the evidence for them, and the milestones that group them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal[
    "candidate", "accepted", "deferred", "rejected", "converted", "settle-pending", "shipped"
]
Readiness = Literal[
    "raw-idea",
    "needs-evidence",
    "needs-decision",
    "ready-for-milestone",
    "ready-for-cadence-spec",
    "blocked",
]
Priority = Literal["low", "medium", "high", "critical"]
Decay = Literal["fresh", "aging", "stale", "needs-revalidation", "superseded", "contradicted"]
MilestoneStatus = Literal["proposed", "accepted", "exported", "deferred", "closed"]

OPEN = ("candidate", "accepted")
UNCONVERTED = (*OPEN, "deferred", "rejected")
OUTDATED = ("superseded", "contradicted")
TOP_OF_SCALE = {"leverage_score": 10, "risk_score": 10, "confidence": 1}


@dataclass(frozen=True)
class Entry:
    """A row of a ledger. `formats/state/ledgers.py` lists the fields that are stored."""

    id: str
    stored: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False, kw_only=True)
    """The row as it was read, so that keys which we do not know are written back."""


@dataclass(frozen=True)
class Recommendation(Entry):
    """An idea for work, with what is known of its worth and its risk."""

    title: str
    summary: str = ""
    source: str = "manual"
    status: Status = "candidate"
    readiness: Readiness = "raw-idea"
    priority: Priority = "medium"
    leverage_score: float = 5
    risk_score: float = 5
    confidence: float = 0.4
    decay_state: Decay = "fresh"
    affected_areas: tuple[str, ...] = ()
    affected_files: tuple[str, ...] = ()
    evidence_ids: tuple[str, ...] = ()
    assumption_ids: tuple[str, ...] = ()
    decision_ids: tuple[str, ...] = ()
    suggested_milestone_id: str | None = None
    converted_to_phase_id: str | None = None
    shipped_ref: str | None = None
    scout_id: str | None = None
    source_finding_id: str | None = None
    archived_at: str | None = None
    archive_reason: str | None = None
    created_at: str = ""
    updated_at: str = ""


@dataclass(frozen=True)
class Evidence(Entry):
    """Something that speaks for a recommendation."""

    recommendation_id: str = ""
    kind: str = "note"
    summary: str = ""
    created_at: str = ""


@dataclass(frozen=True)
class Milestone(Entry):
    """Recommendations that are to be delivered together."""

    name: str
    objective: str = ""
    status: MilestoneStatus = "proposed"
    recommendation_ids: tuple[str, ...] = ()
    pre_mortem: Mapping[str, Any] = field(default_factory=dict)
    export_targets: tuple[Any, ...] = ()
    created_at: str = ""
    updated_at: str = ""


@dataclass(frozen=True)
class Ranked:
    """A recommendation with its score."""

    recommendation: Recommendation
    terms: Mapping[str, float]
    """The points that each of its properties gave."""
    raw: float
    score: int


@dataclass(frozen=True)
class Ranking:
    """The recommendations in order, and those that were set aside."""

    ranked: tuple[Ranked, ...]
    parked: tuple[Recommendation, ...]
    needs_attention: tuple[Recommendation, ...]
    total: int
