"""Leads the replay of one change, and adds what it finds to the verdicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.mutants import Mutant
from cadence.evidence.language.units import UnitKind
from cadence.evidence.python.replay_targets import Target
from cadence.evidence.replay.differences import DifferenceJudge, Intent
from cadence.evidence.replay.exploration import explore
from cadence.evidence.replay.hard_coded.evidence import Suspicion
from cadence.evidence.replay.hard_coded.verdicts import find_hard_coding
from cadence.evidence.replay.survivors import catching_inputs
from cadence.evidence.results.base import BaseResults
from cadence.evidence.results.control import ControlResults
from cadence.evidence.runs.replay_runner import ReplayRunner
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import Check, CriterionProof, Fault, Survivor
from cadence.model.replay import Replayed

_RESTORE = (
    "Restore the old behaviour, and pin it with a test of the call that is shown. If no caller may "
    "pass that input, a person can declare it invalid."
)


class Replaying:
    """Varies the arguments of the control's calls. It must do so while the sandbox's forks last."""

    def __init__(
        self,
        analysis: Analysis,
        control: ControlResults,
        targets: Sequence[Target],
        invalid: Sequence[str],
        runner: ReplayRunner,
    ) -> None:
        self._change, self._tests = analysis.change, control.record.tests
        self._targets, self._invalid, self._runner = targets, invalid, runner
        self.sites = explore(self._tests.values(), targets, invalid, runner)

    def compare(self, cases: Sequence[LinkedCriterion], base: BaseResults, keep: bool) -> Replayed:
        """With `keep`, every function must behave as it did."""
        failing = {test.nodeid for test in base.record.tests.values() if test.outcome == "failed"}
        kept = {target.id for target in self._targets}
        if not keep:
            # What a criterion of kind `change` reaches is meant to change.
            kept = self._reached(cases, "keep") - self._reached(cases, "change")
        intent = Intent(kept, failing, self._invalid)
        return DifferenceJudge(self._targets, intent, self._runner).judge(self.sites)

    def suspicions(self, cases: Sequence[LinkedCriterion]) -> list[Suspicion]:
        """The units that look made for their tests."""
        criteria = (case.criterion for case in cases)
        planned = [criterion for criterion in criteria if criterion.text or criterion.examples]
        return find_hard_coding(self._change, self.sites, planned, self._runner)

    def _reached(self, cases: Sequence[LinkedCriterion], kind: str) -> set[str]:
        reached = set()
        for case in cases:
            for linked in case.links.tests if case.criterion.kind == kind else ():
                lines = self._tests.get(linked.nodeid, linked).lines
                for target in self._targets:
                    if any(line in target.lines for line in lines.get(target.path, ())):
                        reached.add(target.id)
        return reached

    def inputs_for(self, survivors: Sequence[Survivor]) -> Mapping[Fault, str]:
        """For each of them that has one, the call that tells it from the real code."""
        distinct = {survivor.fault: survivor for survivor in survivors}.values()
        mutants = (mutant for survivor in distinct for mutant in self._mutant_of(survivor))
        return catching_inputs(mutants, self.sites, self._runner)

    def _mutant_of(self, survivor: Survivor) -> Iterator[Mutant]:
        """None for a line that runs on import, since a fork has already done that."""
        for statement in self._change.now(survivor.path).by_line.get(survivor.line, ()):
            for mutant in self._change.mutants_of(statement) if statement.function else ():
                if mutant.line == survivor.line and mutant.as_survivor().fault == survivor.fault:
                    yield mutant
                    return


def without_forks(targets: Sequence[Target], keep: bool) -> Replayed:
    """A replay makes its calls in forks, and Windows has none."""
    old = [target.id for target in targets if target.changed and target.changed.before]
    return Replayed(not_compared=dict.fromkeys(old, "this system cannot fork"), claims_to_keep=keep)


def with_scripts_left_out(
    replayed: Replayed | None, scripts: Iterable[ChangedUnit], keep: bool
) -> Replayed | None:
    """Names each changed function of JavaScript that a replay would have compared."""
    left_out = {}
    for changed in scripts:
        if changed.before and not changed.exempt and changed.unit.kind is UnitKind.FUNCTION:
            left_out[f"{changed.unit.path}::{changed.unit.name}"] = "JavaScript is not replayed"
    if not left_out:
        return replayed
    replayed = replayed or Replayed(claims_to_keep=keep)
    return replace(replayed, not_compared={**replayed.not_compared, **left_out})


def with_inputs(survivors: Sequence[Survivor], inputs: Mapping[Fault, str]) -> tuple[Survivor, ...]:
    """Those with an input come first, since the others may make no difference at all."""
    told = [replace(survivor, input=inputs.get(survivor.fault, "")) for survivor in survivors]
    return tuple(sorted(told, key=lambda survivor: not survivor.input))


def with_differences(proof: CriterionProof, replayed: Replayed) -> CriterionProof:
    """A `keep` criterion is refused by a difference that its own tests' calls led to.

    The reason may be committed, so it names the function and not the input.
    """
    own = {test.nodeid for test in proof.tests}
    found = [each for each in replayed.differences if each.refuses and own.intersection(each.tests)]
    if proof.criterion.kind != "keep" or not found or not proof.checks["failed_before"].holds:
        return proof
    reason = f"`{found[0].function}` behaves differently on the base, for an input near its tests'"
    check = Check("no", reason, _RESTORE, how="difference")
    return replace(proof, checks={**proof.checks, "failed_before": check})
