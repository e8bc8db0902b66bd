"""The table of commands, and the one place where errors become messages and exit codes."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import chain

import click

from cadence import __version__
from cadence.cli.common import print_json, say
from cadence.errors import CadenceError, UsageError
from cadence.views.envelope import error_data

# The sections of `--help`, in order. A command's module is imported only when it is used.
_SECTIONS = {
    "Everyday commands": {
        "verify": "loop.verify:verify",
        "report": "loop.report:report",
        "next": "loop.status:next_",
        "explain": "setup.doctor:explain",
    },
    "Work to a plan": {
        "draft": "loop.draft:draft",
        "done": "loop.tasks:done",
        "settle": "loop.settle:settle",
        "status": "loop.status:status",
        "progress": "loop.status:progress",
        "block": "loop.tasks:block",
        "needs-context": "loop.tasks:needs_context",
        "build": "loop.tasks:build",
        "confirm": "loop.confirm:confirm",
        "spec": "loop.spec:spec",
    },
    "Set up": {
        "init": "setup.init:init",
        "config": "setup.config:config",
        "doctor": "setup.doctor:doctor",
        "mcp": "setup.mcp:mcp",
        "completion": "completion:completion",
    },
    "Plan ahead and hand over": {
        "recommend": "planning.recommendations:recommend",
        "recommendation": "planning.recommendations:recommendation",
        "milestone": "planning.milestones:milestone",
        "handoff": "planning.handoff:handoff",
        "resume": "planning.handoff:resume",
        "memory": "planning.memory:memory",
    },
    "For coding agents": {
        "agent-prompt": "planning.dispatch:agent_prompt",
        "dispatch": "planning.dispatch:dispatch",
        "hook": "setup.hook:hook",
        "slash": "setup.hook:slash",
    },
}
COMMANDS = dict(chain.from_iterable(section.items() for section in _SECTIONS.values()))
INTERRUPTED, CRASHED = 130, 70


class _Commands(click.Group):
    """The commands of COMMANDS, each imported when it is first asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Names are padded, so that all the sections share one column.
        width = max(map(len, COMMANDS))
        for title, names in _SECTIONS.items():
            rows = [(name.ljust(width), _summary(_command(name))) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _command(name: str) -> click.Command:
    module, _, attribute = COMMANDS[name].partition(":")
    command: click.Command = getattr(import_module(f"cadence.cli.{module}"), attribute)
    return command


def _summary(command: click.Command) -> str:
    """The whole first sentence of its help. By default, click cuts that to fit one line."""
    return command.get_short_help_str(limit=sys.maxsize)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="New here? Run `cadence verify changes` on a branch. It needs no set-up.",
)
@click.version_option(__version__, message="cadence %(version)s")
def cadence() -> None:
    """Turns a plan's acceptance criteria into checks that cannot be talked past."""


def run(args: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # `obj` keeps the arguments as typed, which a hook may have asked the user about.
        return cadence.main(args, "cadence", standalone_mode=False, obj=tuple(args)) or 0
    except click.ClickException as error:
        error.show()
        return _ended(UsageError(error.format_message()), args, error.exit_code)
    except CadenceError as error:
        return _failed(error, args, error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        say(["Interrupted."], err=True)
        return _ended(CadenceError("Interrupted."), args, INTERRUPTED)
    except OSError as error:
        refusal = CadenceError(str(error), "Check the path, its permissions and the free space.")
        return _failed(refusal, args, refusal.exit_code)
    except Exception as error:
        crash = CadenceError(f"Cadence itself failed: {error!r}.", f"Report it, with {_log()}.")
        return _failed(crash, args, CRASHED)


def _failed(error: CadenceError, args: Sequence[str], status: int) -> int:
    say([f"Error: {error}"], err=True)
    return _ended(error, args, status)


def _ended(error: CadenceError, args: Sequence[str], status: int) -> int:
    if "--json" in args:
        print_json(error_data(error, args))
    return status


def _log() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile("w", prefix="cadence-", suffix=".log", delete=False) as log:
        print(f"cadence {__version__}, Python {sys.version}\n{traceback.format_exc()}", file=log)
    return log.name
