"""`cadence status`, `next` and `progress`."""

import click

from cadence.cli.common import answer, here, json_option
from cadence.engine.state import status as engine
from cadence.views.loop.status import (
    next_data,
    next_lines,
    progress_data,
    progress_lines,
    status_data,
    status_lines,
)


def _status() -> engine.Status:
    return engine.status(engine.ScannedOnce(here().root))


@click.command()
@json_option
def status(as_json: bool) -> int:
    """Show where the loop stands, and what comes next."""
    found = _status()
    return answer(as_json, status_data(found), status_lines(found))


@click.command("next")
@json_option
def next_(as_json: bool) -> int:
    """List the commands that make sense now, best first."""
    found = _status()
    return answer(as_json, next_data(found), next_lines(found))


@click.command()
@json_option
def progress(as_json: bool) -> int:
    """Give the one best next command."""
    found = _status()
    return answer(as_json, progress_data(found), progress_lines(found))
