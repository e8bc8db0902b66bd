"""`cadence spec`."""

from pathlib import Path

import click

from cadence.cli.common import answer, here, json_option, say
from cadence.cli.loop.draft import (
    title_option,
    warn_of_collisions,
)
from cadence.cli.planning.recommendations import from_rec_option
from cadence.cli.waivers import confirmed_overrides, waiver_options
from cadence.engine.loop import specs
from cadence.engine.state.runners import ProjectRunners
from cadence.model.loop import Waiver
from cadence.views.loop.specs import spec_approval_lines, spec_data, spec_lines
from cadence.views.progress import Ticker
from cadence.workspace.project import shown


@click.group()
def spec() -> None:
    """Agree on what is wanted, before planning how."""


@spec.command()
@click.argument("phase", required=False)
@click.argument("num", default="01")
@title_option
@from_rec_option
def new(phase: str | None, num: str, title: str, from_rec: str | None) -> None:
    """Start a SPEC, as in `spec new 01-login 01`."""
    project = here()
    created = specs.new_spec(project, phase, num, title, from_rec)
    warn_of_collisions(project, created)
    approve = f"`cadence spec approve {created.arguments}`"
    step = f"Next: {ProjectRunners(project).of_project.how_to_fill_in}. Then run {approve}."
    say([f"Created {shown(created.file(specs.SPEC))}", step])


@spec.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@json_option
def check(path: Path | None, as_json: bool) -> int:
    """Read a SPEC, and say what is wrong with it."""
    checked = specs.check_spec(Path.cwd(), path)
    return answer(as_json, spec_data(checked), spec_lines(checked))


@spec.command()
@click.argument("phase", required=False)
@click.argument("num", required=False)
@waiver_options
def approve(phase: str | None, num: str | None, waivers: list[Waiver]) -> None:
    """Approve a SPEC. It then seeds the DRAFT of the same id."""
    project, terminal = here(), confirmed_overrides(waivers)
    with Ticker() as progress:
        approved = specs.approve_spec(project, phase, num, waivers, terminal, progress)
    say(spec_approval_lines(approved))
