"""Gives each settled criterion its status, from the SUMMARY and one run of the tests."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.engine.phase_history import History
from cadence.engine.phase_proof import shortfall
from cadence.engine.plugins import plugins
from cadence.engine.proving import judge_cases
from cadence.evidence.commands import ending
from cadence.evidence.judge import Case
from cadence.evidence.lab import Lab
from cadence.evidence.ledger import RESTORE, Entry, Ledger
from cadence.evidence.links import Links
from cadence.evidence.outcomes import Scope
from cadence.evidence.standing import Standing
from cadence.gates.proof import COVERAGE, FLOOR
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof, Problem
from cadence.model.recheck import ClaimedCriterion, PhaseResult, Rechecked, Status
from cadence.workspace.project import Project


class Recheck:
    def __init__(
        self,
        project: Project,
        ledger: Ledger,
        history: History | None,
        standing: Standing,
        lab: Lab | None,
    ) -> None:
        """Without a `lab`, nothing is run."""
        self._project, self._ledger, self._history = project, ledger, history
        self._standing, self._lab = standing, lab

    def result(self, entry: Entry) -> PhaseResult:
        objections = list(self._history.objections(entry)) if self._history else []
        criteria = tuple(self._criterion(entry, *pair) for pair in entry.pairs())
        waivers = entry.claims.waivers if entry.draft else ()
        if self._history and entry in self._history.new:
            objections += self._broken_seals(entry)
        return PhaseResult(
            entry.phase.name,
            entry.phase.id,
            entry.phase.draft_path.relative_to(self._project.root).as_posix(),
            entry.path,
            criteria,
            (*entry.problems, *objections),
            tuple(f"{w.gate} was waived: {w.reason}" for w in waivers if not w.criterion),
        )

    def _broken_seals(self, entry: Entry) -> Iterator[Problem]:
        for gate in sorted({w.gate for w in entry.claims.waivers} & {*self._project.config.sealed}):
            yield Problem(f"{entry.path} waives {gate}, which is sealed.", "Meet the gate.")

    def _criterion(
        self, entry: Entry, criterion: Criterion, claimed: ClaimedCriterion
    ) -> Rechecked:
        checked = Rechecked(criterion, claimed, "not-checked")
        if not entry.draft:
            return checked if entry.problems else replace(checked, status="recorded")
        if how := entry.edited.get(criterion.id) or _unearned(entry, criterion, claimed):
            return replace(checked, status="drifted", problems=(Problem(f"It {how}.", RESTORE),))
        owed, heir = self._ledger.owed(entry, claimed)
        if heir and not owed:
            return replace(checked, status="replaced", notes=(f"replaced by {heir}",))
        if claimed.verdict in ("waived", "attested"):
            status: Status = "waived" if claimed.verdict == "waived" else "attested"
            return replace(checked, status=status, notes=(f"{status}: {claimed.note}",))
        if not self._lab:
            proof = self._standing.look(criterion, owed if claimed.evidence == "tests" else ())
        elif claimed.evidence == "tests" and owed and not criterion.run:
            proof = self._standing.judge(criterion, owed)
        else:
            proof = self._without_tests(entry, criterion, self._lab)
        checked = replace(checked, proof=proof, notes=proof.warnings)
        if proof.verdict == "unproven":
            return replace(checked, status="drifted", problems=shortfall(proof))
        return replace(checked, status="holds") if proof.checks["passed"].holds else checked

    def _without_tests(self, entry: Entry, criterion: Criterion, lab: Lab) -> CriterionProof:
        checks = dict.fromkeys(CHECKS, Check("not-run", "it has no pytest test"))
        if criterion.run:
            with lab.command(criterion.run, "tree") as ran:
                failed = Check("no", f"its command {ending(ran)}", "Mend what it checks.")
            checks["passed"] = YES if ran.status == 0 else failed
            return CriterionProof(criterion, checks, evidence="command-only")
        facts = {"config": self._project.config, "draft": entry.draft, "workbench": lab}
        proof: CriterionProof | None = plugins().hook.cadence_evidence(criterion=criterion, **facts)
        step = "Install and set up the evidence source that settled it."
        checks["linked"] = Check("no", "neither a test nor an evidence source answers for it", step)
        return proof or CriterionProof(criterion, checks)

    def _is_doubtful(self, entry: Entry, checked: Rechecked, thorough: bool) -> bool:
        """No test that proved it is as it was. A large run asks only where there is a sign."""
        proving = [each for each in self._ledger.owed(entry, checked.claimed)[0] if each.proves]
        if checked.status != "holds" or not (checked.proof and checked.proof.tests and proving):
            return False
        if all(self._standing.is_weaker(each, checked.proof) for each in proving):
            return True
        is_touched = self._history and any(self._history.edits(each.function) for each in proving)
        is_asked = checked.claimed.caught_mutant and bool(thorough or is_touched)
        return is_asked and all(map(self._standing.is_edited, proving))

    def with_mutants(self, results: dict[Entry, PhaseResult], thorough: bool) -> list[PhaseResult]:
        """Tests that were edited since settle may assert, and yet notice nothing."""
        record = self._standing.collected
        cases = {
            (entry, each.criterion.id): Case(
                replace(each.criterion, kind="keep"),
                Links([record.tests[t.nodeid] for t in each.proof.tests if t.outcome == "passed"]),
            )
            for entry, result in results.items()
            for each in result.criteria
            if each.proof and self._is_doubtful(entry, each, thorough)
        }
        if not (cases and self._lab):
            return list(results.values())
        self._lab.prepare_copy()
        judged = judge_cases(list(cases.values()), record, Scope(), self._lab)
        proofs = dict(zip(cases, judged, strict=True))
        found = []
        for entry, result in results.items():
            criteria = (_mutated(c, proofs.get((entry, c.criterion.id))) for c in result.criteria)
            found.append(replace(result, criteria=tuple(criteria)))
        return found


def _mutated(checked: Rechecked, found: CriterionProof | None) -> Rechecked:
    if not (found and checked.proof):
        return checked
    checks = {**checked.proof.checks, "sensitive": found.checks["sensitive"]}
    proof = replace(checked.proof, checks=checks, survivors=found.survivors, mutants=found.mutants)
    if proof.verdict == "unproven":
        return replace(checked, status="drifted", proof=proof, problems=shortfall(proof))
    doubt = found.checks["sensitive"]
    notes = (
        ()
        if doubt.holds
        else (f"its tests were edited, and mutants could not try them: {doubt.reason}",)
    )
    return replace(checked, proof=proof, notes=checked.notes + notes)


def _unearned(entry: Entry, criterion: Criterion, claimed: ClaimedCriterion) -> str:
    """Why settle cannot have given this verdict."""
    if claimed.verdict == "waived":
        covering = (w for w in entry.claims.waivers if w.criterion in ("", criterion.id))
        has_waiver = any(each.gate in (FLOOR, COVERAGE) and each.reason for each in covering)
        return "" if has_waiver else "is listed as waived, and the SUMMARY has no waiver for it"
    allowed = ("attested",) if criterion.kind == "manual" else ("proven", "passing")
    if claimed.verdict not in allowed:
        return f"is listed as {claimed.verdict}, which cannot settle one of kind {criterion.kind}"
    return ""
