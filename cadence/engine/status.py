"""Where the loop stands, and what comes next."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cadence.engine.phases import active_phase, open_phases
from cadence.engine.tasks import tasks_of
from cadence.errors import FormatError
from cadence.model.draft import Draft
from cadence.model.loop import FINISHED, Position, TaskProgress
from cadence.workspace.project import Phase, Project, shown


@dataclass(frozen=True)
class Status:
    project: str
    profile: str
    position: Position
    command: str
    reason: str
    phase: Phase | None = None
    draft: Draft | None = None
    tasks: Mapping[str, TaskProgress] = field(default_factory=dict)


def status(project: Project) -> Status:
    head = (project.root.name, project.config.profile)
    if not open_phases(project):
        return Status(*head, "IDLE", "cadence draft new PHASE NUM", "No DRAFT is open.")
    phase = active_phase(project)
    is_approved = phase.contract() is not None
    try:
        draft = phase.draft()
    except FormatError as error:
        reason = f"{error.message}. {error.next_step}"
        position: Position = "BUILD" if is_approved else "DRAFT"
        return Status(*head, position, "cadence draft check", reason, phase)
    tasks = tasks_of(phase, draft)
    if not is_approved:
        reason = f"{shown(phase.draft_path)} waits for approval."
        return Status(*head, "DRAFT", "cadence draft approve", reason, phase, draft, tasks)
    return Status(*head, "BUILD", *_next_in_build(tasks), phase, draft, tasks)


def _next_in_build(tasks: Mapping[str, TaskProgress]) -> tuple[str, str]:
    waiting = [name for name, task in tasks.items() if task.status not in FINISHED]
    if not waiting:
        return "cadence settle", "No task is open."
    name = min(waiting, key=lambda name: tasks[name].status in ("BLOCKED", "NEEDS_CONTEXT"))
    return f"cadence done {name}", f"{name} is {tasks[name].status}."
