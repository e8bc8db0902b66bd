"""`cadence verify phase`: does what was settled still hold, in this checkout?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.engine.phase_history import History
from cadence.engine.phase_proof import Repetition, shortfall
from cadence.engine.phases import draft_id
from cadence.engine.plugins import plugins
from cadence.engine.proving import judge_cases, project_lab
from cadence.errors import CadenceError, UsageError
from cadence.evidence.commands import ending
from cadence.evidence.heirs import Heirs, Search
from cadence.evidence.judge import Case
from cadence.evidence.lab import Lab
from cadence.evidence.ledger import RESTORE, Entry, Ledger
from cadence.evidence.links import Links
from cadence.evidence.outcomes import Scope
from cadence.evidence.plans import narrowed, plan_for
from cadence.evidence.standing import Standing, unchanged_tree
from cadence.formats.config import nearest
from cadence.gates.proof import COVERAGE, FLOOR
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof, Problem
from cadence.model.recheck import ClaimedCriterion, PhaseResult, PhasesVerified, Rechecked
from cadence.model.record import Record
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project

_CHOICES = "Give `PHASE NUM`, `--changed --base REF` or `--all`."


def verify_phase(
    project: Project,
    phase: str | None = None,
    number: str | None = None,
    *,
    changed: bool = False,
    base_ref: str | None = None,
    every: bool = False,
    test_run: bool = True,
    progress: Progress = silent,
) -> PhasesVerified:
    """`changed` and `every` may be joined: all phases, with six checks for the new ones."""
    if bool(phase) == (changed or every):
        raise UsageError("Say which settled phases to verify, in one way.", _CHOICES)
    if changed != bool(base_ref):
        raise UsageError("`--changed` and `--base REF` go together.", _CHOICES)
    ledger = Ledger(project)
    history = History(project, ledger, base_ref) if base_ref else None
    entries = _named(project, ledger, phase, number) if phase else ledger.entries
    if history and not every:
        entries = list(filter(history.touches, entries))
    tree = unchanged_tree(project)
    with project_lab(project, tree, plan_for(tree, None), progress, full=False) as lab:
        check = _Check(project, ledger, entries, history, lab)
        record = check.run() if test_run else None
        results = check.results(record, wants_mutants=bool(phase), progress=progress)
    results += history.removed() if history else ()
    mode = "single" if phase else "changed" if changed else "all"
    return PhasesVerified(mode, tuple(results), _tests_passed(results))


def _tests_passed(results: Sequence[PhaseResult]) -> bool | None:
    proofs = (each.proof for result in results for each in result.criteria if each.proof)
    found = {proof.checks["passed"].result for proof in proofs} & {"yes", "no"}
    return "no" not in found if found else None


def _named(project: Project, ledger: Ledger, name: str, number: str | None) -> list[Entry]:
    """By folder, by the folder's number, or by id. Without a number, all of the folder's."""
    phases = {each.phase for each in ledger.entries} | set(project.phases())
    found = [each for each in phases if name in (each.name, each.id)]
    if not found and name.lstrip("Pp").isdecimal():
        found = [each for each in phases if each.id.startswith(draft_id(name, "0")[:-2])]
    if number is not None:
        found = [each for each in found if each.id.endswith(draft_id("0", number)[2:])]
    if entries := [each for each in ledger.entries if each.phase in found]:
        return entries
    asked = f"{name} {number or ''}".strip()
    if found:
        step = "Settle it, or see how far it is with `cadence verify coverage`."
        raise CadenceError(f"`{asked}` has no SUMMARY: it is not settled.", step)
    names = [f"{each.phase.name} {each.phase.id.rpartition('-')[2]}" for each in ledger.entries]
    step = f"Did you mean `{nearest(asked, names)}`?" if names else "Nothing is settled yet."
    raise UsageError(f"`{asked}` names no phase.", step)


class _Check:
    def __init__(
        self,
        project: Project,
        ledger: Ledger,
        entries: list[Entry],
        history: History | None,
        lab: Lab,
    ) -> None:
        self._project, self._ledger, self._entries = project, ledger, entries
        self._history, self._lab = history, lab
        self._owed = ledger.all_owed(entries)
        self._search = Search(lab.change, self._owed)
        if history and any(each.draft for each in history.new):
            is_module = lab.change.layout.is_test_module
            self._search.selectors.update(filter(is_module, history.change.files))

    def run(self) -> Record:
        """With the rest of their files, since settle ran them so and some depend on that."""
        if not (files := self._search.files):
            return Record(status=0)
        self._lab.runner.announce("Running the settled tests")
        plan = narrowed(self._lab.plan, sorted(self._search.selectors), files)
        return self._lab.runner.pytest(plan).record

    def results(
        self, record: Record | None, wants_mutants: bool, progress: Progress
    ) -> list[PhaseResult]:
        ledger, history, tree = self._ledger, self._history, self._lab.change
        self._has_run, seen = record is not None, record or self._search.unrun()
        heirs = Heirs(tree, seen, self._owed, ledger.believed, ledger.open_ids)
        self._standing = Standing(tree, seen, heirs)
        results = {entry: self._result(entry) for entry in self._entries}
        if record and history:
            repetition = Repetition(self._project, ledger, history, heirs, self._standing)
            for entry in history.new:
                if not results[entry].problems:
                    results[entry] = repetition.repeat(entry, results[entry], progress)
        if record:
            results = self._with_mutants(results, wants_mutants)
        return list(results.values())

    def _result(self, entry: Entry) -> PhaseResult:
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
            status = "waived" if claimed.verdict == "waived" else "attested"
            return replace(checked, status=status, notes=(f"{status}: {claimed.note}",))
        if not self._has_run:
            proof = self._standing.look(criterion, owed if claimed.evidence == "tests" else ())
        elif claimed.evidence == "tests" and owed and not criterion.run:
            proof = self._standing.judge(criterion, owed)
        else:
            proof = self._without_tests(entry, criterion)
        checked = replace(checked, proof=proof, notes=proof.warnings)
        if proof.verdict == "unproven":
            return replace(checked, status="drifted", problems=shortfall(proof))
        return replace(checked, status="holds") if proof.checks["passed"].holds else checked

    def _without_tests(self, entry: Entry, criterion: Criterion) -> CriterionProof:
        checks = dict.fromkeys(CHECKS, Check("not-run", "it has no pytest test"))
        if criterion.run:
            with self._lab.command(criterion.run, "tree") as ran:
                failed = Check("no", f"its command {ending(ran)}", "Mend what it checks.")
            checks["passed"] = YES if ran.status == 0 else failed
            return CriterionProof(criterion, checks, evidence="command-only")
        facts = {"config": self._project.config, "draft": entry.draft, "workbench": self._lab}
        proof: CriterionProof | None = plugins().hook.cadence_evidence(criterion=criterion, **facts)
        step = "Install and set up the evidence source that settled it."
        checks["linked"] = Check("no", "neither a test nor an evidence source answers for it", step)
        return proof or CriterionProof(criterion, checks)

    def _is_doubtful(self, entry: Entry, checked: Rechecked, wants_mutants: bool) -> bool:
        """No test that proved it is as it was. A large run asks only where there is a sign."""
        proving = [each for each in self._ledger.owed(entry, checked.claimed)[0] if each.proves]
        if checked.status != "holds" or not (checked.proof and checked.proof.tests and proving):
            return False
        if all(self._standing.is_weaker(each, checked.proof) for each in proving):
            return True
        is_touched = self._history and any(self._history.edits(each.function) for each in proving)
        is_asked = checked.claimed.caught_mutant and bool(wants_mutants or is_touched)
        return is_asked and all(map(self._standing.is_edited, proving))

    def _with_mutants(
        self, results: dict[Entry, PhaseResult], wants_mutants: bool
    ) -> dict[Entry, PhaseResult]:
        record = self._standing.collected
        cases = {
            (entry, each.criterion.id): Case(
                replace(each.criterion, kind="keep"),
                Links([record.tests[t.nodeid] for t in each.proof.tests if t.outcome == "passed"]),
            )
            for entry, result in results.items()
            for each in result.criteria
            if each.proof and self._is_doubtful(entry, each, wants_mutants)
        }
        if not cases:
            return results
        self._lab.prepare_copy()
        judged = judge_cases(list(cases.values()), record, Scope(), self._lab)
        proofs = dict(zip(cases, judged, strict=True))
        return {
            entry: replace(
                result,
                criteria=tuple(
                    _mutated(each, proofs.get((entry, each.criterion.id)))
                    for each in result.criteria
                ),
            )
            for entry, result in results.items()
        }


def _mutated(checked: Rechecked, found: CriterionProof | None) -> Rechecked:
    if not (found and checked.proof):
        return checked
    checks = {**checked.proof.checks, "sensitive": found.checks["sensitive"]}
    proof = replace(checked.proof, checks=checks, survivors=found.survivors, mutants=found.mutants)
    if proof.verdict == "unproven":
        return replace(checked, status="drifted", proof=proof, problems=shortfall(proof))
    return replace(checked, proof=proof)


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
