"""Looks for a test that notices when each changed unit is broken or put back."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cadence.evidence.change.diff import Change
from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.observed.survivors import survivor_of
from cadence.evidence.checks.observed.units import Catch, Fault, UnitEvidence
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.mutants import Mutant
from cadence.evidence.language.units import UnitKind
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.evidence.verdict.lookahead import LikelyStep
from cadence.evidence.verdict.probe import Probe
from cadence.evidence.verdict.prober import Prober
from cadence.evidence.verdict.targets import TargetFinder
from cadence.evidence.verdict.unit_tests import UnitTests
from cadence.model.proof import Check
from cadence.model.record import Test
from cadence.model.scripts import blank
from cadence.sandbox.variant import Variant, VariantKind
from cadence.workspace.processes import Progress

_BUDGET_FOR_EACH_FAULT = 12
"""For one unit's changed lines, and again for its unchanged ones. A run in a fork costs 1."""
_BUDGET_FOR_ALL = 5000
_MOST_CATCHES_REPEATED = 3
_OF_A_MISSING_FIELD = frozenset({"NameError", "TypeError", "AttributeError"})
_OUT_OF_BUDGET = Check(
    "unknown", "the budget for mutants left it untried", "Split the work into smaller changes."
)


@dataclass(frozen=True)
class _Step:
    """One variant of a unit, and the tests that are to meet it."""

    probe: Probe
    tests: Sequence[str]
    fault: Fault
    mutant: Mutant | None = None
    missing_names: frozenset[str] = frozenset()
    """The exceptions that would only say that a revert lacks a name or a parameter."""

    @property
    def is_of_a_value(self) -> bool:
        """Whether it breaks a module-level name, such as a pattern, which has no result to check."""
        return self.mutant is not None and self.mutant.unit.kind is UnitKind.NAME


@dataclass(frozen=True)
class TestFacts:
    """What the criteria's checks have shown of the tests."""

    __test__ = False

    is_new: Callable[[Test], bool]
    sensitive: Collection[str] = ()
    searching: Collection[str] = ()
    """Those that only search a changed file's text."""

    def joined(self, other: "TestFacts") -> "TestFacts":
        """With those of another runner's tests."""
        return TestFacts(
            lambda test: self.is_new(test) or other.is_new(test),
            {*self.sensitive, *other.sensitive},
            {*self.searching, *other.searching},
        )


def revert_of(change: Change, changed: ChangedUnit) -> Variant | None:
    """The tree with only this unit put back. A new one is taken out, or for data, emptied."""
    unit = changed.unit
    if unit.kind is UnitKind.DATA_FILE:
        return Variant(
            VariantKind.REVERT, {unit.path: change.files[unit.path].old or blank(unit.path)}
        )
    old, new = change.old_code(unit.path), change.code(unit.path)
    source = change.language(unit.path).reverted(old, new, unit.name)
    return Variant(VariantKind.REVERT, {unit.path: source}) if source is not None else None


