"""The base's own tests: what they do on today's code, and on the base."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from cadence.evidence.change.diff import ChangedFile
from cadence.evidence.python.syntax.edits import only_adds_definitions, patches_on_import
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import PytestRunner
from cadence.model.record import Failure, Record, Test, Uncollected, row_ids
from cadence.sandbox.variant import Variant, VariantKind
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of

_DEPRECATIONS = {"DeprecationWarning", "PendingDeprecationWarning", "FutureWarning"}


class OldTests:
    def __init__(self, executor: Executor, run: SuiteRun) -> None:
        self._executor, self._change, self._now = executor, executor.change, run.record
        self.runner = PytestRunner(executor, run)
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
        self._executor.runner.announce("Running the old versions of edited tests")
        paths = [""] if self.is_whole else sorted(edited | heirs)
        return self._past_meant_warnings(
            self.runner.run(paths, Variant(VariantKind.REVERT, self._change.base_tests()))
        )

    def _past_meant_warnings(self, record: Record) -> Record:
        """Where warnings are errors, a deprecation stops an old test before its assertions."""
        found: list[Test | Uncollected] = [*record.tests.values(), *record.errors]
        stopped = {each.nodeid for each in found if self._is_a_meant_warning(each.failure)}
        if not stopped:
            return record
        paths = sorted({"" if each == "." else file_of(each) for each in stopped})
        again = self.runner.run(
            paths, Variant(VariantKind.REVERT, self._change.base_tests()), ["-W", "ignore"]
        )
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
        self._executor.runner.announce("Collecting the base's tests")
        return self.runner.run(None, Variant(VariantKind.REVERT, self._change.base_tests()))

    def listing_on_base(self, files: Sequence[str]) -> Record:
        """Those of these files, as the base's own code has pytest collect them. None is run."""
        self._executor.runner.announce("Collecting parameter sets on the base")
        return self.runner.run([f"{file}::" for file in files], self._base)  # These name no test.

    def on_base(self, selectors: Sequence[str]) -> Record:
        self._executor.runner.announce("Running the tests in doubt on the base")
        # Ids may differ at each collection. The replay had the base's test files, so its ids win.
        for record in (self._now, self.on_new_code):
            self.runner.rows_on_base |= row_ids(record, record.tests.values())
        return self.runner.run(selectors, self._base)

    @cached_property
    def _base(self) -> Variant:
        return Variant(VariantKind.BASE, self._change.base_files())
