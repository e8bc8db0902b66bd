"""The base's own tests: what they do on today's code, and on the base."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from cadence.evidence import doubts
from cadence.evidence.change import ChangedFile
from cadence.evidence.edits import only_adds_definitions, patches_on_import
from cadence.evidence.failures import gist
from cadence.evidence.inventory import body_digest
from cadence.evidence.lab import Lab
from cadence.evidence.plans import narrowed
from cadence.model.proof import YES, Check
from cadence.model.record import Failure, Record, Test, Uncollected, file_of
from cadence.sandbox.conditions import MOST_WIDENINGS, Conditions
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL, TestRun, Variant
from cadence.workspace.runner import Run

if TYPE_CHECKING:
    from cadence_pytest_plugin.plan import Plan

_DEPRECATIONS = {"DeprecationWarning", "PendingDeprecationWarning", "FutureWarning"}
_FAILING = ("failed", "crashed", "rewritten", "not-run")


class OldTests:
    def __init__(self, lab: Lab, run: Run) -> None:
        self._lab, self._change, self._now = lab, lab.change, run.record
        self._seconds = 60 + 5 * max(run.seconds, run.record.cpu_seconds)
        self._services_of_base: set[str] = set()
        self._learnt: set[tuple[str, ...]] = set()
        self._edited = [file for file in self._change.tests if not self._only_adds(file)]
        self.is_whole = any(not self.is_module(f.path) or self._patches(f) for f in self._edited)
        """Whether the edits could affect any test: a conftest, a helper, data or configuration."""

    def is_module(self, path: str) -> bool:
        return self._change.layout.is_test_module(path) or path in self._collected_files

    @cached_property
    def _collected_files(self) -> set[str]:
        return {file_of(nodeid) for nodeid in self._now.tests}

    def _patches(self, file: ChangedFile) -> bool:
        return file.is_python and any(map(patches_on_import, self._change.edits(file.path).changed))

    def _only_adds(self, file: ChangedFile) -> bool:
        if self._patches(file):
            return False
        is_heard_by_pytest = file.role == "config" or file.path.endswith("conftest.py")
        if file.old is None and not is_heard_by_pytest:
            return True
        versions = (self._change.before(file.path), self._change.now(file.path))
        return file.is_python and file.new is not None and only_adds_definitions(*versions)

    @cached_property
    def on_new_code(self) -> Record:
        """The old versions of the edited test files."""
        edited = {file.path for file in self._edited}
        if not edited:
            return Record()
        heirs = {file_of(test.nodeid) for test in self._now.tests.values() if test.path in edited}
        self._lab.runner.announce("Running the old versions of edited tests")
        paths = [""] if self.is_whole else sorted(edited | heirs)
        return self._past_meant_warnings(self._run(paths, Variant(self._change.base_tests())))

    def _past_meant_warnings(self, record: Record) -> Record:
        """Where warnings are errors, a deprecation stops an old test before its assertions."""
        found: list[Test | Uncollected] = [*record.tests.values(), *record.errors]
        stopped = {each.nodeid for each in found if self._is_a_meant_warning(each.failure)}
        if not stopped:
            return record
        paths = sorted({"" if each == "." else file_of(each) for each in stopped})
        again = self._run(paths, Variant(self._change.base_tests()), ["-W", "ignore"])
        kept = {name: test for name, test in record.tests.items() if name not in stopped}
        errors = (each for each in record.uncollected if each.nodeid not in stopped)
        uncollected = (*errors, *again.uncollected)
        return replace(
            again, tests={**record.tests, **again.tests, **kept}, uncollected=uncollected
        )

    def _is_a_meant_warning(self, failure: Failure | None) -> bool:
        kinds = failure.kinds if failure else ()
        is_new = "Warning" in kinds and self._change.introduces(kinds[0])
        return is_new or not _DEPRECATIONS.isdisjoint(kinds)

    def listing(self) -> Record:
        """All of them, collected and not run."""
        self._lab.runner.announce("Collecting the base's tests")
        return self._run(None, Variant(self._change.base_tests()))

    def on_base(self, selectors: Sequence[str]) -> Record:
        self._lab.runner.announce("Running the tests in doubt on the base")
        return self._run(selectors, Variant(self._change.base_files(), has_base_code=True))

    def excuse(self, old: Test, now: Test) -> Check:
        """Whether a test's failure on the base excuses its failure today."""
        is_alike = gist(old.failure) == gist(now.failure)
        # The same failure is no coincidence, unless a new schema brings it about on both sides.
        if self.state and (self._lab.has_migration or old.failed_in_setup or not is_alike):
            return doubts.stale(self.state)
        if old.failed_in_setup and not (is_alike and now.failed_in_setup):
            return doubts.not_set_up(str(old.failure))
        if is_alike:
            return YES
        if old.denials:
            return doubts.denied(old.denials[0], "on the base")
        # It fails in another way there, which may be the copy's doing and not the base's.
        copied = self._today_in_copy.tests.get(now.nodeid)
        if copied and gist(copied.failure) == gist(old.failure):
            return doubts.failed_control(str(old.failure), copied.denials, "")
        return YES

    def excuses_uncollected(self, old: Uncollected, now: Uncollected) -> bool:
        """The same, for a file that cannot be collected."""
        is_alike = gist(old.failure) == gist(now.failure)
        if self.state or is_alike:
            return is_alike and not (self.state and self._lab.has_migration)
        copied = (each for each in self._today_in_copy.errors if each.nodeid == now.nodeid)
        return all(gist(each.failure) != gist(old.failure) for each in copied)

    @property
    def state(self) -> str:
        """What the base's tests used that nothing resets, or an empty string."""
        return self._lab.sandbox.unreset_state(self._services_of_base)

    @cached_property
    def _today_in_copy(self) -> Record:
        red = (test for test in self._now.tests.values() if test.outcome in _FAILING)
        return self._run(
            sorted({*(file_of(test.nodeid) for test in red), *_files_in_error(self._now)}), CONTROL
        )

    def _run(
        self, selectors: Sequence[str] | None, variant: Variant, args: Sequence[str] = ()
    ) -> Record:
        """These runs have no control, so a test counts as passed if it passes in any conditions.

        They are compared with the suite, and so start with the real HOME, as that did. But the
        suite may have left its state there, so the base and any run that writes there also get
        an empty one.
        """
        first = Conditions(real_home=True)
        record, was_denied = self._run_widening(selectors, variant, first, args)
        is_unexplained = self._fails_otherwise(record, but_edited=not variant.has_base_code)
        others = []
        if was_denied or (variant.has_base_code and is_unexplained):
            others.append(Conditions())
        if is_unexplained and self._lab.sandbox.leaves_files_out:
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
            wider = self._lab.sandbox.widened(conditions, run.denials)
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
        plan: Plan = {
            **narrowed(self._lab.plan, (), selectors or ()),
            "suite": True,
            "lenient": True,
        }
        if selectors and "" in selectors:
            plan["files"] = []
        run = self._lab.sandbox.pytest(plan, variant, conditions, Limits(self._seconds), args)
        if variant.has_base_code:
            self._services_of_base |= run.services
        return run

    def _short(self, record: Record) -> list[str]:
        """The files whose tests may have done worse for being in the sandbox. "" stands for all."""
        if record.ended_early and not record.tests:
            return [""]
        found = _files_in_error(record)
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
        sandbox = self._lab.sandbox
        # Today's versions of their files, or else the whole suite.
        for selectors in (tuple(short), ("",)):
            if denied and denied.isdisjoint(sandbox.reachable) and selectors not in self._learnt:
                self._learnt.add(selectors)
                self._run_once(selectors, CONTROL, Conditions(real_home=True))
        return not denied.isdisjoint(sandbox.reachable)


def _files_in_error(record: Record) -> set[str]:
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
