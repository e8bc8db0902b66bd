"""Recording how each task stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cadence.engine.extensions.gating import keep_results, pass_gates, work_on
from cadence.engine.loop.memory_events import tell_task
from cadence.engine.state.phases import active_phase, now, still_open, tasks_of
from cadence.errors import CadenceError, UsageError
from cadence.formats.state.progress import dump_progress
from cadence.formats.text.diagnostics import nearest
from cadence.formats.text.ids import task_id
from cadence.model.draft import Draft, Task
from cadence.model.loop import FINISHED, Contract, GateResult, TaskProgress, TaskStatus, Waiver
from cadence.workspace.files import write_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project


@dataclass(frozen=True)
class Recorded:
    """A task whose status was stored, with the results of the gates that ran for it."""

    task: str
    """Its id as we spell it."""
    gates: tuple[GateResult, ...]


def approved_contract(phase: Phase) -> Contract:
    if contract := phase.contract():
        return contract
    raise CadenceError(
        f"{phase.id} is not approved: it has no frozen contract.", "Run `cadence draft approve`."
    )


def set_task(
    project: Project,
    task: str,
    status: TaskStatus,
    notes: str = "",
    *,
    waivers: Sequence[Waiver] = (),
    terminal: bool = False,
    execution: str | None = None,
    progress: Progress = silent,
) -> Recorded:
    """The DRAFT's id names all of its work, for it may have no tasks.

    `execution` says who carries it out: `inline`, or `dispatch` for a subagent.
    """
    phase = active_phase(project)
    approved_contract(phase)
    draft = phase.draft()
    is_whole = task == phase.id
    found = Task(phase.id, draft.title) if is_whole else _task_named(phase, draft, task)
    is_gated = status in FINISHED and not is_whole
    work = work_on(project, phase, draft, waivers, terminal, progress)
    results: tuple[GateResult, ...] = ()
    if is_gated:
        # A reviewer may take minutes, so other writers are not kept waiting.
        tasks = tasks_of(phase, draft)
        tasks[found.id] = _updated(tasks[found.id], status, notes, execution)
        work = replace(work, task=found, tasks=tasks)
        results = pass_gates("task", work, f"{found.id} is not marked done")
    with project.lock():
        still_open(phase)
        tasks = phase.progress()
        if is_gated:
            keep_results(phase, found.id, results, work)
        tasks[found.id] = _updated(tasks.get(found.id, TaskProgress()), status, notes, execution)
        write_text(phase.file("PROGRESS.json"), dump_progress(phase.id, tasks))
    tell_task(project, phase, found.id, status, tasks[found.id].notes)
    return Recorded(found.id, results)


def _task_named(phase: Phase, draft: Draft, typed: str) -> Task:
    known = {task.id: task for task in draft.tasks}
    name = task_id(typed) or typed
    if name not in known:
        whole = f"Give `{phase.id}` in its place, which names the whole DRAFT."
        step = f"Did you mean {nearest(name, known)}?" if known else whole
        raise UsageError(f"{draft.id} has no task `{typed}`.", step)
    return known[name]


def _updated(
    old: TaskProgress, status: TaskStatus, notes: str, execution: str | None
) -> TaskProgress:
    notes = notes or (old.notes if old.status == status else "")
    extra = dict(old.extra)
    # A later `--execution inline` must not lift the check on what the subagent changed.
    if execution and extra.get("execution") != "dispatch":
        extra["execution"] = execution
    return TaskProgress(status, notes, now(), extra)
