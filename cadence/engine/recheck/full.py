"""Repeats all six checks for a phase that a branch brings, believing nothing that it stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.engine.extensions.plugins import other_evidence
from cadence.engine.recheck.history import History
from cadence.engine.verify.pipeline import judge_cases, project_executor
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Links
from cadence.evidence.python.testing.defined_tests import is_edited
from cadence.evidence.runs.requests import request_for
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.evidence.settled.selection import is_named
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import CriterionProof, Problem
from cadence.model.recheck import PhaseResult, Rechecked, Status
from cadence.model.record import Test
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project

if TYPE_CHECKING:
    from cadence.sandbox.copying.snapshot import Snapshot


def shortfall(proof: CriterionProof) -> tuple[Problem, ...]:
    """Every check that is `no`, or else the one that keeps it from the floor."""
    found = [(name, check) for name, check in proof.checks.items() if check.result == "no"]
    return tuple(
        Problem(f"{name} is {check.result}: {check.reason}.", check.next_step)
        for name, check in found or filter(None, [proof.shortfall])
    )


class FullRecheck:
    def __init__(
        self,
        project: Project,
        ledger: SettledPhases,
        history: History,
        standing: SettledCheck,
        outputs: Sequence[Path],
        snapshot: "Snapshot",
    ) -> None:
        """`outputs` are files in the tree that are no part of the change."""
        self._project, self._ledger, self._history = project, ledger, history
        self._standing, self._outputs, self._snapshot = standing, outputs, snapshot

    def repeat(self, entry: SettledPhase, result: PhaseResult, progress: Progress) -> PhaseResult:
        wanted = [each for each in result.criteria if each.status in ("holds", "not-checked")]
        if result.problems or not wanted:
            return result
        bases, attempts = self._history.bases(entry), []
        for commit in bases.commits:
            proofs = self._proofs(entry, wanted, commit, progress)
            criteria = (
                self._concluded(entry, each, proof, bases.is_exact)
                if (proof := proofs.get(each.criterion.id))
                else each
                for each in result.criteria
            )
            attempts.append(replace(result, criteria=tuple(criteria), base=commit))
            if not any(each.problems for each in attempts[-1].criteria):
                break
        return min(attempts, key=lambda each: sum(bool(c.problems) for c in each.criteria))

    def _proofs(
        self, entry: SettledPhase, wanted: Sequence[Rechecked], commit: str, progress: Progress
    ) -> dict[str, CriterionProof]:
        project, change = self._project, Change(self._project, commit, self._outputs)
        cases, proofs = [], {}
        with project_executor(
            project, change, request_for(change, None), progress, full=False
        ) as executor:
            executor.open_sandbox(self._snapshot)
            for each in wanted:
                tests = {test.nodeid: test for test in self._linked(entry, each, change)}
                is_other = each.criterion.run or not tests
                if is_other and (
                    proof := other_evidence(project.config, entry.draft, each.criterion, executor)
                ):
                    proofs[each.criterion.id] = proof
                else:
                    cases.append(LinkedCriterion(each.criterion, Links(list(tests.values()))))
            judged = judge_cases(cases, self._standing.collected, UserSelection(), executor)
        return proofs | {each.criterion.id: each for each in judged}

    def _linked(self, entry: SettledPhase, checked: Rechecked, change: Change) -> Iterator[Test]:
        """A SUMMARY can neither link a test by listing it, nor hide one by leaving it out."""
        criterion, draft = checked.criterion, entry.claims.draft
        ids = {criterion.id, f"{draft}/{criterion.id}"}
        for claimed in self._ledger.required(entry, checked.claimed)[0]:
            was_named = any(is_named(criterion, nodeid) for nodeid in claimed.passed)
            for test in self._standing.today(criterion, claimed):
                is_marked = any(claim.id in ids for claim in test.claims)
                if is_marked or was_named or is_named(criterion, test.nodeid):
                    yield test
        unlisted = self._standing.heirs.unlisted(draft, criterion)
        yield from (test for test in unlisted if is_edited(test, change))

    def _concluded(
        self, entry: SettledPhase, checked: Rechecked, proof: CriterionProof, is_exact: bool
    ) -> Rechecked:
        if proof.reaches(self._project.config.floor):
            status: Status = "proven" if proof.verdict == "proven" else "passing"
            return replace(checked, status=status, proof=proof, notes=proof.warnings)
        if why := self._why_no_base(entry, checked, proof, is_exact):
            note = f"failed_before and sensitive were not repeated: {why}"
            return replace(checked, notes=(*checked.notes, note))
        return replace(checked, status="drifted", proof=proof, problems=shortfall(proof))

    def _why_no_base(
        self, entry: SettledPhase, checked: Rechecked, proof: CriterionProof, is_exact: bool
    ) -> str:
        """A `keep` test need not pass on a base that another phase of the branch has left."""
        faults = [name for name, check in proof.checks.items() if check.result == "no"]
        if checked.criterion.kind != "keep" or faults != ["failed_before"]:
            return ""
        others = [each for each in self._history.new if each is not entry and each.draft]
        tests = {test.function for test in checked.claimed.tests}
        for other in others:
            theirs = {test.function for each in other.claims.criteria for test in each.tests}
            if other.is_after(entry) and tests & theirs:
                return f"{other.claims.draft} has since changed what its tests expect"
            if entry.is_after(other) and not is_exact:
                return f"it was built on {other.claims.draft}, and a squash has removed that commit"
        return ""
