"""The extension points. A plugin is a module in the `cadence` entry point group."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import pluggy

from cadence.model.config import Config
from cadence.model.draft import Criterion, Draft
from cadence.model.loop import Contract, Difference, TaskProgress
from cadence.model.proof import CriterionProof, Problem, Report

__all__ = ["Gate", "Ran", "Settling", "Workbench", "hookimpl"]

PROJECT = "cadence"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@dataclass(frozen=True)
class Settling:
    """All that a gate may look at."""

    root: Path
    config: Config
    draft: Draft
    contract: Contract
    differences: Sequence[Difference]
    """Between the contract and what would be approved today."""
    tasks: Mapping[str, TaskProgress]
    report: Report


@dataclass(frozen=True)
class Gate:
    name: str
    check: Callable[[Settling], Sequence[Problem]]
    """Returns nothing if the work may settle."""
    order: int = 100
    within: str = ""
    """A wider gate, whose waiver covers this one too."""


@dataclass(frozen=True)
class Ran:
    status: int | None
    """None if the command ran out of time."""
    output: str
    folder: Path


class Workbench(Protocol):
    """Runs commands for an evidence source."""

    @property
    def full(self) -> bool:
        """Whether all six checks are wanted. If not, only `tree` may be asked for."""

    def command(
        self, command: str, where: Literal["tree", "copy", "base"]
    ) -> AbstractContextManager[Ran]:
        """Run in the user's tree, a copy, or a copy with the base's product code.

        What the command wrote can be read until the block ends.
        """


@hookspec
def cadence_gates() -> Sequence[Gate]:
    """The gates that this plugin adds to settle."""
    raise NotImplementedError


@hookspec(firstresult=True)
def cadence_evidence(
    config: Config, draft: Draft, criterion: Criterion, workbench: Workbench
) -> CriterionProof | None:
    """Judge a criterion that no pytest test is linked to, or return None to leave it."""
    raise NotImplementedError
