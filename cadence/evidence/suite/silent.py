"""New tests that assert nothing. They add to the count of tests, and guard nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.checks.wording import shown
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.links.linker import Links
from cadence.evidence.runs.executor import Executor
from cadence.evidence.verdict.full import run_all_checks
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.draft import Criterion
from cadence.model.proof import CriterionProof, Problem, TestProof
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

_ASSERT = "Assert on the result with the value that you expect, or delete the test."


def silent_tests(
    executor: Executor, now: Record, proofs: Sequence[CriterionProof]
) -> list[Problem]:
    """A problem for each new test whose `asserted` is `no`, even if it belongs to no criterion.

    That check has already excused a test for which not raising is the whole result. A criterion
    that is refused for it needs no second refusal.
    """
    new = _new_functions(executor.change, now)
    judged = _by_function(proofs)
    unlinked = []
    for name, tests in new.items():
        if name not in judged and not executor.change.language(tests[0].path).plainly_asserts(
            tests[0]
        ):
            unlinked.append(LinkedCriterion(Criterion(name, name, kind="keep"), Links(tests)))
    if unlinked:
        judged |= _by_function(run_all_checks(unlinked, now, UserSelection(), executor).criteria)
    refused = [proof for proof in proofs if proof.checks["asserted"].result == "no"]
    named_already = _by_function(proof for proof in refused if proof.criterion.id.startswith("AC-"))
    problems = []
    for name in new:
        checks = [
            test.checks["asserted"] for test in judged.get(name, ()) if test.outcome == "passed"
        ]
        if checks and all(check.result == "no" for check in checks) and name not in named_already:
            problems.append(
                Problem(f"{shown(name)} is new, and checks nothing: {checks[0].reason}.", _ASSERT)
            )
    return problems


def _new_functions(change: Change, now: Record) -> dict[str, list[Test]]:
    """The passing tests that the base had neither by their name nor, anywhere, by their body."""
    old_bodies: set[str] = set()
    for file in change.tests:
        if change.is_code(file.path):
            old = change.language(file.path).defined_tests(change.old_code(file.path))
            old_bodies.update(test.statement.digest for test in old)
    found = defaultdict(list)
    for test in now.tests.values():
        if test.outcome != "passed" or test.kind != "function" or test.path not in change.files:
            continue
        written = change.definition(test)
        is_old = change.old_definition(test) or body_digest(written) in old_bodies
        if written and not is_old:
            found[function_of(test.nodeid)].append(test)
    return found


def _by_function(proofs: Iterable[CriterionProof]) -> dict[str, list[TestProof]]:
    found = defaultdict(list)
    for proof in proofs:
        for test in proof.tests:
            found[function_of(test.nodeid)].append(test)
    return dict(found)
