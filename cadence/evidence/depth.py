"""All six checks: the judge's four, then the base and the mutants."""

from collections.abc import Sequence
from dataclasses import replace

from cadence.evidence.before import Before, base_files
from cadence.evidence.bench import open_bench
from cadence.evidence.judge import UNTRIED, Case, Judge
from cadence.evidence.lab import Lab
from cadence.evidence.outcomes import Scope
from cadence.evidence.sensitive import Mutator
from cadence.model.draft import Kind
from cadence.model.proof import Check, CriterionProof, TestProof
from cadence.model.record import Lines, Record, Test

_POINTLESS = Check("not-run", "an earlier check is `no`")


def judge_fully(
    cases: Sequence[Case], record: Record, scope: Scope, lab: Lab
) -> list[CriterionProof]:
    tests = {t.nodeid: t for case in cases for t in case.links.tests if t.outcome == "passed"}
    if not tests or record.ended_early:
        judge = Judge(lab.change, record, scope)
        return [judge.conclude(case, judge.examine(case)) for case in cases]
    lab.runner.announce("Running the linked tests in a copy of the project")
    with open_bench(lab, list(tests)) as bench:
        record = _merged(record, bench.control)
        judge = Judge(lab.change, record, scope)
        lab.runner.announce("Running the linked tests on the base")
        base = bench.on_base(base_files(lab.change, tests.values()))
        before = Before(judge.examiner, bench.control, base)
        mutator = Mutator(judge.examiner, before, bench, lab.runner.announce)
        rounds = [_Round(case, judge, record, before, mutator) for case in cases]
        return [each.finish() for each in rounds]


class _Round:
    """One criterion. All are enrolled before any is finished, so that they share mutants."""

    def __init__(
        self, case: Case, judge: Judge, record: Record, before: Before, mutator: Mutator
    ) -> None:
        self._case, self._judge, self._mutator = case, judge, mutator
        kind = case.criterion.kind
        self._proofs = [
            _with_base(proof, record.tests[proof.nodeid], kind, before)
            if proof.outcome == "passed"
            else proof
            for proof in judge.examine(case)
        ]
        hopeful = [record.tests[p.nodeid] for p in self._proofs if p.checks["sensitive"] is UNTRIED]
        self._chosen = mutator.enrol(hopeful, kind)

    def finish(self) -> CriterionProof:
        criterion = self._case.criterion
        found = self._mutator.judge(criterion.id, self._chosen, criterion.kind)
        proofs = [
            replace(proof, checks={**proof.checks, "sensitive": check})
            if (check := found.checks.get(proof.nodeid))
            else proof
            for proof in self._proofs
        ]
        concluded = self._judge.conclude(self._case, proofs)
        return replace(concluded, survivors=tuple(found.survivors), mutants=found.tried)


def _with_base(proof: TestProof, test: Test, kind: Kind, before: Before) -> TestProof:
    checks = {**proof.checks, "failed_before": before.check(test, kind)}
    if kind != "keep" and not checks["exercised"].holds and before.sees_the_product_differ(test):
        checks["exercised"] = Check("yes", "what it gets from the product differs on the base")
    if doubt := before.doubt_of_copy(test):
        checks["sensitive"] = doubt
    else:
        is_refused = any(check.result == "no" for check in checks.values())
        checks["sensitive"] = _POINTLESS if is_refused else UNTRIED
    return replace(proof, checks=checks)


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
                blind=test.blind or alone.blind,
            )
    return replace(record, tests=tests, reads=(*record.reads, *control.reads))


def _union(one: Lines, two: Lines) -> Lines:
    return {path: one.get(path, frozenset()) | two.get(path, frozenset()) for path in {*one, *two}}
