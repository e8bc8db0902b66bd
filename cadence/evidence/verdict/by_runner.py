"""A criterion may have tests on several runners. Each runner judges its own, and this joins them."""

from collections.abc import Sequence
from dataclasses import replace

from cadence.evidence.verdict.judge import Judge, LinkedCriterion
from cadence.model.proof import YES, CriterionProof
from cadence.model.record import Test


def cases_of(tests: Sequence[Test], cases: Sequence[LinkedCriterion]) -> dict[int, LinkedCriterion]:
    """By their places, the cases that have some of these passing tests, each with no other such."""
    nodeids, found = {test.nodeid for test in tests}, {}
    for index, case in enumerate(cases):
        if any(test.nodeid in nodeids for test in case.links.tests):
            own = [t for t in case.links.tests if t.nodeid in nodeids or t.outcome != "passed"]
            found[index] = replace(case, links=replace(case.links, tests=own))
    return found


def joined(case: LinkedCriterion, parts: Sequence[CriterionProof], judge: Judge) -> CriterionProof:
    """The best test decides, whichever runner it has. All of them share the stated values."""
    if len(parts) < 2:
        return parts[0] if parts else judge.judge(case)
    first, second = parts
    proof = judge.conclude(
        case, list({t.nodeid: t for t in (*first.tests, *second.tests)}.values())
    )
    pairs = zip(first.values, second.values, strict=False)
    values = tuple(one if one.test else other for one, other in pairs)
    nearest = max(parts, key=lambda part: sum(bool(met.test) for met in part.values))
    stated = YES if values and all(met.test for met in values) else nearest.checks["stated"]
    return replace(
        proof,
        checks={**proof.checks, "stated": stated},
        values=values,
        survivors=first.survivors + second.survivors,
        mutants=first.mutants + second.mutants,
        warnings=tuple(dict.fromkeys(first.warnings + second.warnings)),
    )
