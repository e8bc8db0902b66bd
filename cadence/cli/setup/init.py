"""`cadence init`."""

from pathlib import Path
from typing import get_args

import click

from cadence.cli.common import say
from cadence.cli.setup.hook import say_installed
from cadence.engine.setup import hosts
from cadence.engine.setup import init as engine
from cadence.engine.setup.workflow import write_workflow
from cadence.engine.state.status import status
from cadence.model.config import Profile
from cadence.views.setup.init import init_lines, workflow_line
from cadence.workspace.project import Project


@click.command()
@click.option(
    "--profile",
    type=click.Choice(get_args(Profile), case_sensitive=False),
    help="Which gates run, from the fewest (auto) to the most (strict).",
)
@click.option(
    "--host",
    "names",
    multiple=True,
    metavar="NAME",
    help="Install the hooks and commands for this agent: claude-code or codex. Repeat it for both.",
)
@click.option("--ci", is_flag=True, help="Also write a GitHub workflow that verifies settled work.")
@click.option("--dry-run", is_flag=True, help="Show what would be set up, and write nothing.")
def init(profile: Profile | None, names: tuple[str, ...], ci: bool, dry_run: bool) -> None:
    """Set up .cadence/ and register the `ac` marker. Safe to repeat."""
    chosen = [hosts.named(name) for name in names]
    done = engine.init(Path.cwd(), profile, dry_run)
    say(init_lines(done, dry_run))
    for host in chosen:
        if dry_run:
            say([f"Would install the hooks and commands of {host.name}."])
        else:
            say_installed(hosts.install(done.root, host, hosts.Setup()))
    if ci:
        say(["Would write a workflow." if dry_run else workflow_line(write_workflow(done.root))])
    if not dry_run:
        say([f"Next: {status(Project(done.root)).command}"])
