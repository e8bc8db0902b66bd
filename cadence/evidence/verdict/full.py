"""All six checks: the judge's four, then the base and the mutants."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.failed_before import FailedBeforeCheck, base_files
from cadence.evidence.checks.inspector import PytestInspector
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.checks.sensitive import SensitiveCheck
from cadence.evidence.runs.base_run import BaseRun
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.repeats import Repeats
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.evidence.verdict.judge import UNTRIED, Judge, LinkedCriterion
from cadence.model.draft import Kind
from cadence.model.proof import Check, CriterionProof, TestProof
from cadence.model.record import Lines, Record, Test, row_ids

_POINTLESS = Check("not-run", "an earlier check is `no`")


def run_all_checks(
    cases: Sequence[LinkedCriterion], record: Record, scope: UserSelection, executor: Executor
) -> list[CriterionProof]:
    tests = {t.nodeid: t for case in cases for t in case.links.tests if t.outcome == "passed"}
    if not tests or record.ended_early:
        judge = Judge(PytestInspector(Analysis(executor.change, record)), record, scope)
        return [judge.conclude(case, judge.examine(case)) for case in cases]
    executor.runner.announce("Running the linked tests in a copy of the project")
    with ExitStack() as stack:
        base = BaseRun(
            executor, list(tests), base_files(executor.change, tests.values()), record, stack
        )
        # The control has the suite's code, so a row that it names otherwise has an unstable id.
        executor.plan["rows"] = row_ids(record, tests.values())
        variant_runner = VariantRunner(executor, list(tests), record, stack, base.end_forks)
        unstable = [test for test in variant_runner.control.tests.values() if test.has_unstable_id]
        executor.plan["rows"] = row_ids(record, unstable)
        if unstable:
            base.end_forks()  # They were collected before that was known.
        record, repeats = _merged(record, variant_runner.control), Repeats(variant_runner)
        analysis = Analysis(executor.change, record)
        judge = Judge(PytestInspector(analysis), record, scope)
        executor.runner.announce("Running the linked tests on the base")
        base.run(variant_runner, repeats)
        before = FailedBeforeCheck(analysis, variant_runner, base)
        mutator = SensitiveCheck(
            analysis, before, variant_runner, repeats, executor.runner.announce
        )
        rounds = [
            _PendingCriterion(case, judge, record, variant_runner, before, mutator)
            for case in cases
        ]
        for each in rounds:
            each.try_mutants()
        variant_runner.look_for_leaks()
        return [each.finish() for each in rounds]


class _PendingCriterion:
    """One criterion. All are enrolled before any is finished, so that they share mutants."""

    def __init__(
        self,
        case: LinkedCriterion,
        judge: Judge,
        record: Record,
        variant_runner: VariantRunner,
        before: FailedBeforeCheck,
        mutator: SensitiveCheck,
    ) -> None:
        self._case, self._judge, self._variant_runner, self._mutator = (
            case,
            judge,
            variant_runner,
            mutator,
        )
        kind = case.criterion.kind
        self._proofs = [
            _with_base(proof, record.tests[proof.nodeid], kind, variant_runner, before)
            if proof.outcome == "passed"
            else proof
            for proof in judge.examine(case)
        ]
        hopeful = [record.tests[p.nodeid] for p in self._proofs if p.checks["sensitive"] is UNTRIED]
        self._chosen = mutator.enrol(hopeful, kind)

    def try_mutants(self) -> None:
        criterion = self._case.criterion
        self._found = self._mutator.judge(criterion.id, self._chosen, criterion.kind)

    def finish(self) -> CriterionProof:
        found, proofs, warnings = self._found, [], []
        for proof in self._proofs:
            check = found.checks.get(proof.nodeid, proof.checks["sensitive"])
            if self._variant_runner.is_spoiled(proof.nodeid):
                # Whatever the verdict, the user's own pytest may now fail.
                leak = doubts.leaked(self._variant_runner.state)
                warnings.append(f"{proof.nodeid}: {leak.reason}. {leak.next_step}")
                check = leak
            proofs.append(replace(proof, checks={**proof.checks, "sensitive": check}))
        concluded = self._judge.conclude(self._case, proofs)
        is_said = concluded.shortfall and "reset" in concluded.shortfall[1].next_step
        return replace(
            concluded,
            survivors=tuple(found.survivors),
            mutants=found.tried,
            warnings=(*concluded.warnings, *([] if is_said else warnings[:1])),
        )


def _with_base(
    proof: TestProof,
    test: Test,
    kind: Kind,
    variant_runner: VariantRunner,
    before: FailedBeforeCheck,
) -> TestProof:
    checks = {**proof.checks, "failed_before": before.check(test, kind)}
    if doubt := variant_runner.doubt(test.nodeid):
        # Unless the suite was traced, only the control could have shown what the test runs.
        unseen = () if test.lines else ("asserted", "exercised")
        return replace(proof, checks=checks | dict.fromkeys((*unseen, "sensitive"), doubt))
    if kind != "keep" and not checks["exercised"].holds:
        if before.sees_the_product_differ(test):
            checks["exercised"] = Check("yes", "what it gets from the product differs on the base")
        elif checks["failed_before"] == doubts.migrated(variant_runner.state):
            checks["exercised"] = checks["failed_before"]  # A migration runs once for a database.
    is_refused = any(check.result == "no" for check in checks.values())
    return replace(proof, checks={**checks, "sensitive": _POINTLESS if is_refused else UNTRIED})


def _merged(record: Record, control: Record) -> Record:
    """Alone, a test also runs what an earlier test had cached for it."""
    tests = dict(record.tests)
    for nodeid, alone in control.tests.items():
        if (test := tests.get(nodeid)) and alone.outcome == "passed":
            tests[nodeid] = replace(
                test,
                lines=_union(test.lines, alone.lines),
                own_lines=_union(test.own_lines, alone.own_lines),
                reads=test.reads | alone.reads,
                trace_gap=test.trace_gap or alone.trace_gap,
            )
    return replace(record, tests=tests, reads=(*record.reads, *control.reads))


def _union(one: Lines, two: Lines) -> Lines:
    return {path: one.get(path, frozenset()) | two.get(path, frozenset()) for path in {*one, *two}}
