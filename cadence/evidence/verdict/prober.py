"""Runs tests on a variant, has the results read, and keeps them in the matrix."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.results.matrix import Matrix, MutantResult, Observation
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.repeats import Cause, Repeats, StartedWrongly, fails_alike, first_failure
from cadence.evidence.runs.variant_runner import VariantRunner, run_control
from cadence.evidence.verdict.baselines import Baselines
from cadence.evidence.verdict.lookahead import Lookahead
from cadence.evidence.verdict.probe import Probe
from cadence.model.record import Record, Test
from cadence.sandbox.copying.working_copy import Files
from cadence.sandbox.variant import TestRun, Variant, VariantKind

_COST_OF_A_PROCESS = 4
_SECONDS_FOR_ONE_EFFORT = 0.05
_EFFORT_OF_A_NODE_RUN = 8
"""Each such run loads its modules anew, and often in a new worker."""
_HELD_AGAINST_THE_TEST = (MutantResult.KILLED_BY_WEAK_CHECK, MutantResult.SURVIVED)
_RESULT_BY_CAUSE = {
    Cause.CHANCE: MutantResult.FLAKY,
    Cause.STATE: MutantResult.NOT_LOADED,
    Cause.NEIGHBOUR: MutantResult.SURVIVED,  # As it did alone.
}


class Prober:
    """Fills one matrix, for one set of tests whose control has run. No result is run for twice."""

    def __init__(self, change: Change, runner: VariantRunner, repeats: Repeats) -> None:
        self.runner, self.matrix = runner, Matrix()
        self._baselines = Baselines(change, runner)
        self.rule = self._baselines.usual
        self.lookahead = Lookahead(self.matrix, runner, self.rule)
        self.effort = 0
        """The cost of all its runs so far, and 1 more for each 50 ms that their tests take."""
        runner.lanes.before_each_run = self.lookahead.update
        self._repeats = repeats
        self._runs: dict[tuple[str, str], tuple[Record, tuple[str, ...]]] = {}
        """The record and the tests of a run that may be asked for again, by variant and test."""
        self._calls_made: dict[tuple[str, str], frozenset[str]] = {}
        """The keys of the calls that a test made before it failed, by variant and test."""
        self._steady: dict[str, Record] = {}
        """For a test that has caught the base and missed no variant since, the base's run."""

    def note_catch_of_base(self, nodeid: str, base: Record) -> None:
        """The test failed on a value there each time. That check need not be repeated again.

        Where a service keeps state, it must be: only a repeat tells a catch from a leftover.
        """
        if not self.runner.control.state:
            self._steady[nodeid] = base

    def flaky_on_base(self) -> set[str]:
        """The tests that do not fail the base's last repeat. Ask once the mutants have run."""
        flaky = self._repeats.make_last_repeat()
        for nodeid in flaky:
            self._steady.pop(nodeid, None)
        return flaky

    def cost(self, on_import: bool) -> int:
        """Of one run, for a budget. A fork costs 1."""
        is_cheap = self.runner.is_on_node or (self.runner.can_fork and not on_import)
        return 1 if is_cheap else _COST_OF_A_PROCESS

    def effort_to_observe(self, probe: Probe, tests: Sequence[str]) -> int:
        """What `observe` would add to `effort`."""
        missing = self._missing(probe, tests)
        return self._effort_of_a_run(probe, missing) if missing else 0

    def is_quick(self, probe: Probe, nodeid: str) -> bool:
        """Whether the test takes less time than it does to start a run of this variant."""
        return self._effort_of_a_run(probe, [nodeid]) < 2 * self._effort_of_a_run(probe, [])

    def observe(self, probe: Probe, tests: Sequence[str]) -> Mapping[str, Observation]:
        """All that is known of the variant, with these tests among it."""
        if missing := self._missing(probe, tests):
            self._run_and_read(probe, missing)
        return self.matrix.results_of(probe.variant.id)

    def has_caught(self, probe: Probe, nodeid: str) -> bool:
        """Whether the test is known to catch the mutant, even if that slept through some calls."""
        ids = probe.variant.id, probe.sparing({nodeid: ()}).variant.id
        known = (self.matrix.results_of(variant_id).get(nodeid) for variant_id in ids)
        return any(seen and seen.is_catch for seen in known)

    def failed_before_any(self, probe: Probe, nodeid: str, calls: Collection[str]) -> bool:
        """Whether the test failed without making these calls, so that sparing them changes nothing."""
        made = self._calls_made.get((probe.variant.id, nodeid))
        return bool(made and made.isdisjoint(calls))

    def record_of(self, probe: Probe, nodeid: str) -> Record:
        """The run in which this test met a traced variant, or failed on any."""
        return self._runs[probe.variant.id, nodeid][0]

    def confirm(self, probe: Probe, tests: Collection[str]) -> Mapping[str, Observation]:
        """The same as `observe`, once it is known whether the variant caused these tests' failures."""
        while True:
            known = self.matrix.results_of(probe.variant.id)
            by_run = defaultdict(list)
            for nodeid in tests:
                if known[nodeid].is_noticed and not known[nodeid].is_repeated:
                    by_run[self._runs[probe.variant.id, nodeid][1]].append(nodeid)
            if not by_run:
                return known
            ran, suspects = by_run.popitem()
            try:
                self._find_causes(probe, ran, suspects)
            except StartedWrongly:
                # The runner now starts them more carefully, which it can do twice.
                self._run_and_read(probe, ran)

    def _run(
        self, probe: Probe, tests: Sequence[str], is_repeat: bool = False, twice: bool = False
    ) -> TestRun:
        self.effort += self._effort_of_a_run(probe, tests)
        return self.runner.run(probe.job(self.runner, tests, is_repeat), twice)

    def _effort_of_a_run(self, probe: Probe, tests: Sequence[str]) -> int:
        known = self.runner.control.record.tests
        seconds = sum(known[nodeid].seconds for nodeid in tests if nodeid in known)
        start = _EFFORT_OF_A_NODE_RUN if self.runner.is_on_node else self.cost(probe.needs_process)
        return start + int(seconds / _SECONDS_FOR_ONE_EFFORT)

    def _missing(self, probe: Probe, tests: Sequence[str]) -> tuple[str, ...]:
        known = self.matrix.results_of(probe.variant.id)
        return tuple(nodeid for nodeid in tests if nodeid not in known)

    def _run_and_read(self, probe: Probe, tests: tuple[str, ...]) -> None:
        run = self._run(probe, tests)
        self.lookahead.note(probe, tests, run)
        kept = run.record if probe.trace else _without_calls(run.record)
        results = {}
        for nodeid in tests:
            reached = run.reached or not probe.tells_if_reached
            test = run.record.tests.get(nodeid)
            seen = self.rule.observe(test, probe.kind, reached)
            if seen.differences and seen.result in _HELD_AGAINST_THE_TEST:
                rule = self._baselines.rule_for(nodeid, run.record)
                seen = seen if rule is self.rule else rule.observe(test, probe.kind, reached)
            if test and test.outcome == "failed":
                self._calls_made[probe.variant.id, nodeid] = frozenset(c.key for c in test.calls)
            may_be_unrun = probe.kind and not probe.tells_if_reached and not seen.differences
            if may_be_unrun and seen.result is MutantResult.SURVIVED:
                seen = Observation(MutantResult.NOT_EXECUTED)
            spared = probe.variant.spared.get(nodeid, ())
            if any(difference.call.key in spared for difference in seen.differences):
                seen = Observation(MutantResult.NOT_EXECUTED)  # A `raise` cannot be put to sleep.
            if self._repeats_the_base(nodeid, seen, run.record):
                seen = replace(seen, is_repeated=True)
                self._repeats.note_failed_alike(nodeid)
            elif seen.result is MutantResult.SURVIVED:
                self._steady.pop(nodeid, None)  # It has had a chance to fail by luck.
            if seen.is_noticed or probe.trace:
                self._runs[probe.variant.id, nodeid] = kept, tests
            results[nodeid] = seen
        self.matrix.add(probe.variant.id, results)

    def _repeats_the_base(self, nodeid: str, seen: Observation, record: Record) -> bool:
        """Whether a wrong value was seen to fail the very check that always fails on the base."""
        base = self._steady.get(nodeid)
        if base is None or seen.result is not MutantResult.KILLED or not seen.differences:
            return False
        is_first = first_failure(record, list(record.tests)) == nodeid
        return is_first and fails_alike(base, record, nodeid)

    def _find_causes(self, probe: Probe, ran: Sequence[str], suspects: Sequence[str]) -> None:
        count = itertools.count()

        def rerun(chosen: Sequence[str]) -> Record:
            # A lone test's first two repeats are the same run. A lane would have to collect anew.
            twice = (
                next(count) == 0 and len(suspects) == 1 == len(chosen) and not probe.needs_process
            )
            return self._run(probe, chosen, is_repeat=True, twice=twice).record

        record = self.record_of(probe, suspects[0])
        known = self.matrix.results_of(probe.variant.id)
        causes = self._repeats.find_causes(rerun, record, ran, suspects)
        results = {}
        for nodeid, cause in causes.items():
            if cause is Cause.VARIANT:
                results[nodeid] = replace(known[nodeid], is_repeated=True)
            else:
                results[nodeid] = Observation(_RESULT_BY_CAUSE[cause])
        self.matrix.add(probe.variant.id, results)


def _without_calls(record: Record) -> Record:
    """They take much memory, and an observation keeps the few that differ."""
    tests = {nodeid: replace(test, calls=()) for nodeid, test in record.tests.items()}
    return replace(record, tests=tests)


@contextmanager
def probing(
    executor: Executor, tests: Sequence[Test], suite: Record, files: Files
) -> Iterator[Prober]:
    """A prober for tests that need no run on the base. `files` lie under every variant."""
    with ExitStack() as stack:
        runner = run_control(
            executor, tests, suite, stack, unchanged=Variant(VariantKind.CONTROL, files)
        )
        yield Prober(executor.change, runner, Repeats(runner))
