"""Python as a `Language`."""

from collections.abc import Collection
from functools import cached_property

from cadence.evidence.python.assertions.executed import Assertions
from cadence.evidence.python.assertions.sites import sites_in
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.mutants import PythonMutant, mutants_of
from cadence.evidence.python.reliance import PythonReliance
from cadence.evidence.python.reverts import reverted
from cadence.evidence.python.syntax.edits import only_adds_definitions, patches_on_import
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.evidence.python.testing import bodies, defined_tests
from cadence.evidence.python.testing.renames import Renames
from cadence.evidence.python.testing.skips import why_always_skipped
from cadence.evidence.python.written_values import written_in
from cadence.model.record import Test


class PythonLanguage:
    """Reads a change's Python files and examples. Any other file has no statements for it."""

    reverted = staticmethod(reverted)
    written_in = staticmethod(written_in)
    defined_tests = staticmethod(defined_tests.defined_tests)

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self.now, self.before, self.edits = change.now, change.before, change.edits
        self.renames = Renames(change)
        self._assertions = Assertions(change)

    def parsed(self, path: str, data: bytes | None) -> Source:
        return self._change.source(path, data)

    def mutants(self, statement: Statement) -> list[PythonMutant]:
        return mutants_of(statement, self.now(statement.path))

    def reliance(
        self, changed: Collection[Statement], gone: Collection[Statement]
    ) -> PythonReliance:
        return PythonReliance(self._change, changed, gone)

    def is_edited(self, test: Test) -> bool:
        return defined_tests.is_edited(test, self._change)

    def has_new_body(self, test: Test) -> bool:
        return defined_tests.has_new_body(test, self._change)

    def uses_changed_helper(self, test: Test) -> bool:
        helpers = self._changed_helpers
        if not helpers:
            return False
        source = self.now(test.path)
        for name in bodies.outside_names(source.definitions.get(test.name)) & helpers.keys():
            # Its module may have a function of its own by that name.
            if source.path in helpers[name] or name not in source.definitions:
                return True
        return False

    def has_shrunk(self, old: Test, current: Test) -> bool:
        was = self.before(old.path).definitions.get(old.name)
        now = self.now(current.path).definitions.get(current.name)
        uses_shrunk_helper = not self._shrunk_helpers.isdisjoint(bodies.outside_names(was))
        return uses_shrunk_helper or bodies.lost_a_statement(was, now)

    def only_adds(self, path: str) -> bool:
        file = self._change.files[path]
        if file.is_python and any(map(patches_on_import, self.edits(path).changed)):
            return False
        # No old test imports a new file, but pytest reads these two kinds unasked.
        is_read_by_pytest = file.role == "config" or path.endswith("conftest.py")
        if file.old is None and not is_read_by_pytest:
            return True
        is_there = file.is_python and file.new is not None
        return is_there and only_adds_definitions(self.before(path), self.now(path))

    def assertions_run(self, test: Test) -> tuple[list[Statement], str]:
        sites, why_none = self._assertions.ran(test)
        return [site.statement for site in sites], why_none

    def plainly_asserts(self, test: Test) -> bool:
        source = self.now(test.path)
        return any(not site.is_hollow for site in sites_in(source.definitions[test.name], source))

    def why_always_skipped(self, test: Test) -> str:
        return why_always_skipped(test, self._change, bool(self.assertions_run(test)[0]))

    @cached_property
    def _changed_helpers(self) -> dict[str, set[str]]:
        return bodies.changed_helpers(self._change)

    @cached_property
    def _shrunk_helpers(self) -> set[str]:
        return bodies.shrunk_helpers(self._change)
