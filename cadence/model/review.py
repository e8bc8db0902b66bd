"""A model's review of work. It can refuse the work, and never proves it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from cadence.errors import CadenceError
from cadence.model.draft import Draft, Task
from cadence.model.proof import Report

ReviewGate = Literal[
    "spec-review", "plan-review", "per-task-verify", "deep-verify", "code-review", "security-audit"
]
Severity = Literal["critical", "high", "medium", "low"]


class ReviewerError(CadenceError):
    """No review was made. That is no verdict, and uses up no round."""


@dataclass(frozen=True)
class ReviewRequest:
    gate: ReviewGate
    draft: Draft
    """For `spec-review`, the SPEC's objective and criteria, with its constraints as boundaries."""
    diff: Mapping[str, str] = field(default_factory=dict)
    """Each changed file's unified diff, by its path in the project."""
    evidence: Report | None = None
    task: Task | None = None

    @property
    def subject(self) -> str:
        """What the rounds are counted for."""
        return f"{self.gate}:{self.task.id}" if self.task else self.gate


@dataclass(frozen=True)
class Prompt:
    instructions: str
    """Our words alone."""
    data: str
    """One JSON object that holds everything written by others."""
    schema: dict[str, Any]


class Reviewer(Protocol):
    @property
    def name(self) -> str:
        """The service and the model, for the record."""

    def ask(self, prompt: Prompt, tick: Callable[[], None]) -> str:
        """The model's whole reply, or a ReviewerError. Call `tick` often: it raises to cancel."""


@dataclass(frozen=True)
class Finding:
    severity: Severity
    message: str
    path: str = ""
    line: int = 0
    criterion: str = ""

    def blocks(self, gate: ReviewGate) -> bool:
        return self.severity == "critical" or (self.severity == "high" and gate != "security-audit")


@dataclass(frozen=True)
class Round:
    subject: str
    work: str
    """A digest of what was reviewed."""
    reviewer: str
    at: str
    refused: bool
    findings: tuple[Finding, ...] = ()
    unread: tuple[str, ...] = ()
    """Files not reviewed, because the service failed after the work was already refused."""


@dataclass(frozen=True)
class ReviewLog:
    rounds: tuple[Round, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Stored keys that we carry along unread."""


@dataclass(frozen=True)
class Review:
    status: Literal["no-objection", "refused", "exhausted"]
    """`exhausted`: the rounds are used up, and `round` is the last refusal, of earlier work."""
    round: Round
    rounds_left: int
