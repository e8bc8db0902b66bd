"""Runs of the base's own tests: on today's code, and on the base."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from cadence.evidence.change.diff import ChangedFile
from cadence.evidence.python.syntax.edits import patches_on_import
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import PytestRunner
from cadence.evidence.runs.requests import only_these
from cadence.evidence.runs.variant_runner import control_limits
from cadence.model.record import Failure, Record, Test, Uncollected, row_ids
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.variant import CONTROL, Variant, VariantKind
from cadence.workspace.node.packages import is_tool_settings
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

_DEPRECATIONS = {"DeprecationWarning", "PendingDeprecationWarning", "FutureWarning"}


class OldTests:
    """Chooses which of the base's tests to run, and on which variant. It judges nothing."""

    def __init__(self, executor: Executor, run: SuiteRun) -> None:
        self._executor = executor
        self._change = executor.change
        self._now = run.record
        self.runner = PytestRunner(executor, run)
        self._edited = self._change.edited_tests
        for_pytest = (file for file in self._edited if not self._is_for_node(file))
        self.is_whole = any(map(self._may_affect_any_test, for_pytest))
        """Whether the edits could affect any test, so that all the old ones must run again."""
        self._traced: dict[tuple[str, bool], Record] = {}

    def is_module(self, path: str) -> bool:
        """Whether the file holds tests, by its name or because pytest collected some there."""
        return self._change.layout.is_test_module(path) or path in self._collected_files

    @cached_property
    def on_new_code(self) -> Record:
        """What the old versions of the edited test files do on today's product code."""
        edited = {file.path for file in self._edited if not self._is_for_node(file)}
        files = set(edited)
        for file in filter(self._is_for_node, self._edited):
            files |= self._change.javascript.test_files_affected_by(file.path)
        if not files:
            return Record()
        for test in self._now.tests.values():
            if test.path in edited:  # It may be inherited, and so be collected in another file.
                files.add(file_of(test.nodeid))
        self._executor.runner.announce("Running the old versions of edited tests")
        record = self.runner.run(self._with_old_tests, [""] if self.is_whole else sorted(files))
        return self._past_meant_warnings(record)

    def traced(self, nodeid: str, is_old: bool) -> Test | None:
        """The test's old version or today's, on today's code, with the lines that it runs."""
        function = function_of(nodeid)
        if (function, is_old) not in self._traced:
            executor = self._executor
            # On Node, only its calls tell which values a row has.
            kind = executor.watching if executor.is_on_node(nodeid) else executor.request
            request = only_these(kind, [function])
            request["stub_missing_names"] = True
            variant = self._with_old_tests if is_old else CONTROL
            conditions, limits = Conditions(real_home=True), control_limits(self._now)
            run = self._executor.run_in_copy(request, variant, conditions, limits)
            self._traced[function, is_old] = run.record
        return self._traced[function, is_old].tests.get(nodeid)

    def on_base(self, selectors: Sequence[str]) -> Record:
        """What these tests did on the base, as it was."""
        self._executor.runner.announce("Running the tests in doubt on the base")
        # Ids may differ at each collection. The replay had the base's test files, so its ids win.
        for record in (self._now, self.on_new_code):
            self.runner.ids_on_base |= row_ids(record, record.tests.values())
        return self.runner.run(self._base, selectors)

    def todays_on_base(self, selectors: Sequence[str]) -> Record:
        """What today's versions of these tests do on the base's product code."""
        self._executor.runner.announce("Running edited tests on the base")
        return self.runner.run(Variant(VariantKind.BASE, self._change.base_product()), selectors)

    def listing(self) -> Record:
        """All the base's tests, collected on today's code and not run."""
        self._executor.runner.announce("Collecting the base's tests")
        return self.runner.run(self._with_old_tests, None)

    def listing_on_base(self, files: Sequence[str]) -> Record:
        """The tests of these files, as the base's own code has pytest collect them. None is run."""
        self._executor.runner.announce("Collecting parameter sets on the base")
        return self.runner.run(self._base, [f"{file}::" for file in files])  # These name no test.

    @cached_property
    def _base(self) -> Variant:
        return Variant(VariantKind.BASE, self._change.base_files())

    @cached_property
    def _with_old_tests(self) -> Variant:
        return Variant(VariantKind.REVERT, self._change.base_tests())

    @cached_property
    def _collected_files(self) -> set[str]:
        return {file_of(nodeid) for nodeid in self._now.tests}

    def _is_for_node(self, file: ChangedFile) -> bool:
        return self._change.runs_on_node(file.path) or is_tool_settings(file.path)

    def _may_affect_any_test(self, file: ChangedFile) -> bool:
        """True for a conftest, a helper, data or configuration, and for a module that patches."""
        return not self.is_module(file.path) or self._patches(file)

    def _patches(self, file: ChangedFile) -> bool:
        """Whether an edit acts on import, as `fees.RATE = 2` at the top of a test module does."""
        return file.is_python and any(map(patches_on_import, self._change.edits(file.path).changed))

    def _past_meant_warnings(self, record: Record) -> Record:
        """The record, with the tests that a deprecation stopped run again with warnings ignored.

        Under `-W error`, a function that the work deprecates fails its old tests before their
        assertions. That shows no change in what it returns.
        """
        results: list[Test | Uncollected] = [*record.tests.values(), *record.errors]
        stopped = {result.nodeid for result in results if self._is_a_meant_warning(result.failure)}
        if not stopped:
            return record
        files = sorted({"" if nodeid == "." else file_of(nodeid) for nodeid in stopped})
        again = self.runner.run(self._with_old_tests, files, ["-W", "ignore"])
        tests = dict(record.tests)
        for nodeid, test in again.tests.items():
            if nodeid in stopped or nodeid not in tests:
                tests[nodeid] = test
        others = [module for module in record.uncollected if module.nodeid not in stopped]
        return replace(again, tests=tests, uncollected=(*others, *again.uncollected))

    def _is_a_meant_warning(self, failure: Failure | None) -> bool:
        """Whether it is a deprecation, or a class of warning that the work introduces."""
        kinds = failure.kinds if failure else ()
        is_new = "Warning" in kinds and self._change.introduces(kinds[0])
        return is_new or not _DEPRECATIONS.isdisjoint(kinds)
