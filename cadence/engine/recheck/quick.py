"""Gives each settled criterion its status, from the SUMMARY and one run of the tests."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.engine.extensions.plugins import gates, other_evidence
from cadence.engine.recheck.full import shortfall
from cadence.engine.recheck.history import History
from cadence.evidence.runs.executor import Executor
from cadence.evidence.settled.phases import RESTORE, SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck, with_losses
from cadence.evidence.sources.commands import ending
from cadence.formats.text.ids import criterion_id
from cadence.gates.proof import COVERAGE, FLOOR
from cadence.gates.runner import under_seal
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof, Problem
from cadence.model.recheck import ClaimedCriterion, PhaseResult, Rechecked, Status
from cadence.workspace.project import Project


class QuickRecheck:
    def __init__(
        self,
        project: Project,
        ledger: SettledPhases,
        history: History | None,
        standing: SettledCheck,
        executor: Executor | None,
    ) -> None:
        """Without a `executor`, nothing is run."""
        self._project, self._ledger, self._history = project, ledger, history
        self._standing, self._executor = standing, executor

    def result(self, entry: SettledPhase) -> PhaseResult:
        objections = list(self._history.objections(entry)) if self._history else []
        criteria = tuple(self._criterion(entry, *pair) for pair in entry.pairs())
        waivers = entry.claims.waivers if entry.draft else ()
        if self._history and entry in self._history.new:
            objections += [*self._broken_seals(entry), *_unapproved(entry)]
            objections += self._history.unconfirmed(entry) if entry.draft else ()
        return PhaseResult(
            entry.phase.name,
            entry.phase.id,
            entry.phase.draft_path.relative_to(self._project.root).as_posix(),
            entry.path,
            criteria,
            (*entry.problems, *objections),
            tuple(f"{w.gate} was waived: {w.reason}" for w in waivers if not w.criterion),
        )

    def _broken_seals(self, entry: SettledPhase) -> Iterator[Problem]:
        sealed = under_seal(gates(), self._project.config.sealed)
        for gate in sorted({each.gate for each in entry.claims.waivers} & sealed):
            yield Problem(f"{entry.path} waives {gate}, which is sealed.", "Meet the gate.")

    def _criterion(
        self, entry: SettledPhase, criterion: Criterion, claimed: ClaimedCriterion
    ) -> Rechecked:
        checked = Rechecked(criterion, claimed, "not-checked")
        if not entry.draft:
            notes = () if claimed.passed else ("it was recorded as failing",)
            return checked if entry.problems else replace(checked, status="recorded", notes=notes)
        if how := entry.edited.get(criterion.id) or _unearned(entry, criterion, claimed):
            return replace(checked, status="drifted", problems=(Problem(f"It {how}.", RESTORE),))
        owed, heir = self._ledger.required(entry, claimed)
        if heir and not owed:
            return replace(checked, status="replaced", notes=(f"replaced by {heir}",))
        if claimed.verdict in ("waived", "attested"):
            status: Status = "waived" if claimed.verdict == "waived" else "attested"
            return replace(checked, status=status, notes=(f"{status}: {claimed.note}",))
        if not self._executor:
            proof = self._standing.look(criterion, owed if claimed.evidence == "tests" else ())
        elif claimed.evidence == "tests" and owed and not criterion.run:
            proof = self._standing.judge(criterion, owed)
        else:
            proof = self._without_tests(entry, criterion, self._executor)
            proof = with_losses(proof, owed)
        checked = replace(checked, proof=proof, notes=proof.warnings)
        if proof.verdict == "unproven":
            return replace(checked, status="drifted", problems=shortfall(proof))
        return replace(checked, status="holds") if proof.checks["passed"].holds else checked

    def _without_tests(
        self, entry: SettledPhase, criterion: Criterion, executor: Executor
    ) -> CriterionProof:
        checks = dict.fromkeys(CHECKS, Check("not-run", "it has no pytest test"))
        if criterion.run:
            with executor.command(criterion.run, "tree") as ran:
                failed = Check("no", f"its command {ending(ran)}", "Mend what it checks.")
            checks["passed"] = YES if ran.status == 0 else failed
            return CriterionProof(criterion, checks, evidence="command-only")
        proof = other_evidence(self._project.config, entry.draft, criterion, executor)
        step = "Install and set up the evidence source that settled it."
        checks["linked"] = Check("no", "neither a test nor an evidence source answers for it", step)
        return proof or CriterionProof(criterion, checks)


def _unearned(entry: SettledPhase, criterion: Criterion, claimed: ClaimedCriterion) -> str:
    """Why settle cannot have given this verdict."""
    if claimed.verdict == "waived":
        covering = (w for w in entry.claims.waivers if w.criterion in ("", criterion.id))
        has_waiver = any(each.gate in (FLOOR, COVERAGE) and each.reason for each in covering)
        return "" if has_waiver else "is listed as waived, and the SUMMARY has no waiver for it"
    allowed = ("attested",) if criterion.kind == "manual" else ("proven", "passing")
    if claimed.verdict not in allowed:
        return f"is listed as {claimed.verdict}, which cannot settle one of kind {criterion.kind}"
    if claimed.evidence == "tests" and not any(each.passed for each in claimed.tests):
        return f"is listed as {claimed.verdict}, with no test that passed"
    return ""


def _unapproved(entry: SettledPhase) -> Iterator[Problem]:
    """Settle refuses criteria that differ from the approved ones, unless that gate is waived."""
    if not entry.draft or any(each.gate == "draft-read" for each in entry.claims.waivers):
        return
    contract = entry.phase.contract()
    approved = contract.terms if contract else entry.claims.terms
    settled = {
        name if part == "text" else f"{name} {part}": text
        for name, meaning in entry.claims.meanings.items()
        for part, text in meaning.items()
    }
    terms = {*settled, *filter(criterion_id, approved)}
    if odd := sorted(term for term in terms if approved.get(term) != settled.get(term)):
        step = "Delete the SUMMARY, have the DRAFT approved again, and settle."
        yield Problem(f"{entry.path} does not hold {odd[0]} as it was approved.", step)
