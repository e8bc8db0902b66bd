"""Recording how each task stands."""

from collections.abc import Iterable, Sequence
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


def set_tasks(
    project: Project,
    names: Sequence[str],
    status: TaskStatus,
    notes: str = "",
    *,
    waivers: Sequence[Waiver] = (),
    terminal: bool = False,
    execution: str | None = None,
    progress: Progress = silent,
) -> list[Recorded]:
    """Gives the status to all of the tasks, or to none if one is unknown or refused.

    The DRAFT's id names all of its work, for it may have no tasks.
    `execution` says who carries them out: `inline`, or `dispatch` for a subagent.
    """
    phase = active_phase(project)
    approved_contract(phase)
    draft = phase.draft()
    named = [_task_named(phase, draft, name) for name in names]
    chosen = {task.id: task for task in named}
    work = work_on(project, phase, draft, waivers, terminal, progress)

    def with_status(tasks: dict[str, TaskProgress]) -> dict[str, TaskProgress]:
        for name in chosen:
            tasks[name] = _updated(tasks.get(name, TaskProgress()), status, notes, execution)
        return tasks

    results: dict[str, tuple[GateResult, ...]] = {}
    for name, task in chosen.items():
        if status in FINISHED and name != phase.id:
            # A reviewer may take minutes, so other writers are not kept waiting.
            work = replace(work, task=task, tasks=with_status(tasks_of(phase, draft)))
            results[name] = pass_gates("task", work, _not_marked(name, chosen))
    with project.lock():
        still_open(phase)
        for name, gates in results.items():
            keep_results(phase, name, gates, work)
        stored = with_status(phase.progress())
        write_text(phase.file("PROGRESS.json"), dump_progress(phase.id, stored))
    for name in chosen:
        tell_task(project, phase, name, status, stored[name].notes)
    return [Recorded(name, results.get(name, ())) for name in chosen]


def _not_marked(refused: str, chosen: Iterable[str]) -> str:
    others = ", ".join(name for name in chosen if name != refused)
    return f"{refused} is not marked done" + (f", and so neither is {others}" if others else "")


def _task_named(phase: Phase, draft: Draft, typed: str) -> Task:
    if typed == phase.id:
        return Task(phase.id, draft.title)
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
