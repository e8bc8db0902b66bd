"""The report as JSON: what `--cadence-json` and `verify --json` give, and a SUMMARY holds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from cadence.base.redact import Redactor
from cadence.base.secret_files import with_secrets_withheld
from cadence.errors import CadenceError
from cadence.formats.text.redaction import redacted_data
from cadence.model.proof import Check, CriterionProof, Excerpt, Problem, Report, Suite, TestProof
from cadence_pytest_plugin.protocol.nodeid import function_of

SCHEMA = 1


def report_data(report: Report, ok: bool) -> dict[str, Any]:
    data = {
        "schema": SCHEMA,
        "ok": ok,
        "draft": report.draft,
        "base": report.base,
        "full": report.full,
        "criteria": [criterion_data(each) for each in report.criteria],
        "errors": [problem_data(each) for each in report.errors],
        "warnings": list(report.warnings),
        "changed": _changed(report),
        "unreached": [asdict(each) for each in report.unreached],
        "suite": _suite(report.suite) if report.suite else None,
        "files": with_secrets_withheld(report.files),
    }
    return redacted_data(data)


def failure_data(error: CadenceError) -> dict[str, Any]:
    """What stands in a report's place when none could be made."""
    empty = report_data(Report(None, "", ()), ok=False)
    problem = problem_data(Problem(error.message, error.next_step))
    return redacted_data(empty | {"base": None, "errors": [problem]})


def problem_data(problem: Problem) -> dict[str, str]:
    return {"message": problem.message, "next": problem.next_step}


def criterion_data(proof: CriterionProof) -> dict[str, Any]:
    redactor = Redactor()
    return {
        "id": proof.criterion.id,
        "title": proof.criterion.title,
        "kind": proof.criterion.kind,
        "verdict": proof.verdict,
        "evidence": proof.evidence,
        "guard": proof.is_guard,
        "tests": [_test(test, redactor) for test in proof.tests],
        "checks": _checks(proof.checks),
        "mutants": proof.mutants,
        "survivors": [asdict(each) | {"diff": each.diff} for each in proof.survivors],
        "warnings": list(proof.warnings),
        "note": proof.note,
    }


def _stored_id(nodeid: str, redactor: Redactor) -> str:
    """A row's id spells its parameters, which may come from the environment.

    `verify phase` finds a row whose id differs by its link to the criterion.
    """
    function = function_of(nodeid)
    return function + redactor.known_values(nodeid.removeprefix(function))


def _test(test: TestProof, redactor: Redactor) -> dict[str, Any]:
    return {
        "nodeid": _stored_id(test.nodeid, redactor),
        "outcome": test.outcome,
        "digest": test.digest,
        "strength": test.strength,
        "uses_product": test.uses_product,
        "source": _source(test.source, test.assertions) if test.source else None,
        "checks": {name: {"result": check.result} for name, check in test.checks.items()},
    }


def _place(excerpt: Excerpt) -> dict[str, Any]:
    end = excerpt.line + excerpt.text.count("\n")
    return {"path": excerpt.path, "line": excerpt.line, "end": end}


def _source(source: Excerpt, assertions: Sequence[Excerpt]) -> dict[str, Any]:
    lines = {each.line for each in assertions if each.path == source.path}
    return _place(source) | {"assertions": sorted(lines)}


def _changed(report: Report) -> list[dict[str, Any]]:
    """Each changed statement, with the criteria whose tests ran it."""
    ran: defaultdict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for proof in report.criteria:
        for path, lines in (item for test in proof.tests for item in test.reached.items()):
            for line in lines:
                ran[path, line][proof.criterion.id] = None
    return [_place(each) | {"criteria": list(ran[each.path, each.line])} for each in report.changed]


def _checks(checks: Mapping[str, Check]) -> dict[str, Any]:
    return {
        name: {
            key: value
            for key, value in zip(
                ("result", "reason", "next", "how"),
                (check.result, check.reason, check.next_step, check.how),
                strict=True,
            )
            if value
        }
        for name, check in checks.items()
    }


def _suite(suite: Suite) -> dict[str, Any]:
    redactor = Redactor()
    return {
        "ran": suite.ran,
        "problems": [problem_data(each) for each in suite.problems],
        "failed_on_base": [_stored_id(nodeid, redactor) for nodeid in suite.failed_on_base],
        "retired": [_stored_id(nodeid, redactor) for nodeid in suite.retired],
        "moved": dict(suite.moved),
        "changed_expectations": dict(suite.changed_expectations),
    }
