"""Runs every gate, in order, so that all refusals are heard at once."""

from collections.abc import Sequence

from cadence.errors import CadenceError, UsageError
from cadence.formats.config import nearest
from cadence.hookspecs import Gate, Settling
from cadence.model.loop import GateResult, Waiver
from cadence.model.proof import Problem


def check_waivers(gates: Sequence[Gate], waivers: Sequence[Waiver], sealed: Sequence[str]) -> None:
    """Before the tests run, since that may take long."""
    names = [gate.name for gate in gates]
    for name in (*(each.gate for each in waivers), *sealed):
        if name not in names:
            step = f"Did you mean {nearest(name, names)}? The gates are: {', '.join(names)}."
            raise UsageError(f"There is no gate named `{name}`.", step)
    for waiver in waivers:
        if not waiver.reason.strip():
            raise UsageError("A waiver needs its reason.", "Add `--reason TEXT`.")
        if waiver.gate in sealed:
            raise CadenceError(
                f"{waiver.gate} is sealed in .cadence/config.toml, and cannot be waived.",
                "Meet the gate, or report what stops you: `cadence block TASK --notes WHY`.",
            )


def run_gates(
    gates: Sequence[Gate], settling: Settling, waivers: Sequence[Waiver]
) -> tuple[GateResult, ...]:
    reasons = {each.gate: each.reason for each in waivers if not each.criterion}
    results = []
    for gate in sorted(gates, key=lambda gate: (gate.order, gate.name)):
        problems = _problems(gate, settling)
        reason = reasons.get(gate.name) or reasons.get(gate.within)
        if problems and reason and gate.name not in settling.config.sealed:
            results.append(GateResult(gate.name, "waived", problems, reason))
        else:
            results.append(GateResult(gate.name, "refused" if problems else "passed", problems))
    return tuple(results)


def _problems(gate: Gate, settling: Settling) -> tuple[Problem, ...]:
    try:
        return tuple(gate.check(settling))
    except CadenceError as error:
        return (Problem(error.message, error.next_step),)
    except Exception as error:  # A gate that could not look has not passed.
        return (Problem(f"The gate itself failed: {error!r}.", "Mend or remove its plugin."),)
