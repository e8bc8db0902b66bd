"""`verify phase --json`. `mode`, `results`, `testRun` and `perAc` are the TypeScript tool's too."""

from typing import Any

from cadence.formats.results.report import SCHEMA, criterion_data, problem_data, unit_data
from cadence.formats.text.redaction import redacted_data
from cadence.model.recheck import PhaseResult, PhasesVerified, Rechecked

_COVERED = ("proven", "passing", "holds")
_INDETERMINATE = ("recorded", "not-checked")


def phases_data(verified: PhasesVerified) -> dict[str, Any]:
    passed = verified.tests_passed
    data = {
        "schema": SCHEMA,
        "ok": verified.ok,
        "mode": verified.mode,
        "results": [_result(each) for each in verified.results],
        "testRun": None if passed is None else {"ran": True, "passed": passed},
    }
    return redacted_data(data)


def _result(result: PhaseResult) -> dict[str, Any]:
    return {
        "phase": result.phase,
        "id": result.draft,
        "ok": result.ok,
        "base": result.base or None,
        "perAc": [_criterion(each) for each in result.criteria],
        "functions": [unit_data(unit) for unit in result.functions],
        "driftCount": sum(each.status == "drifted" for each in result.criteria),
        "problems": [problem_data(each) for each in result.problems],
        "warnings": list(result.warnings),
    }


def _criterion(checked: Rechecked) -> dict[str, Any]:
    claimed = checked.claimed
    measured = criterion_data(checked.proof) if checked.proof else {}
    return {
        "id": claimed.id,
        "title": checked.criterion.title,
        "status": checked.status,
        "recordedPass": claimed.passed,
        "recordedEvidence": claimed.evidence if claimed.verdict == "recorded" else claimed.verdict,
        "currentlyCovered": checked.status in _COVERED,
        "drift": checked.status == "drifted",
        "indeterminate": checked.status in _INDETERMINATE,
        "checks": measured.get("checks", {}),
        "tests": measured.get("tests", []),
        "survivors": measured.get("survivors", []),
        "problems": [problem_data(each) for each in checked.problems],
        "notes": list(checked.notes),
    }
