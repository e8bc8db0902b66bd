"""`cadence init`."""

from pathlib import Path
from typing import get_args

import click

from cadence.cli.common import say
from cadence.cli.hook import say_installed
from cadence.engine import hosts
from cadence.engine import init as engine
from cadence.engine.workflow import write_workflow
from cadence.model.config import Profile
from cadence.views.loop import init_lines
from cadence.views.workflow import workflow_line


@click.command()
@click.option("--profile", type=click.Choice(get_args(Profile), case_sensitive=False))
@click.option("--host", "names", multiple=True, metavar="NAME", help="claude-code or codex.")
@click.option("--ci", is_flag=True, help="Also write a GitHub workflow that verifies settled work.")
def init(profile: Profile | None, names: tuple[str, ...], ci: bool) -> None:
    """Set up .cadence/ and register the `ac` marker. Safe to repeat."""
    chosen = [hosts.named(name) for name in names]
    done = engine.init(Path.cwd(), profile)
    for host in chosen:
        say_installed(hosts.install(done.root, host, hosts.Setup()))
    if ci:
        say([workflow_line(write_workflow(done.root))])
    say(init_lines(done))
