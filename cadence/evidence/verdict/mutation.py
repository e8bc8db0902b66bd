"""The loop for one criterion: which variant its tests meet next, and when to stop.

`runs` runs each variant, and `checks.sensitive` says what the results mean.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.observed.dependence import Dependence, Need
from cadence.evidence.checks.observed.survivors import survivor_of
from cadence.evidence.checks.sensitive import (
    NOT_RAISING_STILL,
    Attempt,
    SensitiveCheck,
    may_be_enough,
)
from cadence.evidence.language.syntax import Statement
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.evidence.verdict.judge import UNTRIED
from cadence.evidence.verdict.lookahead import LikelyStep
from cadence.evidence.verdict.old_code import OldCode
from cadence.evidence.verdict.prober import Prober
from cadence.evidence.verdict.targets import Candidate, TargetFinder, Targets, When, spread
from cadence.model.proof import Check, Survivor
from cadence.model.record import Test
from cadence.workspace.processes import Progress

_MOST_TESTS = 20
_BUDGET = 48
"""For each criterion. A run in a fork costs 1."""
_BUDGET_FOR_OLD_LINES = 24
_BUDGET_ONCE_CAUGHT = 8
_BUDGET_FOR_A_LATE_TEST = 8
_EFFORT_UNTIL_LATE = 400
"""About fifty runs on Node, where there are no forks, and each run loads its modules anew."""
_EFFORT_FOR_SURVIVORS = 20
"""For all criteria together, once they are proven. `Prober.effort` says how it is counted."""
_MOST_OTHER_TESTS = 60


@dataclass
class Selection:
    """The tests of one criterion that will meet mutants, and what has come of that so far."""

    name: str
    tests: Sequence[Test]
    targets: dict[str, Targets]
    """By each test's node id, as are the next two."""
    needs: Mapping[str, Dependence] | None
    """None where the tests pass on the base too, so that any fault that they catch counts."""
    attempts: defaultdict[str, list[Attempt]] = field(default_factory=lambda: defaultdict(list))
    tried: list[Candidate] = field(default_factory=list)
    wants_survivors: bool = True
    cut_short: set[str] = field(default_factory=set)
    """The tests that were spared a mutant, since the budget for survivors was spent."""

    def is_in_doubt(self, nodeid: str) -> bool:
        """Whether the test may prove nothing even with a catch, so that another test must."""
        return self.needs is not None and self.needs[nodeid].need is Need.UNKNOWN


@dataclass(frozen=True)
class Sensitivity:
    """What mutants showed of one criterion."""

    checks: Mapping[str, Check]
    """`sensitive`, by the node id of each selected test."""
    survivors: Sequence[Survivor] = ()
    mutants_tried: int = 0

    @property
    def holds(self) -> bool:
        return any(check.holds for check in self.checks.values())


