"""A verdict on each changed unit: first by the criteria's tests, and then by the whole suite."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.observed.units import Catch, Fault, UnitEvidence, verdict_on
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.constants import new_constants
from cadence.evidence.language.syntax import Statement
from cadence.evidence.language.units import Unit, UnitKind
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import following_all
from cadence.evidence.verdict.prober import Prober, probing
from cadence.evidence.verdict.unit_search import TestFacts, UnitSearch, revert_of
from cadence.evidence.verdict.unit_tests import UnitTests
from cadence.model.proof import Check, Excerpt, UnitProof
from cadence.model.record import Record, Test

Work = Sequence[tuple[UnitEvidence, Sequence[Test]]]
"""Units, each with the tests that it is to meet."""
_NOT_FOLLOWED = Check(
    "unknown", "the suite ended early when its lines were followed", "Run the tests to see why."
)


@dataclass(frozen=True)
class UnitScope:
    """What the caller knows, that the units' verdicts depend on."""

    keep: bool = False
    """The work claims to change no behaviour."""
    commands: Sequence[str] = ()
    """The `run:` commands that prove a criterion. They may be all that runs a script."""
    is_followed: bool = False
    """The suite's record already has the lines of every test."""
    invalid: Sequence[str] = ()
    """Inputs that the user declares invalid for this run, beside those in the settings."""
    judged_elsewhere: Collection[tuple[str, str]] = ()
    """The paths and names of the units that another part of the same command answers for."""

    def units_of(self, change: Change) -> list[ChangedUnit]:
        """The changed units that are to be judged."""
        return list(filter(self.covers, change.units))

    def covers(self, changed: ChangedUnit) -> bool:
        return (changed.unit.path, changed.unit.name) not in self.judged_elsewhere


