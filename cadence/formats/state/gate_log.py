"""`<id>-GATES.json`: what gates found, and which were waived, before settle."""

from dataclasses import asdict
from typing import Any

from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.loop import GateLog, GateResult, Waiver
from cadence.model.proof import Problem

VERSION = 1


def dump_gate_log(log: GateLog) -> str:
    return versioned_json.dumps({"schemaVersion": VERSION, **redacted_data(asdict(log))})


def parse_gate_log(text: str, path: str) -> GateLog:
    with versioned_json.reading(text, path, VERSION) as data:
        steps = {
            step: tuple(_result(**each) for each in results)
            for step, results in data["steps"].items()
        }
        return GateLog(steps, tuple(Waiver(**each) for each in data["waivers"]))


def _result(problems: Any, warnings: Any, **rest: Any) -> GateResult:
    found = tuple(Problem(**each) for each in problems)
    return GateResult(problems=found, warnings=tuple(warnings), **rest)
