"""Reading a SUMMARY of any version, or a report, for display."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from cadence.formats.legacy.typescript import NEWEST_SUMMARY, is_refusal
from cadence.formats.results.summary import CONFIRMATION, VERSION, content_hash
from cadence.formats.results.summary_compact import expanded
from cadence.formats.state.contract import amendment_of, confirmation_of
from cadence.formats.text import versioned_json
from cadence.model.confirmation import Confirmation
from cadence.model.draft import Criterion
from cadence.model.loop import Attestation, GateResult, TaskProgress, Waiver
from cadence.model.phase_view import Claimed, PhaseView, Span
from cadence.model.proof import (
    CHECKS,
    Check,
    CriterionProof,
    Excerpt,
    Problem,
    Report,
    Result,
    Suite,
    Survivor,
    TestProof,
    UnitProof,
    UnitVerdict,
)
from cadence.model.stated import Met

Data = Mapping[str, Any]


def parse_account(text: str, path: str) -> PhaseView:
    with versioned_json.reading(text, path, VERSION) as stored:
        data = expanded(stored)
        is_ours = data["schemaVersion"] > NEWEST_SUMMARY
        account = _ours(data) if is_ours else _theirs(data)
        is_hashed = is_ours or "contentHash" in stored
        is_edited = is_hashed and stored.get("contentHash", {}).get("value") != content_hash(stored)
        return replace(
            account,
            at=str(data["completedAt"]),
            tasks={
                str(each["id"]): TaskProgress(each["status"], str(each.get("notes", "")))
                for each in data["taskResults"]
            },
            faults=("The SUMMARY was edited: it does not match its hash.",) * is_edited,
        )


def measured(data: Data) -> PhaseView:
    """From the report's JSON, or from a SUMMARY of ours once it is expanded."""
    units = tuple(map(_unit, data.get("functions", ())))  # 0.1.0 judged none.
    report = Report(
        data["draft"],
        str(data["base"]),
        tuple(map(_criterion, data["criteria"])),
        errors=_problems(data["errors"]),
        warnings=tuple(map(str, data["warnings"])),
        suite=_suite(data["suite"]) if data["suite"] else None,
        files=dict(data["files"]),
        functions=units,
        unrun=tuple(map(_excerpt, data["unreached"])) if units else None,
    )
    tests = (test for each in data["criteria"] for test in each["tests"])
    return PhaseView(
        str(data["draft"]),
        "open",
        report=report,
        changed=tuple(map(_span, data.get("changed", ()))),
        tests={test["nodeid"]: _span(test["source"]) for test in tests if test.get("source")},
    )


def _ours(data: Data) -> PhaseView:
    later = confirmation_of(data.get(CONFIRMATION) or {})

    def how(row: Data) -> Confirmation:
        return confirmation_of(row) if confirmation_of(row).is_given else later

    return replace(
        measured(data),
        state="settled",
        title=str(data["title"]),
        terms=dict(data["terms"]),
        gates=tuple(map(_gate, data["gates"])),
        waivers=tuple(
            Waiver(
                str(e["gate"]), str(e["reason"]), criterion=str(e["criterion"]), confirmed_by=how(e)
            )
            for e in data["waivers"]
        ),
        attestations=tuple(
            Attestation(str(e["criterion"]), e["passed"], str(e["note"]), confirmed_by=how(e))
            for e in data["attestations"]
        ),
        amendments=tuple(replace(amendment_of(e), confirmed_by=how(e)) for e in data["amendments"]),
    )


def _gate(data: Data) -> GateResult:
    problems, warnings = _problems(data["problems"]), tuple(map(str, data.get("warnings", ())))
    return GateResult(str(data["gate"]), data["status"], problems, str(data["note"]), warnings)


def _theirs(data: Data) -> PhaseView:
    return PhaseView(
        str(data["draftId"]),
        "refused" if is_refusal(data) else "recorded",
        claims=tuple(
            Claimed(str(e["id"]), e["pass"] is True, e.get("evidence", ""), e.get("note", ""))
            for e in data["acResults"]
        ),
        gates=tuple(map(_their_gate, data.get("gates", ()))),
        waivers=tuple(
            Waiver(str(each["gate"]), str(each["reason"])) for each in data.get("gateBypasses", ())
        ),
    )


def _their_gate(data: Data) -> GateResult:
    name, note = str(data["gate"]), str(data.get("reason") or data.get("skipReason") or "")
    if data["status"] == "refused":
        return GateResult(name, "refused", note=note)
    if data.get("provider") == "mock":
        return GateResult(name, "not-run", note="a mock answered")
    if data["status"] == "ran":
        return GateResult(name, "passed", note=note)
    return GateResult(name, "waived" if note.startswith("bypassed") else "not-run", note=note)


def _criterion(data: Data) -> CriterionProof:
    checks = {"stated": {"result": "n/a"}, **data["checks"]}  # 0.1.0 made six.
    return CriterionProof(
        Criterion(str(data["id"]), str(data["title"]), kind=data["kind"]),
        {name: _check(checks[name]) for name in CHECKS},
        tuple(TestProof(str(each["nodeid"]), each["outcome"], {}) for each in data["tests"]),
        tuple(map(_survivor, data["survivors"])),
        int(data["mutants"]),
        tuple(map(str, data["warnings"])),
        data["verdict"] if data["verdict"] in ("attested", "waived") else None,
        str(data["note"]),
        str(data["evidence"]),
        tuple(Met(str(e["value"]), str(e["test"]), str(e["by"])) for e in data.get("values", ())),
    )


def _survivor(data: Data) -> Survivor:
    before, after, observed = str(data["before"]), str(data["after"]), str(data.get("observed", ""))
    return Survivor(str(data["path"]), int(data["line"]), before, after, data["hint"], observed)


def _unit(data: Data) -> UnitProof:
    if data["verdict"] not in get_args(UnitVerdict):
        raise ValueError(data["verdict"])
    return UnitProof(
        str(data["path"]),
        str(data["name"]),
        int(data["line"]),
        data["verdict"],
        str(data["reason"]),
        tuple(map(str, data["tests"])),
        str(data.get("next", "")),
        bool(data.get("refuses")),
        tuple(map(_survivor, data.get("survivors", ()))),
        tuple(map(str, data.get("calls", ()))),
    )


def _excerpt(data: Data) -> Excerpt:
    return Excerpt(str(data["path"]), int(data["line"]), str(data["text"]))


def _check(data: Data) -> Check:
    if data["result"] not in get_args(Result):
        raise ValueError(data["result"])
    return Check(data["result"], *(str(data.get(key, "")) for key in ("reason", "next", "how")))


def _span(data: Data) -> Span:
    criteria, assertions = tuple(data.get("criteria", ())), tuple(data.get("assertions", ()))
    return Span(str(data["path"]), int(data["line"]), int(data["end"]), criteria, assertions)


def _problems(rows: list[Data]) -> tuple[Problem, ...]:
    return tuple(Problem(str(each["message"]), str(each["next"])) for each in rows)


def _suite(data: Data) -> Suite:
    return Suite(
        int(data["ran"]),
        _problems(data["problems"]),
        tuple(data["failed_on_base"]),
        tuple(data["retired"]),
        dict(data["moved"]),
        dict(data["changed_expectations"]),
    )
