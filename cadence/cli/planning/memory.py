"""`cadence memory`."""

import json
from pathlib import Path

import click

from cadence.cli.common import answer, json_option
from cadence.memory.api import Memory
from cadence.views.planning import memory as view
from cadence.views.text import counted

_data_dir = click.option(
    "--data-dir", metavar="DIR", help="The folder of the store, if the hooks were given one."
)
# A query may start with a dash: `--strict`.
_FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.group()
def memory() -> None:
    """What this project remembers between sessions."""


@memory.command(context_settings=_FREE_TEXT)
@click.argument("words", nargs=-1)
@click.option("--limit", type=int, default=10, show_default=True, help="The most records to show.")
@_data_dir
@json_option
def search(words: tuple[str, ...], limit: int, data_dir: str | None, as_json: bool) -> int:
    """Find records by plain words. With none, list the newest."""
    found = Memory(Path.cwd(), data_dir).search(" ".join(words), limit)
    return answer(as_json, view.search_data(found), view.search_text(found))


@memory.command()
@click.argument("id", type=int, required=False)
@_data_dir
@json_option
def show(id: int | None, data_dir: str | None, as_json: bool) -> int:
    """Show a record with its evidence or, with no ID, what a new session would be told."""
    store = Memory(Path.cwd(), data_dir)
    if id is None:
        brief = store.brief()
        data = {"project": store.project_id, "brief": brief}
        return answer(as_json, data, [brief or "There is no open thread and no claim."])
    record = store.show(id)
    return answer(as_json, {"ok": True, **view.record_data(record)}, view.record_text(record))


@memory.command()
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--file",
    "files",
    multiple=True,
    metavar="PATH",
    help="Mark the decision as stale once this file changes. Repeat it for several.",
)
@click.option("--supersedes", type=int, metavar="ID", help="The decision that this one replaces.")
@_data_dir
@json_option
def add(
    text: tuple[str, ...],
    files: tuple[str, ...],
    supersedes: int | None,
    data_dir: str | None,
    as_json: bool,
) -> int:
    """Record a decision."""
    record = Memory(Path.cwd(), data_dir).add(" ".join(text), files, supersedes)
    return answer(as_json, {"ok": True, **view.record_data(record)}, [view.record_line(record)])


@memory.command()
@click.argument("ids", type=int, nargs=-1, required=True)
@_data_dir
@json_option
def forget(ids: tuple[int, ...], data_dir: str | None, as_json: bool) -> int:
    """Erase records, their artifacts, and whatever else was drawn from those."""
    gone = Memory(Path.cwd(), data_dir).forget(*ids)
    line = f"Forgot {counted(len(gone), 'record')}: {', '.join(map(str, gone))}."
    return answer(as_json, {"forgotten": gone}, [line])


@memory.command()
@_data_dir
def export(data_dir: str | None) -> None:
    """Print every record and artifact as JSON Lines."""
    for record in Memory(Path.cwd(), data_dir).export():
        click.echo(json.dumps(view.record_data(record)))
