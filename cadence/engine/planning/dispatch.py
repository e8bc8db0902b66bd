"""`cadence dispatch plan`: the open tasks in waves, each with a packet for whoever does it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cadence.engine.state.phases import active_phase, open_phases, tasks_of
from cadence.engine.state.runners import ProjectRunners
from cadence.formats.text import globs
from cadence.model.draft import Task
from cadence.model.loop import FINISHED, TaskProgress
from cadence.planning.briefs import packet
from cadence.planning.waves import class_of, prerequisites, waves
from cadence.workspace.project import Project
from cadence.workspace.repository import git

_MECHANICAL_BATCH = 3
_LARGE_TASK_TOKENS = 8000
_BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Assignment:
    task: Task
    progress: TaskProgress
    task_class: str
    model: str | None
    waits: tuple[str, ...]
    """Why it is not in an earlier wave."""
    dispatch: str
    """Why a subagent should do it; nothing if the orchestrator should."""
    packet: str


@dataclass(frozen=True)
class DispatchPlan:
    waves: tuple[tuple[Assignment, ...], ...] = ()
    message: str = ""
    """Why there are no waves."""


def plan(project: Project) -> DispatchPlan:
    if not open_phases(project):
        return DispatchPlan(message="No DRAFT is open. Start one with `cadence draft new`.")
    phase = active_phase(project)
    if phase.contract() is None:
        return DispatchPlan(message=f"{phase.id} is not approved. Run `cadence draft approve`.")
    draft, files = phase.draft(), set(git.files(project.root))
    progress, tasks = tasks_of(phase, draft), {task.id: task for task in draft.tasks}
    if whole := progress.get(phase.id):
        return DispatchPlan(message=f"{phase.id} is {whole.status}. See `cadence status`.")
    finished = {name for name, each in progress.items() if each.status in FINISHED}
    waits = prerequisites(draft.tasks, finished, files)

    runners = ProjectRunners(project)

    def assigned(name: str, wave: Sequence[str]) -> Assignment:
        task = tasks[name]
        text = packet(draft, task, progress, runners.of_tasks([task]))
        size = len(text.encode()) + _size_of(project, task, files)
        reason = _why_dispatch(task, [tasks[each] for each in wave], size // _BYTES_A_TOKEN)
        kind, why = class_of(task), tuple(waits[name].values())
        model = project.config.models.get(kind)
        return Assignment(task, progress[name], kind, model, why, reason, text)

    found = tuple(tuple(assigned(name, wave) for name in wave) for wave in waves(waits))
    return DispatchPlan(found, "" if found else "No task is open. See `cadence next`.")


def _size_of(project: Project, task: Task, files: set[str]) -> int:
    patterns = list(task.files)
    paths = (project.root / name for name in files if globs.matches_any(name, patterns))
    return sum(path.stat().st_size for path in paths if path.is_file())


def _why_dispatch(task: Task, wave: Sequence[Task], tokens: int) -> str:
    if tokens > _LARGE_TASK_TOKENS:
        return f"its packet and files are about {tokens:,} tokens"
    batch = sum(class_of(each) == "mechanical" for each in wave)
    is_batched = class_of(task) == "mechanical" and batch >= _MECHANICAL_BATCH
    return f"one of {batch} mechanical tasks" if is_batched else ""
