"""`cadence hook` with options, and `cadence slash`. A plain hook never comes through click."""

import contextlib
import json
import shlex
import sys
from pathlib import Path

import click

from cadence.cli.common import answer, json_option, say
from cadence.cli.hook_stream import read_payload, serve
from cadence.cli.main import run
from cadence.engine.hooks.dry_run import try_event
from cadence.engine.setup import hosts
from cadence.formats.external.slash_commands import COMMANDS, END_OF_ARGUMENTS
from cadence.formats.settings.hook_rules import TOOL_EVENTS
from cadence.hook_policy.payload import EVENT_NAMES, read_event
from cadence.views.setup.hosts import installed_text, trial_data, trial_text


def say_installed(done: hosts.Installed) -> None:
    say([installed_text(done)])
    for warning in done.warnings:
        say([f"Warning: {warning}"], err=True)


@click.command(epilog=f"EVENT is a host's name for it, or one of: {', '.join(EVENT_NAMES)}.")
@click.argument(
    "event",
    metavar="EVENT",
    type=click.Choice(list(dict.fromkeys([*EVENT_NAMES, *EVENT_NAMES.values()]))),
)
@click.option("--host", default="claude-code", metavar="NAME", help="Answer in this host's terms.")
@click.option("--memory", is_flag=True, help="Pass the event to project memory too.")
@click.option("--dry-run", is_flag=True, help="Show which rules answer. Run and record nothing.")
@click.option("--tool", default="", help="For a dry run: the tool that is called.")
@click.option("--path", default="", help="For a dry run: the file that it reads or edits.")
@click.option("--command", default="", help="For a dry run: the shell command.")
@click.option("--prompt", default="", help="For a dry run: the user's prompt.")
@json_option
def hook(event: str, host: str, memory: bool, dry_run: bool, as_json: bool, **given: str) -> int:
    """Answer a coding agent's event. Its JSON payload comes on stdin."""
    if not dry_run:
        if any(given.values()):
            raise click.UsageError("Add --dry-run, or send the event's payload on stdin.")
        serve(hosts.named(host), event, memory)
        return 0
    payload = b"" if any(given.values()) or sys.stdin.isatty() else read_payload().strip()
    trial = try_event(read_event(payload or _payload(event, **given), event), hosts.named(host))
    return answer(as_json, {"ok": True, **trial_data(trial)}, [trial_text(trial)])


def _payload(event: str, tool: str, path: str, command: str, prompt: str) -> bytes:
    if not (tool or path or command) and EVENT_NAMES.get(event, event) in TOOL_EVENTS:
        raise click.UsageError("Describe the call with --tool, --path or --command.")
    tool = tool or ("Bash" if command else "Edit" if path else "")
    call = {"tool_name": tool, "tool_input": {"file_path": path, "command": command}}
    return json.dumps({"cwd": str(Path.cwd()), "prompt": prompt, **call}).encode()


@click.command(epilog=f"NAME is one of: {', '.join(COMMANDS)}.")
@click.argument("name", type=click.Choice(list(COMMANDS)), metavar="NAME")
def slash(name: str) -> None:
    """Run a slash command on the arguments that come on stdin.

    The slash commands that a host's installer writes call this. It always exits 0: on any other
    status the host drops the command, and the model hears nothing.
    """
    typed, is_whole, _ = (
        sys.stdin.buffer.read().decode(errors="replace").rpartition(END_OF_ARGUMENTS)
    )
    command, typed = COMMANDS[name], typed.strip()
    words = command.runs.split()
    try:
        if not is_whole:
            raise ValueError("The host cut them short")
        words += shlex.split(typed) if command.passes_arguments else []
    except ValueError as error:
        step = f"Run `cadence {command.runs}` yourself, with the user's arguments quoted."
        say([f"Nothing ran, because the arguments cannot be read: {error}. {step}"])
        return
    with contextlib.redirect_stderr(sys.stdout):
        status = run(words)
    if status:
        say([f"(Refused, with exit status {status}.)"])
    if typed and not command.passes_arguments:
        say([f"The user gave: {typed}"])
