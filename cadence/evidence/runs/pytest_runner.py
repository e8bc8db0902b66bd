"""The `TestRunner` for pytest: runs any tests on any variant, in the sandbox."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cadence.evidence.language.syntax import body_digest
from cadence.evidence.python.testing.failures import gist
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.protocol import TestRunner
from cadence.evidence.runs.requests import only_these
from cadence.model.record import Record, Test
from cadence.sandbox.conditions import MOST_WIDENINGS, Conditions
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, TestRun, Variant
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


class PytestRunner(TestRunner):
    """Runs tests that have no control, such as the base's own.

    No passing run shows what those tests need of the sandbox, so each run finds that out: the files
    that did worse than in the suite run again in wider conditions. A test counts as passed if it
    passes in any. The linked tests do have a control, and `VariantRunner` runs them.
    """

    def __init__(self, executor: Executor, suite: SuiteRun) -> None:
        self._executor = executor
        self._change = executor.change
        self._now = suite.record
        # A copy is slower than the tree, since its caches are cold and it may share the cores.
        self._seconds = 60 + 5 * max(suite.seconds, suite.record.cpu_seconds)
        self._services_of_base: set[str] = set()
        self._controls_made: set[tuple[str, ...]] = set()
        self.ids_on_base: dict[str, list[str]] = {}
        """The ids that the base's parameter sets go by, where pytest gives them others there."""

    @property
    def state(self) -> str:
        """What the base's tests used that nothing resets, or an empty string."""
        return self._executor.sandbox.unreset_state(self._services_of_base)

    def run(
        self, variant: Variant, tests: Sequence[str] | None, args: Sequence[str] = ()
    ) -> Record:
        """Each test's best result. With None for `tests`, all are collected and none is run.

        These runs are compared with the suite, and so start with the real HOME, as that did. But the
        suite may have left its state there, so the base and any run that writes there also get
        an empty one.
        """
        first = Conditions(real_home=True)
        record, was_denied = self._run_widening(variant, tests, first, args)
        is_unexplained = self._fails_otherwise(record, ignoring_edited=not variant.has_base_code)
        others = []
        if was_denied or (variant.has_base_code and is_unexplained):
            others.append(Conditions())
        if is_unexplained and self._executor.sandbox.leaves_files_out:
            others.append(replace(first, all_ignored=True))
        for conditions in others:
            if files := self._files_in_doubt(record):
                again, _ = self._run_widening(variant, _narrowed(tests, files), conditions, args)
                record = _better_of(record, again, files)
        return record

    def run_together(self, variant: Variant, tests: Sequence[str]) -> Record:
        """One run of all these tests, with an empty HOME.

        Unlike `run`, it never repeats just some files, which would spare them their neighbours.
        """
        conditions = Conditions()
        run = self._run_once(variant, tests, conditions)
        for _ in range(MOST_WIDENINGS):
            wider = self._executor.sandbox.widened(conditions, run.denials)
            if wider is None:
                break
            conditions = wider
            run = self._run_once(variant, tests, conditions)
        return run.record

    def _run_widening(
        self,
        variant: Variant,
        tests: Sequence[str] | None,
        conditions: Conditions,
        args: Sequence[str],
    ) -> tuple[Record, bool]:
        """The record, and whether anything was denied. It runs again while a denial can be lifted."""
        run = self._run_once(variant, tests, conditions, args)
        record, was_denied = run.record, bool(run.denials)
        for _ in range(MOST_WIDENINGS):
            files = self._files_in_doubt(run.record)
            if not files:
                break
            wider = self._executor.sandbox.widened(conditions, run.denials)
            has_learnt = not variant.is_control and self._learn_addresses(run, files)
            if not (wider or has_learnt):
                break
            conditions = wider or conditions
            run = self._run_once(variant, _narrowed(tests, files), conditions, args)
            record = _better_of(record, run.record, files)
        return record, was_denied

    def _run_once(
        self,
        variant: Variant,
        tests: Sequence[str] | None,
        conditions: Conditions,
        args: Sequence[str] = (),
    ) -> TestRun:
        request: RunRequest = {
            **only_these(self._executor.request, (), tests or ()),
            "suite": True,
            "stub_missing_names": True,
            "rows": self.ids_on_base if variant.has_base_code else {},
        }
        if tests and "" in tests:
            request["files"] = []
        if examples := request.get("examples"):
            # Only those that were settled on the base are among its tests.
            old = [file for file in examples["files"] if self._change.before(file["path"]).data]
            request["examples"] = {**examples, "files": old}
        limits = Limits(self._seconds)
        run = self._executor.run_in_copy(request, variant, conditions, limits, args)
        if variant.has_base_code:
            self._services_of_base |= run.services
        return run

    def _fails_otherwise(self, record: Record, ignoring_edited: bool) -> bool:
        """Whether anything fails here that does not fail in the same words in the suite.

        The old version of an edited test may well fail on the new code, wherever it runs.
        """
        for nodeid, _ in _failures(record) - _failures(self._now):
            if not (ignoring_edited and self._is_edited(record.tests.get(nodeid))):
                return True
        return False

    def _is_edited(self, test: Test | None) -> bool:
        if test is None:
            return False
        before, today = self._change.old_definition(test), self._change.definition(test)
        return body_digest(before) != body_digest(today)

    def _files_in_doubt(self, record: Record) -> list[str]:
        """The files whose tests may have done worse for being in the sandbox. "" stands for all."""
        if record.ended_early and not record.tests:
            return [""]
        files = files_in_error(record)
        uncollected_today = {module.nodeid for module in self._now.uncollected}
        for module in record.uncollected:
            if module.skipped and module.nodeid not in uncollected_today:
                files.add(module.nodeid)
        for nodeid, test in record.tests.items():
            today = self._now.tests.get(nodeid)
            is_skipped_today = today is not None and today.outcome == "skipped"
            if test.outcome == "failed" or (test.outcome == "skipped" and not is_skipped_today):
                files.add(file_of(nodeid))
        return sorted(files)

    def _learn_addresses(self, run: TestRun, files: list[str]) -> bool:
        """Whether a server that was denied may now be reached, since today's tests reach it too.

        To find that out, today's versions of the files run as a control, or else the whole suite.
        """
        denied = {denial.target for denial in run.denials if denial.action == "reach"}
        sandbox = self._executor.sandbox
        for tests in (tuple(files), ("",)):
            if denied and denied.isdisjoint(sandbox.reachable) and tests not in self._controls_made:
                self._controls_made.add(tests)
                self._run_once(CONTROL, tests, Conditions(real_home=True))
        return not denied.isdisjoint(sandbox.reachable)


