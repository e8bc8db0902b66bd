"""Whether a settled criterion still holds: its tests are there, pass, and check as much as before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.examiner import examine
from cadence.evidence.checks.inspector import TracedInspector
from cadence.evidence.checks.outcomes import FIX, UserSelection
from cadence.evidence.checks.passed import MEET_THE_EXAMPLE, PassedCheck
from cadence.evidence.links.linker import Links
from cadence.evidence.settled.matching import SettledMatches
from cadence.evidence.settled.names import dotted_name, is_named, parameter_label
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof, TestProof
from cadence.model.recheck import ClaimedTest
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of

_SETTLED = Check("not-run", "settle made this check, and --changed repeats it")
_UNRUN = Check("not-run", "no test was run")
# A settled DRAFT cannot be approved again.
_MEET_OR_RETIRE = "Make the code meet the example, or retire it in a new DRAFT with `- replaces:`."
_RESTORE = "Restore the test's checks, or retire it in a new DRAFT with `- replaces:`."


class _Fault(NamedTuple):
    """What one of a criterion's checks becomes, since a test is not as it was settled."""

    name: str
    check: Check


class SettledCheck:
    """Compares one run of today's tests with what the SUMMARY says of them.

    It repeats the four checks that one run can make. `failed_before` and `sensitive` need the
    phase's base, and `FullRecheck` repeats those.
    """

    def __init__(self, tree: Change, record: Record, matches: SettledMatches) -> None:
        self._record, self.matches = record, matches
        self.collected = replace(record, uncollected=())
        """The record without errors of collection, since one file's says nothing of another's."""
        self._analysis = Analysis(tree, self.collected)
        self._passed = PassedCheck(TracedInspector(self._analysis), self.collected, UserSelection())

    def today(self, criterion: Criterion, claimed: ClaimedTest) -> list[Test]:
        """The test's parameter sets today, but for those that belong to other criteria.

        If its module could not be collected, one test stands for it, with the module's outcome.
        """
        tests = self.matches.current(claimed)
        if not tests and (module := self._record.why_uncollected(claimed.function)):
            stand_in = Test(
                claimed.function,
                outcome="skipped" if module.skipped else "failed",
                failure=module.failure,
                skip_reason=module.failure.message,
                path=file_of(claimed.function),
                name=dotted_name(claimed.function),
            )
            return [stand_in]
        labels = set(map(parameter_label, claimed.passed))
        own = []
        for test in tests:
            if parameter_label(test.nodeid) in labels or _may_belong_to(criterion, test):
                own.append(test)
        return own

    def is_edited(self, claimed: ClaimedTest) -> bool:
        """Whether the test is still there, with another body than it was settled with."""
        tests = self.matches.current(claimed)
        return bool(tests) and self.matches.digest(function_of(tests[0].nodeid)) != claimed.digest

    def is_weaker(self, claimed: ClaimedTest, proof: CriterionProof) -> bool:
        """Whether the test checked values when it was settled, and it or a helper has changed since."""
        nodeids = {test.nodeid for test in self.today(proof.criterion, claimed)}
        helpers = {test.helpers for test in proof.tests if test.nodeid in nodeids}
        has_new_helpers = bool(claimed.helpers) and not helpers <= claimed.helpers | {""}
        return claimed.strength == "value" and (has_new_helpers or self.is_edited(claimed))

    def judge(self, criterion: Criterion, required: Sequence[ClaimedTest]) -> CriterionProof:
        """The criterion's checks after a run. Of several faults in one check, the first is shown."""
        links = Links()
        for claimed in required:
            links.tests += self.today(criterion, claimed)
        proofs = {test.nodeid: examine(test, "keep", self._analysis) for test in links.tests}
        passed = self._passed.check(links) if links.tests else _UNRUN
        if passed.next_step == FIX:
            step = "If it passes elsewhere, set the project up here. If not, fix it or the code."
            passed = replace(passed, next_step=step)
        elif passed.next_step.startswith(MEET_THE_EXAMPLE):
            step = passed.next_step.replace(MEET_THE_EXAMPLE, _MEET_OR_RETIRE)
            passed = replace(passed, next_step=step)
        unless_faulted = YES if passed.holds else Check("not-run", "its tests did not pass")
        checks = {
            "linked": YES,
            "passed": passed,
            "asserted": unless_faulted,
            "exercised": unless_faulted,
            "failed_before": _SETTLED,
            "sensitive": _SETTLED,
            "stated": _SETTLED,
        }
        for name, check in self._faults(criterion, required, proofs):
            if checks[name].result != "no":
                checks[name] = check
        warnings = (*self._passed.warnings(links), *self._renames(required))
        return CriterionProof(criterion, checks, tuple(proofs.values()), warnings=warnings)

    def judge_unrun(self, criterion: Criterion, required: Sequence[ClaimedTest]) -> CriterionProof:
        """The criterion's checks without a run: all `not-run`, unless a test is plainly gone."""
        names = {names_of(function)[-1] for function in self.matches.functions}
        checks = dict.fromkeys(CHECKS, _UNRUN)
        for claimed in required:
            # Only a run could tell where an inherited or generated test is. Those have no digest.
            is_unmatched = claimed.digest and not self.matches.current(claimed)
            if is_unmatched and names_of(claimed.function)[-1] not in names:
                checks["linked"] = _gone(claimed.function)
                break
        return CriterionProof(criterion, checks, warnings=tuple(self._renames(required)))

    def _renames(self, required: Sequence[ClaimedTest]) -> Iterator[str]:
        for claimed in required:
            tests = self.matches.current(claimed)
            if tests and function_of(tests[0].nodeid) != claimed.function:
                yield f"{claimed.function} is now {function_of(tests[0].nodeid)}"

    def _faults(
        self, criterion: Criterion, required: Sequence[ClaimedTest], proofs: dict[str, TestProof]
    ) -> Iterator[_Fault]:
        if self._record.ended_early:
            yield _Fault("passed", self._passed.check(Links()))
            return
        has_evidence = False
        for claimed in required:
            if not claimed.passed:
                continue
            current = [proofs[test.nodeid] for test in self.today(criterion, claimed)]
            passing = [proof for proof in current if proof.outcome == "passed"]
            if lost := self._lost(claimed, current):
                yield _Fault("linked", _gone(lost))
            if passing:
                has_evidence = has_evidence or claimed.proves
                yield from _weakened(claimed, passing)
            elif current and self.is_edited(claimed):
                reason = f"{claimed.function} was edited, and is skipped"
                yield _Fault("passed", Check("no", reason, _RESTORE))
        # A test may be skipped on this machine, as long as one that proved the criterion passes.
        proving = [claimed for claimed in required if claimed.proves]
        if proving and not has_evidence and all(self.today(criterion, test) for test in proving):
            step = "Verify on a machine that runs them."
            yield _Fault("passed", Check("no", "the tests that proved it are skipped here", step))

    def _lost(self, claimed: ClaimedTest, current: list[TestProof]) -> str | None:
        """The id of the function, or of one of its parameter sets, if that is gone.

        Sets are counted, since an id such as `[10-90]` changes with its values.
        """
        if not self.matches.current(claimed):
            return None if current else claimed.function
        if len(current) >= len(claimed.passed):
            return None
        labels = {parameter_label(proof.nodeid) for proof in current}
        return next(nodeid for nodeid in claimed.passed if parameter_label(nodeid) not in labels)


