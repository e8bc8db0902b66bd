"""`cadence status`."""

import click

from cadence.cli.common import answer, here, json_option
from cadence.engine import status as engine
from cadence.views.loop import status_data, status_lines


@click.command()
@json_option
def status(as_json: bool) -> int:
    """Show where the loop stands, and what comes next."""
    found = engine.status(here())
    return answer(as_json, status_data(found), status_lines(found))
