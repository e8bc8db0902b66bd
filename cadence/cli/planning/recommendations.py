"""`cadence recommend` and `cadence recommendation`."""

from collections.abc import Callable
from typing import Any, get_args

import click

from cadence.cli.common import answer, here, json_option
from cadence.cli.completion import suggesting
from cadence.engine.planning import recommendations as engine
from cadence.model.planning.recommendations import (
    UNCONVERTED,
    Decay,
    Priority,
    Readiness,
    Recommendation,
)
from cadence.views.planning import recommendations as view

Command = Callable[..., int]

_ids = suggesting(lambda: [item.id for item in engine.listing(here())])
_id_argument = click.argument("name", metavar="ID", shell_complete=_ids)
from_rec_option = click.option(
    "--from-rec", metavar="ID", shell_complete=_ids, help="Start from this recommendation."
)


def _choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


_FIELDS = (
    click.option("--summary", metavar="TEXT", help="The idea, in more detail."),
    click.option(
        "--readiness",
        type=_choice(*get_args(Readiness)),
        help="What it needs before work can start.",
    ),
    click.option("--priority", type=_choice(*get_args(Priority)), help="How urgent it is."),
    click.option(
        "--leverage",
        "leverage_score",
        type=float,
        help="How much it would help, from 0 to 10. It starts at 5.",
    ),
    click.option(
        "--risk", "risk_score", type=float, help="How risky it is, from 0 to 10. It starts at 5."
    ),
    click.option(
        "--confidence",
        type=float,
        help="How sure you are, from 0 to 1. It starts at 0.4, or 0.7 with evidence.",
    ),
    click.option(
        "--decay", "decay_state", type=_choice(*get_args(Decay)), help="How current it still is."
    ),
    click.option(
        "--area",
        "affected_areas",
        multiple=True,
        metavar="NAME",
        help="A part of the project that it concerns.",
    ),
    click.option(
        "--file", "affected_files", multiple=True, metavar="PATH", help="A file that it concerns."
    ),
    click.option("--evidence", multiple=True, metavar="TEXT", help="A note that supports it."),
    click.option(
        "--milestone",
        "suggested_milestone_id",
        metavar="NAME",
        help="Propose it in one milestone with the others that give this name.",
    ),
    json_option,
)


def _fields(command: Command) -> Command:
    for option in reversed(_FIELDS):
        command = option(command)
    return command


def _changed(item: Recommendation, as_json: bool) -> int:
    return answer(as_json, view.item_data(item), view.change_lines(item))


@click.command()
@click.option("--top", type=click.IntRange(1), metavar="N", help="Show only the best N.")
@click.option("--scout-id", metavar="ID", help="Rank only what one scouting session found.")
@json_option
def recommend(top: int | None, scout_id: str | None, as_json: bool) -> int:
    """Rank what to work on next."""
    advice = engine.recommend(here(), top, scout_id)
    return answer(as_json, view.advice_data(advice), view.advice_lines(advice))


@click.group()
def recommendation() -> None:
    """Keep ideas for later work."""


@recommendation.command()
@click.option("--title", required=True, help="The idea, in one line.")
@click.option("--scout-id", metavar="ID", help="The scouting session that found it.")
@click.option("--status", type=_choice(*UNCONVERTED), help="What has been decided about it.")
@_fields
def add(as_json: bool, **values: Any) -> int:
    """Record an idea."""
    return _changed(engine.add(here(), **values), as_json)


@recommendation.command("list")
@click.option("--archived", is_flag=True, help="List the archive instead.")
@json_option
def list_(archived: bool, as_json: bool) -> int:
    """List them, oldest first."""
    items = engine.listing(here(), archived)
    return answer(as_json, view.list_data(items), view.list_lines(items, "There are none."))


@recommendation.command()
@_id_argument
@json_option
def show(name: str, as_json: bool) -> int:
    """Show one, with its evidence and how its score comes about."""
    detail = engine.detail(here(), name)
    return answer(as_json, view.detail_data(detail), view.detail_lines(detail))


@recommendation.command()
@_id_argument
@click.option(
    "--status", type=_choice(*UNCONVERTED, "shipped"), help="What has been decided about it."
)
@click.option("--ref", "shipped_ref", metavar="REF", help="Where it was shipped.")
@_fields
def promote(name: str, as_json: bool, **values: Any) -> int:
    """Change its status, or anything else that the ranking uses."""
    return _changed(engine.promote(here(), name, **values), as_json)


@recommendation.command()
@_id_argument
@click.option("--to-phase", required=True, metavar="PHASE", help="The phase that does the work.")
@json_option
def convert(name: str, to_phase: str, as_json: bool) -> int:
    """Tie it to a phase that exists. `draft new --from-rec` starts a new one."""
    return _changed(engine.convert(here(), name, to_phase), as_json)


@recommendation.command()
@_id_argument
@json_option
def archive(name: str, as_json: bool) -> int:
    """Move it to the archive."""
    return _changed(engine.archive(here(), name), as_json)


@recommendation.command()
@click.argument("phase", required=False)
@click.argument("num", required=False)
@json_option
def harvest(phase: str | None, num: str | None, as_json: bool) -> int:
    """Add the surviving mutants, unreached lines and waivers of settled work."""
    added = engine.harvest(here(), phase, num)
    return answer(as_json, view.list_data(added), view.list_lines(added, "Nothing new was found."))
