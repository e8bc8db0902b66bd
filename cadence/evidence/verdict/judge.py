"""The one judge: from a run's record to each criterion's six checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.examiner import examine
from cadence.evidence.checks.linked import LinkedCheck
from cadence.evidence.checks.outcomes import LEFT_OUT, UserSelection
from cadence.evidence.checks.passed import PassedCheck
from cadence.evidence.checks.special_casing import special_cases
from cadence.evidence.links.linker import Links
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, JOINT_CHECKS, Check, CriterionProof, TestProof
from cadence.model.record import Record

UNTRIED = Check("not-run", "mutants were tried on others of the criterion's tests")
_STANDING = {"no": 0, "not-run": 1, "unknown": 2, "n/a": 3, "yes": 4}


@dataclass(frozen=True)
class LinkedCriterion:
    criterion: Criterion
    links: Links


class Judge:
    def __init__(self, change: Change, record: Record, scope: UserSelection) -> None:
        self.analysis = Analysis(change, record)
        self._linked = LinkedCheck(record, scope)
        self._passed = PassedCheck(self.analysis, record, scope)
        self._record, self._scope = record, scope

    def examine(self, case: LinkedCriterion) -> list[TestProof]:
        """The four checks that one run can make."""
        tests = (self._record.tests.get(test.nodeid, test) for test in case.links.tests)
        return [examine(test, case.criterion.kind, self.analysis) for test in tests]

    def conclude(self, case: LinkedCriterion, proofs: Sequence[TestProof]) -> CriterionProof:
        criterion, links = case.criterion, case.links
        linked = self._linked.check(links, criterion.id)
        if not links.tests:
            rest = LEFT_OUT if linked is LEFT_OUT else Check("not-run", "it has no test")
            return CriterionProof(criterion, dict.fromkeys(CHECKS, rest) | {"linked": linked})
        ordered = sorted(proofs, key=_standing, reverse=True)
        joint = _joint(ordered, criterion)
        if self._scope.leaves_out_some(links, self._record):
            # A test that was left out may be the one that proves it.
            is_short = ordered[0].outcome != "passed"
            joint = {n: LEFT_OUT if is_short or c.result == "no" else c for n, c in joint.items()}
        checks = {"linked": linked, "passed": self._passed.check(links), **joint}
        tests = [self._record.tests[each.nodeid] for each in proofs if each.outcome == "passed"]
        warnings = (
            *self._passed.warnings(links),
            *self._linked.warnings(links),
            *special_cases(tests, self.analysis),
        )
        return CriterionProof(criterion, checks, tuple(ordered), warnings=warnings)


def _standing(proof: TestProof) -> tuple[object, ...]:
    scores = [_STANDING[proof.checks[name].result] for name in JOINT_CHECKS]
    # Not being tried must not put a test above those that were, and fell short.
    return proof.outcome == "passed", proof.checks["sensitive"] is not UNTRIED, min(scores), scores


def _joint(proofs: Sequence[TestProof], criterion: Criterion) -> Mapping[str, Check]:
    checks = {name: _named(proofs[0], name, criterion) for name in JOINT_CHECKS}
    if criterion.kind == "keep":
        for proof in proofs:
            if proof.checks["failed_before"].result == "no":
                checks["failed_before"] = _named(proof, "failed_before", criterion)
    return checks


def _named(proof: TestProof, name: str, criterion: Criterion) -> Check:
    check = proof.checks[name]
    if check.result in ("no", "unknown") and proof.nodeid != criterion.id:
        return replace(check, reason=f"{proof.nodeid}: {check.reason}")
    return check
