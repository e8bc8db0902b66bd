"""`cadence settle`."""

import click

from cadence.cli.common import answer, base_option, here, json_option, on_terminal
from cadence.cli.loop.walker import walk
from cadence.cli.waivers import confirmed_overrides, host_confirmation, waiver_options
from cadence.engine.loop import settle as engine
from cadence.formats.results.report import replay_data
from cadence.formats.results.summary import summary_data
from cadence.gates.people import VERDICT
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Waiver
from cadence.views.progress import Ticker
from cadence.views.proof.settlement import settlement_lines


@click.command()
@click.argument(
    "run", required=False, type=click.Choice(["run"]), metavar="[run]", expose_value=False
)
@click.option("--dry-run", is_flag=True, help="Report every refusal, and write nothing.")
@click.option(
    "--auto",
    is_flag=True,
    help="Do not prompt, even on a terminal. The tests run and are judged as usual, but you are "
    "not asked to confirm a waiver or to give your verdict on a criterion.",
)
@click.option(
    "--ac",
    "verdicts",
    multiple=True,
    metavar="AC-3=pass:NOTE",
    help="Attest a manual criterion, or fail any criterion with AC-3=fail:WHY. "
    "Repeat it for several.",
)
@waiver_options
@click.option(
    "--ship-ref",
    metavar="REF",
    help="Mark the phase's recommendations as shipped in this release or pull request.",
)
@base_option
@json_option
def settle(
    dry_run: bool,
    auto: bool,
    verdicts: tuple[str, ...],
    waivers: list[Waiver],
    ship_ref: str | None,
    base: str | None,
    as_json: bool,
) -> int:
    """Run the tests, and close the DRAFT if its criteria are proven.

    --waive takes a gate, or one criterion such as AC-2.
    """
    project = here()
    may_ask = on_terminal() and not (auto or dry_run)
    others = [*verdicts, f"base {base}"] if base else verdicts
    is_confirmed = may_ask and confirmed_overrides(waivers, others)
    may_walk = may_ask and all(waiver.gate != VERDICT for waiver in waivers)
    with Ticker() as progress:
        settlement = engine.settle(
            project,
            waivers=waivers,
            verdicts=verdicts,
            base_ref=base,
            confirmed_by=Confirmation.TERMINAL if is_confirmed else host_confirmation(),
            ship_ref=ship_ref,
            progress=progress,
            dry_run=dry_run,
            walk=walk if may_walk else None,
        )
    data = summary_data(settlement.summary) | ({"dryRun": True} if dry_run else {})
    # The SUMMARY leaves these out, since they hold recorded values.
    data["differences"] = replay_data(settlement.summary.report.replayed)["differences"]
    return answer(as_json, data, settlement_lines(settlement))