def files_in_error(record: Record) -> set[str]:
    """The files that could not be collected. "" stands for the whole project."""
    return {"" if error.nodeid == "." else file_of(error.nodeid) for error in record.errors}


def _failures(record: Record) -> set[tuple[str, str]]:
    """Each test or file that failed, with the gist of its failure."""
    found = {(error.nodeid, gist(error.failure)) for error in record.errors}
    for test in record.tests.values():
        if test.outcome == "failed":
            found.add((test.nodeid, gist(test.failure)))
    return found


def _narrowed(tests: Sequence[str] | None, files: list[str]) -> Sequence[str] | None:
    """What a second run selects: just these files, unless all are in doubt or none was run."""
    return tests if tests is None or "" in files else files


def _better_of(first: Record, second: Record, files: Sequence[str]) -> Record:
    """Two runs as one, of which the second repeated these files. A pass in either counts."""
    if second.ended_early and not second.tests and not first.ended_early:
        return first
    tests = dict(second.tests)
    for nodeid, test in first.tests.items():
        again = second.tests.get(nodeid)
        if again is None or again.outcome == "not-run" or test.outcome == "passed":
            tests[nodeid] = test
    if "" in files:
        return replace(second, tests=tests)
    others = [module for module in first.uncollected if file_of(module.nodeid) not in files]
    return replace(first, tests=tests, uncollected=(*others, *second.uncollected))