class UnitSearch:
    """Deals variants to the units in turn, and stops on a unit at its first catch.

    A test that checks a value is enough. A weaker failure counts only if no wrong value was seen to
    get past the tests: else `assert b(1) is not None` would vouch for `b` by the first mutant that
    crashes. From a new test that calls the unit itself, or checks no value anywhere, it counts only
    in the end, if no lost effect got past the tests either.
    """

    def __init__(
        self,
        analysis: Analysis,
        prober: Prober,
        index: UnitTests,
        facts: TestFacts,
        announce: Progress,
    ) -> None:
        self._change, self._finder = analysis.change, TargetFinder(analysis)
        self._prober, self._index, self._facts, self._announce = prober, index, facts, announce
        self._tests: dict[str, Test] = {}

    def search(self, work: Sequence[tuple[UnitEvidence, Sequence[Test]]]) -> None:
        """Add to each unit's evidence what these tests make of its variants."""
        turns = deque((evidence, self._turns(evidence, tests)) for evidence, tests in work)
        for evidence, tests in work:
            self._prober.lookahead.plan(evidence.changed.unit, self._likely_steps(evidence, tests))
        spent = 0
        while turns and spent < _BUDGET_FOR_ALL:
            evidence, steps = turns.popleft()
            if (cost := next(steps, None)) is not None:
                spent += cost
                turns.append((evidence, steps))
            else:
                self._prober.lookahead.drop(evidence.changed.unit)
        for evidence, _ in turns:
            evidence.doubt = evidence.doubt or _OUT_OF_BUDGET

    def _turns(self, evidence: UnitEvidence, tests: Sequence[Test]) -> Iterator[int]:
        """Tries one variant each time that it is resumed, and yields the cost."""
        sound = self._sound(evidence, tests)
        self._tests.update((test.nodeid, test) for test in sound)
        evidence.catch = self._known_catch(evidence, sound)
        if evidence.catch:
            return
        weak: list[tuple[_Step, str]] = []
        seen_a_miss = lost_an_effect = False
        for step in self._steps(evidence, sound):
            is_known = bool(self._prober.matrix.results_of(step.probe.variant.id))
            if evidence.is_part_of_its_readers and not is_known:
                continue  # A catch would be good to know of, and is not worth a new process.
            self._announce(f"Breaking {evidence.changed.unit.name or evidence.changed.unit.path}")
            known = self._prober.observe(step.probe, step.tests)
            results = {nodeid: known[nodeid] for nodeid in step.tests}
            strong = []
            for nodeid, seen in results.items():
                if self._notices(step, nodeid, seen):
                    weak.append((step, nodeid))
                    if self._counts_at_once(evidence, step, nodeid, seen_a_miss):
                        strong.append((step, nodeid))
            evidence.catch = self._first_repeated(strong)
            if evidence.catch:
                return
            if self._note_miss(evidence, step, results) and step.mutant:
                seen_a_miss |= any(result.shows_in_public for result in results.values())
                lost_an_effect |= step.mutant.kind.always_matters
            yield self._prober.cost(step.probe.needs_process)
        if not seen_a_miss and not lost_an_effect:
            evidence.catch = self._first_repeated(weak)

    def _known_catch(self, evidence: UnitEvidence, tests: Sequence[Test]) -> Catch | None:
        """A new test's catch of a mutant that was run for a criterion, which saves the search."""
        kills = []
        for step in self._mutants(evidence, tests, Fault.IN_THE_CHANGE):
            known = self._prober.matrix.results_of(step.probe.variant.id)
            for nodeid in step.tests:
                is_kill = nodeid in known and known[nodeid].result is MutantResult.KILLED
                if is_kill and self._facts.is_new(self._tests[nodeid]):
                    if self._prober.has_caught(step.probe, nodeid):
                        return Catch(nodeid, step.fault, is_new=True)
                    kills.append((step, nodeid))
        return self._first_repeated(kills)

    def _checks_it_from_afar(self, changed: ChangedUnit, nodeid: str) -> bool:
        """Whether the test checks values, and the unit is plumbing on its way to them.

        A function that the test calls itself has an effect that the test could have looked at.
        """
        lines = {statement.first for statement in changed.statements}
        calls = self._prober.runner.control.record.tests[nodeid].calls
        is_direct = any(call.path == changed.unit.path and call.line in lines for call in calls)
        return nodeid in self._facts.sensitive and not is_direct

    def _sound(self, evidence: UnitEvidence, tests: Sequence[Test]) -> list[Test]:
        """Those that pass in the sandbox. If a test that runs it does not, that is the unit's doubt."""
        sound, runner = [], self._prober.runner
        for test in tests:
            obstacle = runner.control.obstacle(test.nodeid)
            if not obstacle and not runner.is_spoiled(test.nodeid):
                sound.append(test)
            elif test.nodeid in evidence.running:
                why = doubts.explain(obstacle) if obstacle else doubts.leaked(runner.control.state)
                reason = "a test runs it, and does not pass in a copy of the project"
                evidence.doubt = Check("unknown", reason, why.next_step)
        return sound

    # What to try

    def _steps(self, evidence: UnitEvidence, tests: Sequence[Test]) -> Iterator[_Step]:
        """The cheapest first. A name's mutants each need a new process, as a revert does."""
        if not tests:
            return
        changed = evidence.changed
        is_function = changed.unit.kind is UnitKind.FUNCTION
        if not is_function:
            yield from self._revert(changed, tests)
        yield from self._mutants(evidence, tests, Fault.IN_THE_CHANGE)
        if is_function:
            yield from self._revert(changed, tests)
        if is_function and evidence.running:
            yield from self._mutants(evidence, tests, Fault.IN_OLD_LINES)

    def _likely_steps(self, evidence: UnitEvidence, tests: Sequence[Test]) -> Iterator[LikelyStep]:
        """The same for the lookahead, which must leave no mark on the evidence."""
        if not evidence.is_part_of_its_readers:
            for step in self._steps(replace(evidence, untried=set()), tests):
                yield LikelyStep(step.probe, step.tests, step.tests)

    def _revert(self, changed: ChangedUnit, tests: Sequence[Test]) -> Iterator[_Step]:
        """A new function has none, since any test fails for a missing name."""
        is_old = any(statement.path == changed.unit.path for statement in changed.before)
        if self._change.base_doubt or not (is_old or changed.unit.kind is UnitKind.DATA_FILE):
            return
        if variant := revert_of(self._change, changed):
            # A function keeps today's signature, but a class loses its new fields.
            is_name = changed.unit.kind is UnitKind.NAME
            errors = _OF_A_MISSING_FIELD if is_name else frozenset({"NameError"})
            nodeids = [test.nodeid for test in tests]
            yield _Step(Probe(variant), nodeids, Fault.PUT_BACK, missing_names=errors)

    def _mutants(
        self, evidence: UnitEvidence, tests: Sequence[Test], fault: Fault
    ) -> Iterator[_Step]:
        changed = evidence.changed
        wanted = set(changed.changed)
        if fault is Fault.IN_OLD_LINES:
            wanted = set(changed.statements) - wanted
        targets = {}
        for test in tests:
            found = self._index.targets(changed, test).items()
            targets[test.nodeid] = {each: when for each, when in found if each in wanted}
        spent = 0
        for candidate in self._finder.candidates(targets.values()):
            spent += self._prober.cost(candidate.on_import)
            if spent > _BUDGET_FOR_EACH_FAULT:
                evidence.untried.add(candidate.mutant.id)
                continue
            own = [nodeid for nodeid in targets if candidate.statement in targets[nodeid]]
            yield _Step(candidate.probe, own, fault, candidate.mutant)

    # What came of it

    def _notices(self, step: _Step, nodeid: str, seen: Observation) -> bool:
        """A missing name is no catch. Nor is a crash for want of a call's result, or of a compiler."""
        if not seen.is_noticed or seen.result is MutantResult.KILLED:
            return seen.is_noticed
        if step.mutant:
            return not step.mutant.kind.skips_call and step.mutant.tells_if_reached
        failure = self._prober.record_of(step.probe, nodeid).tests[nodeid].failure
        return failure is not None and step.missing_names.isdisjoint(failure.kinds)

    def _counts_at_once(
        self, evidence: UnitEvidence, step: _Step, nodeid: str, seen_a_miss: bool
    ) -> bool:
        seen = self._prober.matrix.results_of(step.probe.variant.id)[nodeid]
        if seen.result is MutantResult.KILLED or step.is_of_a_value:
            return True
        if self._checks_it_from_afar(evidence.changed, nodeid):
            return step.fault is Fault.PUT_BACK or not seen_a_miss
        return not seen_a_miss and not self._facts.is_new(self._tests[nodeid])

    def _first_repeated(self, failures: Sequence[tuple[_Step, str]]) -> Catch | None:
        """The catch of the first test whose failure repeats. One that was repeated before is free."""

        def order(failure: tuple[_Step, str]) -> tuple[bool, bool]:
            step, nodeid = failure
            seen = self._prober.matrix.results_of(step.probe.variant.id)[nodeid]
            return not self._facts.is_new(self._tests[nodeid]), not seen.is_repeated

        for step, nodeid in sorted(failures, key=order)[:_MOST_CATCHES_REPEATED]:
            if self._prober.confirm(step.probe, [nodeid])[nodeid].is_repeated:
                return Catch(nodeid, step.fault, self._facts.is_new(self._tests[nodeid]))
        return None

    def _note_miss(
        self, evidence: UnitEvidence, step: _Step, results: Mapping[str, Observation]
    ) -> bool:
        """Whether all the tests that met the fault passed, although they were meant to notice it."""
        name, mutant = step.probe.variant.id, step.mutant
        evidence.tests_tried.update(results)
        is_optional = mutant is not None and mutant.kind.optional
        met = [seen for seen in results.values() if seen.result is not MutantResult.NOT_EXECUTED]
        if is_optional:
            return False
        if mutant is None and evidence.changed.unit.kind is UnitKind.FUNCTION and evidence.tried:
            return False  # Its old version may do just the same, so its mutants say more.
        evidence.tried.add(name)
        if not met or any(seen.result is not MutantResult.SURVIVED for seen in met):
            return False
        evidence.missed.add(name)
        if mutant and (survivor := survivor_of(mutant, met)):
            evidence.survivors.setdefault(name, survivor)
        return True
