"""Where the loop stands: the active DRAFT, its frozen contract, its tasks and its SUMMARY."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from cadence.model.confirmation import Confirmable, Confirmation
from cadence.model.draft import VERSION, Criterion
from cadence.model.proof import Floor, Problem, Report
from cadence.model.stated import Stated

TaskStatus = Literal[
    "PENDING", "IN_PROGRESS", "DONE", "DONE_WITH_CONCERNS", "NEEDS_CONTEXT", "BLOCKED"
]
FINISHED = ("DONE", "DONE_WITH_CONCERNS")
STUCK = ("BLOCKED", "NEEDS_CONTEXT")
TROUBLED = (*STUCK, "DONE_WITH_CONCERNS")
Position = Literal["IDLE", "SPEC", "DRAFT", "BUILD"]


@dataclass(frozen=True)
class TaskProgress:
    """How one task stands, as PROGRESS.json stores it."""

    status: TaskStatus = "PENDING"
    notes: str = ""
    updated_at: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Stored keys that we carry along unread."""


@dataclass(frozen=True)
class Difference:
    """One term of the contract, before and after. An empty side did not exist."""

    term: str
    before: str
    after: str


@dataclass(frozen=True)
class Amendment(Confirmable):
    """A change to the contract after its approval."""

    at: str
    terminal: bool
    differences: tuple[Difference, ...]
    confirmed_by: Confirmation = Confirmation.NOBODY


@dataclass(frozen=True)
class Contract:
    """What approval froze. The base commit holds the list of tests, but for `uncommitted_tests`."""

    draft: str
    base: str
    branch: str
    approved_at: str
    terminal: bool
    terms: Mapping[str, str]
    """The meaning of each criterion, the boundaries, the rules and the configuration, by name."""
    files: tuple[str, ...] = ()
    hooks: tuple[Any, ...] = ()
    uncommitted_tests: Mapping[str, str] = field(default_factory=dict)
    """Tests that stood in the tree and not in the base, each with a digest of its body."""
    amendments: tuple[Amendment, ...] = ()
    head: str = ""
    """HEAD at approval, if the base is earlier: the commits between them are this work."""
    version: int = VERSION
    """Of its own format, and of the rules by which its DRAFT is read."""
    values: Mapping[str, tuple[Stated, ...]] = field(default_factory=dict)
    """What each criterion stated at approval. A later Cadence might read its steps otherwise."""

    def with_frozen_values(self, criterion: Criterion) -> Criterion:
        """The criterion with the values of its approval, unless it has been rewritten since."""
        words = f"{criterion.title} {criterion.text}".split()
        is_as_approved = words == self.terms.get(criterion.id, "").split()
        had_a_line = f"{criterion.id} values" in self.terms
        if not is_as_approved or had_a_line or criterion.values_line:
            return criterion
        return replace(criterion, values=self.values.get(criterion.id, ()))

    def amended(self, at: str, how: Confirmation, changes: Sequence[Difference]) -> "Contract":
        amendment = Amendment(at, False, tuple(changes), confirmed_by=how)
        return replace(self, amendments=(*self.amendments, amendment)) if changes else self


@dataclass(frozen=True)
class Waiver(Confirmable):
    """Leave to go on although a gate refuses."""

    gate: str
    reason: str
    terminal: bool = False
    criterion: str = ""
    """If it is set, the gate is waived for this criterion alone."""
    outage_only: bool = False
    """Only 0.1.0 set it, for a waiver that held only if the gate could not run. It is stored."""
    confirmed_by: Confirmation = Confirmation.NOBODY


@dataclass(frozen=True)
class Attestation(Confirmable):
    """A verdict on a criterion that rests on somebody's word."""

    criterion: str
    passed: bool
    note: str
    terminal: bool = False
    confirmed_by: Confirmation = Confirmation.NOBODY


@dataclass(frozen=True)
class GateResult:
    """What one gate found, after waivers were applied."""

    gate: str
    status: Literal["passed", "refused", "waived", "not-run"]
    problems: tuple[Problem, ...] = ()
    note: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class GateLog:
    """What gates found before settle, by step: `spec`, `approve` or a task's id."""

    steps: Mapping[str, tuple[GateResult, ...]] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()


@dataclass(frozen=True)
class Summary:
    """What a settle found. It is stored only if no gate refused."""

    draft: str
    phase: str
    title: str
    completed_at: str
    contract: Contract
    report: Report
    gates: tuple[GateResult, ...]
    tasks: Mapping[str, TaskProgress]
    floor: Floor
    waivers: tuple[Waiver, ...] = ()
    attestations: tuple[Attestation, ...] = ()

    @property
    def refusals(self) -> list[GateResult]:
        return [gate for gate in self.gates if gate.status == "refused"]
