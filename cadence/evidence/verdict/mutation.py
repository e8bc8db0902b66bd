"""The loop that fills the matrix: which variant to run next, and when to stop.

`runs` runs each variant, and `checks.sensitive` says what the results mean.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.failed_before import FailedBeforeCheck
from cadence.evidence.checks.sensitive import SensitiveCheck
from cadence.evidence.language import Mutant, UnitKind
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.results.matrix import Matrix, MutantResult
from cadence.evidence.runs.repeats import Cause, Repeats, StartedWrongly
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.evidence.verdict.targets import (
    Candidate,
    Targets,
    candidates,
    choose_tests,
    targets_of,
)
from cadence.model.draft import Criterion
from cadence.model.proof import Check, Survivor
from cadence.model.record import Record, Test
from cadence.sandbox.variant import Variant, VariantKind
from cadence.workspace.processes import Progress

_BUDGET = 48
"""For each criterion. A run in a fork costs 1."""
_COST_OF_A_PROCESS = 4
_BUDGET_ONCE_CAUGHT = 8
_SECONDS_ONCE_CAUGHT = 20
"""Slow tests get a shorter list of survivors. No verdict depends on this."""
_MOST_OTHER_TESTS = 60
_MOST_DATA_FILES = 3
_RESULT_BY_CAUSE = {
    Cause.VARIANT: MutantResult.KILLED,
    Cause.CHANCE: MutantResult.FLAKY,
    Cause.STATE: MutantResult.ERROR,
}

ResultOf = Callable[[Test | None, bool], MutantResult]
"""Gives a result from what a test did on a variant, and whether the variant's own code ran."""


@dataclass(frozen=True)
class Selection:
    """The tests of one criterion that will meet mutants."""

    criterion: Criterion
    tests: Sequence[Test]
    targets: Mapping[str, Targets]
    """By each test's node id."""


@dataclass(frozen=True)
class Sensitivity:
    """What mutants showed of one criterion."""

    checks: Mapping[str, Check]
    """`sensitive`, by the node id of each selected test."""
    survivors: Sequence[Survivor]
    mutants_tried: int


