"""`cadence init`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from cadence.cli.common import say
from cadence.cli.setup.hook import say_installed
from cadence.engine.setup import hosts
from cadence.engine.setup import init as engine
from cadence.engine.setup.init_extras import PRESETS, Extras, extra_steps
from cadence.engine.setup.workflow import write_workflow
from cadence.engine.state.status import status
from cadence.model.config import Profile
from cadence.views.setup.init import init_lines, workflow_line
from cadence.workspace.project import Project

_PROFILES = get_args(Profile)


@click.command()
@click.option(
    "--profile",
    type=click.Choice([*_PROFILES, *PRESETS], case_sensitive=False),
    metavar=f"[{'|'.join(_PROFILES)}]",
)
@click.option("--host", "names", multiple=True, metavar="NAME", help="claude-code or codex.")
@click.option("--ci", is_flag=True, help="Also write a GitHub workflow that verifies settled work.")
@click.option("--gate-profile", type=click.Choice(_PROFILES), hidden=True)
@click.option("--preset", type=click.Choice(PRESETS), hidden=True)
@click.option("--name", hidden=True)
@click.option(
    "--verifier-provider",
    type=click.Choice(["mock", "anthropic", "local", "host-cli"]),
    hidden=True,
)
@click.option("--wire-host/--skip-host-wire", default=None, hidden=True)
@click.option("--claude-md", is_flag=True, hidden=True)
@click.option("--agents-md", is_flag=True, hidden=True)
@click.option("--demo", is_flag=True, hidden=True)
@click.option("--activate", is_flag=True, hidden=True)
@click.option("--full", is_flag=True, hidden=True)
@click.option("--dry-run", is_flag=True, hidden=True)
def init(
    profile: Any,
    names: tuple[str, ...],
    ci: bool,
    gate_profile: Profile | None,
    wire_host: bool | None,
    full: bool,
    dry_run: bool,
    **asked: Any,
) -> None:
    """Set up .cadence/ and register the `ac` marker. Safe to repeat."""
    extras = replace(Extras(**asked), demo=True, activate=True) if full else Extras(**asked)
    if profile in PRESETS:
        extras, profile = replace(extras, preset=profile), None
    chosen = [hosts.named(name) for name in names]
    done = engine.init(Path.cwd(), gate_profile or profile, dry_run)
    say(init_lines(done, dry_run))
    project = Project(done.root)
    if not chosen and (wire_host or full) and (done.root / ".claude").is_dir():
        chosen = [hosts.named("claude-code")]
    for host in [] if wire_host is False else chosen:
        if dry_run:
            say([f"Would install the hooks and commands of {host.name}."])
        else:
            say_installed(hosts.install(done.root, host, hosts.Setup()))
    if ci:
        say(["Would write a workflow." if dry_run else workflow_line(write_workflow(done.root))])
    for what, step in extra_steps(project, extras):
        if not dry_run:
            step()
        say([f"Would {what}." if dry_run else f"Done: {what}."])
    if not dry_run:
        say([f"Next: {status(project).command}"])
