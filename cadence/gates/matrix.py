"""Which gates a DRAFT must pass: one table, by the project's profile and the DRAFT's tier."""

from typing import get_args

from cadence.model.config import Profile
from cadence.model.draft import Tier

MATRIX: dict[Profile, dict[Tier, tuple[str, ...]]] = {
    # Each tier adds to the ones above it.
    "auto": {
        "quick-fix": ("anomaly-notify",),
        "standard": ("task-verify-required",),
        "complex": ("soft-cap",),
    },
    "standard": {
        "quick-fix": (),
        "standard": ("approve", "anomaly-notify", "task-verify-required"),
        "complex": ("code-review", "deep-verify"),
    },
    "strict": {
        "quick-fix": ("approve", "interactive-verdict"),
        "standard": ("per-task-verify", "code-review", "task-verify-required"),
        "complex": ("plan-review", "security-audit"),
    },
}
"""A gate that is in no cell runs everywhere. That holds for the proof, and for plugins' gates."""

_LISTED = {gate for row in MATRIX.values() for cell in row.values() for gate in cell}


def gates_for(profile: Profile, tier: Tier) -> tuple[str, ...]:
    """The gates that run here on top of those that run everywhere."""
    tiers = get_args(Tier)
    return tuple(gate for each in tiers[: tiers.index(tier) + 1] for gate in MATRIX[profile][each])


def applies(gate: str, profile: Profile, tier: Tier) -> bool:
    return gate not in _LISTED or gate in gates_for(profile, tier)
