"""`--waive GATE --reason TEXT`, and the TypeScript tool's flags that stand for it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

import click

from cadence.cli.common import confirmed, here
from cadence.engine.loop.bypasses import BYPASSES, EVERY_GATE, waivers_for
from cadence.engine.loop.consent import command_was_allowed
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Waiver

Command = Callable[..., Any]
_HOST_ANSWER = "cadence.host_answer"


def waiver_options(stage: str) -> Callable[[Command], Command]:
    """The command gets them all as one argument, `waivers`."""
    names = {flag: f"bypass_{at}" for at, flag in enumerate(BYPASSES[stage])}
    options = [
        click.option(
            "--reason", multiple=True, metavar="TEXT", help="Why; the SUMMARY records it."
        ),
        click.option("--waive", multiple=True, metavar="GATE", help="Override a gate."),
        *(click.option(flag, name, is_flag=True, hidden=True) for flag, name in names.items()),
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(waive: Sequence[str], reason: Sequence[str], **rest: Any) -> Any:
            flags = [flag for flag, name in names.items() if rest.pop(name)]
            return command(waivers=_waivers(waive, reason, flags), **rest)

        decorated: Command = wrapper
        for option in options:
            decorated = option(decorated)
        return decorated

    return decorate


def _waivers(gates: Sequence[str], reasons: Sequence[str], flags: Sequence[str]) -> list[Waiver]:
    if len(reasons) != len(gates) and not ((gates or flags) and len(reasons) == 1):
        raise click.UsageError("Give each --waive GATE its --reason TEXT, or one reason for all.")
    named = [Waiver(gate, reasons[at % len(reasons)]) for at, gate in enumerate(gates)]
    waivers = [*named, *waivers_for(flags, reasons[0] if len(reasons) == 1 else "")]
    return [replace(waiver, confirmed_by=host_confirmation()) for waiver in waivers]


def host_confirmation() -> Confirmation:
    """Whether the user allowed this very command in the host's permission prompt."""
    context = click.get_current_context()
    if _HOST_ANSWER not in context.meta:
        context.meta[_HOST_ANSWER] = command_was_allowed(here(), context.obj or ())
    return Confirmation.PROMPT if context.meta[_HOST_ANSWER] else Confirmation.NOBODY


def confirmation(question: str) -> Confirmation:
    """Ask on a terminal. Without one, the host may have asked already."""
    return Confirmation.TERMINAL if confirmed(question) else host_confirmation()


def confirmed_excuses(waivers: Sequence[Waiver], others: Sequence[str] = ()) -> bool:
    """Whether a person on a terminal said yes. `others` are further things to ask about."""
    said = ", ".join(
        [
            *(f"waive {'any gate' if each.gate == EVERY_GATE else each.gate}" for each in waivers),
            *others,
        ]
    )
    return bool(said) and confirmed(f"Record in the SUMMARY: {said}?")


def unused_flag(flag: str) -> Callable[[Command], Command]:
    """One of the TypeScript tool's, which bypasses something that we never refuse."""
    return click.option(flag, is_flag=True, hidden=True, expose_value=False)
