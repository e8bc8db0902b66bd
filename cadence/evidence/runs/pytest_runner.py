"""Runs of old tests in the sandbox. No control shows what they need, so they find that out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cadence.evidence.python.testing.defined_tests import body_digest
from cadence.evidence.python.testing.failures import gist
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.model.record import Record, Test, Uncollected
from cadence.sandbox.conditions import MOST_WIDENINGS, Conditions
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, TestRun, Variant
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


class PytestRunner:
    def __init__(self, executor: Executor, suite: SuiteRun) -> None:
        self._executor, self._change, self._now = executor, executor.change, suite.record
        self._seconds = 60 + 5 * max(suite.seconds, suite.record.cpu_seconds)
        self._services_of_base: set[str] = set()
        self._learnt: set[tuple[str, ...]] = set()
        self.rows_on_base: dict[str, list[str]] = {}
        """The ids that the base's rows go by, where pytest gives them others there."""

    @property
    def state(self) -> str:
        """What the base's tests used that nothing resets, or an empty string."""
        return self._executor.sandbox.unreset_state(self._services_of_base)

    def run(
        self, selectors: Sequence[str] | None, variant: Variant, args: Sequence[str] = ()
    ) -> Record:
        """A test counts as passed if it passes in any conditions.

        These runs are compared with the suite, and so start with the real HOME, as that did. But the
        suite may have left its state there, so the base and any run that writes there also get
        an empty one.
        """
        first = Conditions(real_home=True)
        record, was_denied = self._run_widening(selectors, variant, first, args)
        is_unexplained = self._fails_otherwise(record, but_edited=not variant.has_base_code)
        others = []
        if was_denied or (variant.has_base_code and is_unexplained):
            others.append(Conditions())
        if is_unexplained and self._executor.sandbox.leaves_files_out:
            others.append(replace(first, all_ignored=True))
        for conditions in others:
            if short := self._short(record):
                again, _ = self._run_widening(_only(short, selectors), variant, conditions, args)
                record = _better_of(record, again, short)
        return record

    def _run_widening(
        self,
        selectors: Sequence[str] | None,
        variant: Variant,
        conditions: Conditions,
        args: Sequence[str],
    ) -> tuple[Record, bool]:
        """Run again while a denial can be lifted without harm. Also says if there was any."""
        run = self._run_once(selectors, variant, conditions, args)
        record, was_denied = run.record, bool(run.denials)
        for _ in range(MOST_WIDENINGS):
            if not (short := self._short(run.record)):
                break
            wider = self._executor.sandbox.widened(conditions, run.denials)
            has_learnt = not variant.is_control and self._learn_addresses(run, short)
            if not (wider or has_learnt):
                break
            conditions = wider or conditions
            run = self._run_once(_only(short, selectors), variant, conditions, args)
            record = _better_of(record, run.record, short)
        return record, was_denied

    def _fails_otherwise(self, record: Record, but_edited: bool) -> bool:
        """Whether anything fails here that does not fail in the same words in the suite."""
        names = (nodeid for nodeid, _ in _failures(record) - _failures(self._now))
        return any(not (but_edited and self._is_edited(record.tests.get(n))) for n in names)

    def _is_edited(self, test: Test | None) -> bool:
        if test is None:
            return False
        versions = (self._change.before(test.path), self._change.now(test.path))
        return len({body_digest(each.definitions.get(test.name)) for each in versions}) > 1

    def _run_once(
        self,
        selectors: Sequence[str] | None,
        variant: Variant,
        conditions: Conditions,
        args: Sequence[str] = (),
    ) -> TestRun:
        """With no selectors, all the tests are collected and none is run."""
        plan: RunRequest = {
            **only_these(self._executor.plan, (), selectors or ()),
            "suite": True,
            "stub_missing_names": True,
            "rows": self.rows_on_base if variant.has_base_code else {},
        }
        if selectors and "" in selectors:
            plan["files"] = []
        run = self._executor.sandbox.pytest(plan, variant, conditions, Limits(self._seconds), args)
        if variant.has_base_code:
            self._services_of_base |= run.services
        return run

    def _short(self, record: Record) -> list[str]:
        """The files whose tests may have done worse for being in the sandbox. "" stands for all."""
        if record.ended_early and not record.tests:
            return [""]
        found = files_in_error(record)
        skipped_today = {each.nodeid for each in self._now.uncollected}
        found |= {each.nodeid for each in record.uncollected if each.skipped} - skipped_today
        for nodeid, test in record.tests.items():
            today = self._now.tests.get(nodeid)
            is_newly_skipped = test.outcome == "skipped" and not (
                today and today.outcome == "skipped"
            )
            if test.outcome == "failed" or is_newly_skipped:
                found.add(file_of(nodeid))
        return sorted(found)

    def _learn_addresses(self, run: TestRun, short: list[str]) -> bool:
        """Old tests may reach the servers that today's do. Returns whether that is news."""
        denied = {each.target for each in run.denials if each.action == "reach"}
        sandbox = self._executor.sandbox
        # Today's versions of their files, or else the whole suite.
        for selectors in (tuple(short), ("",)):
            if denied and denied.isdisjoint(sandbox.reachable) and selectors not in self._learnt:
                self._learnt.add(selectors)
                self._run_once(selectors, CONTROL, Conditions(real_home=True))
        return not denied.isdisjoint(sandbox.reachable)


def files_in_error(record: Record) -> set[str]:
    return {"" if each.nodeid == "." else file_of(each.nodeid) for each in record.errors}


def _failures(record: Record) -> set[tuple[str, str]]:
    failed = (test for test in record.tests.values() if test.outcome == "failed")
    found: list[Test | Uncollected] = [*failed, *record.errors]
    return {(each.nodeid, gist(each.failure)) for each in found}


def _only(files: list[str], selectors: Sequence[str] | None) -> Sequence[str] | None:
    return selectors if selectors is None or "" in files else files


def _better_of(first: Record, second: Record, files: Sequence[str]) -> Record:
    """The second run repeated these files. A test counts as passed if it passed in either."""
    if second.ended_early and not second.tests and not first.ended_early:
        return first
    passed = {nodeid: test for nodeid, test in first.tests.items() if test.outcome == "passed"}
    again = {nodeid: test for nodeid, test in second.tests.items() if test.outcome != "not-run"}
    tests = {**second.tests, **first.tests, **again, **passed}
    others = (each for each in first.uncollected if file_of(each.nodeid) not in files)
    uncollected = (*(() if "" in files else others), *second.uncollected)
    return replace(second if "" in files else first, tests=tests, uncollected=uncollected)
