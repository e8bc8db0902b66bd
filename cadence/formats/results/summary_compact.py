"""Version 4 of a SUMMARY, which keeps only what a recheck, the HTML report and `harvest` read.

Version 3 was the whole report, as `settle --json` still prints it. `compacted` cuts that down, and
`expanded` puts what is left back into the old shape, so that each reader knows only one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from cadence.model.proof import Survivor
from cadence_pytest_plugin.protocol.nodeid import function_of

Data = Mapping[str, Any]

VERSION = 4
_UNCHANGED_KEYS = (
    *("draftId", "title", "completedAt", "base", "ok", "waivers", "attestations", "amendments"),
    *("confirmation", "warnings", "terms", "files", "unreached"),
)
_SURVIVOR_KEYS = ("path", "line", "before", "after", "hint")
_PART_OF_A_MEANING = re.compile(r"kind|run|values|replaces|example \d+")

# A record leaves out the keys that have these values.
_TASK: Data = {"notes": ""}
_GATE: Data = {"problems": [], "note": "", "warnings": []}
_CRITERION: Data = {
    "kind": "change",
    "evidence": "tests",
    "values": [],
    "survivors": [],
    "warnings": [],
    "note": "",
}
_TEST: Data = {"helpers": "", "source": None}
_UNIT: Data = {"tests": [], "survivors": []}
_SUITE: Data = {
    "problems": [],
    "failed_on_base": [],
    "retired": [],
    "moved": {},
    "changed_expectations": {},
}


def compacted(data: Data) -> dict[str, Any]:
    """What is stored of a version 3 document, without its hash."""
    meanings = {}
    for name, meaning in data["meanings"].items():
        if meaning != _approved_meaning(name, data["terms"]):
            meanings[name] = meaning
    return {
        "schemaVersion": VERSION,
        **{key: data[key] for key in _UNCHANGED_KEYS},
        "meanings": meanings,
        "criteria": [_compact_criterion(criterion) for criterion in data["criteria"]],
        "functions": [_compact_unit(unit) for unit in data["functions"]],
        "changed": _grouped_statements(data["changed"]),
        "suite": data["suite"] and _without(_SUITE, data["suite"]),
        "taskResults": [_without(_TASK, task) for task in data["taskResults"]],
        "gates": [_without(_GATE, gate) for gate in data["gates"]],
    }


def expanded(stored: Data) -> Data:
    """A SUMMARY of version 4 in the shape of version 3. An older one comes back as it is.

    Every section must be there. In version 3, a missing one means that 0.1.0 wrote the file.
    """
    if stored.get("schemaVersion", 1) < VERSION:
        return stored
    meanings = {}
    for criterion in stored["criteria"]:
        meanings[criterion["id"]] = _approved_meaning(criterion["id"], stored["terms"])
    return {
        "schemaVersion": VERSION,
        **{key: stored[key] for key in _UNCHANGED_KEYS},
        "draft": stored["draftId"],
        "errors": [],
        "meanings": meanings | stored["meanings"],
        "criteria": [_whole_criterion(criterion) for criterion in stored["criteria"]],
        "functions": [_with_diffs({**_UNIT, **unit}) for unit in stored["functions"]],
        "changed": _single_statements(stored["changed"]),
        "suite": stored["suite"] and {**_SUITE, **stored["suite"]},
        "taskResults": [{**_TASK, **task} for task in stored["taskResults"]],
        "gates": [{**_GATE, **gate} for gate in stored["gates"]],
    }


def _without(usual: Data, record: Data) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in usual or usual[key] != value}


def _approved_meaning(name: str, terms: Data) -> dict[str, str]:
    """A criterion's meaning by the approved terms. Only a waiver lets it be settled with another."""
    meaning = {"text": terms[name]} if name in terms else {}
    for term, text in terms.items():
        owner, _, part = term.partition(" ")
        if owner == name and _PART_OF_A_MEANING.fullmatch(part):
            meaning[part] = text
    return meaning


