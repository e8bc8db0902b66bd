"""`cadence draft`."""

from pathlib import Path
from typing import get_args

import click

from cadence.cli.common import (
    answer,
    base_option,
    confirmed,
    here,
    json_option,
    on_terminal,
    say,
)
from cadence.cli.loop.imports import import_
from cadence.cli.planning.recommendations import from_rec_option
from cadence.cli.waivers import confirmed_overrides, host_confirmation, waiver_options
from cadence.engine.extensions.gating import needs_confirming
from cadence.engine.loop import drafts
from cadence.engine.state.numbering import collisions
from cadence.engine.state.phases import named_phase
from cadence.engine.state.runners import ProjectRunners
from cadence.engine.verify.skeletons import write_skeletons
from cadence.formats.plans.templates import TEMPLATES
from cadence.model.confirmation import Confirmation
from cadence.model.draft import Tier
from cadence.model.loop import Waiver
from cadence.views.loop.drafts import approval_data, approval_lines, check_data, check_lines
from cadence.views.progress import Ticker
from cadence.views.proof.suggestions import skeleton_data, skeleton_lines
from cadence.workspace.project import Phase, Project, shown

title_option = click.option(
    "--title", default="", help="The title. By default, it is made from the phase's name."
)


def warn_of_collisions(project: Project, phase: Phase) -> None:
    for collision in collisions(project, phase):
        say([f"Warning: {collision} A new number keeps their ids apart."], err=True)


@click.group()
def draft() -> None:
    """Write, check and approve the plan."""


draft.add_command(import_)


@draft.command()
@click.argument("phase", required=False)
@click.argument("num", default="01")
@title_option
@click.option(
    "--tier",
    type=click.Choice(get_args(Tier), case_sensitive=False),
    default="standard",
    show_default=True,
    help="How large the work is. With the profile, it chooses the gates.",
)
@click.option(
    "--template",
    type=click.Choice(TEMPLATES, case_sensitive=False),
    help="Start from criteria and tasks that suit this kind of work.",
)
@from_rec_option
def new(
    phase: str | None,
    num: str,
    title: str,
    tier: Tier,
    template: str | None,
    from_rec: str | None,
) -> None:
    """Start a DRAFT, as in `draft new 01-login 01` or `draft new --title Login`."""
    project = here()
    created = drafts.new_draft(project, phase, num, title, tier, template, from_rec)
    warn_of_collisions(project, created)
    source = ", from its SPEC" if created.file("SPEC.md").exists() else ""
    approve = f"`cadence draft approve {created.arguments}`"
    step = f"Next: {ProjectRunners(project).of_project.how_to_fill_in}. Then run {approve}."
    say([f"Created {shown(created.draft_path)}{source}", step])


@draft.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@json_option
def check(path: Path | None, as_json: bool) -> int:
    """Read a DRAFT, and say what is wrong with it."""
    checked = drafts.check_draft(Path.cwd(), path)
    return answer(as_json, check_data(checked), check_lines(checked))


@draft.command()
@click.argument("phase", required=False)
@click.argument("num", required=False)
@base_option
@waiver_options
@json_option
def approve(
    phase: str | None, num: str | None, base: str | None, waivers: list[Waiver], as_json: bool
) -> int:
    """Freeze the DRAFT's criteria, and take HEAD as the base."""
    project = here()
    chosen = named_phase(project, phase, num)
    if any(waiver.gate == "approve" for waiver in waivers) or not on_terminal():
        terminal = False
    else:
        confirmed_overrides(waivers)
        terminal = not needs_confirming(project, chosen) or _confirmed_plan(chosen)
    how = Confirmation.TERMINAL if terminal else host_confirmation()
    with Ticker() as progress:
        done = drafts.approve(project, phase, num, base, how, waivers=waivers, progress=progress)
    return answer(as_json, approval_data(done), approval_lines(done))


def _confirmed_plan(phase: Phase) -> bool:
    say(check_lines(drafts.Checked(phase.draft_path, phase.draft(to_approve=True))), err=True)
    return confirmed(f"Approve {phase.id}{' again' if phase.contract() else ''}?")


@draft.command()
@click.argument("phase", required=False)
@click.argument("num", required=False)
@click.option(
    "--reason", default="", metavar="TEXT", help="Why it is given up. This is kept with the DRAFT."
)
def abandon(phase: str | None, num: str | None, reason: str) -> None:
    """Close a DRAFT without settling it. Your code is left as it is."""
    kept = drafts.abandon(here(), phase, num, reason)
    say([f"Abandoned. The DRAFT is kept as {shown(kept)}, and your code is as it was."])


@draft.command()
@json_option
def tests(as_json: bool) -> int:
    """Write a failing test for each criterion that has none."""
    with Ticker() as progress:
        done = write_skeletons(here(), progress)
    return answer(as_json, skeleton_data(done), skeleton_lines(done))
