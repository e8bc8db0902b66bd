"""`cadence build task`, and its three short forms."""

from collections.abc import Sequence
from typing import get_args

import click

from cadence.cli.common import here, say
from cadence.cli.completion import suggesting
from cadence.cli.waivers import confirmed_overrides, waiver_options
from cadence.engine.loop.tasks import set_tasks
from cadence.engine.state.status import status as loop_status
from cadence.model.loop import STUCK, TaskStatus, Waiver
from cadence.views.progress import Ticker
from cadence.views.proof.gates import gate_lines

_task_ids = suggesting(lambda: loop_status(here()).tasks)
task_argument = click.argument("task", shell_complete=_task_ids)
notes_option = click.option(
    "--notes",
    default="",
    metavar="TEXT",
    help="What happened, or what is needed. It is kept with the task.",
)


def _record(
    tasks: Sequence[str],
    status: TaskStatus,
    notes: str,
    waivers: Sequence[Waiver] = (),
    execution: str | None = None,
) -> None:
    project, terminal = here(), confirmed_overrides(waivers)
    with Ticker() as progress:
        recorded = set_tasks(
            project,
            tasks,
            status,
            notes,
            waivers=waivers,
            terminal=terminal,
            execution=execution,
            progress=progress,
        )
    is_stuck = status in STUCK
    step = "tell the person who asked for the work" if is_stuck else loop_status(project).command
    for each in recorded:
        say([*gate_lines(each.gates), f"{each.task} is {status}."])
    say([f"Next: {step}"])


@click.group()
def build() -> None:
    """Record the progress of tasks."""


@build.command("task")
@task_argument
@click.option(
    "--status",
    type=click.Choice(get_args(TaskStatus), case_sensitive=False),
    default="DONE",
    show_default=True,
    help="The new status.",
)
@notes_option
@click.option(
    "--execution",
    type=click.Choice(["inline", "dispatch"]),
    help="`dispatch` records that a subagent does the task. Changes outside the approved "
    "files are then refused. This cannot be taken back.",
)
@waiver_options
def build_task(
    task: str, status: TaskStatus, notes: str, waivers: list[Waiver], execution: str | None
) -> None:
    """Set a task's status."""
    _record([task], status, notes, waivers, execution)


@click.command()
@click.argument("tasks", metavar="TASK...", nargs=-1, required=True, shell_complete=_task_ids)
@notes_option
@waiver_options
def done(tasks: tuple[str, ...], notes: str, waivers: list[Waiver]) -> None:
    """Mark tasks as done. If one is refused, none is marked. Only settle checks the work."""
    _record(tasks, "DONE", notes, waivers)


def _stuck(name: str, status: TaskStatus, text: str) -> click.Command:
    @click.command(name, help=text)
    @task_argument
    @notes_option
    def command(task: str, notes: str) -> None:
        _record([task], status, notes)

    return command


block = _stuck("block", "BLOCKED", "Say that a task, or a whole DRAFT, cannot be done, and why.")
needs_context = _stuck("needs-context", "NEEDS_CONTEXT", "Say that a task needs an answer.")
