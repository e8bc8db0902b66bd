"""The part of the suite check that needs the criteria's proofs: tests that check too little."""

from collections.abc import Sequence
from dataclasses import replace

from cadence.evidence.runs.executor import Executor
from cadence.evidence.suite.pytest_suite import PytestSuite
from cadence.evidence.suite.silent import silent_tests
from cadence.evidence.suite.weakened import Edit, WeakenedTests
from cadence.model.proof import CriterionProof, Suite
from cadence_pytest_plugin.protocol.nodeid import function_of


def with_weak_tests(
    suite: Suite, facts: PytestSuite, executor: Executor, proofs: Sequence[CriterionProof]
) -> Suite:
    """The suite, with a problem for each test that was weakened, or is new and checks nothing."""
    if facts.now.ended_early:
        return suite
    sensitive = set()
    for proof in proofs:
        for test in proof.tests:
            if test.checks["sensitive"].result == "yes":
                sensitive.add(function_of(test.nodeid))
    edits = []
    for old, current in facts.reworded():
        name = function_of(current.nodeid)
        if not any(
            problem.message.startswith(f"{facts.wording.test(name)} ") for problem in suite.problems
        ):
            edits.append(Edit(old, current))
    record = suite.without_known_errors(facts.now)
    weakened = WeakenedTests(executor, record).problems(edits, sensitive)
    return replace(
        suite, problems=(*suite.problems, *weakened, *silent_tests(executor, record, proofs))
    )