class MutationLoop:
    """Tries variants on each criterion's tests, from the most telling, until one is caught.

    1. Mutants of the changed statements. Once one is caught, a few more only find survivors,
       and all criteria share one small budget for those.
    2. The old code, with today's names and signatures.
    3. Mutants of unchanged statements, for a test that needs the new behaviour. A fix may be a
       condition whose every mutant crashes, and the test may still check what comes back.

    A mutant runs once for all the criteria whose tests reach its statement, so select the tests of
    every criterion before `measure` is called for any.
    """

    def __init__(self, analysis: Analysis, prober: Prober, announce: Progress) -> None:
        self._analysis, self._prober, self._announce = analysis, prober, announce
        self.finder = TargetFinder(analysis)
        self._sensitive = SensitiveCheck(analysis, prober.runner.control.state)
        self._tests_of_line: defaultdict[tuple[Statement, When], list[str]] = defaultdict(list)
        """The selected tests of all criteria, by a statement and when it acts for them."""
        self._may_need_old_lines: list[Test] = []
        self._has_caught: set[str] = set()
        """Tests with a catch that was repeated."""
        self._effort_left = _EFFORT_FOR_SURVIVORS

    def select(self, name: str, tests: Sequence[Test], old: OldCode | None) -> Selection:
        """Choose which of these tests will meet mutants. `old` is None under `keep`."""
        if old:
            tests = sorted(tests, key=lambda test: _promise(old.needs[test.nodeid]))
        chosen = spread(tests, (frozenset(test.lines.items()) for test in tests))[:_MOST_TESTS]
        targets: dict[str, Targets] = {}
        for test in chosen:
            changed = self.finder.changed(test)
            if old:
                found = {each: when for each, when in changed.items() if old.may_prove(test, each)}
                if old.needs[test.nodeid].need is Need.NEW_BEHAVIOUR:
                    self._may_need_old_lines.append(test)
            else:
                found = {**self.finder.unchanged(test), **changed}
            targets[test.nodeid] = found
            for statement, when in found.items():
                self._tests_of_line[statement, when].append(test.nodeid)
        self._prober.lookahead.plan(name, self._likely_steps(targets))
        return Selection(name, chosen, targets, old.needs if old else None)

    def _likely_steps(self, targets: Mapping[str, Targets]) -> Iterator[LikelyStep]:
        """What `_try_mutants` runs for as long as nothing is caught."""
        for candidate in self.finder.candidates(targets.values(), self._called(targets))[:_BUDGET]:
            own = [nodeid for nodeid in targets if candidate.statement in targets[nodeid]]
            yield LikelyStep(candidate.probe, own, self._wanted(candidate, own))

    def measure(self, selection: Selection, old: OldCode | None = None) -> Sensitivity:
        """Run variants for one criterion, and have its tests judged by the results."""
        is_caught = self._try_mutants(selection, selection.targets, _BUDGET)
        self._prober.lookahead.drop(selection.name)
        if old and not is_caught:
            self._announce(f"Putting the old code back for {selection.name}")
            old.complete(selection.tests)
            killers = [
                t
                for t in selection.tests
                if old.needs[t.nodeid].on_old_code.result is MutantResult.KILLED
            ]
            if not any(self._check(selection, test, old).result == "yes" for test in killers):
                self._share_old_lines()
                self._try_mutants(selection, self._old_lines(selection, old), _BUDGET_FOR_OLD_LINES)
        checks = {
            test.nodeid: self._check(selection, test, old, is_caught) for test in selection.tests
        }
        for nodeid in selection.cut_short:
            if not checks[nodeid].holds:
                checks[nodeid] = UNTRIED  # It might have caught that mutant.
        is_proven = any(check.holds for check in checks.values())
        return Sensitivity(checks, self._survivors(selection, is_proven), len(selection.tried))

    def allowed_by_a_rule(self, selection: Selection, found: Sensitivity) -> dict[str, Check]:
        """`yes` for a test of input that a new rule lets through, where the code gives nothing back.

        All that such a test can notice is that the rule raises when it decides wrongly.
        """
        for candidate in () if found.holds else selection.tried:
            for nodeid, attempts in selection.attempts.items():
                has_result = self._prober.runner.control.record.tests[nodeid].gets_a_result
                own = [
                    each for each in attempts if each.mutant is candidate.mutant and each.is_changed
                ]
                if has_result or not own or not candidate.mutant.kind.is_decision:
                    continue
                if self._prober.confirm(candidate.probe, [nodeid])[nodeid].is_repeated:
                    return {nodeid: NOT_RAISING_STILL}
        return {}

    def _check(
        self, selection: Selection, test: Test, old: OldCode | None, is_caught: bool = False
    ) -> Check:
        """The test's check. If it would rest on the old code alone, that failure is repeated first."""
        attempts = selection.attempts[test.nodeid]
        if old is None:
            return self._sensitive.check(test, attempts, None)
        needs = old.needs[test.nodeid]
        if not is_caught and not needs.on_old_code.is_repeated:
            hoped = replace(needs, on_old_code=replace(needs.on_old_code, is_repeated=True))
            if self._sensitive.check(test, attempts, hoped).how == "base":
                old.repeat(test.nodeid)
        return self._sensitive.check(test, attempts, old.needs[test.nodeid])

    def _share_old_lines(self) -> None:
        """One criterion has come to need them. Others often do too, and can share its runs."""
        for test in self._may_need_old_lines:
            for statement, when in self.finder.unchanged(test).items():
                self._tests_of_line[statement, when].append(test.nodeid)
        self._may_need_old_lines.clear()

    def _old_lines(self, selection: Selection, old: OldCode) -> dict[str, Targets]:
        """The unchanged statements of each test that needs the new behaviour.

        A test that was seen to miss a wrong value from the change gets none, unless the old code
        raised. Else `assert row["old"] == 1 and "new" in row` would prove the new column.
        """
        targets = {}
        for test in selection.tests:
            needs = old.needs[test.nodeid]
            has_raised = any(difference.other.raised for difference in needs.differing_calls)
            attempts = selection.attempts[test.nodeid]
            has_missed = any(each.is_seen_miss for each in attempts)
            if needs.need is Need.NEW_BEHAVIOUR and (has_raised or not has_missed):
                targets[test.nodeid] = self.finder.unchanged(test)
        return targets

    def _try_mutants(
        self, selection: Selection, targets: Mapping[str, Targets], budget: int
    ) -> bool:
        """Whether some test caught one."""
        # With no DRAFT, each test is a criterion. A branch may have dozens, and needs one proven.
        is_late = self._prober.runner.is_on_node and self._prober.effort > _EFFORT_UNTIL_LATE
        if is_late and "::" in selection.name:
            budget = _BUDGET_FOR_A_LATE_TEST
        is_caught = is_decided = False
        spent = 0
        for candidate in self.finder.candidates(targets.values(), self._called(targets)):
            if all(map(self._prober.runner.is_spoiled, targets)):
                break
            is_changed = candidate.statement in self._analysis.reach.changed
            if is_caught and candidate.mutant.kind.optional:
                continue  # It would not be shown as a survivor.
            spent += self._prober.cost(candidate.on_import)
            wants_more = selection.wants_survivors and is_changed and spent <= _BUDGET_ONCE_CAUGHT
            if spent > budget or (is_caught and not wants_more):
                break
            own = [nodeid for nodeid in targets if candidate.statement in targets[nodeid]]
            if is_decided and not self._can_afford(candidate, own):
                selection.cut_short.update(own)
                continue  # A later one may have been run already, for another criterion.
            selection.tried.append(candidate)
            self._announce(f"Trying mutant {len(selection.tried)} on {selection.name}")
            effort_before = self._prober.effort
            results = self._try_mutant(selection, candidate, own, is_caught)
            if is_decided:
                self._effort_left -= self._prober.effort - effort_before
            for nodeid, seen in results.items():
                selection.attempts[nodeid].append(Attempt(candidate.mutant, seen, is_changed))
                is_caught = is_caught or seen.is_catch
                is_decided = is_decided or (seen.is_catch and not selection.is_in_doubt(nodeid))
        return is_caught

    def _can_afford(self, candidate: Candidate, own: list[str]) -> bool:
        """Whether a mutant may be tried that can only add a survivor."""
        wanted = self._wanted(candidate, own)
        return self._prober.effort_to_observe(candidate.probe, wanted) <= max(self._effort_left, 0)

    def _wanted(self, candidate: Candidate, own: list[str]) -> list[str]:
        """The tests to run. Other criteria may need the mutant later, so their quick tests join in.

        A slow one waits: its criterion may be decided without it, and a run of its own adds little.
        """
        if self._prober.matrix.results_of(candidate.mutant.id).keys() >= set(own):
            return own
        others = self._tests_reaching(candidate)
        quick = [nodeid for nodeid in others if self._prober.is_quick(candidate.probe, nodeid)]
        return list(dict.fromkeys([*own, *quick]))

    def _tests_reaching(self, candidate: Candidate) -> list[str]:
        """Those of all the criteria."""
        tests = self._tests_of_line[candidate.statement, candidate.when]
        return list(dict.fromkeys(tests))[:_MOST_OTHER_TESTS]

    def _called(self, nodeids: Collection[str]) -> list[Statement | None]:
        """The product's functions that these tests call themselves. Their results are the decoys."""
        functions: list[Statement | None] = []
        for nodeid in nodeids:
            for call in self._prober.runner.control.record.tests[nodeid].calls:
                if call.path:
                    statements = self._analysis.change.code(call.path).by_line.get(call.line, ())
                    functions += [statement.function for statement in statements]
        return functions

    def _try_mutant(
        self, selection: Selection, candidate: Candidate, own: list[str], is_caught: bool
    ) -> dict[str, Observation]:
        """What each of the criterion's `own` tests makes of the mutant."""
        wanted = self._wanted(candidate, own)
        known = self._prober.observe(candidate.probe, wanted)
        spared = {}
        for nodeid in wanted:
            needs = selection.needs.get(nodeid) if selection.needs else None
            if not (needs and needs.spared and known[nodeid].is_noticed):
                continue
            if not self._prober.failed_before_any(candidate.probe, nodeid, needs.spared):
                spared[nodeid] = needs.spared
        plain = [nodeid for nodeid in wanted if nodeid not in spared]
        results = self._with_first_catches_repeated(candidate, plain, {})
        if not is_caught and not spared.keys().isdisjoint(own):
            results |= self._with_first_catches_repeated(candidate, list(spared), spared)
        return {nodeid: results[nodeid] for nodeid in own if nodeid in results}

    def _with_first_catches_repeated(
        self, candidate: Candidate, tests: list[str], spared: Mapping[str, Sequence[str]]
    ) -> dict[str, Observation]:
        """The tests' results. A test that has caught something need not repeat a later catch."""
        probe = candidate.probe.sparing(spared)
        known = self._prober.observe(probe, tests)
        firsts = []
        for nodeid in tests:
            seen = known[nodeid]
            may_count = seen.result is MutantResult.KILLED or may_be_enough(seen)
            if may_count and nodeid not in self._has_caught:
                firsts.append(nodeid)
        known = self._prober.confirm(probe, firsts)
        results = {}
        for nodeid in tests:
            seen = known[nodeid]
            if seen.is_catch:
                self._has_caught.add(nodeid)
            elif seen.result is MutantResult.KILLED and nodeid in self._has_caught:
                seen = Observation(seen.result, seen.differences, is_repeated=True)
            results[nodeid] = seen
        return results

    def _survivors(self, selection: Selection, is_proven: bool) -> list[Survivor]:
        """The mutants on which all the criterion's tests that met them passed.

        Once a criterion is proven, a mutant that another criterion's test notices is no news, and
        nor is one of a line that the work left alone.
        """
        own = defaultdict(list)
        for attempts in selection.attempts.values():
            for attempt in attempts:
                own[attempt.mutant.id].append(attempt.observation)
        survivors = []
        for candidate in selection.tried:
            mutant, seen = candidate.mutant, own[candidate.mutant.id]
            if (
                is_proven
                and selection.needs
                and candidate.statement not in self._analysis.reach.changed
            ):
                continue
            if is_proven:
                seen = self._results_of_all(candidate)
            if seen and (survivor := survivor_of(mutant, seen)):
                survivors.append(survivor)
        return survivors

    def _results_of_all(self, candidate: Candidate) -> list[Observation]:
        """What every criterion's tests make of a mutant. Empty if the budget leaves that open."""
        prober, probe = self._prober, candidate.probe
        known = list(prober.matrix.results_of(candidate.mutant.id).values())
        if not survivor_of(candidate.mutant, known):
            return known
        tests = self._tests_reaching(candidate)
        effort = prober.effort_to_observe(probe, tests)
        if effort > max(self._effort_left, 0):
            return []
        self._effort_left -= effort
        return list(prober.observe(probe, tests).values())


def _promise(needs: Dependence) -> tuple[bool, bool]:
    """A key that puts first the tests that are likeliest to prove the work."""
    return needs.on_old_code.result is not MutantResult.KILLED, needs.need is not Need.NEW_BEHAVIOUR
