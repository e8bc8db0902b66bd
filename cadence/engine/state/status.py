"""Where the loop stands, and what comes next."""

import shlex
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from cadence.engine.state.phases import (
    next_number,
    open_phases,
    open_specs,
    profile_of,
    spec_at,
    tasks_of,
)
from cadence.engine.state.typescript import their_name, was_begun_elsewhere
from cadence.errors import CadenceError, FormatError
from cadence.model.draft import Draft, Task
from cadence.model.loop import FINISHED, STUCK, Position, TaskProgress
from cadence.model.refusal import Objection
from cadence.workspace.project import Phase, Project, shown

MOST_MOVES = 3
_MESSAGE_WIDTH = 300


@dataclass(frozen=True)
class Move:
    """A command that makes sense now, and why."""

    name: str
    command: str
    reason: str


_ABANDON = Move("abandon", "cadence draft abandon --reason WHY", "Or give it up.")
_VERIFY = Move("verify", "cadence verify coverage", "See how far the proof is.")
_SETTLE_AGAIN = Move(
    "settle", "cadence settle", "Once that is mended. No file has changed since it refused."
)


@dataclass(frozen=True)
class Status:
    """Where the loop stands, with the moves that are open from there."""

    project: str
    profile: str
    position: Position
    moves: tuple[Move, ...]
    """The best comes first."""
    phase: Phase | None = None
    draft: Draft | None = None
    tasks: Mapping[str, TaskProgress] = field(default_factory=dict)

    @property
    def command(self) -> str:
        return self.moves[0].command

    @property
    def reason(self) -> str:
        return self.moves[0].reason

    @property
    def remaining_tasks(self) -> list[str]:
        return [name for name, task in self.tasks.items() if task.status not in FINISHED]

    def waits_on(self, criterion: str) -> list[str]:
        """The status of each unfinished task that serves the criterion."""
        tasks = (task for task in self.draft.tasks if criterion in task.done) if self.draft else ()
        statuses = [self.tasks[task.id].status for task in tasks]
        return [status for status in statuses if status not in FINISHED]


class ScannedOnce(Project):
    """For work that only reads. Listing thousands of phases is most of its cost."""

    @cached_property
    def _unsettled(self) -> list[Phase]:
        return super().unsettled()

    def unsettled(self) -> list[Phase]:
        return self._unsettled


def status(project: Project) -> Status:
    """Where the loop stands. After a refused settle, its advice leads until a file changes."""
    found = status_by_plan(project)
    # An open task or an amendment is the first thing to mend anyway.
    is_amended = found.moves[0].name == "draft-approve"
    if not (found.phase and found.draft) or found.remaining_tasks or is_amended:
        return found
    from cadence.engine.state.refusal import standing_objections  # Seldom needed.

    objections = standing_objections(project, found.phase)[: MOST_MOVES - 1]
    return replace(found, moves=(*map(_mend, objections), _SETTLE_AGAIN)) if objections else found


def _mend(objection: Objection) -> Move:
    """The advice, with the command that tells more about what was refused."""
    command = f"cadence explain {shlex.quote(objection.gate)}"
    if objection.criterion:
        command = f"cadence verify coverage --full --explain {shlex.quote(objection.criterion)}"
    message = textwrap.shorten(objection.problem.message, _MESSAGE_WIDTH)
    more = f" (And {objection.more} more.)" if objection.more else ""
    reason = f"Settle refused: {message}{more} {objection.problem.next_step}"
    return Move("mend", command, reason.strip())


def status_by_plan(project: Project) -> Status:
    """Where the loop stands by the files in `.cadence/` alone, which hooks can keep track of."""
    chosen = project.chosen()
    if chosen and chosen.awaits_draft:
        return _with_spec(project, chosen)
    found = open_phases(project)
    if len(found) == 1:
        return _with_draft(project, found[0])
    if found:
        reason = f"{len(found)} DRAFTs are open, and this checkout has chosen none."
        return _plain(project, "DRAFT", *(_approve(phase, reason) for phase in found[:MOST_MOVES]))
    if specs := open_specs(project):
        return _with_spec(project, specs[-1])
    name = f"{next_number(project)}-my-phase 01"
    return _plain(
        project,
        "IDLE",
        Move("draft-new", f"cadence draft new {name}", "No DRAFT is open."),
        Move("spec-new", f"cadence spec new {name}", "Or agree on what is wanted first."),
    )


