"""`<id>-GATES.json`: what gates found, and which were waived, before settle."""

from typing import Any

from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.loop import GateLog, GateResult, Waiver
from cadence.model.proof import Problem

VERSION = 1


def dump_gate_log(log: GateLog) -> str:
    steps = {}
    for step, results in log.steps.items():
        steps[step] = [_result_data(result) for result in results]
    data = {"steps": steps, "waivers": [waiver_data(waiver) for waiver in log.waivers]}
    return versioned_json.dumps({"schemaVersion": VERSION, **redacted_data(data)})


def waiver_data(waiver: Waiver) -> dict[str, Any]:
    return {
        "gate": waiver.gate,
        "reason": waiver.reason,
        "terminal": waiver.terminal,
        "criterion": waiver.criterion,
        "outage_only": waiver.outage_only,
        "confirmed_by": waiver.confirmed_by,
    }


def _result_data(result: GateResult) -> dict[str, Any]:
    return {
        "gate": result.gate,
        "status": result.status,
        "problems": [_problem_data(problem) for problem in result.problems],
        "note": result.note,
        "warnings": list(result.warnings),
    }


def _problem_data(problem: Problem) -> dict[str, Any]:
    """A report calls the second key `next`."""
    return {"message": problem.message, "next_step": problem.next_step}


def parse_gate_log(text: str, path: str) -> GateLog:
    with versioned_json.reading(text, path, VERSION) as data:
        steps = {}
        for step, results in data["steps"].items():
            steps[step] = tuple(_result(**stored) for stored in results)
        return GateLog(steps, tuple(Waiver(**stored) for stored in data["waivers"]))


def _result(problems: Any, warnings: Any, **rest: Any) -> GateResult:
    found = tuple(Problem(**stored) for stored in problems)
    return GateResult(problems=found, warnings=tuple(warnings), **rest)
