"""`cadence settle`."""

import click

from cadence.cli.common import answer, base_option, here, json_option, on_terminal
from cadence.cli.loop.walker import walk
from cadence.cli.waivers import confirmed_excuses, host_confirmation, unused_flag, waiver_options
from cadence.engine.loop import settle as engine
from cadence.formats.results.summary import summary_data
from cadence.gates.people import VERDICT
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Waiver
from cadence.views.progress import Ticker
from cadence.views.proof.settlement import settlement_lines

_TAKE_SEVERAL = ("--ac", "--ac-pass", "--evidence-floor-bypass")


class _Settle(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--ac A B` means `--ac A --ac B`, as it does in the TypeScript tool."""
        spread: list[str] = []
        for word in args:
            is_further = len(spread) > 1 and spread[-2] in _TAKE_SEVERAL and word != "run"
            spread += [spread[-2], word] if is_further and not word.startswith("-") else [word]
        return super().parse_args(ctx, spread)


@click.command(cls=_Settle)
@click.argument(
    "run", required=False, type=click.Choice(["run"]), metavar="[run]", expose_value=False
)
@click.option("--dry-run", is_flag=True, help="Report every refusal, and write nothing.")
@click.option("--auto", is_flag=True, help="Ask nothing. It proves nothing either.")
@click.option(
    "--ac", "verdicts", multiple=True, metavar="AC-3=pass:NOTE", help="Attest a manual criterion."
)
@waiver_options("settle")
@click.option("--ship-ref", metavar="REF", help="Mark its recommendations as shipped there.")
@base_option
@json_option
@click.option("--ac-pass", multiple=True, hidden=True)
@click.option("--evidence-floor-bypass", multiple=True, hidden=True)
@click.option("--deep", is_flag=True, hidden=True)
@click.option("--interactive", is_flag=True, hidden=True)
@click.option("--verifier", default="", hidden=True)
@unused_flag("--allow-phase-collision")
def settle(
    dry_run: bool,
    auto: bool,
    verdicts: tuple[str, ...],
    waivers: list[Waiver],
    ship_ref: str | None,
    base: str | None,
    as_json: bool,
    ac_pass: tuple[str, ...],
    evidence_floor_bypass: tuple[str, ...],
    deep: bool,
    interactive: bool,
    verifier: str,
) -> int:
    """Run the tests, and close the DRAFT if its criteria are proven.

    --waive takes a gate, or one criterion such as AC-2.
    """
    verdicts += tuple(f"{name}=pass" for name in ac_pass)
    waivers += [Waiver(*each.partition(":")[::2]) for each in evidence_floor_bypass]
    may_ask = on_terminal() and not (auto or dry_run)
    project, provider = here(), "" if verifier == "mock" else verifier
    others = [*verdicts, *([f"base {base}"] if base else [])]
    others += [f"reviewer {provider}"] if provider else []
    is_confirmed = may_ask and confirmed_excuses(waivers, others)
    may_walk = (may_ask or (interactive and on_terminal())) and all(
        w.gate != VERDICT for w in waivers
    )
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
            added=[*["deep-verify"] * deep, *[VERDICT] * interactive],
            provider=provider,
            walk=walk if may_walk else None,
        )
    data = summary_data(settlement.summary) | ({"dryRun": True} if dry_run else {})
    return answer(as_json, data, settlement_lines(settlement))
