"""Settled tests that were edited may assert, and yet notice nothing. Mutants tell."""

import copy
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from cadence.engine.recheck.full import shortfall
from cadence.engine.verify.pipeline import judge_cases
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Links
from cadence.evidence.runs.executor import Executor
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import CriterionProof
from cadence.model.recheck import STANDING, PhaseResult, Rechecked
from cadence_pytest_plugin.protocol.nodeid import function_of


@dataclass(frozen=True)
class Edited:
    """One edited test of a settled criterion."""

    case: LinkedCriterion
    must_catch: bool
    """A test that never caught a mutant cannot be held to one, unless it also looks weaker."""


class _FocusedTree(Change):
    """The tree, with only some of its files as the product, so that mutants are made of those."""

    def __init__(self, tree: Change, focus: Collection[str]) -> None:
        vars(self).update(vars(tree))
        self._focus = focus

    def is_product(self, path: str) -> bool:
        return path in self._focus and super().is_product(path)


class EditedTestsCheck:
    """Each edited test meets mutants by itself, so that a sound one cannot cover a hollow one."""

    def __init__(self, ledger: SettledPhases, standing: SettledCheck) -> None:
        self._ledger, self._standing = ledger, standing
        self._edited: dict[SettledPhase, list[Edited]] = {}

    def find_edited(self, results: Mapping[SettledPhase, PhaseResult]) -> bool:
        """Whether there is anything to run."""
        for entry, result in results.items():
            for checked in result.criteria:
                for edited in self._edited_of(entry, checked):
                    self._edited.setdefault(entry, []).append(edited)
        return bool(self._edited)

    def applied_to(
        self, results: Mapping[SettledPhase, PhaseResult], executor: Executor
    ) -> dict[SettledPhase, PhaseResult]:
        found = dict(results)
        for entry, tests in self._edited.items():
            proofs = self._proofs(entry, [edited.case for edited in tests], executor)
            for edited, proof in zip(tests, proofs, strict=True):
                criteria = (_mutated(checked, edited, proof) for checked in found[entry].criteria)
                found[entry] = replace(found[entry], criteria=tuple(criteria))
        return found

    def _proofs(
        self, entry: SettledPhase, cases: list[LinkedCriterion], executor: Executor
    ) -> list[CriterionProof]:
        """Mutants are made where the tests caught one at settle, then in the phase's other files.

        An end-to-end test runs far more code than it is about, and the few mutants that we can
        afford would otherwise go to plumbing. That comes last, in case the code has moved.
        """
        run = {path for case in cases for test in case.links.tests for path in test.lines}
        run = set(filter(executor.change.is_product, run))
        caught_in = {criterion.caught_in for criterion in entry.claims.criteria}
        narrower = (frozenset(run.intersection(files)) for files in (caught_in, entry.claims.files))
        labs = [
            _focused(executor, focus) for focus in dict.fromkeys(narrower) if focus and focus != run
        ]
        proofs: dict[int, CriterionProof] = {}
        waiting = list(range(len(cases)))
        for stage in (*labs, executor):
            if waiting:
                chosen = [cases[at] for at in waiting]
                judged = judge_cases(chosen, self._standing.collected, UserSelection(), stage)
                proofs.update(zip(waiting, judged, strict=True))
            waiting = [at for at in waiting if proofs[at].checks["sensitive"].result != "yes"]
        return [proofs[at] for at in range(len(cases))]

    def _edited_of(self, entry: SettledPhase, checked: Rechecked) -> Iterator[Edited]:
        if checked.status not in STANDING or not checked.proof:
            return
        standing, criterion = self._standing, checked.criterion
        for claimed in self._ledger.required(entry, checked.claimed)[0]:
            tests = [
                test for test in standing.today(criterion, claimed) if test.outcome == "passed"
            ]
            is_weaker = checked.status == "holds" and standing.is_weaker(claimed, checked.proof)
            if tests and (is_weaker or standing.is_edited(claimed)):
                has_caught = checked.claimed.caught_mutant and claimed.was_sensitive
                case = LinkedCriterion(replace(criterion, kind="keep"), Links(tests))
                yield Edited(case, must_catch=has_caught or (is_weaker and claimed.proves))


def _focused(executor: Executor, focus: Collection[str]) -> Executor:
    """It shares the lab's sandbox."""
    focused = copy.copy(executor)
    focused.change = _FocusedTree(executor.change, focus)
    return focused


def _mutated(checked: Rechecked, edited: Edited, found: CriterionProof) -> Rechecked:
    is_its_own = checked.criterion.id == edited.case.criterion.id
    if not (is_its_own and checked.proof and checked.status in STANDING):
        return checked
    check = found.checks["sensitive"]
    checks = {**checked.proof.checks, "sensitive": check}
    proof = replace(checked.proof, checks=checks, survivors=found.survivors, mutants=found.mutants)
    if check.result == "no" and edited.must_catch:
        return replace(checked, status="drifted", proof=proof, problems=shortfall(proof))
    if check.holds:
        return replace(checked, proof=proof) if checked.status == "holds" else checked
    name = function_of(edited.case.links.tests[0].nodeid)
    reason = check.reason.removeprefix(f"{name}: ")
    doubt = f"{name} was edited, and mutants do not vouch for it: {reason}"
    return replace(checked, notes=(*checked.notes, doubt))
