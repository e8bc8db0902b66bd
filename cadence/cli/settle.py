"""`cadence settle`."""

import click

from cadence.cli.common import answer, base_option, confirmed, here, json_option
from cadence.engine import settle as engine
from cadence.formats.summary import summary_data
from cadence.model.loop import Waiver
from cadence.views.progress import Ticker
from cadence.views.settlement import settlement_lines


@click.command()
@click.argument("run", required=False, type=click.Choice(["run"]), metavar="[run]")
@click.option("--auto", is_flag=True, help="Ask nothing. It proves nothing either.")
@click.option(
    "--ac", "verdicts", multiple=True, metavar="AC-3=pass:NOTE", help="Attest a manual criterion."
)
@click.option("--waive", multiple=True, metavar="GATE", help="Override a gate, or one criterion.")
@click.option("--reason", multiple=True, metavar="TEXT", help="Why; the SUMMARY records it.")
@click.option("--ship-ref", metavar="REF", help="Mark its recommendations as shipped there.")
@base_option
@json_option
def settle(
    run: str | None,
    auto: bool,
    verdicts: tuple[str, ...],
    waive: tuple[str, ...],
    reason: tuple[str, ...],
    ship_ref: str | None,
    base: str | None,
    as_json: bool,
) -> int:
    """Run the tests, and close the DRAFT if its criteria are proven."""
    if len(reason) != len(waive) and not (waive and len(reason) == 1):
        raise click.UsageError("Give each --waive GATE its --reason TEXT, or one reason for all.")
    waivers = [Waiver(gate, reason[at % len(reason)]) for at, gate in enumerate(waive)]
    project, said = here(), ", ".join([*(f"waive {gate}" for gate in waive), *verdicts])
    terminal = bool(said) and not auto and confirmed(f"Record in the SUMMARY: {said}?")
    with Ticker() as progress:
        settlement = engine.settle(
            project,
            waivers=waivers,
            verdicts=verdicts,
            base_ref=base,
            terminal=terminal,
            ship_ref=ship_ref,
            progress=progress,
        )
    return answer(as_json, summary_data(settlement.summary), settlement_lines(settlement))
