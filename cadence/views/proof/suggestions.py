"""Tests that a criterion may have already, and skeletons for those that have none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cadence.views.envelope import HEAD
from cadence.views.text import counted, indented, table
from cadence.workspace.project import shown

if TYPE_CHECKING:
    from cadence.engine.verify.skeletons import Skeletons
    from cadence.evidence.verdict.suggestions import Suggestion

Suggestions = Mapping[str, Sequence["Suggestion"]]


def suggestion_lines(suggestions: Suggestions) -> Iterator[str]:
    for id, found in suggestions.items():
        if found:
            yield f"\nTests that may be about {id}:"
            yield from indented(table([(test.nodeid, _reason(test)) for test in found]))
    if first := next((found[0] for found in suggestions.values() if found), None):
        yield "\nThese are guesses: read each test. To link one, add a line to its criterion:"
        yield f"  - tests: {first.nodeid}"
    if empty := [id for id, found in suggestions.items() if not found]:
        yield f"\nNo test seems to be about {', '.join(empty)}."
        yield "  Next: `cadence draft tests` writes a skeleton for each criterion with no link."
    if not suggestions:
        yield "\nNo criterion lacks a test, so there is nothing to suggest."


def _reason(found: "Suggestion") -> str:
    reasons = {
        "it fails": not found.passed,
        f"runs {counted(found.changed_lines, 'changed line')}": found.changed_lines,
        "runs no changed line": not found.changed_lines,
        f"calls {', '.join(found.functions)}": found.functions,
        f"its name shares: {', '.join(found.words)}": found.words,
    }
    return "; ".join(text for text, holds in reasons.items() if holds)


def with_suggestions(report: dict[str, Any], suggestions: Suggestions) -> dict[str, Any]:
    criteria = []
    for criterion in report["criteria"]:
        found = [_suggestion_data(test) for test in suggestions.get(criterion["id"], ())]
        criteria.append(criterion | {"suggestions": found})
    return report | {"criteria": criteria}


def _suggestion_data(test: "Suggestion") -> dict[str, Any]:
    return {
        "nodeid": test.nodeid,
        "passed": test.passed,
        "changed_lines": test.changed_lines,
        "functions": test.functions,
        "words": test.words,
    }


def skeleton_lines(done: "Skeletons") -> Iterator[str]:
    if not done.tests:
        yield f"No criterion of {done.draft} lacks a test, so nothing was written."
        return
    yield f"Wrote {counted(len(done.tests), 'failing test')} to {shown(done.path)}:"
    yield from indented(table([(id, test.partition("::")[2]) for id, test in done.tests.items()]))
    if done.left:
        yield f"Not in Python: {', '.join(done.left)}. Give each a test with its id in the title."
    yield "Next: replace each `pytest.fail` with a real test, then run `cadence verify coverage`."


def skeleton_data(done: "Skeletons") -> dict[str, Any]:
    tests = [{"criterion": id, "nodeid": nodeid} for id, nodeid in done.tests.items()]
    return {**HEAD, "draft": done.draft, "tests": tests}
