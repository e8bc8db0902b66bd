"""The settings commands of `project-memory-claude-hook`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import click

from cadence.errors import CadenceError
from cadence.memory import settings
from cadence.memory.place import Place
from cadence_hosts.claude_code._memory_hook import serve

_data_dir = click.option("--data-dir", metavar="DIR", default="", help="Keep the store here.")
_command = click.option("--command", metavar="CMD", default="", help="How the host runs this hook.")


def _file(command: Callable[..., None]) -> Callable[..., None]:
    target = click.option(
        "--target",
        type=click.Choice(["local", "global"]),
        default="local",
        help="This project's .claude/settings.local.json (the default), or your own settings.",
    )
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option("--settings-file", type=path, help="Another file.")(target(command))


@click.group(invoke_without_command=True)
@_data_dir
@click.pass_context
def memory_hook(context: click.Context, data_dir: str) -> None:
    """Project memory for Claude Code. With no command, it reads a hook's JSON on stdin."""
    context.obj = data_dir
    if context.invoked_subcommand:
        return
    if sys.stdin.isatty():
        raise click.UsageError("No event on stdin. To begin, run it with `install-settings`.")
    serve(data_dir)


@memory_hook.command("install-settings")
@_file
@_command
@_data_dir
@click.pass_obj
def install(
    outer: str, settings_file: Path | None, target: str, command: str, data_dir: str
) -> None:
    """Add one hook to each of the 12 events, and keep all others."""
    path = settings_file or settings.settings_file(target)
    changed = settings.install_settings(path, command, data_dir or outer)
    click.echo(f"Project memory {'is now' if changed else 'was already'} installed in {path}.")
    warnings = settings.validate_settings(path)
    try:
        Place(".", data_dir or outer)
    except CadenceError as error:
        warnings.append(str(error))
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


@memory_hook.command("uninstall-settings")
@_file
def uninstall(settings_file: Path | None, target: str) -> None:
    """Take our hooks out. What is remembered stays."""
    path = settings_file or settings.settings_file(target)
    changed = settings.uninstall_settings(path)
    click.echo(f"Project memory {'is no longer' if changed else 'was not'} installed in {path}.")


@memory_hook.command("print-settings")
@_command
@_data_dir
@click.pass_obj
def show(outer: str, command: str, data_dir: str) -> None:
    """Print the hooks as JSON, and write nothing."""
    click.echo(json.dumps(settings.print_settings(command, data_dir or outer), indent=2))


@memory_hook.command("validate-settings")
@_file
def validate(settings_file: Path | None, target: str) -> None:
    """Check that each event has exactly one managed hook."""
    path = settings_file or settings.settings_file(target)
    if problems := settings.validate_settings(path):
        raise CadenceError("\n".join(problems), f"Run `{settings.PROGRAM} install-settings`.")
    click.echo(f"{path} has one managed hook for each event.")


def run() -> None:
    try:
        memory_hook.main(prog_name=settings.PROGRAM)
    except CadenceError as error:
        click.echo(error, err=True)
        raise SystemExit(error.exit_code) from error
