"""What the commands share."""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cadence.errors import CadenceError, UsageError
from cadence.views.envelope import HEAD
from cadence.views.text import printable

if TYPE_CHECKING:
    from cadence.workspace.project import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
base_option = click.option("--base", metavar="REF", help="Measure the change from this commit.")


def here() -> "Project":
    from cadence.workspace.project import find_project

    return find_project(Path.cwd())


def page_path(path: Path) -> Path:
    """Where to write an HTML page. Any other name may be a slip that would overwrite a file."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path} is not the name of a page.", "End it in `.html`.")
    return path.absolute()


def on_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def confirmed(question: str) -> bool:
    """Whether a person said yes. Without a terminal nobody is asked, and a no ends the command."""
    if on_terminal() and not click.confirm(question, err=True):
        raise CadenceError("It was not confirmed, and nothing was changed.")
    return on_terminal()


def say(lines: Iterable[str], err: bool = False) -> None:
    click.echo(printable("\n".join(lines).lstrip("\n")), err=err)


def print_json(data: Mapping[str, Any]) -> None:
    # GitHub's runner takes `##[` for a command, wherever in a line it stands.
    click.echo(json.dumps(data, indent=2).replace("##[", "#\\u0023["))


def answer(as_json: bool, data: Mapping[str, Any], lines: Iterable[str]) -> int:
    """Print a result. The exit code follows its `ok`."""
    data = data if "schema" in data else {**HEAD, **data}
    if as_json:
        print_json(data)
    else:
        say(lines)
    return 0 if data["ok"] else 1
