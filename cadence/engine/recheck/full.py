"""Repeats all the checks for a phase that a branch brings, believing nothing that it stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.engine.extensions.evidence import EvidenceSources
from cadence.engine.recheck.excuses import with_excuses
from cadence.engine.recheck.history import History
from cadence.engine.recheck.ownership import Ownership
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.pipeline import project_executor
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Links
from cadence.evidence.settled.names import is_named
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.evidence.verdict.full import run_all_checks, scope_of
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import CriterionProof, Problem, Report
from cadence.model.recheck import PhaseResult, Rechecked, Status
from cadence.model.record import Test
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project

if TYPE_CHECKING:
    from cadence.sandbox.copying.snapshot import Snapshot

_WORTH_REPEATING = ("holds", "not-checked")


def shortfall(proof: CriterionProof) -> tuple[Problem, ...]:
    """A problem for every check that is `no`, or else for the one that keeps it from the floor."""
    short = [(name, check) for name, check in proof.checks.items() if check.result == "no"]
    if not short and proof.shortfall:
        short = [proof.shortfall]
    problems = []
    for name, check in short:
        problems.append(Problem(f"{name} is {check.result}: {check.reason}.", check.next_step))
    return tuple(problems)


class FullRecheck:
    """Judges a new phase's criteria as settle did, against the commit that it was built on."""

    def __init__(
        self,
        project: Project,
        settled: SettledPhases,
        history: History,
        check: SettledCheck,
        outputs: Sequence[Path],
        snapshot: "Snapshot",
        ownership: Ownership | None,
    ) -> None:
        """`outputs` are files in the tree that are no part of the change."""
        self._project, self._settled, self._history = project, settled, history
        self._check, self._outputs, self._snapshot = check, outputs, snapshot
        self._ownership = ownership

    def repeat(self, entry: SettledPhase, result: PhaseResult, progress: Progress) -> PhaseResult:
        """The quick result, with all the checks for each criterion that it found no fault in.

        A rebase may leave several commits that can be the base. The one with the fewest faults counts.
        """
        wanted = [checked for checked in result.criteria if checked.status in _WORTH_REPEATING]
        # A phase whose criteria all rest on a person's word still has its units to answer for.
        if result.problems or not (wanted or (result.ok and entry.claims.judges_units)):
            return result
        bases, attempts = self._history.bases(entry), []
        branch = [other.claims for other in self._history.new]
        for commit in bases.commits:
            report = self._judged(entry, wanted, commit, progress)
            proofs = {proof.criterion.id: proof for proof in report.criteria}
            criteria = []
            for checked in result.criteria:
                if proof := proofs.get(checked.criterion.id):
                    criteria.append(self._concluded(entry, checked, proof, bases.is_exact))
                else:
                    criteria.append(checked)
            units = with_excuses(report.functions, branch)
            attempt = replace(result, criteria=tuple(criteria), base=commit, functions=units)
            attempts.append(attempt)
            if not attempt.faults:
                break
        best = min(attempts, key=lambda attempt: attempt.faults)
        if self._ownership:
            self._ownership.note(best.functions)
        return best

    def _judged(
        self, entry: SettledPhase, wanted: Sequence[Rechecked], commit: str, progress: Progress
    ) -> Report:
        """The report on the wanted criteria, with that commit as the base."""
        change = Change(self._project, commit, self._outputs)
        request = request_with_examples(change)
        cases, proofs = [], []
        with project_executor(self._project, change, request, progress, full=False) as executor:
            executor.open_sandbox(self._snapshot)
            sources = EvidenceSources(executor)
            for checked in wanted:
                criterion = checked.criterion
                tests = {test.nodeid: test for test in self._linked(entry, checked, change)}
                may_be_other = criterion.run or not tests
                if may_be_other and (proof := sources.proof(entry.draft, criterion)):
                    proofs.append(proof)
                else:
                    links = Links(list(tests.values()))
                    cases.append(LinkedCriterion(criterion, links, checked.claimed.failed_before))
            criteria = [claimed.criterion for claimed in wanted]
            scope = scope_of(criteria, proofs) if entry.claims.judges_units else None
            if scope and self._ownership:
                linked = [test for case in cases for test in case.links.tests]
                scope = self._ownership.scope_for(entry, change, linked, scope)
            found = run_all_checks(cases, self._check.collected, UserSelection(), executor, scope)
        report = Report(entry.claims.draft, commit, (*proofs, *found.criteria), full=True)
        return found.added_to(report)

    def _linked(self, entry: SettledPhase, checked: Rechecked, change: Change) -> Iterator[Test]:
        """The tests that today's code links to the criterion.

        A SUMMARY can neither link a test by listing it, nor hide one by leaving it out.
        """
        criterion, draft = checked.criterion, entry.claims.draft
        ids = {criterion.id, f"{draft}/{criterion.id}"}
        for claimed in self._settled.required(entry, checked.claimed).tests:
            was_named = any(is_named(criterion, nodeid) for nodeid in claimed.passed)
            for test in self._check.today(criterion, claimed):
                is_marked = any(claim.id in ids for claim in test.claims)
                if is_marked or was_named or is_named(criterion, test.nodeid):
                    yield test
        for test in self._check.matches.unlisted(draft, criterion):
            if change.is_edited(test):
                yield test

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
        """Why a failure on the base says nothing against the criterion, or an empty string.

        A `keep` test need not pass on a base that another phase of the branch has left.
        """
        faults = [name for name, check in proof.checks.items() if check.result == "no"]
        if checked.criterion.kind != "keep" or faults != ["failed_before"]:
            return ""
        tests = {test.function for test in checked.claimed.tests}
        for other in self._history.new:
            if other is entry or not other.draft:
                continue
            if proof.checks["failed_before"].how == "difference":
                return f"{other.claims.draft} may have changed the same code on purpose"
            theirs = {test.function for test in other.tests}
            if other.is_after(entry) and tests & theirs:
                return f"{other.claims.draft} has since changed what its tests expect"
            if entry.is_after(other) and not is_exact:
                return f"it was built on {other.claims.draft}, and a squash has removed that commit"
        return ""
