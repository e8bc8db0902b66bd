"""`cadence status`, `next` and `progress`."""

import click

from cadence.cli.common import answer, here, json_option
from cadence.engine import status as engine
from cadence.views.loop import status_data, status_lines
from cadence.views.moves import next_data, next_lines, progress_data, progress_lines


@click.command()
@json_option
def status(as_json: bool) -> int:
    """Show where the loop stands, and what comes next."""
    found = engine.status(here())
    return answer(as_json, status_data(found), status_lines(found))


@click.command("next")
@json_option
def next_(as_json: bool) -> int:
    """List the commands that make sense now, best first."""
    found = engine.status(here())
    return answer(as_json, next_data(found), next_lines(found))


@click.command()
@json_option
def progress(as_json: bool) -> int:
    """Give the one best next command."""
    found = engine.status(here())
    return answer(as_json, progress_data(found), progress_lines(found))
