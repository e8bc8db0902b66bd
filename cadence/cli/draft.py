"""`cadence draft`."""

from pathlib import Path
from typing import get_args

import click

from cadence.cli.common import answer, base_option, confirmed, here, json_option, on_terminal, say
from cadence.cli.recommendations import from_rec_option
from cadence.engine import drafts
from cadence.engine.phases import named_phase
from cadence.engine.recommendations import starting_from
from cadence.formats.templates import TEMPLATES
from cadence.model.draft import Tier
from cadence.views.loop import approval_lines, check_data, check_lines
from cadence.workspace.project import shown


@click.group()
def draft() -> None:
    """Write, check and approve the plan."""


@draft.command()
@click.argument("phase")
@click.argument("num")
@click.option("--title", default="")
@click.option("--tier", type=click.Choice(get_args(Tier), case_sensitive=False), default="standard")
@click.option("--template", type=click.Choice(TEMPLATES, case_sensitive=False))
@from_rec_option
def new(
    phase: str, num: str, title: str, tier: Tier, template: str | None, from_rec: str | None
) -> None:
    """Start a DRAFT, as in `draft new 01-login 01`."""
    project = here()
    with starting_from(project, from_rec, phase, title) as start:
        created = drafts.new_draft(project, phase, num, start.title, tier, template)
        start.fill(created.draft_path)
    step = f"Next: fill it in, then run `cadence draft approve {phase} {num}`."
    say([f"Created {shown(created.draft_path)}", step])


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
def approve(phase: str | None, num: str | None, base: str | None) -> None:
    """Freeze the DRAFT's criteria, and take HEAD as the base."""
    project = here()
    chosen = named_phase(project, phase, num)
    # Approving again is how a criterion gets softer, so a person at the terminal is asked.
    is_again = chosen.contract() is not None
    terminal = confirmed(f"Approve {chosen.id} again?") if is_again else on_terminal()
    say(approval_lines(drafts.approve(project, phase, num, base, terminal)))
