"""Gives each settled criterion its status, from the SUMMARY and one run of the tests."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.engine.extensions.evidence import EvidenceSources
from cadence.engine.extensions.plugins import gates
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
from cadence.model.recheck import ClaimedCriterion, ClaimedTest, PhaseResult, Rechecked, Status
from cadence.workspace.project import Project

_NO_TEST = Check("not-run", "it has no pytest test")


class QuickRecheck:
    """Checks that a SUMMARY fits its DRAFT, and that its evidence is still there and passes."""

    def __init__(
        self,
        project: Project,
        settled: SettledPhases,
        history: History | None,
        check: SettledCheck,
        executor: Executor | None,
    ) -> None:
        """Without an `executor`, nothing is run."""
        self._project, self._settled, self._history = project, settled, history
        self._check, self._executor = check, executor
        self._sources = EvidenceSources(executor) if executor else None

    def result(self, entry: SettledPhase) -> PhaseResult:
        history = self._history
        objections = list(history.objections(entry)) if history else []
        criteria = []
        for criterion, claimed in entry.pairs():
            criteria.append(self._criterion(entry, criterion, claimed))
        if history and entry in history.new:
            objections += self._broken_seals(entry)
            if entry.draft:
                objections += _unapproved(entry)
                objections += history.unconfirmed(entry)
        warnings = []
        if entry.draft:
            for waiver in entry.claims.waivers:
                if not waiver.criterion:
                    warnings.append(f"{waiver.gate} was waived: {waiver.reason}")
        return PhaseResult(
            entry.phase.name,
            entry.phase.id,
            entry.phase.draft_path.relative_to(self._project.root).as_posix(),
            entry.path,
            tuple(criteria),
            (*entry.problems, *objections),
            tuple(warnings),
        )

    def _broken_seals(self, entry: SettledPhase) -> Iterator[Problem]:
        sealed = under_seal(gates(), self._project.config.sealed)
        for gate in sorted({waiver.gate for waiver in entry.claims.waivers} & sealed):
            yield Problem(f"{entry.path} waives {gate}, which is sealed.", "Meet the gate.")

    def _criterion(
        self, entry: SettledPhase, criterion: Criterion, claimed: ClaimedCriterion
    ) -> Rechecked:
        """The criterion's status: from the files where they decide it, and else from its evidence."""
        checked = Rechecked(criterion, claimed, "not-checked")
        if not entry.draft:
            if entry.problems:
                return checked
            notes = () if claimed.passed else ("it was recorded as failing",)
            return replace(checked, status="recorded", notes=notes)
        if how := entry.edited.get(criterion.id) or _unearned(entry, criterion, claimed):
            return replace(checked, status="drifted", problems=(Problem(f"It {how}.", RESTORE),))
        required, replaced_by = self._settled.required(entry, claimed)
        if replaced_by and not required:
            return replace(checked, status="replaced", notes=(f"replaced by {replaced_by}",))
        if claimed.verdict in ("waived", "attested"):
            status: Status = "waived" if claimed.verdict == "waived" else "attested"
            return replace(checked, status=status, notes=(f"{status}: {claimed.note}",))
        proof = self._proof(entry, criterion, claimed, required)
        checked = replace(checked, proof=proof, notes=proof.warnings)
        if proof.verdict == "unproven":
            return replace(checked, status="drifted", problems=shortfall(proof))
        return replace(checked, status="holds") if proof.checks["passed"].holds else checked

    def _proof(
        self,
        entry: SettledPhase,
        criterion: Criterion,
        claimed: ClaimedCriterion,
        required: list[ClaimedTest],
    ) -> CriterionProof:
        pytest_tests = required if claimed.evidence == "tests" else []
        if not (self._executor and self._sources):
            return self._check.judge_unrun(criterion, pytest_tests)
        if criterion.run:
            return with_losses(_command_proof(criterion, criterion.run, self._executor), required)
        if pytest_tests:
            return self._check.judge(criterion, pytest_tests)
        proof = self._sources.proof(entry.draft, criterion)
        return with_losses(proof or _without_evidence(criterion), required)


def _command_proof(criterion: Criterion, command: str, executor: Executor) -> CriterionProof:
    """Only whether the command still succeeds. Its other checks need the phase's base."""
    with executor.command(command, "tree") as ran:
        failed = Check("no", f"its command {ending(ran)}", "Fix what it checks.")
    checks = dict.fromkeys(CHECKS, _NO_TEST)
    checks["passed"] = YES if ran.status == 0 else failed
    return CriterionProof(criterion, checks, evidence="command-only")


def _without_evidence(criterion: Criterion) -> CriterionProof:
    step = "Install and set up the evidence source that settled it."
    checks = dict.fromkeys(CHECKS, _NO_TEST)
    checks["linked"] = Check("no", "neither a test nor an evidence source answers for it", step)
    return CriterionProof(criterion, checks)


def _unearned(entry: SettledPhase, criterion: Criterion, claimed: ClaimedCriterion) -> str:
    """Why settle cannot have given this verdict, or an empty string."""
    if claimed.verdict == "waived":
        for waiver in entry.claims.waivers:
            covers_it = waiver.criterion in ("", criterion.id)
            if covers_it and waiver.gate in (FLOOR, COVERAGE) and waiver.reason:
                return ""
        return "is listed as waived, and the SUMMARY has no waiver for it"
    allowed = ("attested",) if criterion.kind == "manual" else ("proven", "passing")
    if claimed.verdict not in allowed:
        return f"is listed as {claimed.verdict}, which cannot settle one of kind {criterion.kind}"
    if claimed.evidence == "tests" and not any(test.passed for test in claimed.tests):
        return f"is listed as {claimed.verdict}, with no test that passed"
    return ""


def _unapproved(entry: SettledPhase) -> Iterator[Problem]:
    """A problem if the SUMMARY's criteria differ from the approved ones.

    Settle would have refused that, unless its gate was waived.
    """
    if any(waiver.gate == "draft-read" for waiver in entry.claims.waivers):
        return
    contract = entry.phase.contract()
    approved = contract.terms if contract else entry.claims.terms
    settled = {}
    for name, meaning in entry.claims.meanings.items():
        for part, text in meaning.items():
            settled[name if part == "text" else f"{name} {part}"] = text
    for term in sorted({*settled, *filter(criterion_id, approved)}):
        if approved.get(term) != settled.get(term):
            step = "Delete the SUMMARY, have the DRAFT approved again, and settle."
            yield Problem(f"{entry.path} does not hold {term} as it was approved.", step)
            return
