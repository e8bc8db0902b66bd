"""The one judge: from a run's record to each criterion's seven checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cadence.evidence.checks.inspector import Inspector
from cadence.evidence.checks.linked import LinkedCheck
from cadence.evidence.checks.outcomes import LEFT_OUT, UserSelection
from cadence.evidence.checks.passed import PassedCheck
from cadence.evidence.checks.wording import Wording
from cadence.evidence.links.linker import Links
from cadence.model.draft import Criterion
from cadence.model.proof import (
    CHECKS,
    JOINT_CHECKS,
    NOTHING_STATED,
    Check,
    CriterionProof,
    TestProof,
)
from cadence.model.record import Record

UNTRIED = Check("not-run", "mutants were tried on others of the criterion's tests")
_NO_TEST = Check("not-run", "it has no test")
_LATER = Check("not-run", "only a full run of passing pytest tests records their values")
_SCORES = {"no": 0, "not-run": 1, "unknown": 2, "n/a": 3, "yes": 4}


@dataclass(frozen=True)
class LinkedCriterion:
    """A criterion, with the tests that are linked to it."""

    criterion: Criterion
    links: Links
    must_fail_before: bool = False
    """It was settled as new behaviour, so it cannot pass for the unchanged side of a rule."""


class Judge:
    """Joins the checks of a criterion's tests into the criterion's own, for any test runner.

    `linked` and `passed` are decided over all the linked tests. Four others must be met by one
    and the same test: if one test asserts and another runs the change, nothing is shown. So the
    tests are ranked, and the criterion gets the checks of the best.
    """

    def __init__(self, inspector: Inspector, record: Record, selection: UserSelection) -> None:
        self._inspector = inspector
        self._record = record
        self._selection = selection
        self._linked = LinkedCheck(inspector.wording, record, selection)
        self._passed = PassedCheck(inspector, record, selection)

    def judge(self, case: LinkedCriterion) -> CriterionProof:
        """The criterion's proof, from what the inspector alone can tell."""
        return self.conclude(case, self.examine(case))

    def examine(self, case: LinkedCriterion) -> list[TestProof]:
        """Each linked test's checks. A full run adds to them before it calls `conclude`."""
        proofs = []
        for linked in case.links.tests:
            # The record may be newer than the links, and hold what the test ran in the copy too.
            test = self._record.tests.get(linked.nodeid, linked)
            proofs.append(self._inspector.examine(test, case.criterion.kind))
        return proofs

    def conclude(self, case: LinkedCriterion, proofs: Sequence[TestProof]) -> CriterionProof:
        """The criterion's seven checks, with its tests in order from the best."""
        criterion, links = case.criterion, case.links
        linked = self._linked.check(links, criterion.id)
        if not links.tests:
            rest = LEFT_OUT if linked.result == "not-run" else _NO_TEST
            return CriterionProof(criterion, dict.fromkeys(CHECKS, rest) | {"linked": linked})
        ranked = sorted(proofs, key=_rank, reverse=True)
        joint = _joint_checks(ranked, criterion, self._inspector.wording)
        if self._selection.leaves_out_some(links, self._record):
            # A test that was left out may be the one that proves it, so nothing is refused.
            for name in JOINT_CHECKS:
                if ranked[0].outcome != "passed" or joint[name].result == "no":
                    joint[name] = LEFT_OUT
        checks = {"linked": linked, "passed": self._passed.check(links), **joint}
        checks["stated"] = _LATER if criterion.values else NOTHING_STATED
        warnings = (*self._passed.warnings(links), *self._linked.warnings(links))
        return CriterionProof(criterion, checks, tuple(ranked), warnings=warnings)


def _rank(proof: TestProof) -> tuple[bool, bool, int, list[int]]:
    """A key that is greatest for the test that gets furthest, by its worst check first."""
    scores = [_SCORES[proof.checks[name].result] for name in JOINT_CHECKS]
    # Not being tried must not put a test above those that were, and fell short.
    was_tried = proof.checks["sensitive"] != UNTRIED
    return proof.outcome == "passed", was_tried, min(scores), scores


def _joint_checks(
    ranked: Sequence[TestProof], criterion: Criterion, wording: Wording
) -> dict[str, Check]:
    """The best test's checks. One test can prove a change, but all must show behaviour kept."""
    checks = {name: _naming_the_test(ranked[0], name, criterion, wording) for name in JOINT_CHECKS}
    if criterion.kind == "keep":
        for proof in ranked:
            if proof.checks["failed_before"].result == "no":
                checks["failed_before"] = _naming_the_test(
                    proof, "failed_before", criterion, wording
                )
    return checks


def _naming_the_test(proof: TestProof, name: str, criterion: Criterion, wording: Wording) -> Check:
    """The test's check, whose reason says which test falls short.

    In `verify changes` a criterion is named after its one test, so that would be said twice.
    """
    check = proof.checks[name]
    if check.result in ("no", "unknown") and proof.nodeid != criterion.id:
        return replace(check, reason=f"{wording.test(proof.nodeid)}: {check.reason}")
    return check
