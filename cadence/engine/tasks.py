"""Recording how each task stands."""

from dataclasses import replace

from cadence.engine.phases import active_phase, now
from cadence.errors import CadenceError, UsageError
from cadence.formats.config import nearest
from cadence.formats.ids import task_id
from cadence.formats.progress import dump_progress
from cadence.model.draft import Draft
from cadence.model.loop import Contract, TaskProgress, TaskStatus
from cadence.workspace.files import write_text
from cadence.workspace.project import Phase, Project


def approved_contract(phase: Phase) -> Contract:
    if contract := phase.contract():
        return contract
    raise CadenceError(f"{phase.id} is not approved.", "Run `cadence draft approve`.")


def tasks_of(phase: Phase, draft: Draft) -> dict[str, TaskProgress]:
    """Every task of the DRAFT, in its order."""
    stored = phase.progress()
    return {task.id: stored.get(task.id, TaskProgress()) for task in draft.tasks}


def set_task(project: Project, task: str, status: TaskStatus, notes: str = "") -> str:
    """Returns the task's id as we spell it."""
    with project.lock():
        phase = active_phase(project)
        approved_contract(phase)
        known = [each.id for each in phase.draft().tasks]
        name = task_id(task) or task
        if name not in known:
            step = f"Did you mean {nearest(name, known)}?" if known else "Add `### T1: name` to it."
            raise UsageError(f"{phase.id} has no task `{task}`.", step)
        tasks = phase.progress()
        old = tasks.get(name, TaskProgress())
        notes = notes or (old.notes if old.status == status else "")
        tasks[name] = replace(old, status=status, notes=notes, updated_at=now())
        write_text(phase.file("PROGRESS.json"), dump_progress(phase.id, tasks))
    return name
