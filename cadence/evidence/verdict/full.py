"""All the checks, and the verdict on each unit.

This is where running and judging meet. It has the linked tests run on the control, on the base and
on mutants, in that order, and hands each run's results to the checks.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.inspector import TracedInspector
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.python.replay_targets import spans_of, targets_of
from cadence.evidence.replay.hard_coded.evidence import Suspicion
from cadence.evidence.replay.hard_coded.verdicts import (
    doubts_among,
    with_suspicions,
)
from cadence.evidence.runs.base_run import BaseRun, prepare_base
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.repeats import Repeats
from cadence.evidence.runs.replay_runner import ReplayRunner
from cadence.evidence.runs.variant_runner import run_control
from cadence.evidence.verdict.by_runner import cases_of, joined
from cadence.evidence.verdict.criteria import CriteriaJudge
from cadence.evidence.verdict.judge import Judge, LinkedCriterion
from cadence.evidence.verdict.prober import Prober
from cadence.evidence.verdict.replaying import (
    Replaying,
    with_differences,
    with_inputs,
    with_scripts_left_out,
    without_forks,
)
from cadence.evidence.verdict.unit_search import TestFacts
from cadence.evidence.verdict.units import UnitJudge, UnitScope
from cadence.model.draft import Criterion
from cadence.model.proof import CriterionProof, Excerpt, Fault, Report, UnitProof
from cadence.model.record import Record, Test, joined_lines
from cadence.model.replay import Replayed

__all__ = ["Findings", "UnitScope", "run_all_checks", "scope_of"]


@dataclass(frozen=True)
class Findings:
    """What the runs showed. All but the first are as in a `Report`."""

    criteria: Sequence[CriterionProof]
    functions: tuple[UnitProof, ...] = ()
    unrun: tuple[Excerpt, ...] | None = None
    replayed: Replayed | None = None
    warnings: tuple[str, ...] = ()

    def added_to(self, report: Report) -> Report:
        """The report, with all of these but the criteria."""
        report = replace(report, warnings=(*report.warnings, *self.warnings))
        return replace(report, functions=self.functions, unrun=self.unrun, replayed=self.replayed)


def scope_of(criteria: Sequence[Criterion], others: Iterable[CriterionProof]) -> UnitScope:
    """For a DRAFT's work. `others` are the proofs of its criteria that have no pytest tests."""
    commands = [proof.criterion.run for proof in others if proof.verdict == "proven"]
    keep = bool(criteria) and all(criterion.kind == "keep" for criterion in criteria)
    return UnitScope(keep, list(filter(None, commands)))


def run_all_checks(
    cases: Sequence[LinkedCriterion],
    record: Record,
    selection: UserSelection,
    executor: Executor,
    scope: UnitScope | None = None,
) -> Findings:
    """`record` is of the suite's run in the user's tree. With a `scope`, the units are judged too."""
    checking = _Checking(record, selection, executor, scope)
    groups = [] if record.ended_early else executor.by_runner(_passing_tests(cases))
    judge = Judge(TracedInspector(Analysis(executor.change, record)), record, selection)
    parts: defaultdict[int, list[CriterionProof]] = defaultdict(list)
    for tests in groups:
        own = cases_of(tests, cases)
        for index, proof in zip(
            own, checking.on_one_runner(list(own.values()), tests), strict=True
        ):
            parts[index].append(proof)
    proofs = [joined(case, parts[index], judge) for index, case in enumerate(cases)]
    return checking.findings(proofs)


