"""Reuses the findings of an earlier command, if nothing that they depend on has changed.

One key stands for everything, so any edit makes all the variants run again. The suite has always
run by now, and its results are a part of the key.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.base.redact import Redactor
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.runs.executor import Executor
from cadence.evidence.verdict.full import Findings, UnitScope, run_all_checks
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.formats.results.tagged import tagged, untagged
from cadence.formats.text.redaction import redacted_copy
from cadence.model import draft, proof, replay, stated
from cadence.model.record import Record
from cadence.sandbox.fingerprint import fingerprint
from cadence.workspace.cache import user_cache

_CLASSES = {**vars(draft), **vars(stated), **vars(replay), **vars(proof), "Findings": Findings}


def run_or_reuse(
    cases: Sequence[LinkedCriterion],
    record: Record,
    selection: UserSelection,
    executor: Executor,
    scope: UnitScope,
) -> Findings:
    """What `run_all_checks` gives. Only an executor that `may_reuse` looks in the cache."""
    # The key knows only Python's packages, and not Node's, or the programs of a `run:` command.
    runs_more = scope.commands or (executor.node and executor.node.has_run)
    cache = user_cache(executor.change.top) if executor.may_reuse and not runs_more else None
    given = _given(executor) if cache else None
    if cache is None or given is None:
        return run_all_checks(cases, record, selection, executor, scope)

    results = replace(record, cpu_seconds=0, process_groups=(), output="")
    asked = [given, _work(executor), _request(executor), cases, results, selection, scope]
    key = _digest(json.dumps(tagged(asked), sort_keys=True).encode())
    if stored := cache.get(key):
        executor.runner.announce("Nothing has changed since the last run, so its findings stand")
        reused: Findings = untagged(json.loads(stored), _CLASSES)
        return reused

    found = run_all_checks(cases, record, selection, executor, scope)
    is_sure = executor.sandbox.is_repeatable and not _has_doubts(found)
    if is_sure and not _holds_a_secret(found):
        has_changed_meanwhile = executor.change.watch.edited() or _given(executor) != given
        if not has_changed_meanwhile:
            cache.put(key, json.dumps(tagged(found)).encode())
    return found


# The key


def _given(executor: Executor) -> str | None:
    return fingerprint(executor.snapshot, executor.runner.python)


def _work(executor: Executor) -> object:
    """The base, both sides of the change, and the settings."""
    change = executor.change
    old = {path: _digest(data) for path, data in change.base_files().items()}
    new = {path: (file.role, _digest(file.new)) for path, file in change.files.items()}
    return change.base, change.base_doubt, old, new, executor.config


def _request(executor: Executor) -> object:
    """Each command draws a new seed for the examples. It counts only if one may use it."""
    request = executor.request
    if examples := request.get("examples"):
        sources = "".join(file["source"] for file in examples["files"])
        if "hypothesis" not in sources and "given(" not in sources:
            return {**request, "examples": {**examples, "seed": 0}}
    return request


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


# What is not stored


def _has_doubts(found: Findings) -> bool:
    """Another run may well answer what this one could not."""
    checks: list[proof.Check] = []
    for criterion in found.criteria:
        checks += criterion.checks.values()
        for test in criterion.tests:
            checks += test.checks.values()
    is_unit_unknown = any(unit.verdict == "unknown" for unit in found.functions)
    return is_unit_unknown or any(check.result == "unknown" for check in checks)


def _holds_a_secret(found: Findings) -> bool:
    """Findings that redaction would alter are not stored, so that what is reused is exact."""
    redactor = Redactor()
    has_recorded_secret = any(redactor.thoroughly(text) != text for text in _recorded(found))
    return has_recorded_secret or redacted_copy(found) != found


def _recorded(found: Findings) -> Iterator[str]:
    """The texts that quote values from the tests' runs."""
    survivors: list[proof.Survivor] = []
    for criterion in found.criteria:
        survivors += criterion.survivors
        yield from (met.by for met in criterion.values)
    for unit in found.functions:
        survivors += unit.survivors
        yield from unit.calls
    for survivor in survivors:
        yield from (survivor.observed, survivor.input)
    for each in found.replayed.differences if found.replayed else ():
        yield from (each.call, each.was, each.now, each.assertion, each.condition)
