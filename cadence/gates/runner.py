"""Runs every gate, in order, so that all refusals are heard at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cadence.errors import CadenceError, UsageError
from cadence.formats.text.diagnostics import nearest
from cadence.hookspecs import Gate, Outcome, Work
from cadence.model.loop import GateResult, Waiver
from cadence.model.proof import Problem


def under_seal(gates: Sequence[Gate[Any]], sealed: Sequence[str]) -> set[str]:
    """A seal covers the gates within: or removing a weak test would make its criterion waivable."""
    return {*sealed, *(gate.name for gate in gates if gate.within in sealed)}


def check_waivers(
    gates: Sequence[Gate[Any]], waivers: Sequence[Waiver], sealed: Sequence[str]
) -> None:
    """Before the tests run, since that may take long."""
    names = sorted(gate.name for gate in gates)
    for name in (*(waiver.gate for waiver in waivers), *sealed):
        if name not in names:
            step = f"Did you mean {nearest(name, names)}? The gates are: {', '.join(names)}."
            raise UsageError(f"There is no gate named `{name}`.", step)
    for waiver in waivers:
        if not waiver.reason.strip():
            raise UsageError("A waiver needs its reason.", "Add `--reason TEXT`.")
        if waiver.gate in under_seal(gates, sealed):
            raise CadenceError(
                f"{waiver.gate} is sealed in .cadence/config.toml, and cannot be waived.",
                "Meet the gate, or report what stops you: `cadence block TASK --notes WHY`.",
            )


def run_gates(gates: Sequence[Gate[Any]], work: Work) -> tuple[GateResult, ...]:
    for gate in sorted(gates, key=lambda gate: (gate.order, gate.name)):
        if outcome := _outcome(gate, work):
            work = replace(work, results=(*work.results, _result(gate, outcome, work)))
    return tuple(work.results)


def _outcome(gate: Gate[Any], work: Work) -> Outcome | None:
    try:
        found = gate.check(work)
        if found is None or isinstance(found, Outcome):
            return found
        problems = tuple(found)
        if not all(isinstance(problem, Problem) for problem in problems):
            raise TypeError("it returned something that is not a Problem")
        return Outcome(problems)
    except CadenceError as error:
        problem = Problem(error.message, error.next_step)
    except Exception as error:  # A gate that could not look has not passed.
        problem = Problem(f"The gate itself failed: {error!r}.", "Fix or remove its plugin.")
    return Outcome([problem], ran=False)


def _result(gate: Gate[Any], outcome: Outcome, work: Work) -> GateResult:
    sealed, problems = gate.name in under_seal([gate], work.config.sealed), tuple(outcome.problems)
    if sealed and not outcome.ran and not problems:
        step = "Run it where it can run, or take it out of `sealed`."
        problems = (Problem(f"It is sealed, and did not run: {outcome.note}.", step),)
    result = GateResult(gate.name, "passed", problems, outcome.note, tuple(outcome.warnings))
    if not problems:
        return result if outcome.ran else replace(result, status="not-run")
    for waiver in () if sealed else work.waivers:
        if not waiver.criterion and waiver.gate in (gate.name, gate.within):
            return replace(result, status="waived", note=waiver.reason)
    return replace(result, status="refused")
