"""`cadence milestone`."""

import shlex

import click

from cadence.cli.common import answer, here, json_option
from cadence.cli.completion import suggesting
from cadence.engine.planning import milestones as engine
from cadence.views.planning.recommendations import milestone_lines, milestones_data


@click.group()
def milestone() -> None:
    """Group accepted recommendations."""


@milestone.command()
@json_option
def propose(as_json: bool) -> int:
    """Rebuild the proposals from the recommendations that are accepted and ready."""
    found = engine.propose(here())
    proposed = [item for item in found if item.status == "proposed"]
    return answer(as_json, milestones_data(found), milestone_lines(proposed))


@milestone.command("list")
@json_option
def list_(as_json: bool) -> int:
    """List them all."""
    found = engine.listing(here())
    return answer(as_json, milestones_data(found), milestone_lines(found))


@milestone.command()
@click.argument(
    "name",
    metavar="ID",
    shell_complete=suggesting(lambda: [item.id for item in engine.listing(here())]),
)
@json_option
def accept(name: str, as_json: bool) -> int:
    """Accept a proposal, so that it stays as it is."""
    found = engine.accept(here(), name)
    first = shlex.quote(next(iter(found.recommendation_ids), "ID"))
    lines = [*milestone_lines([found]), f"Next: cadence draft new --from-rec {first}"]
    return answer(as_json, milestones_data([found]), lines)
