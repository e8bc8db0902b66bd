"""`--waive GATE --reason TEXT`, and finding out whether a person stands behind a command."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from cadence.cli.common import confirmed, here
from cadence.engine.loop.consent import command_was_allowed
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Waiver

Command = Callable[..., Any]
_HOST_ANSWER = "cadence.host_answer"


def waiver_options(command: Command) -> Command:
    """Add `--waive` and `--reason`. The command gets both as one argument, `waivers`."""

    @wraps(command)
    def wrapper(waive: Sequence[str], reason: Sequence[str], **rest: Any) -> Any:
        return command(waivers=_waivers(waive, reason), **rest)

    waive_option = click.option(
        "--waive",
        multiple=True,
        metavar="GATE",
        help="Go on although this gate refuses. Repeat it for several gates.",
    )
    reason_option = click.option(
        "--reason",
        multiple=True,
        metavar="TEXT",
        help="Why the gate is waived. Give one for each --waive, or one for all. "
        "The SUMMARY records it.",
    )
    return waive_option(reason_option(wrapper))


def _waivers(gates: Sequence[str], reasons: Sequence[str]) -> list[Waiver]:
    if gates and len(reasons) == 1:
        reasons = [reasons[0]] * len(gates)
    if len(reasons) != len(gates):
        raise click.UsageError("Give each --waive GATE its --reason TEXT, or one reason for all.")
    return [
        Waiver(gate, reason, confirmed_by=host_confirmation())
        for gate, reason in zip(gates, reasons, strict=True)
    ]


def host_confirmation() -> Confirmation:
    """Whether the user allowed this very command in the host's permission prompt."""
    context = click.get_current_context()
    # The hook's note of its question can be taken only once.
    if _HOST_ANSWER not in context.meta:
        context.meta[_HOST_ANSWER] = command_was_allowed(here(), context.obj or ())
    return Confirmation.PROMPT if context.meta[_HOST_ANSWER] else Confirmation.NOBODY


def confirmation(question: str) -> Confirmation:
    """Ask on a terminal. Without one, the host may have asked already."""
    return Confirmation.TERMINAL if confirmed(question) else host_confirmation()


def confirmed_overrides(waivers: Sequence[Waiver], others: Sequence[str] = ()) -> bool:
    """Whether a person on a terminal said yes. `others` are further things to ask about."""
    overrides = [f"waive {waiver.gate}" for waiver in waivers]
    said = ", ".join([*overrides, *others])
    return bool(said) and confirmed(f"Record in the SUMMARY: {said}?")