def with_losses(proof: CriterionProof, required: Sequence[ClaimedTest]) -> CriterionProof:
    """Another evidence source's proof, with `linked` as `no` if it has fewer tests than it had.

    Its tests have only names, so a new name may stand for an old one.
    """
    then: list[str] = []
    for claimed in required:
        then += claimed.passed
    now = {test.nodeid for test in proof.tests}
    if len(now) >= len(then) or proof.checks["linked"].result == "no":
        return proof
    gone = _gone(next(nodeid for nodeid in then if nodeid not in now))
    return replace(proof, checks={**proof.checks, "linked": gone})


def _may_belong_to(criterion: Criterion, test: Test) -> bool:
    """Whether its link says so. A parameter set's id cannot, since it changes with the values."""
    if not parameter_label(test.nodeid):
        return True
    ids = {claim.id.rpartition("/")[2] for claim in test.claims}
    return criterion.id in ids or is_named(criterion, test.nodeid)


def _gone(nodeid: str) -> Check:
    step = (
        "Restore it. If it was rewritten under another name, mark it with the DRAFT's id and "
        "the criterion's, as in `01-01/AC-1`. To retire it, settle a DRAFT that `replaces:` it."
    )
    return Check("no", f"{nodeid} is gone, or is no longer collected", step)


def _weakened(claimed: ClaimedTest, passing: list[TestProof]) -> Iterator[_Fault]:
    """What the test did when it was settled, and none of its parameter sets does now."""
    name = function_of(passing[0].nodeid)
    asserted = [proof.checks["asserted"] for proof in passing]
    if claimed.strength and all(check.result == "no" for check in asserted):
        yield _Fault("asserted", Check("no", f"{name}: {asserted[0].reason}", _RESTORE))
    is_traced = all(proof.checks["exercised"].result != "unknown" for proof in passing)
    if claimed.uses_product and is_traced and not any(proof.uses_product for proof in passing):
        step = "Call the real code, not a mock or a copy of it."
        yield _Fault("exercised", Check("no", f"{name} no longer runs any product code", step))
