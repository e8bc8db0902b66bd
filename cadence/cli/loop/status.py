"""`cadence status`, `next` and `progress`."""

import time
from contextlib import suppress

import click

from cadence.cli.common import here, json_option, json_text
from cadence.cli.loop import replay
from cadence.engine.state import status as engine
from cadence.views.loop.status import (
    next_data,
    next_lines,
    progress_data,
    progress_lines,
    status_data,
    status_lines,
)
from cadence.views.text import printable

_VIEWS = {
    "status": (status_lines, status_data),
    "next": (next_lines, next_data),
    "progress": (progress_lines, progress_data),
}


def _answers() -> dict[str, str]:
    """By command line. They are all kept, since one is soon followed by another."""
    project, since = engine.ScannedOnce(here().root), time.time_ns()
    found, answers = engine.status(project), {}
    for name, (lines, data) in _VIEWS.items():
        answers[name] = printable("\n".join(lines(found))) + "\n"
        answers[f"{name} --json"] = json_text(data(found)) + "\n"
    with suppress(OSError):
        replay.keep(answers, since, list(map(str, engine.sources(project, found))))
    return answers


def _command(name: str, text: str) -> click.Command:
    @click.command(name, help=text)
    @json_option
    def command(as_json: bool) -> None:
        click.echo(_answers()[f"{name} --json" if as_json else name], nl=False)

    return command


status = _command("status", "Show where the loop stands, and what comes next.")
next_ = _command("next", "List the commands that make sense now, best first.")
progress = _command("progress", "Give the one best next command.")
