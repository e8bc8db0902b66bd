"""`<id>-SUMMARY.json`, and the longer form of it that `settle --json` prints.

Versions 1 and 2 are the TypeScript tool's. Version 3 is the longer form, which keeps their keys.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cadence.formats.results import summary_compact
from cadence.formats.results.report import problem_data, report_data
from cadence.formats.state.contract import amendment_data
from cadence.formats.state.gate_log import waiver_data
from cadence.formats.text import compact_json, versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.confirmation import Confirmation
from cadence.model.draft import Criterion
from cadence.model.loop import Attestation, GateResult, Summary
from cadence.model.proof import CriterionProof, Floor, Report, Survivor
from cadence_pytest_plugin.protocol.nodeid import function_of

VERSION = summary_compact.VERSION
_LONG_VERSION = 3
CONFIRMATION = "confirmation"
"""The key that says who confirmed the SUMMARY after settle. 0.1.0 did not write it."""
_MOST_TESTS = 3
"""Named for each unit. A helper that every test runs would otherwise list the whole suite."""


@dataclass(frozen=True)
class Settled:
    """What a stored SUMMARY says of the tests and the files."""

    draft: str
    tests: Mapping[str, tuple[str, ...]]
    """The node ids of each criterion's tests."""
    files: Mapping[str, str | None]
    """The digest of each file that the work changed."""


def summary_data(summary: Summary) -> dict[str, Any]:
    """The report's keys, and what settle adds to them."""
    contract, proofs = summary.contract, summary.report.criteria
    data = {
        "schemaVersion": _LONG_VERSION,
        "draftId": summary.draft,
        "phase": summary.phase,
        "title": summary.title,
        "completedAt": summary.completed_at,
        "floor": summary.floor,
        "acResults": [_result(proof, summary.floor) for proof in proofs],
        "taskResults": [
            {"id": name, "status": task.status, "notes": task.notes}
            for name, task in summary.tasks.items()
        ],
        "gates": [_gate(gate) for gate in summary.gates],
        "waivers": [waiver_data(waiver) for waiver in summary.waivers],
        "attestations": [_attestation(attestation) for attestation in summary.attestations],
        "approval": {"at": contract.approved_at, "terminal": contract.terminal},
        "amendments": [amendment_data(amendment) for amendment in contract.amendments],
        CONFIRMATION: None,
        "terms": dict(contract.terms),
        "meanings": {proof.criterion.id: meaning_of(proof.criterion) for proof in proofs},
        **report_data(_to_commit(summary.report), ok=not summary.refusals),
    }
    return with_hash(redacted_data(data))


def _to_commit(report: Report) -> Report:
    """The report without recorded values, and with its units in brief."""
    criteria = []
    for proof in report.criteria:
        values = tuple(replace(met, by="") for met in proof.values)
        criteria.append(replace(proof, survivors=_unobserved(proof.survivors), values=values))
    units = []
    for unit in report.functions:
        tests = tuple(dict.fromkeys(map(function_of, unit.tests)))[:_MOST_TESTS]
        units.append(replace(unit, tests=tests, survivors=_unobserved(unit.survivors), calls=()))
    replayed = report.replayed and replace(report.replayed, differences=())
    return replace(report, criteria=tuple(criteria), functions=tuple(units), replayed=replayed)


def _unobserved(survivors: tuple[Survivor, ...]) -> tuple[Survivor, ...]:
    return tuple(replace(survivor, observed="", input="") for survivor in survivors)


def meaning_of(criterion: Criterion) -> dict[str, str]:
    """As it was settled, which a waiver lets differ from the approved terms.

    Its `tests:` line is left out, so that it can follow a rename.
    """
    parts = {
        "text": f"{criterion.title}\n{criterion.text}",
        "kind": criterion.kind,
        "run": criterion.run,
        "values": criterion.values_line,
        "replaces": ", ".join(sorted(criterion.replaces)),
    }
    meaning = {name: " ".join(text.split()) for name, text in parts.items() if text}
    for number, example in enumerate(criterion.examples, 1):
        meaning[f"example {number}"] = example.code
    return meaning


def with_hash(data: dict[str, Any]) -> dict[str, Any]:
    return data | {"contentHash": {"algorithm": "sha256", "value": content_hash(data)}}


def content_hash(data: Mapping[str, Any]) -> str:
    """It shows a careless edit. It is unsigned, so it cannot show a forgery."""
    rest = {key: value for key, value in data.items() if key != "contentHash"}
    text = json.dumps(rest, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def with_confirmation(text: str, path: str, how: Confirmation, at: str) -> str:
    with versioned_json.reading(text, path, VERSION) as data:
        # It keeps its version and its layout, so that the diff shows the confirmation alone.
        dumps = compact_json.dumps if data["schemaVersion"] == VERSION else versioned_json.dumps
        return dumps(with_hash(data | {CONFIRMATION: {"confirmed_by": how, "at": at}}))


def _result(proof: CriterionProof, floor: Floor) -> dict[str, Any]:
    return {"id": proof.criterion.id, "pass": proof.reaches(floor), "evidence": proof.verdict}


def _attestation(attestation: Attestation) -> dict[str, Any]:
    return {
        "criterion": attestation.criterion,
        "passed": attestation.passed,
        "note": attestation.note,
        "terminal": attestation.terminal,
        "confirmed_by": attestation.confirmed_by,
    }


def _gate(gate: GateResult) -> dict[str, Any]:
    problems = [problem_data(problem) for problem in gate.problems]
    return {
        "gate": gate.gate,
        "status": gate.status,
        "problems": problems,
        "note": gate.note,
        "warnings": list(gate.warnings),
    }


def dump_summary(summary: Summary) -> str:
    return compact_json.dumps(with_hash(summary_compact.compacted(summary_data(summary))))


def parse_summary(text: str, path: str) -> Settled:
    with versioned_json.reading(text, path, VERSION) as data:
        tests = {}
        for criterion in data.get("criteria", ()):
            tests[criterion["id"]] = tuple(test["nodeid"] for test in criterion["tests"])
        return Settled(str(data["draftId"]), tests, dict(data.get("files", {})))