class UnitJudge:
    """Gathers the evidence on every changed unit.

    The criteria's tests come first, since they are in the sandbox already. Only if they leave a unit
    or a changed line in doubt does the suite run again, with the lines of every test followed.
    """

    def __init__(self, executor: Executor, scope: UnitScope) -> None:
        self._executor, self._change, self._scope = executor, executor.change, scope
        constants = new_constants(executor.change.units)
        self._evidence: list[UnitEvidence] = []
        self._measured: list[UnitEvidence] = []
        for changed in scope.units_of(executor.change):
            self._evidence.append(UnitEvidence(changed, changed.unit in constants))
            if not changed.exempt and not changed.unknown:
                self._measured.append(self._evidence[-1])
        self._unrun: dict[Statement, UnitEvidence] = {}
        for evidence in self._measured:
            for statement in evidence.changed.changed:
                is_counted = statement.function and statement not in evidence.changed.excluded
                if is_counted and statement.can_be_reached:
                    self._unrun[statement] = evidence

    def try_linked(self, analysis: Analysis, prober: Prober, facts: TestFacts) -> None:
        """Have the tests that `prober` runs meet each unit."""
        linked = [analysis.record.tests[nodeid] for nodeid in prober.runner.tests]
        index = UnitTests(analysis, linked)
        work = self._assign(index, facts, is_thorough=True)
        UnitSearch(analysis, prober, index, facts, self._executor.runner.announce).search(work)

    def try_the_rest(self, suite: Record, facts: TestFacts) -> None:
        """Have the other tests of the suite, and then the commands, meet what is still in doubt."""
        self._measured = [each for each in self._measured if not each.is_part_of_its_readers]
        if not self._waiting() and not self._unrun:
            return
        record = self._followed(suite)
        analysis = Analysis(self._change, record)
        index = UnitTests(analysis, list(record.tests.values()))
        # Most units are caught by one of the few likeliest tests.
        for is_thorough in (False, True):
            work = self._assign(index, facts, is_thorough)
            tests: dict[str, Test] = {}
            for _, chosen in work:
                tests.update((test.nodeid, test) for test in chosen)
            for group in self._executor.by_runner(list(tests.values())):
                announce = self._executor.runner.announce
                announce("Running the older tests of the changed code in a copy of the project")
                with probing(self._executor, group, record, {}) as prober:
                    UnitSearch(analysis, prober, index, facts, announce).search(_of(group, work))
        for evidence in self._waiting():
            self._try_commands(evidence)
            if evidence.running and not evidence.tried:
                evidence.doubt = evidence.doubt or self._change.base_doubt  # It left no revert.
            if record.ended_early:
                evidence.doubt, evidence.is_doubt_new = _NOT_FOLLOWED, True
            elif not evidence.running and (unheard := index.unheard(evidence.changed)):
                evidence.doubt = _only_unheard(unheard[0])
                evidence.is_doubt_new = all(map(facts.is_new, unheard))

    def verdicts(self) -> tuple[UnitProof, ...]:
        for evidence in self._evidence:
            inner = evidence.changed.new_inner_functions
            evidence.unrun_inside = [name for name, first in inner if first in self._unrun]
        return tuple(verdict_on(evidence, self._scope.keep) for evidence in self._evidence)

    def unrun(self) -> tuple[Excerpt, ...]:
        """The changed lines that no test runs, but for those of units whose lines cannot be seen."""
        statements = []
        for statement, evidence in self._unrun.items():
            if evidence.running or not (evidence.catch or evidence.doubt):
                statements.append(statement)
        return tuple(map(self._change.excerpt, statements))

    def _waiting(self) -> list[UnitEvidence]:
        return [evidence for evidence in self._measured if not evidence.catch]

    def _assign(self, index: UnitTests, facts: TestFacts, is_thorough: bool) -> Work:
        """The tests that each waiting unit is to meet. It also notes what they run."""
        self._unrun = {each: of for each, of in self._unrun.items() if not index.is_run(each)}
        work: list[tuple[UnitEvidence, Sequence[Test]]] = []
        for evidence in self._waiting():
            changed = evidence.changed
            is_data = changed.unit.kind is UnitKind.DATA_FILE
            ignored = facts.searching if is_data else ()
            tests = [test for test in index.reaching(changed) if test.nodeid not in ignored]
            evidence.running.update(dict.fromkeys(test.nodeid for test in tests))
            if not tests or changed.unit.kind is UnitKind.NAME:
                # What a test relies on is a guess from the source, so others get their turn.
                tests = [
                    *index.chosen(changed, tests, is_thorough),
                    *index.chosen(changed, index.may_reach(changed), is_thorough),
                ]
            else:
                tests = index.chosen(changed, tests, is_thorough)
            done = {*evidence.tests_tried, *ignored}
            fresh = {test.nodeid: test for test in tests if test.nodeid not in done}
            if fresh:
                work.append((evidence, list(fresh.values())))
        return work

    def _followed(self, suite: Record) -> Record:
        """The suite's record, with the lines of every test that may meet what is in doubt."""
        executor, change = self._executor, self._change
        waiting = [each.changed.unit for each in (*self._waiting(), *self._unrun.values())]
        for_pytest = [unit for unit in waiting if not change.runs_on_node(unit.path)]
        record = suite
        if for_pytest and change.is_for_pytest and not self._scope.is_followed:
            again = self._follow_pytest(for_pytest)
            on_node = {n: test for n, test in suite.tests.items() if executor.is_on_node(n)}
            record = replace(again, tests={**again.tests, **on_node})
        if executor.node and any(change.is_script(unit.path) for unit in waiting):
            record = executor.node.following_the_change(record)
        return record

    def _follow_pytest(self, waiting: Sequence[Unit]) -> Record:
        executor = self._executor
        executor.reset_for_user()
        executor.runner.announce("Running the suite again, to see which tests run the changed code")
        request = following_all(executor.request)
        # What a test relies on, or has read earlier, takes all its lines to tell.
        if all(unit.kind is UnitKind.FUNCTION for unit in waiting):
            request["only_lines_of"] = sorted({unit.path for unit in waiting})
        return executor.runner.pytest(request).record

    def _try_commands(self, evidence: UnitEvidence) -> None:
        """A command that proves a criterion vouches for a unit that it fails without."""
        variant = revert_of(self._change, evidence.changed) if self._scope.commands else None
        if variant is None:
            return
        for command in self._scope.commands:
            runs = self._executor.sandboxed(command)
            first = runs.variant(variant).run
            if first.status == 0 or first.denials or not runs.first_control.is_whole:
                continue
            if not runs.variant(variant).is_whole and runs.control().is_whole:
                evidence.catch = Catch("a `run:` command", Fault.PUT_BACK, is_new=True)
                return


def _of(group: Sequence[Test], work: Work) -> Work:
    """The work that is left for these tests of one runner."""
    nodeids, found = {test.nodeid for test in group}, []
    for evidence, tests in work:
        if not evidence.catch and (own := [test for test in tests if test.nodeid in nodeids]):
            found.append((evidence, own))
    return found


def _only_unheard(test: Test) -> Check:
    state = "is skipped" if test.outcome == "skipped" else "does not pass"
    name = test.nodeid.partition("[")[0]
    return Check(
        "unknown", f"only {name} reaches it, and that {state}", "Add a test that runs here."
    )
