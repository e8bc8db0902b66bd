"""All six checks: the judge's four, then the base and the mutants.

This is where running and judging meet. It has the linked tests run on the control, on the base and
on mutants, in that order, and hands each run's results to the checks.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.failed_before import FailedBeforeCheck
from cadence.evidence.checks.inspector import PytestInspector
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.results.control import ControlResults
from cadence.evidence.runs.base_run import BaseRun, PreparedBase, prepare_base
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.repeats import Repeats
from cadence.evidence.runs.variant_runner import VariantRunner, run_control
from cadence.evidence.verdict.judge import UNTRIED, Judge, LinkedCriterion
from cadence.evidence.verdict.mutation import MutationLoop, Sensitivity
from cadence.model.draft import Kind
from cadence.model.proof import Check, CriterionProof, TestProof
from cadence.model.record import Lines, Record, Test, row_ids

_POINTLESS = Check("not-run", "an earlier check is `no`")


def run_all_checks(
    cases: Sequence[LinkedCriterion], record: Record, scope: UserSelection, executor: Executor
) -> list[CriterionProof]:
    """The proof of each criterion. `record` is of the suite's run in the user's tree."""
    tests = _passing_tests(cases)
    if not tests or record.ended_early:
        judge = Judge(PytestInspector(Analysis(executor.change, record)), record, scope)
        return [judge.judge(case) for case in cases]
    announce = executor.runner.announce
    with ExitStack() as stack:
        announce("Running the linked tests in a copy of the project")
        base = prepare_base(executor, tests, record, stack)
        runner = _run_control(executor, tests, record, base, stack)
        repeats, control = Repeats(runner), runner.control
        merged = _with_lines_of_control(record, control.record)
        analysis = Analysis(executor.change, merged)
        judge = Judge(PytestInspector(analysis), merged, scope)

        announce("Running the linked tests on the base")
        on_base = BaseRun(executor, base, runner, repeats, record).run()
        before = FailedBeforeCheck(analysis, control, on_base)

        loop = MutationLoop(analysis, before, runner, repeats, announce)
        examined, selections = [], []
        for case in cases:
            proofs, hopeful = _examine_with_base(case, judge, merged, control, before)
            examined.append(proofs)
            selections.append(loop.select_tests(case.criterion, hopeful))
        measured = [loop.measure(selection) for selection in selections]
        runner.look_for_leaks()

        concluded = []
        for case, proofs, sensitivity in zip(cases, examined, measured, strict=True):
            concluded.append(_conclude(case, proofs, sensitivity, judge, runner))
        return concluded


def _passing_tests(cases: Sequence[LinkedCriterion]) -> list[Test]:
    """The linked tests that passed in the suite, each once."""
    tests = {}
    for case in cases:
        for test in case.links.tests:
            if test.outcome == "passed":
                tests[test.nodeid] = test
    return list(tests.values())


def _run_control(
    executor: Executor, tests: list[Test], suite: Record, base: PreparedBase, stack: ExitStack
) -> VariantRunner:
    """Run the control, and tell later runs which ids to give parameter sets whose own ids vary."""
    # The control has the suite's code, so a parameter set that it names otherwise is unstable.
    executor.request["rows"] = row_ids(suite, tests)
    runner = run_control(executor, [test.nodeid for test in tests], suite, stack, base.end_forks)
    unstable = [test for test in runner.control.record.tests.values() if test.has_unstable_id]
    executor.request["rows"] = row_ids(suite, unstable)
    if unstable:
        base.end_forks()  # They collected the tests before that was known.
    return runner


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
                lines=_union(test.lines, alone.lines),
                own_lines=_union(test.own_lines, alone.own_lines),
                reads=test.reads | alone.reads,
                trace_gap=test.trace_gap or alone.trace_gap,
            )
    return replace(suite, tests=tests, reads=(*suite.reads, *control.reads))


def _union(one: Lines, two: Lines) -> Lines:
    return {path: one.get(path, frozenset()) | two.get(path, frozenset()) for path in {*one, *two}}


def _examine_with_base(
    case: LinkedCriterion,
    judge: Judge,
    record: Record,
    control: ControlResults,
    before: FailedBeforeCheck,
) -> tuple[list[TestProof], list[Test]]:
    """Each test's proof with all checks but `sensitive`, and the tests that mutants may yet prove."""
    proofs, hopeful = [], []
    for proof in judge.examine(case):
        if proof.outcome != "passed":
            proofs.append(proof)
            continue
        test = record.tests[proof.nodeid]
        checks = _checks_with_base(proof, test, case.criterion.kind, control, before)
        if obstacle := control.obstacle(test.nodeid):
            checks["sensitive"] = doubts.explain(obstacle)
        elif any(check.result == "no" for check in checks.values()):
            checks["sensitive"] = _POINTLESS
        else:
            checks["sensitive"] = UNTRIED
            hopeful.append(test)
        proofs.append(replace(proof, checks=checks))
    return proofs, hopeful


def _checks_with_base(
    proof: TestProof, test: Test, kind: Kind, control: ControlResults, before: FailedBeforeCheck
) -> dict[str, Check]:
    """The test's checks with `failed_before`, and with the others as the sandbox's runs correct them."""
    checks = {**proof.checks, "failed_before": before.check(test, kind)}
    if obstacle := control.obstacle(test.nodeid):
        if not test.lines:
            # The suite was not traced, so only the control could have shown what the test runs.
            checks["asserted"] = checks["exercised"] = doubts.explain(obstacle)
    elif kind != "keep" and not checks["exercised"].holds:
        if before.sees_the_product_differ(test):
            checks["exercised"] = Check("yes", "what it gets from the product differs on the base")
        elif checks["failed_before"] == doubts.migrated(control.state):
            # A migration runs once for a database, so the test may depend on one that it never ran.
            checks["exercised"] = checks["failed_before"]
    return checks


def _conclude(
    case: LinkedCriterion,
    proofs: Sequence[TestProof],
    sensitivity: Sensitivity,
    judge: Judge,
    runner: VariantRunner,
) -> CriterionProof:
    """The criterion's proof, with `sensitive` and the survivors."""
    leak = doubts.leaked(runner.control.state)
    finished, spoiled = [], []
    for proof in proofs:
        check = sensitivity.checks.get(proof.nodeid, proof.checks["sensitive"])
        if runner.is_spoiled(proof.nodeid):
            spoiled.append(proof.nodeid)
            check = leak
        finished.append(replace(proof, checks={**proof.checks, "sensitive": check}))
    concluded = judge.conclude(case, finished)
    warnings = list(concluded.warnings)
    names_reset = concluded.shortfall and "reset" in concluded.shortfall[1].next_step
    if spoiled and not names_reset:
        # Whatever the verdict, the user's own pytest may now fail.
        warnings.append(f"{spoiled[0]}: {leak.reason}. {leak.next_step}")
    return replace(
        concluded,
        survivors=tuple(sensitivity.survivors),
        mutants=sensitivity.mutants_tried,
        warnings=tuple(warnings),
    )
