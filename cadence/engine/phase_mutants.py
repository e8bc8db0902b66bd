"""Settled tests that were edited may assert, and yet notice nothing. Mutants tell."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cadence.engine.phase_history import History
from cadence.engine.phase_proof import shortfall
from cadence.engine.proving import judge_cases
from cadence.evidence.judge import Case
from cadence.evidence.lab import Lab
from cadence.evidence.ledger import Entry, Ledger
from cadence.evidence.links import Links
from cadence.evidence.outcomes import Scope
from cadence.evidence.standing import Standing
from cadence.model.proof import CriterionProof
from cadence.model.recheck import PhaseResult, Rechecked
from cadence.model.record import Test, function_of

if TYPE_CHECKING:
    from cadence.sandbox.snapshot import Snapshot

Results = dict[Entry, PhaseResult]


class SecondLook:
    def __init__(
        self, ledger: Ledger, history: History | None, standing: Standing, thorough: bool
    ) -> None:
        """Unless `thorough`, an edit is not enough: it must be this branch's, or look weaker."""
        self._ledger, self._history = ledger, history
        self._standing, self._thorough = standing, thorough

    def at(self, results: Results, lab: Lab, snapshot: "Snapshot") -> Results:
        cases = {
            (entry, each.criterion.id): Case(replace(each.criterion, kind="keep"), Links(tests))
            for entry, result in results.items()
            for each in result.criteria
            if (tests := self._doubtful(entry, each))
        }
        if not cases:
            return results
        lab.open_sandbox(snapshot)
        judged = judge_cases(list(cases.values()), self._standing.collected, Scope(), lab)
        proofs, found = dict(zip(cases, judged, strict=True)), {}
        for entry, result in results.items():
            criteria = (_mutated(c, proofs.get((entry, c.criterion.id))) for c in result.criteria)
            found[entry] = replace(result, criteria=tuple(criteria))
        return found

    def _doubtful(self, entry: Entry, checked: Rechecked) -> list[Test]:
        """The tests that proved it, if none of them is as it was."""
        if checked.status != "holds" or not checked.proof:
            return []
        standing = self._standing
        proving = [each for each in self._ledger.owed(entry, checked.claimed)[0] if each.proves]
        rows = (test for each in proving for test in standing.today(checked.criterion, each))
        tests = [test for test in rows if test.outcome == "passed"]
        if all(standing.is_weaker(each, checked.proof) for each in proving):
            return tests
        # A test that never caught a mutant cannot be held to one.
        if not (checked.claimed.caught_mutant and all(map(standing.is_edited, proving))):
            return []
        history = self._history
        is_ours = history and any(history.edits(function_of(test.nodeid)) for test in tests)
        return tests if self._thorough or is_ours else []


def _mutated(checked: Rechecked, found: CriterionProof | None) -> Rechecked:
    if not (found and checked.proof):
        return checked
    check = found.checks["sensitive"]
    checks = {**checked.proof.checks, "sensitive": check}
    proof = replace(checked.proof, checks=checks, survivors=found.survivors, mutants=found.mutants)
    if check.result == "no":
        return replace(checked, status="drifted", proof=proof, problems=shortfall(proof))
    doubt = f"its tests were edited, and mutants could not try them: {check.reason}"
    return replace(checked, proof=proof, notes=checked.notes + (() if check.holds else (doubt,)))