def _compact_criterion(criterion: Data) -> dict[str, Any]:
    compact = {key: value for key, value in criterion.items() if key != "guard"}
    compact["tests"] = _compact_tests(criterion["tests"])
    compact["checks"] = _compact_checks(criterion["checks"])
    compact["survivors"] = _without_diffs(criterion["survivors"])
    compact["values"] = [_without({"by": ""}, met) for met in criterion.get("values", ())]
    return _without(_CRITERION, compact)


def _whole_criterion(compact: Data) -> dict[str, Any]:
    criterion = _with_diffs({**_CRITERION, **compact})
    criterion["tests"] = _whole_tests(compact["tests"])
    criterion["checks"] = _whole_checks(compact["checks"])
    criterion["values"] = [{"by": "", **met} for met in criterion["values"]]
    return criterion


def _compact_tests(tests: Iterable[Data]) -> list[dict[str, Any]]:
    """A further parameter set keeps only what differs from its function's first."""
    first_rows: dict[str, Data] = {}
    compact = []
    for test in tests:
        function = function_of(test["nodeid"])
        row = {**test, "helpers": test.get("helpers", "")}
        row["checks"] = _compact_checks(test["checks"])
        compact.append({"nodeid": row["nodeid"], **_without(first_rows.get(function, _TEST), row)})
        first_rows.setdefault(function, row)
    return compact


def _whole_tests(compact: Iterable[Data]) -> list[dict[str, Any]]:
    first_rows: dict[str, Data] = {}
    tests = []
    for stored in compact:
        function = function_of(stored["nodeid"])
        row = {**first_rows.get(function, _TEST), **stored}
        first_rows.setdefault(function, row)
        tests.append(row | {"checks": _whole_checks(row["checks"])})
    return tests


def _compact_checks(checks: Data) -> dict[str, Any]:
    """A check that has only a result is written as that result."""
    return {name: check["result"] if len(check) == 1 else check for name, check in checks.items()}


def _whole_checks(compact: Data) -> dict[str, Any]:
    checks = {}
    for name, check in compact.items():
        checks[name] = {"result": check} if isinstance(check, str) else check
    return checks


def _compact_unit(unit: Data) -> dict[str, Any]:
    """Its reason names the test that decided, and a recheck finds the others again."""
    survivors = _without_diffs(unit.get("survivors", ()))
    return _without(_UNIT, {**unit, "tests": [], "survivors": survivors})


def _without_diffs(survivors: Iterable[Data]) -> list[dict[str, Any]]:
    return [{key: survivor[key] for key in _SURVIVOR_KEYS} for survivor in survivors]


def _with_diffs(record: Data) -> dict[str, Any]:
    """A criterion or a unit, with the diff of each of its survivors."""
    survivors = []
    for stored in record["survivors"]:
        survivor = Survivor(*(stored[key] for key in _SURVIVOR_KEYS))
        survivors.append({**stored, "diff": survivor.diff})
    return {**record, "survivors": survivors}


def _grouped_statements(statements: Iterable[Data]) -> list[dict[str, Any]]:
    """By file and by the criteria that ran them. Each is a line, or a first and a last line."""
    groups = defaultdict(list)
    for statement in statements:
        first, last = statement["line"], statement["end"]
        place = first if first == last else [first, last]
        groups[statement["path"], tuple(statement["criteria"])].append(place)
    return [
        {"path": path, "criteria": list(criteria), "lines": places}
        for (path, criteria), places in groups.items()
    ]


def _single_statements(groups: Iterable[Data]) -> list[dict[str, Any]]:
    statements = []
    for group in groups:
        for place in group["lines"]:
            first, last = place if isinstance(place, list) else (place, place)
            statements.append(
                {"path": group["path"], "line": first, "end": last, "criteria": group["criteria"]}
            )
    return sorted(statements, key=lambda statement: (statement["path"], statement["line"]))