class MutationLoop:
    """Tries mutants on each criterion's tests until the budget is spent.

    Once a test has caught something, the budget shrinks: further mutants only find survivors to
    show. A mutant runs once for all the criteria whose tests reach its statement, so call
    `select_tests` for every criterion before `measure` for any.
    """

    def __init__(
        self,
        analysis: Analysis,
        before: FailedBeforeCheck,
        runner: VariantRunner,
        repeats: Repeats,
        announce: Progress,
    ) -> None:
        self.matrix = Matrix()
        self._change, self._reach, self._before = analysis.change, analysis.reach, before
        self._runner, self._repeats, self._announce = runner, repeats, announce
        self._sensitive = SensitiveCheck(analysis, before, self.matrix, runner.control.state)
        self._mutants_of = cache(analysis.change.language.mutants)
        self._tests_of_line: defaultdict[tuple[Statement, bool], list[str]] = defaultdict(list)
        """The selected tests of all criteria, by a statement and whether they need it on import."""
        self._has_killed: set[str] = set()
        """Tests with a kill that was repeated. Their later kills decide nothing, so need not be."""

    def select_tests(self, criterion: Criterion, tests: Sequence[Test]) -> Selection:
        """Choose which of these tests will meet mutants. It runs nothing."""
        chosen = choose_tests(tests, self._before)
        targets = {}
        for test in chosen:
            targets[test.nodeid] = targets_of(test, criterion.kind, self._reach)
            for statement, on_import in targets[test.nodeid].items():
                self._tests_of_line[statement, on_import].append(test.nodeid)
        return Selection(criterion, chosen, targets)

    def measure(self, selection: Selection) -> Sensitivity:
        """Run variants for one criterion, and have its tests judged by the results."""
        kind, tests = selection.criterion.kind, selection.tests
        tried = self._try_mutants(selection)
        checks = {test.nodeid: self._sensitive.check(test, kind, tried) for test in tests}
        if kind != "keep" and not _any_holds(checks):
            checks |= self._try_old_data(tests)
        survivors = self._sensitive.survivors(tried, list(checks), _any_holds(checks))
        return Sensitivity(checks, survivors, len(tried))

    # Mutants

    def _try_mutants(self, selection: Selection) -> list[Mutant]:
        """The mutants that were tried, in order."""
        targets = selection.targets
        has_catch = self._base_is_caught(selection)
        tried: list[Mutant] = []
        spent, deadline = 0, time.monotonic() + _SECONDS_ONCE_CAUGHT
        for candidate in candidates(targets.values(), self._reach.changed, self._mutants_of):
            mutant = candidate.mutant
            if all(map(self._runner.is_spoiled, targets)):
                break
            if has_catch and mutant.kind.optional:
                continue  # It would not be shown as a survivor.
            in_a_fork = self._runner.can_fork and not candidate.on_import
            spent += 1 if in_a_fork else _COST_OF_A_PROCESS
            if spent > _BUDGET or (has_catch and self._has_looked_enough(spent, deadline)):
                break
            tried.append(mutant)
            self._announce(f"Trying mutant {len(tried)} on {selection.criterion.id}")
            own = [nodeid for nodeid in targets if candidate.statement in targets[nodeid]]
            self._try_mutant(candidate, own)
            results = self.matrix.results_of(mutant.id)
            if any(results[nodeid] is MutantResult.KILLED for nodeid in own):
                has_catch = True
        return tried

    def _base_is_caught(self, selection: Selection) -> bool:
        """Whether some test is sensitive by the base alone, whatever the mutants will show."""
        if selection.criterion.kind == "keep":
            return False
        catches = self._sensitive.how_it_catches_the_base
        return any(catches(test, missed_none=False) for test in selection.tests)

    def _has_looked_enough(self, spent: int, deadline: float) -> bool:
        """Whether to stop looking for survivors. Work that is in the base already needs none."""
        return spent > _BUDGET_ONCE_CAUGHT or time.monotonic() > deadline or not self._change.files

    def _try_mutant(self, candidate: Candidate, own: list[str]) -> None:
        """Put the results of the criterion's `own` tests in the matrix, if they are not there."""
        mutant = candidate.mutant
        known = self.matrix.results_of(mutant.id)
        if all(nodeid in known for nodeid in own):
            return
        # Other criteria would need this mutant later, and one run for all is cheaper.
        other_tests_of_line = self._tests_of_line[candidate.statement, candidate.on_import]
        wanted = dict.fromkeys([*own, *other_tests_of_line[:_MOST_OTHER_TESTS]])
        tests = [nodeid for nodeid in wanted if nodeid not in known]
        kind = VariantKind.DECOY if mutant.kind.is_decoy else VariantKind.MUTANT
        variant = Variant(kind, {mutant.unit.path: mutant.mutated_file()}, mutant.id)

        def result_of(test: Test | None, reached: bool) -> MutantResult:
            return self._sensitive.result_on_mutant(mutant.kind, test, reached)

        self._run(variant, tests, candidate.on_import, result_of)

    # Reverts

    def _try_old_data(self, tests: Sequence[Test]) -> dict[str, Check]:
        """`yes` for each test that notices a data file's old version. Such a file has no mutants."""

        def result_of(test: Test | None, reached: bool) -> MutantResult:
            return self._sensitive.result_on_old_data(test)

        nodeids = [test.nodeid for test in tests]
        checks = {}
        for path in self._data_files_to_revert(tests):
            variant = Variant(VariantKind.REVERT, {path: self._change.files[path].old})
            self._run(variant, nodeids, on_import=True, result_of=result_of)
            for test in tests:
                if check := self._sensitive.check_on_old_data(test, path, variant.id):
                    checks[test.nodeid] = check
        return checks

    def _data_files_to_revert(self, tests: Sequence[Test]) -> list[str]:
        """Changed data files that the tests read, and that the base had too.

        A new file is left alone, since almost any assertion would notice an empty one. If only one
        file changed, the base's run has shown all that a revert could.
        """
        change = self._change
        if change.base_doubt or len(change.product) <= 1:
            return []
        paths = []
        for unit in (changed.unit for changed in change.units):
            is_old_data = unit.kind is UnitKind.DATA_FILE and change.files[unit.path].old
            if is_old_data and any(unit.path in test.reads for test in tests):
                paths.append(unit.path)
        return sorted(paths)[:_MOST_DATA_FILES]

    # Any variant

    def _run(
        self, variant: Variant, tests: list[str], on_import: bool, result_of: ResultOf
    ) -> None:
        """Run the tests on the variant, and put their results in the matrix."""
        while True:
            try:
                results = self._run_and_confirm(variant, tests, on_import, result_of)
            except StartedWrongly:
                continue  # The runner now starts them more carefully, which it can do twice.
            self.matrix.add(variant.id, results)
            return

    def _run_and_confirm(
        self, variant: Variant, tests: list[str], on_import: bool, result_of: ResultOf
    ) -> dict[str, MutantResult]:
        """Each test's result. A test's first kill counts only if the variant is seen to cause it."""

        def rerun(chosen: Sequence[str]) -> Record:
            return self._runner.run_mutant(variant, chosen, on_import).record

        run = self._runner.run_mutant(variant, tests, on_import)
        results = {}
        first_kills = set()
        for nodeid in tests:
            results[nodeid] = result_of(run.record.tests.get(nodeid), run.reached)
            if results[nodeid] is MutantResult.KILLED and nodeid not in self._has_killed:
                first_kills.add(nodeid)
        causes = self._repeats.find_causes(rerun, run.record, tests, first_kills)
        for nodeid, cause in causes.items():
            if cause is Cause.NEIGHBOUR:
                results[nodeid] = result_of(Test(nodeid, "passed"), True)  # As it did alone.
            else:
                results[nodeid] = _RESULT_BY_CAUSE[cause]
            if cause is Cause.VARIANT:
                self._has_killed.add(nodeid)
        return results


def _any_holds(checks: Mapping[str, Check]) -> bool:
    return any(check.holds for check in checks.values())