def _name(project: Project) -> str:
    return project.config.name or their_name(project) or project.root.name


def _plain(project: Project, position: Position, *moves: Move, of: Phase | None = None) -> Status:
    return Status(_name(project), project.config.profile, position, moves, of)


def _fix(document: str, error: FormatError) -> Move:
    reason = f"{error.message}. {error.next_step}"
    return Move(f"{document}-check", f"cadence {document} check", reason)


def _with_spec(project: Project, phase: Phase) -> Status:
    path = phase.file("SPEC.md")
    try:
        spec = spec_at(path)
    except FormatError as error:
        return _plain(project, "SPEC", _fix("spec", error), of=phase)
    if spec.status == "APPROVED":
        reason = f"The SPEC {phase.id} is approved, and seeds its DRAFT."
        return _plain(
            project, "IDLE", Move("draft-new", f"cadence draft new {phase.arguments}", reason)
        )
    why = "changed after its approval" if spec.status == "EDITED" else "waits for approval"
    move = Move("spec-approve", f"cadence spec approve {phase.arguments}", f"{shown(path)} {why}.")
    return _plain(project, "SPEC", move, of=phase)


def _with_draft(project: Project, phase: Phase) -> Status:
    position: Position = "BUILD" if phase.contract() else "DRAFT"
    try:
        draft = phase.draft()
        profile = profile_of(project, phase, draft)
    except FormatError as error:
        return _plain(project, position, _fix("draft", error), of=phase)
    tasks = tasks_of(phase, draft)
    if position == "BUILD":
        moves = _in_build(project, phase, draft, tasks)
    elif was_begun_elsewhere(project, phase):
        position = "BUILD"
        moves = [_approve(phase, "The TypeScript tool began it, and froze no contract.")]
    else:
        moves = [_approve(phase, f"{shown(phase.draft_path)} waits for approval.")]
    return Status(_name(project), profile, position, tuple(moves), phase, draft, tasks)


def _approve(phase: Phase, reason: str) -> Move:
    return Move("draft-approve", f"cadence draft approve {phase.arguments}", reason)


def _in_build(
    project: Project, phase: Phase, draft: Draft, tasks: Mapping[str, TaskProgress]
) -> list[Move]:
    if phase.id in tasks:
        return [_work_on(Task(phase.id, draft.title), tasks[phase.id]), _ABANDON]
    if waiting := {task.id: task for task in draft.tasks if tasks[task.id].status not in FINISHED}:
        return _building(waiting, tasks)
    # A DRAFT with no tasks is its own task, though settle does not wait for that one.
    whole = phase.progress().get(phase.id, TaskProgress())
    if not draft.tasks and whole.status not in FINISHED:
        return [_work_on(Task(phase.id, draft.title), whole), _VERIFY]
    return _settling(project, phase, draft)


def _settling(project: Project, phase: Phase, draft: Draft) -> list[Move]:
    from cadence.evidence.contract import unapproved  # Too slow to load for every status.

    with suppress(CadenceError):  # Settle names what cannot be read.
        if terms := ", ".join(change.term for change in unapproved(project, phase, draft)):
            return [_approve(phase, f"Changed since approval: {terms}. Undo that, or approve it.")]
    return [
        Move("settle", "cadence settle", "No task is open."),
        Move("dry-run", "cadence settle --dry-run", "Or first see what would be refused."),
    ]


def _building(waiting: Mapping[str, Task], tasks: Mapping[str, TaskProgress]) -> list[Move]:
    ready = [task for task in waiting.values() if waiting.keys().isdisjoint(task.depends)]
    # Tasks that wait for each other leave none ready.
    ranked = sorted(
        ready or waiting.values(),
        key=lambda task: (tasks[task.id].status in STUCK, tasks[task.id].status != "IN_PROGRESS"),
    )
    moves = [_work_on(task, tasks[task.id]) for task in ranked[: MOST_MOVES - 1]]
    return [*moves, _ABANDON if tasks[ranked[0].id].status in STUCK else _VERIFY]


def _work_on(task: Task, progress: TaskProgress) -> Move:
    reason = f"{task.id} is {progress.status}: {progress.notes or task.title}".rstrip(": .")
    first = "Ask the person who wanted the work" if progress.status in STUCK else "Build it first"
    return Move("record-task", f"cadence done {shlex.quote(task.id)}", f"{reason}. {first}.")
