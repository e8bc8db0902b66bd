"""The commands that both adapters have."""

import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

import click

from cadence.cli.hook_stream import read_payload, serve
from cadence.cli.setup.hook import say_installed
from cadence.engine.hooks import handle as hooks
from cadence.engine.setup import hosts
from cadence.errors import CadenceError
from cadence.hook_policy.host import Host
from cadence.hook_policy.payload import our_name, read_event
from cadence.views.setup.hosts import uninstalled_text

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_cwd = click.option("--cwd", type=_FOLDER, help="The project. By default, the one around here.")
_settings = click.option("--settings", default="", metavar="PATH", help="The file of hook entries.")


@click.group()
def adapter() -> None:
    """Keep this coding agent in the Cadence loop."""


@adapter.command()
@_cwd
@_settings
@click.option("--no-hooks", is_flag=True, help="Leave the hooks alone.")
@click.option("--no-commands", is_flag=True, help="Leave the commands alone.")
@click.option("--command", default="", metavar="CMD", help="How the host runs this adapter.")
@click.option("--cadence", default="", metavar="CMD", help="How hooks and commands run cadence.")
@click.option("--local", is_flag=True, help="Write absolute paths, for this machine alone.")
@click.option("--memory/--no-memory", default=None, help="Project memory. By default, as it was.")
@click.pass_obj
def install(
    host: Host, /, cwd: Path | None, no_hooks: bool, no_commands: bool, **given: Any
) -> None:
    """Add the hooks and the commands. Running it again updates them, and undoes --local."""
    setup = hosts.Setup(hooks=not no_hooks, commands=not no_commands, **given)
    say_installed(hosts.install(cwd or hosts.root_around(Path.cwd()), host, setup))


@adapter.command()
@_cwd
@_settings
@click.pass_obj
def uninstall(host: Host, cwd: Path | None, settings: str) -> None:
    """Take the hooks and the commands out, and leave all else."""
    changed = hosts.uninstall(cwd or hosts.root_around(Path.cwd()), host, settings)
    click.echo(uninstalled_text(host.name, changed))


@adapter.command()
@click.option("--cadence", default="", metavar="CMD", help="Pass the event to this cadence.")
@click.option("--memory", is_flag=True, help="Pass the event to project memory too.")
@click.pass_obj
def hook(host: Host, cadence: str, memory: bool) -> None:
    """Answer the host's event on stdin."""
    if not cadence:
        serve(host, memory=memory)
    elif answer := _forwarded(host, cadence, read_payload(), memory):
        click.echo(answer)


@adapter.command()
@click.pass_obj
def capabilities(host: Host) -> None:
    """Print what the host can do, as JSON."""
    click.echo(json.dumps({"host": host.name, **host.capabilities, "events": host.decisions}))


def _forwarded(host: Host, cadence: str, payload: bytes, memory: bool) -> str:
    """The other Cadence's answer. If it gives none, ours stands in, so that the rules hold."""
    event = read_event(payload)
    if event.name in host.memory_events:
        return hooks.handle(payload, host, memory=memory)
    try:
        words = [*shlex.split(cadence), "hook", our_name(event), "--host", host.name]
        if memory:
            words.append("--memory")
        done = subprocess.run(words, input=payload, capture_output=True, check=True)
        return json.dumps(json.loads(done.stdout)) if done.stdout.strip() else ""
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        hooks.log(payload, host, f"`{cadence}` gave no answer: {error}")
        return hooks.handle(payload, host, memory=memory)


def main(host: Host) -> None:
    try:
        adapter.main(prog_name=host.shim, obj=host)
    except (CadenceError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        raise SystemExit(getattr(error, "exit_code", 1)) from error
