"""`cadence confirm`."""

import click

from cadence.cli.common import here, say
from cadence.cli.waivers import confirmation
from cadence.engine.loop import confirm as engine
from cadence.views.text import indented
from cadence.workspace.project import shown


@click.command()
@click.argument("phase")
@click.argument("num", required=False)
def confirm(phase: str, num: str | None) -> None:
    """Confirm a settled phase's waivers, attestations and second approvals."""
    project = here()
    entry = engine.settled_entry(project, phase, num)
    if not entry.claims.unconfirmed:
        say([f"{entry.phase.id} has nothing that waits for confirmation."])
        return
    say([f"{entry.phase.id} rests on:", *indented(entry.claims.unconfirmed)], err=True)
    how = confirmation("Do you stand behind all of that?")
    engine.confirm(project, entry, how)
    say([f"Recorded as {how.phrase}. Commit {shown(entry.phase.draft_path.parent)}."])
