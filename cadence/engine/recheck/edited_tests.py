"""Settled tests that were edited may assert, and yet notice nothing. Mutants tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cadence.engine.recheck.full import shortfall
from cadence.engine.verify.pipeline import judge_cases
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Links
from cadence.evidence.runs.executor import Executor
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.evidence.settled.tree import UnchangedTree
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import CriterionProof
from cadence.model.recheck import STANDING, PhaseResult, Rechecked
from cadence_pytest_plugin.protocol.nodeid import function_of


@dataclass(frozen=True)
class _EditedTest:
    """One edited test of a settled criterion."""

    case: LinkedCriterion
    must_catch: bool
    """A test that never caught a mutant cannot be held to one, unless it checked values."""


class EditedTestsCheck:
    """Each edited test meets mutants by itself, so that a sound one cannot cover a hollow one."""

    def __init__(
        self, settled: SettledPhases, check: SettledCheck, tree: UnchangedTree, executor: Executor
    ) -> None:
        """`tree` is the executor's change."""
        self._settled, self._check = settled, check
        self._tree, self._executor = tree, executor
        self._edited: dict[SettledPhase, list[_EditedTest]] = {}

    def find_edited(self, results: Mapping[SettledPhase, PhaseResult]) -> bool:
        """Whether there is anything to run, so that `applied_to` needs the sandbox."""
        for entry, result in results.items():
            for checked in result.criteria:
                for edited in self._edited_of(entry, checked):
                    self._edited.setdefault(entry, []).append(edited)
        return bool(self._edited)

    def applied_to(
        self, results: Mapping[SettledPhase, PhaseResult]
    ) -> dict[SettledPhase, PhaseResult]:
        """The results, with what mutants showed of the tests that were found."""
        found = dict(results)
        for entry, tests in self._edited.items():
            proofs = self._proofs(entry, [edited.case for edited in tests])
            criteria = found[entry].criteria
            for edited, proof in zip(tests, proofs, strict=True):
                criteria = tuple(_with_mutants(checked, edited, proof) for checked in criteria)
            found[entry] = replace(found[entry], criteria=criteria)
        return found

    def _edited_of(self, entry: SettledPhase, checked: Rechecked) -> Iterator[_EditedTest]:
        if checked.status not in STANDING or not checked.proof:
            return
        check, criterion = self._check, checked.criterion
        for claimed in self._settled.required(entry, checked.claimed).tests:
            tests = [test for test in check.today(criterion, claimed) if test.outcome == "passed"]
            is_weaker = checked.status == "holds" and check.is_weaker(claimed, checked.proof)
            if tests and (is_weaker or check.is_edited(claimed)):
                has_caught = checked.claimed.caught_mutant and claimed.was_sensitive
                case = LinkedCriterion(replace(criterion, kind="keep"), Links(tests))
                yield _EditedTest(case, must_catch=has_caught or (is_weaker and claimed.proves))

    def _proofs(self, entry: SettledPhase, cases: list[LinkedCriterion]) -> list[CriterionProof]:
        """A proof for each case. One that catches no mutant is tried again with the next focus."""
        proofs: dict[int, CriterionProof] = {}
        waiting = list(range(len(cases)))
        for focus in self._focuses(entry, cases):
            chosen = [cases[index] for index in waiting]
            with self._tree.focused_on(focus):
                judged = judge_cases(chosen, self._check.collected, UserSelection(), self._executor)
            proofs.update(zip(waiting, judged, strict=True))
            waiting = [index for index in waiting if not _caught_a_mutant(proofs[index])]
            if not waiting:
                break
        return [proofs[index] for index in range(len(cases))]

    def _focuses(
        self, entry: SettledPhase, cases: Sequence[LinkedCriterion]
    ) -> list[set[str] | None]:
        """The files to make mutants of: where settle caught one, then the phase's, then all.

        An end-to-end test runs far more code than it is about, and the few mutants that we can
        afford would otherwise go to plumbing. That comes last, in case the code has moved.
        """
        executed: set[str] = set()
        for case in cases:
            for test in case.links.tests:
                executed.update(filter(self._tree.is_product, test.lines))
        caught_in = {criterion.caught_in for criterion in entry.claims.criteria}
        focuses: list[set[str] | None] = []
        for files in (caught_in, entry.claims.files):
            focus = executed.intersection(files)
            if focus and focus != executed and focus not in focuses:
                focuses.append(focus)
        return [*focuses, None]


def _caught_a_mutant(proof: CriterionProof) -> bool:
    return proof.checks["sensitive"].result == "yes"


def _with_mutants(checked: Rechecked, edited: _EditedTest, found: CriterionProof) -> Rechecked:
    """The criterion after one edited test has met mutants. Another criterion stays as it is."""
    is_its_own = checked.criterion.id == edited.case.criterion.id
    if not (is_its_own and checked.proof and checked.status in STANDING):
        return checked
    check = found.checks["sensitive"]
    checks = {**checked.proof.checks, "sensitive": check}
    proof = replace(checked.proof, checks=checks, survivors=found.survivors, mutants=found.mutants)
    if check.result == "no" and edited.must_catch:
        return replace(checked, status="drifted", proof=proof, problems=shortfall(proof))
    if check.holds:
        # A `proven` or `passing` criterion has had all the checks, and keeps that proof.
        return replace(checked, proof=proof) if checked.status == "holds" else checked
    name = function_of(edited.case.links.tests[0].nodeid)
    reason = check.reason.removeprefix(f"{name}: ")
    doubt = f"{name} was edited, and mutants do not vouch for it: {reason}"
    return replace(checked, notes=(*checked.notes, doubt))
