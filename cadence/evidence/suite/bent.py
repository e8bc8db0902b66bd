"""Refuses an old expectation that was edited to a value which its criterion does not state."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.stated.matching import Seen
from cadence.evidence.python.testing.edited_expectations import edited_expectations
from cadence.evidence.python.written_values import written_in
from cadence.evidence.suite.old_suite import OldSuite
from cadence.model.draft import Criterion
from cadence.model.proof import CriterionProof, Problem, Suite, clipped
from cadence.model.record import Test
from cadence.model.stated import Role, Sighting, Stated, ValueKind
from cadence_pytest_plugin.protocol.nodeid import function_of


def with_bent_tests(
    suite: Suite, facts: OldSuite, change: Change, proofs: Iterable[CriterionProof]
) -> Suite:
    """The suite, with a problem for each linked test that was bent to fit.

    A link lets a test change what it expects. But if the criterion says that the total is 95, an
    old 105 that became 100 follows the code, and not the criterion.
    """
    criteria: defaultdict[str, list[Criterion]] = defaultdict(list)
    for proof in proofs:
        for function in {function_of(test.nodeid) for test in proof.tests}:
            criteria[function].append(proof.criterion)
    problems = {}
    for nodeid, current in facts.current.items():
        function = function_of(current.nodeid)
        linked = criteria[function]
        may_be_bent = function in suite.changed_expectations and function not in problems
        # A criterion that states no result may be the one that the edit serves.
        if may_be_bent and linked and all(map(_results, linked)) and not facts.is_replaced(nodeid):
            for edit in _unstated(facts.old_tests[nodeid], current, change, linked):
                problems[function] = _problem(function, edit, linked)
    return replace(suite, problems=(*suite.problems, *problems.values()))


def _results(criterion: Criterion) -> list[Stated]:
    """The values of its Then steps that a test could expect. A name or a limit is no result."""
    outcomes = [value for value in criterion.values if value.is_outcome]
    return [value for value in outcomes if value.kind is not ValueKind.NAME and not value.limit]


def _unstated(
    old: Test, current: Test, change: Change, criteria: Sequence[Criterion]
) -> Iterator[Sighting]:
    before, today = change.before(old.path), change.now(current.path)
    was, now = before.definitions.get(old.name), today.definitions.get(current.name)
    if was is None or now is None:
        return
    # A percentage is met by its ratio to an input, or to what was expected before.
    earlier = [written_in(statement, Role.GIVEN) for statement in (was, *before.body(was))]
    for edit in edited_expectations(was, now):
        if not any(_is_stated(edit, earlier, criterion) for criterion in criteria):
            yield edit


def _is_stated(edit: Sighting, earlier: Sequence[Sighting], criterion: Criterion) -> bool:
    for value in criterion.values:
        context = earlier if value.unit == "%" else ()
        if value.is_outcome and Seen([edit, *context]).meeting(value):
            return True
    # Approval froze the examples too, so a value in one of them is the criterion's own.
    code = "\n".join(example.code for example in criterion.examples)
    values = [*edit.texts, *map(str, edit.numbers)]
    return bool(values) and all(re.search(rf"(?<!\w){re.escape(v)}(?!\w)", code) for v in values)


def _problem(function: str, edit: Sighting, criteria: Sequence[Criterion]) -> Problem:
    states = "; ".join(
        f"{criterion.id} states {', '.join(map(str, _results(criterion)))}"
        for criterion in criteria
    )
    return Problem(
        f"{function} was bent to fit: it now expects {clipped(edit.place)}, and {states}.",
        "Restore the old expectation, and fix the code. If the new one is right, state it in the "
        f"criterion or add `- replaces: {function}`, and approve again.",
    )
