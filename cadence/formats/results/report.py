"""The report as JSON: what `--cadence-json` and `verify --json` give, and `settle --json` holds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cadence.base.redact import Redactor, redacted
from cadence.base.secret_files import with_secrets_withheld
from cadence.errors import CadenceError
from cadence.formats.text.redaction import redacted_data
from cadence.model.proof import (
    Check,
    CriterionProof,
    Excerpt,
    Problem,
    Report,
    Suite,
    Survivor,
    TestProof,
    UnitProof,
    clipped,
)
from cadence.model.replay import Difference, Replayed
from cadence.model.stated import Met
from cadence_pytest_plugin.protocol.nodeid import function_of

SCHEMA = 1
_FROM_THE_CRITERION = "Take the expected value from the requirement, never from the code."


def report_data(report: Report, ok: bool) -> dict[str, Any]:
    data = {
        "schema": SCHEMA,
        "ok": ok,
        "draft": report.draft,
        "base": report.base,
        "full": report.full,
        "criteria": [criterion_data(proof) for proof in report.criteria],
        "functions": [unit_data(unit) for unit in report.functions],
        **replay_data(report.replayed),
        "errors": [problem_data(problem) for problem in report.errors],
        "warnings": list(report.warnings),
        "changed": _changed(report),
        "unreached": [excerpt_data(excerpt) for excerpt in report.unreached],
        "suite": _suite(report.suite) if report.suite else None,
        "files": with_secrets_withheld(report.files),
    }
    return redacted_data(data)


def replay_data(replayed: Replayed | None) -> dict[str, Any]:
    """`replay` is None if nothing was made again, as in a run of four checks."""
    if replayed is None:
        return {"differences": [], "replay": None}
    return {
        "differences": [_difference(shown_difference(each)) for each in replayed.differences],
        "replay": {
            "calls": replayed.calls,
            "compared": list(replayed.compared),
            "not_compared": dict(replayed.not_compared),
            "invalid": list(replayed.invalid),
        },
    }


def shown_difference(difference: Difference) -> Difference:
    """It holds a program's values, so it is redacted as such. Advice that was cut would mislead."""
    call, was, now = (_shown(text) for text in (difference.call, difference.was, difference.now))
    assertion, condition = (
        text if _shown(text) == text else ""
        for text in (difference.assertion, difference.condition)
    )
    return replace(
        difference, call=call, was=was, now=now, assertion=assertion, condition=condition
    )


def _difference(difference: Difference) -> dict[str, Any]:
    return {
        "function": difference.function,
        "call": difference.call,
        "was": difference.was,
        "now": difference.now,
        "pinned": difference.pinned,
        "refuses": difference.refuses,
        "assertion": difference.assertion,
    }


def _shown(recorded: str) -> str:
    return clipped(redacted(recorded))


def failure_data(error: CadenceError) -> dict[str, Any]:
    """What stands in a report's place when none could be made."""
    empty = report_data(Report(None, "", ()), ok=False)
    problem = problem_data(Problem(error.message, error.next_step))
    return redacted_data(empty | {"base": None, "errors": [problem]})


def problem_data(problem: Problem) -> dict[str, str]:
    return {"message": problem.message, "next": problem.next_step}


def excerpt_data(excerpt: Excerpt) -> dict[str, Any]:
    return {"path": excerpt.path, "line": excerpt.line, "text": excerpt.text}


def observed_text(survivor: Survivor) -> str:
    """What was observed, fit to be shown. It is a program's output, so it is redacted as such."""
    lines = [_shown(survivor.observed)] if survivor.observed else []
    if survivor.input:
        lines.append(f"`{_shown(survivor.input)}` would catch it. {_FROM_THE_CRITERION}")
    return "\n".join(lines)


def survivor_data(survivor: Survivor) -> dict[str, Any]:
    """Without recorded values. A reviewer gets this, and its findings are committed."""
    return {
        "path": survivor.path,
        "line": survivor.line,
        "before": survivor.before,
        "after": survivor.after,
        "hint": survivor.hint,
    }


def _survivor(survivor: Survivor) -> dict[str, Any]:
    recorded = {"observed": _shown(survivor.observed), "input": _shown(survivor.input)}
    return survivor_data(survivor) | {"diff": survivor.diff, **recorded}


def shown_calls(unit: UnitProof) -> list[str]:
    """They hold a program's values, so they are redacted as such."""
    return [_shown(call) for call in unit.calls]


def unit_data(unit: UnitProof) -> dict[str, Any]:
    """`refuses`, `next`, `survivors` and `calls` are left out where they would be false or empty."""
    optional = {
        "refuses": unit.refuses,
        "next": unit.next_step,
        "survivors": [_survivor(survivor) for survivor in unit.survivors],
        "calls": shown_calls(unit),
    }
    return {
        "path": unit.path,
        "name": unit.name,
        "line": unit.line,
        "verdict": unit.verdict,
        "reason": unit.reason,
        # Without their parameters, which may hold secrets and may number thousands.
        "tests": list(dict.fromkeys(map(function_of, unit.tests))),
        **{key: value for key, value in optional.items() if value},
    }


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
        "checks": {name: _check(check) for name, check in proof.checks.items()},
        **({"values": [_met(value) for value in proof.values]} if proof.values else {}),
        "mutants": proof.mutants,
        "survivors": [_survivor(survivor) for survivor in proof.survivors],
        "warnings": list(proof.warnings),
        "note": proof.note,
    }


def _met(met: Met) -> dict[str, str]:
    """`test` is empty for a value that no test met."""
    return {"value": met.value, "test": function_of(met.test), "by": _shown(met.by)}


def _stored_id(nodeid: str, redactor: Redactor) -> str:
    """The node id without known secrets, since its parameters may come from the environment.

    `verify phase` finds a parameter set whose id differs by its link to the criterion.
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
        **({"helpers": test.helpers} if test.helpers else {}),
        "source": _source(test.source, test.assertions) if test.source else None,
        "checks": {name: {"result": check.result} for name, check in test.checks.items()},
    }


def _place(excerpt: Excerpt) -> dict[str, Any]:
    end = excerpt.line + excerpt.text.count("\n")
    return {"path": excerpt.path, "line": excerpt.line, "end": end}


def _source(source: Excerpt, assertions: Sequence[Excerpt]) -> dict[str, Any]:
    lines = {assertion.line for assertion in assertions if assertion.path == source.path}
    return _place(source) | {"assertions": sorted(lines)}


def _changed(report: Report) -> list[dict[str, Any]]:
    """Each changed statement, with the criteria whose tests ran it."""
    ran: defaultdict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for proof in report.criteria:
        for test in proof.tests:
            for path, lines in test.reached.items():
                for line in lines:
                    ran[path, line][proof.criterion.id] = None
    changed = []
    for statement in report.changed:
        criteria = list(ran[statement.path, statement.line])
        changed.append(_place(statement) | {"criteria": criteria})
    return changed


def _check(check: Check) -> dict[str, str]:
    """Without the keys that are empty."""
    data = {
        "result": check.result,
        "reason": check.reason,
        "next": check.next_step,
        "how": check.how,
    }
    return {key: value for key, value in data.items() if value}


def _suite(suite: Suite) -> dict[str, Any]:
    redactor = Redactor()
    return {
        "ran": suite.ran,
        "problems": [problem_data(problem) for problem in suite.problems],
        "failed_on_base": [_stored_id(nodeid, redactor) for nodeid in suite.failed_on_base],
        "retired": [_stored_id(nodeid, redactor) for nodeid in suite.retired],
        "moved": dict(suite.moved),
        "changed_expectations": dict(suite.changed_expectations),
    }
