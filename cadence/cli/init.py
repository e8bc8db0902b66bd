"""`cadence init`."""

from pathlib import Path
from typing import get_args

import click

from cadence.cli.common import say
from cadence.cli.hook import say_installed
from cadence.engine import hosts
from cadence.engine import init as engine
from cadence.model.config import Profile
from cadence.views.loop import init_lines


@click.command()
@click.option("--profile", type=click.Choice(get_args(Profile), case_sensitive=False))
@click.option("--host", "names", multiple=True, metavar="NAME", help="claude-code or codex.")
def init(profile: Profile | None, names: tuple[str, ...]) -> None:
    """Set up .cadence/ and register the `ac` marker. Safe to repeat."""
    chosen = [hosts.named(name) for name in names]
    done = engine.init(Path.cwd(), profile)
    for host in chosen:
        say_installed(hosts.install(done.root, host, hosts.Setup()))
    say(init_lines(done))
