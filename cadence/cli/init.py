"""`cadence init`."""

from pathlib import Path
from typing import get_args

import click

from cadence.cli.common import say
from cadence.engine import init as engine
from cadence.model.config import Profile
from cadence.views.loop import init_lines


@click.command()
@click.option("--profile", type=click.Choice(get_args(Profile), case_sensitive=False))
def init(profile: Profile | None) -> None:
    """Set up .cadence/ and register the `ac` marker. Safe to repeat."""
    say(init_lines(engine.init(Path.cwd(), profile)))
