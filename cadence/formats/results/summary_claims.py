"""Reads from a SUMMARY what `verify phase` must check again."""

import re
from collections import defaultdict
from typing import Any

from cadence.formats.legacy.typescript import NEWEST_SUMMARY
from cadence.formats.results.summary import CONFIRMATION, VERSION, content_hash
from cadence.formats.results.summary_compact import expanded
from cadence.formats.state.contract import amendment_of, confirmation_of
from cadence.formats.text import versioned_json
from cadence.model.loop import Attestation, Waiver
from cadence.model.proof import JOINT_CHECKS
from cadence.model.recheck import ClaimedCriterion, ClaimedTest, Claims
from cadence_pytest_plugin.protocol.nodeid import function_of

_CHANGED = "changed_expectations"


def parse_claims(text: str, path: str) -> Claims:
    with versioned_json.reading(text, path, VERSION) as stored:
        data = expanded(stored)
        draft, digest = _text(data["draftId"]), content_hash(stored)
        stated = stored.get("contentHash", {}).get("value")
        if data["schemaVersion"] <= NEWEST_SUMMARY:
            recorded = tuple(map(_recorded, data["acResults"]))
            return Claims(draft, False, digest, stated in (None, digest), recorded)
        refused = any(each["status"] == "refused" for each in data["gates"])
        suite = data["suite"] or {}
        return Claims(
            draft,
            is_ours=True,
            digest=content_hash(stored | {CONFIRMATION: None}),
            is_intact=stated == digest,
            criteria=tuple(map(_criterion, data["criteria"])),
            completed_at=_text(data["completedAt"]),
            base=_text(data["base"]),
            is_accepted=data["ok"] is True and not refused,
            terms=_texts(data["terms"]),
            meanings={name: _texts(each) for name, each in data["meanings"].items()},
            waivers=tuple(map(_waiver, data["waivers"])),
            findings={_text(gate["gate"]): _messages(gate) for gate in data["gates"]},
            moved=_texts(suite.get("moved", {})),
            attestations=tuple(map(_attestation, data["attestations"])),
            amendments=tuple(map(amendment_of, data["amendments"])),
            confirmed_later=confirmation_of(data.get(CONFIRMATION) or {}),
            ended=tuple(map(_text, [*suite.get("retired", ()), *suite.get(_CHANGED, ())])),
            files=tuple(map(_text, data["files"])),
            pins_expectations=CONFIRMATION in data,
            judges_units="functions" in data,
        )


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value


def _texts(table: dict[str, object]) -> dict[str, str]:
    return {key: _text(value) for key, value in table.items()}


def _messages(gate: dict[str, Any]) -> tuple[str, ...]:
    return tuple(_text(problem["message"]) for problem in gate.get("problems", ()))


def _waiver(data: dict[str, Any]) -> Waiver:
    gate, reason, criterion = (_text(data[key]) for key in ("gate", "reason", "criterion"))
    return Waiver(gate, reason, criterion=criterion, confirmed_by=confirmation_of(data))


def _attestation(data: dict[str, Any]) -> Attestation:
    criterion, note = _text(data["criterion"]), _text(data["note"])
    return Attestation(criterion, bool(data["passed"]), note, confirmed_by=confirmation_of(data))


def _recorded(data: dict[str, Any]) -> ClaimedCriterion:
    evidence = _text(data.get("evidence", ""))
    return ClaimedCriterion(_text(data["id"]), "recorded", bool(data["pass"]), evidence)


def _criterion(data: dict[str, Any]) -> ClaimedCriterion:
    rows = defaultdict(list)
    for test in data["tests"]:
        rows[function_of(test["nodeid"])].append(test)
    sensitive = data["checks"]["sensitive"]
    place = re.search(r"a mutant of (.+):\d+$", _text(sensitive.get("reason", "")))
    return ClaimedCriterion(
        id=_text(data["id"]),
        verdict=_text(data["verdict"]),
        passed=data["verdict"] != "unproven",
        evidence=_text(data["evidence"]),
        tests=tuple(_test(function, each) for function, each in rows.items()),
        caught_mutant=sensitive.get("how") == "mutant",
        caught_in=place[1] if place else "",
        note=_text(data["note"]),
        failed_before=data["checks"]["failed_before"]["result"] == "yes",
    )


def _test(function: str, rows: list[dict[str, Any]]) -> ClaimedTest:
    """Rows are stored best first."""
    passed = [each for each in rows if each["outcome"] == "passed"]
    results = {rows[0]["checks"][name]["result"] for name in JOINT_CHECKS}
    return ClaimedTest(
        function=function,
        digest=_text(rows[0]["digest"]),
        passed=tuple(each["nodeid"] for each in passed),
        proves=bool(passed) and "no" not in results,
        strength=_text(rows[0].get("strength", "")),
        uses_product=bool(rows[0].get("uses_product")),
        helpers=frozenset(_text(row.get("helpers", "")) for row in passed) - {""},
        was_sensitive=rows[0]["checks"]["sensitive"]["result"] == "yes",
    )
