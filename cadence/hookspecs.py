"""The extension points. A plugin is a module in the `cadence` entry point group."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

import pluggy

from cadence.hook_policy.host import Host
from cadence.model.config import Config, Profile, ReviewerSettings
from cadence.model.draft import Criterion, Draft, Task
from cadence.model.loop import Attestation, Contract, Difference, GateResult, TaskProgress, Waiver
from cadence.model.proof import Check, CriterionProof, Problem, Report
from cadence.model.review import Prompt, Reviewer, ReviewerError

__all__ = [
    "ChangedFile",
    "Check",
    "Config",
    "Criterion",
    "CriterionProof",
    "Draft",
    "Gate",
    "Host",
    "Outcome",
    "Problem",
    "Prompt",
    "Ran",
    "Report",
    "Reviewer",
    "ReviewerError",
    "ReviewerSettings",
    "Settling",
    "Task",
    "Work",
    "Workbench",
    "hookimpl",
]

PROJECT = "cadence"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

Stage = Literal["spec", "approve", "task", "settle"]


class ChangedFile(Protocol):
    """A file that differs from the base. A side where it does not exist is None."""

    @property
    def path(self) -> str: ...
    @property
    def role(self) -> str:
        """`product`, `test`, `config` or `docs`."""

    @property
    def old(self) -> bytes | None: ...
    @property
    def new(self) -> bytes | None: ...


@dataclass(frozen=True, kw_only=True)
class Work:
    """All that a gate may look at before settle."""

    root: Path
    config: Config
    profile: Profile
    path: Path
    """Of the DRAFT, which does not exist yet at the `spec` stage."""
    draft: Draft
    contract: Contract | None
    changed: Callable[[], Sequence[ChangedFile]]
    reviewer: Callable[[], Reviewer | None]
    progress: Callable[[str], None]
    waivers: Sequence[Waiver] = ()
    terminal: bool = False
    """Whether a person confirmed this step."""
    dry_run: bool = False
    """If it is set, a gate must write and send nothing."""
    tasks: Mapping[str, TaskProgress] = field(default_factory=dict)
    task: Task | None = None
    """The one being marked done, at the `task` stage."""
    results: Sequence[GateResult] = ()
    """Of the gates that came before this one."""
    hosts: Callable[[], Sequence[Host]] = tuple
    """Those that plugins register, whether or not the project uses them."""


@dataclass(frozen=True, kw_only=True)
class Settling(Work):
    """At settle, a gate also sees the evidence."""

    contract: Contract
    differences: Sequence[Difference]
    """Between the contract and what would be approved today."""
    report: Report
    verdicts: Sequence[Attestation] = ()
    """Given on a terminal, one for each criterion."""
    earlier: Sequence[GateResult] = ()
    """Of the stages before settle."""


@dataclass(frozen=True)
class Outcome:
    """A gate's answer, where a list of problems cannot say it all."""

    problems: Sequence[Problem] = ()
    note: str = ""
    ran: bool = True
    warnings: Sequence[str] = ()


_Seen = TypeVar("_Seen", bound=Work)


@dataclass(frozen=True)
class Gate(Generic[_Seen]):
    """A named check that can refuse a step of the loop."""

    name: str
    check: Callable[[_Seen], Sequence[Problem] | Outcome | None]
    """Returns no problems if the work may go on, or None if the gate does not apply to it."""
    order: int = 100
    within: str = ""
    """A wider gate, whose waiver or seal covers this one too."""
    stages: tuple[Stage, ...] = ("settle",)


@dataclass(frozen=True)
class Ran:
    """What came of a command that a `Workbench` ran."""

    status: int | None
    """None if the command passed a limit, or could not be confined and so did not run."""
    output: str
    folder: Path
    denied: str = ""
    """What the sandbox stopped it from doing. A failure then shows nothing."""


class Workbench(Protocol):
    """Runs commands for an evidence source."""

    @property
    def full(self) -> bool:
        """Whether all the checks are wanted. If not, only `tree` may be asked for."""

    def command(
        self, command: str, where: Literal["tree", "copy", "base"]
    ) -> AbstractContextManager[Ran]:
        """Run in the user's tree, or in the sandbox: on a copy, or with the base's product code.

        What the command wrote can be read until the block ends.
        """


@hookspec
def cadence_gates() -> Sequence[Gate[Any]]:
    """The gates that this plugin adds."""
    raise NotImplementedError


@hookspec(firstresult=True)
def cadence_evidence(
    config: Config, draft: Draft, criterion: Criterion, workbench: Workbench
) -> CriterionProof | None:
    """Judge a criterion that no pytest test is linked to, or return None to leave it."""
    raise NotImplementedError


@hookspec(firstresult=True)
def cadence_reviewer(settings: ReviewerSettings) -> Reviewer | None:
    """The reviewer that `settings.provider` names, or None if it is not this plugin's."""
    raise NotImplementedError


@hookspec
def cadence_hosts() -> Sequence[Host]:
    """The coding agents that this plugin adapts, for `init --host` and `hook --host`."""
    raise NotImplementedError
