"""Settled tests that were edited may assert, and yet notice nothing. Mutants tell."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from cadence.engine.phase_proof import shortfall
from cadence.engine.proving import judge_cases
from cadence.evidence.judge import Case
from cadence.evidence.lab import Lab
from cadence.evidence.ledger import Entry, Ledger
from cadence.evidence.links import Links
from cadence.evidence.outcomes import Scope
from cadence.evidence.standing import Standing
from cadence.model.proof import CriterionProof
from cadence.model.recheck import STANDING, PhaseResult, Rechecked
from cadence.model.record import function_of


@dataclass(frozen=True)
class Edited:
    """One edited test of a settled criterion."""

    case: Case
    must_catch: bool
    """A test that never caught a mutant cannot be held to one, unless it also looks weaker."""


class SecondLook:
    """Each edited test meets mutants by itself, so that a sound one cannot cover a hollow one."""

    def __init__(self, ledger: Ledger, standing: Standing) -> None:
        self._ledger, self._standing = ledger, standing
        self._edited: list[tuple[Entry, Edited]] = []

    def find_edited(self, results: Mapping[Entry, PhaseResult]) -> bool:
        """Whether there is anything to run."""
        for entry, result in results.items():
            for checked in result.criteria:
                self._edited += [(entry, test) for test in self._edited_of(entry, checked)]
        return bool(self._edited)

    def applied_to(
        self, results: Mapping[Entry, PhaseResult], lab: Lab
    ) -> dict[Entry, PhaseResult]:
        cases = [edited.case for _, edited in self._edited]
        proofs = judge_cases(cases, self._standing.collected, Scope(), lab) if cases else []
        found = dict(results)
        for (entry, edited), proof in zip(self._edited, proofs, strict=True):
            criteria = (_mutated(checked, edited, proof) for checked in found[entry].criteria)
            found[entry] = replace(found[entry], criteria=tuple(criteria))
        return found

    def _edited_of(self, entry: Entry, checked: Rechecked) -> Iterator[Edited]:
        if checked.status not in STANDING or not checked.proof:
            return
        standing, criterion = self._standing, checked.criterion
        for claimed in self._ledger.owed(entry, checked.claimed)[0]:
            tests = [
                test for test in standing.today(criterion, claimed) if test.outcome == "passed"
            ]
            is_weaker = checked.status == "holds" and standing.is_weaker(claimed, checked.proof)
            if tests and (is_weaker or standing.is_edited(claimed)):
                has_caught = checked.claimed.caught_mutant and claimed.was_sensitive
                case = Case(replace(criterion, kind="keep"), Links(tests))
                yield Edited(case, must_catch=has_caught or (is_weaker and claimed.proves))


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
