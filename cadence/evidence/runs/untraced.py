"""Makes sure that no test is held against the work only because we traced it."""

from dataclasses import replace

from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import PytestRunner
from cadence.model.record import Record
from cadence.sandbox.variant import CONTROL
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of

_MOST_FAILURES = 10
"""More than these are the work's doing, and the answer should not wait for further runs."""


def without_failures_from_tracing(executor: Executor, traced: SuiteRun) -> SuiteRun:
    """The run, where a test that passes without tracing counts as passed on a rerun.

    Tracing slows a test, and one with a time limit may then fail. It must pass without in a clean
    copy, since the first run may have left what it needs, and in the user's tree, since the tree
    itself may be what fails it. Both are runs of the whole suite, since another test may be too.
    Most failures are real, so a run of just their files comes first.
    """
    record = traced.record
    failed = {nodeid for nodeid in _failed(record) if not executor.is_on_node(nodeid)}  # Untraced.
    if not 0 < len(failed) <= _MOST_FAILURES or record.ended_early:
        return traced
    executor.runner.announce("Running the tests that failed again, without tracing")
    in_copy, hopeful = PytestRunner(executor, traced), failed
    for selectors in (sorted(set(map(file_of, failed))), [""]):
        hopeful = hopeful & _passed(in_copy.run_together(CONTROL, selectors))
        # A server that nothing resets has kept what the first run left.
        if not hopeful or executor.sandbox.has_unreset_state:
            return traced
    executor.reset_for_user()
    again = executor.runner.pytest({**executor.request, "suite": True}).record
    cleared = hopeful & _passed(again)
    # Where tests run in a random order, one fault may fail another test in each run.
    has_moved = bool(_failed(again) - failed)
    if not cleared or has_moved or again.ended_early:
        return traced
    tests = dict(record.tests)
    for nodeid in cleared:
        tests[nodeid] = replace(tests[nodeid], outcome="rerun")
    is_green = all(test.outcome != "failed" for test in tests.values())
    if is_green and not record.errors and not again.has_unexplained_status:
        record = replace(record, status=0, final_status=0)
    return replace(traced, record=replace(record, tests=tests))


def _passed(record: Record) -> set[str]:
    return {nodeid for nodeid, test in record.tests.items() if test.outcome == "passed"}


def _failed(record: Record) -> set[str]:
    return {nodeid for nodeid, test in record.tests.items() if test.outcome == "failed"}
