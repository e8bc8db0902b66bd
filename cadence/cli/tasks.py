"""`cadence build task`, and its three short forms."""

from typing import get_args

import click

from cadence.cli.common import here, say
from cadence.engine.status import status as loop_status
from cadence.engine.tasks import set_task
from cadence.model.loop import TaskStatus

notes_option = click.option("--notes", default="", metavar="TEXT")


def _record(task: str, status: TaskStatus, notes: str) -> None:
    project = here()
    name = set_task(project, task, status, notes)
    is_stuck = status in ("BLOCKED", "NEEDS_CONTEXT")
    step = "tell the person who asked for the work" if is_stuck else loop_status(project).command
    say([f"{name} is {status}.", f"Next: {step}"])


@click.group()
def build() -> None:
    """Record the progress of tasks."""


@build.command("task")
@click.argument("task")
@click.option(
    "--status", type=click.Choice(get_args(TaskStatus), case_sensitive=False), default="DONE"
)
@notes_option
def build_task(task: str, status: TaskStatus, notes: str) -> None:
    """Set a task's status."""
    _record(task, status, notes)


def _short_form(name: str, status: TaskStatus, text: str) -> click.Command:
    @click.command(name, help=text)
    @click.argument("task")
    @notes_option
    def command(task: str, notes: str) -> None:
        _record(task, status, notes)

    return command


done = _short_form("done", "DONE", "Mark a task done. That proves nothing: settle does.")
block = _short_form("block", "BLOCKED", "Say that a task cannot be done, and why.")
needs_context = _short_form("needs-context", "NEEDS_CONTEXT", "Say that a task needs an answer.")
