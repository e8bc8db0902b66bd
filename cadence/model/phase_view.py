"""What is known of a phase, for a reader who must decide whether to trust it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from cadence.model.loop import Amendment, Attestation, GateResult, TaskProgress, Waiver
from cadence.model.proof import Report

State = Literal["open", "settled", "recorded", "refused", "damaged"]
"""`recorded` and `refused` are what the TypeScript tool said. Nothing was measured."""


@dataclass(frozen=True)
class Claimed:
    """A criterion's result in the TypeScript tool's SUMMARY."""

    id: str
    passed: bool
    evidence: str
    note: str


@dataclass(frozen=True)
class Span:
    path: str
    line: int
    end: int
    criteria: tuple[str, ...] = ()
    """Of a changed statement: those whose tests ran it."""
    assertions: tuple[int, ...] = ()
    """Of a test: the lines of the checks that ran."""


@dataclass(frozen=True)
class PhaseView:
    id: str
    state: State
    title: str = ""
    at: str = ""
    report: Report | None = None
    changed: tuple[Span, ...] = ()
    tests: Mapping[str, Span] = field(default_factory=dict)
    claims: tuple[Claimed, ...] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    gates: tuple[GateResult, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    attestations: tuple[Attestation, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    tasks: Mapping[str, TaskProgress] = field(default_factory=dict)
    faults: tuple[str, ...] = ()
    """Reasons to doubt the record itself."""


@dataclass(frozen=True)
class FileVersions:
    path: str
    role: str
    old: bytes
    new: bytes
    lost: str = ""
    """Why the two cannot be shown."""
