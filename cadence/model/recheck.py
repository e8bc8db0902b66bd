"""What a SUMMARY claims, and what became of each claim when it was checked again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from cadence.model.draft import Criterion
from cadence.model.loop import Waiver
from cadence.model.proof import CriterionProof, Problem

Mode = Literal["single", "changed", "all"]
Status = Literal[
    "proven", "passing", "holds", "drifted", "replaced", "attested", "waived", "recorded",
    "not-checked",
]  # fmt: skip
"""`proven` and `passing` come from six checks. `recorded` is the TypeScript tool's word alone."""


@dataclass(frozen=True)
class ClaimedTest:
    """A test function as settle saw it."""

    function: str
    digest: str
    passed: tuple[str, ...]
    """The node ids of its rows that passed."""
    proves: bool
    strength: str
    uses_product: bool


@dataclass(frozen=True)
class ClaimedCriterion:
    id: str
    verdict: str
    passed: bool
    evidence: str = ""
    tests: tuple[ClaimedTest, ...] = ()
    caught_mutant: bool = False
    note: str = ""


@dataclass(frozen=True)
class Claims:
    draft: str
    is_ours: bool
    """False for the TypeScript tool's SUMMARY, which names no tests."""
    digest: str
    is_intact: bool
    criteria: tuple[ClaimedCriterion, ...]
    completed_at: str = ""
    base: str = ""
    is_accepted: bool = True
    terms: Mapping[str, str] = field(default_factory=dict)
    """As they were approved."""
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Of the criteria, as they were settled."""
    waivers: tuple[Waiver, ...] = ()
    moved: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rechecked:
    criterion: Criterion
    claimed: ClaimedCriterion
    status: Status
    proof: CriterionProof | None = None
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class PhaseResult:
    phase: str
    draft: str
    draft_path: str
    summary_path: str
    criteria: tuple[Rechecked, ...] = ()
    problems: tuple[Problem, ...] = ()
    """Faults of the SUMMARY itself."""
    warnings: tuple[str, ...] = ()
    base: str = ""
    """Set if all six checks were repeated."""

    @property
    def ok(self) -> bool:
        return not self.problems and not any(each.problems for each in self.criteria)


@dataclass(frozen=True)
class PhasesVerified:
    mode: Mode
    results: tuple[PhaseResult, ...]
    tests_passed: bool | None
    """None if no test ran."""

    @property
    def ok(self) -> bool:
        return all(each.ok for each in self.results)