class _Checking:
    """Takes each runner's tests through their runs, and gathers what those show of the units."""

    def __init__(
        self, record: Record, selection: UserSelection, executor: Executor, scope: UnitScope | None
    ) -> None:
        self._record, self._selection = record, selection
        self._executor, self._change, self._scope = executor, executor.change, scope or UnitScope()
        self._units = UnitJudge(executor, scope) if scope and not record.ended_early else None
        self._facts = TestFacts(self._change.is_edited)
        in_python = (
            list(filter(self._scope.covers, self._change.python_units)) if self._units else []
        )
        self._targets = targets_of(self._change, in_python)
        self._replayed: Replayed | None = None
        if scope and not hasattr(os, "fork"):
            self._replayed, self._targets = without_forks(self._targets, scope.keep), []
        self._inputs: Mapping[Fault, str] = {}
        self._suspicions: list[Suspicion] = []

    def on_one_runner(
        self, cases: Sequence[LinkedCriterion], tests: Sequence[Test]
    ) -> list[CriterionProof]:
        """The proof of each case. `tests` are those of theirs that passed in the suite."""
        executor, record, announce = self._executor, self._record, self._executor.runner.announce
        targets = [] if executor.is_on_node(tests[0].nodeid) else self._targets
        with ExitStack() as stack:
            announce("Running the linked tests in a copy of the project")
            base = prepare_base(executor, tests, record, stack)
            states_values = any(case.criterion.values for case in cases)
            with executor.looking_closely(states_values, spans_of(targets)):
                runner = run_control(executor, tests, record, stack, base.end_forks)
            repeats = Repeats(runner)
            analysis = Analysis(self._change, _with_lines_of_control(record, runner.control.record))

            announce("Running the linked tests on the base")
            on_base = BaseRun(executor, base, runner, repeats, record).run()
            prober = Prober(self._change, runner, repeats)
            criteria = CriteriaJudge(analysis, self._selection, on_base, prober, announce)
            criteria.select(cases)

            replaying = None
            if targets:
                announce("Comparing the old code and the new on other inputs")
                invalid = (*executor.config.invalid_inputs, *self._scope.invalid)
                calls = ReplayRunner(executor, runner, base)
                replaying = Replaying(analysis, runner.control, targets, invalid, calls)
                self._replayed = replaying.compare(cases, on_base, self._scope.keep)
                self._suspicions = replaying.suspicions(cases)

            criteria.measure()
            base.end_forks()
            self._facts = self._facts.joined(criteria.facts())
            if self._units:
                self._units.try_linked(analysis, prober, self._facts)
            runner.look_for_leaks()
            proofs = criteria.conclude()
            if replaying and self._units:
                doubted: list[UnitProof | CriterionProof] = [*self._units.verdicts(), *proofs]
                self._inputs = replaying.inputs_for([s for each in doubted for s in each.survivors])
        return proofs

    def findings(self, proofs: Sequence[CriterionProof]) -> Findings:
        """It first has the rest of the suite meet the units that are still in doubt."""
        units, inputs = self._units, self._inputs
        if units is None:
            return Findings(proofs)
        units.try_the_rest(self._record, self._facts)
        if self._replayed:
            proofs = [with_differences(proof, self._replayed) for proof in proofs]
        verdicts = [with_suspicions(unit, self._suspicions) for unit in units.verdicts()]
        scripts = (
            c for c in self._scope.units_of(self._change) if self._change.is_script(c.unit.path)
        )
        return Findings(
            [replace(proof, survivors=with_inputs(proof.survivors, inputs)) for proof in proofs],
            tuple(replace(u, survivors=with_inputs(u.survivors, inputs)) for u in verdicts),
            units.unrun(),
            with_scripts_left_out(self._replayed, scripts, self._scope.keep),
            doubts_among(self._suspicions),
        )


def _passing_tests(cases: Sequence[LinkedCriterion]) -> list[Test]:
    """The linked tests that passed in the suite, each once."""
    tests = {}
    for case in cases:
        for test in case.links.tests:
            if test.outcome == "passed":
                tests[test.nodeid] = test
    return list(tests.values())


def _with_lines_of_control(suite: Record, control: Record) -> Record:
    """The suite's record, with all that each test ran or read in the control too.

    In the suite, an earlier test may have filled a cache, so that this one never ran the code.
    """
    tests = dict(suite.tests)
    for nodeid, alone in control.tests.items():
        test = tests.get(nodeid)
        if test and alone.outcome == "passed":
            tests[nodeid] = replace(
                test,
                lines=joined_lines((test.lines, alone.lines)),
                own_lines=joined_lines((test.own_lines, alone.own_lines)),
                reads=test.reads | alone.reads,
                reads_source=alone.reads_source,
                trace_gap=test.trace_gap or alone.trace_gap,
            )
    return replace(suite, tests=tests, reads=(*suite.reads, *control.reads))
