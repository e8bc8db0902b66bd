"""Which changed statements a test ran, or relied on although they ran on import."""

from collections.abc import Iterable
from functools import cache

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.dependencies import Dependencies, Use
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import Definition, Statement
from cadence.model.record import Frame, Record, Test
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of


class Reach:
    """How each test of one run touches the change.

    A test can do so in three ways. It runs a changed line. It runs a line that reads a name whose
    value a changed statement made on import. Or it reads a changed data file.
    """

    def __init__(
        self, change: ChangedCode, record: Record, moved: Iterable[Statement] = ()
    ) -> None:
        """`moved` are statements that only seem new, since they moved or follow a rename."""
        self._change, self._record = change, record
        self._readers = cache(self._find_readers)
        self._relied_on: dict[str, set[Statement]] = {}
        self._paths = {file.path for file in change.product if file.is_python}
        self.changed: set[Statement] = set()
        """The product's new and altered statements, and those beside deleted ones."""
        self._removed: set[Statement] = set()
        """The base's statements that ran on import, and are gone or altered."""
        for path in sorted(self._paths):
            edits = change.edits(path)
            self.changed.update(edits.changed, edits.beside_deletions)
            self._removed.update(old for old in edits.removed if not old.function)
        self.changed.difference_update(moved)
        self._dependencies = Dependencies(change, self.changed, self._removed)

    # Lines that ran

    def executed_changes(self, test: Test) -> list[Statement]:
        """The changed statements whose lines ran."""
        found = []
        for statement in self._ran(test, self._paths.intersection(test.lines)):
            if statement in self.changed and (statement.function or _runs_as_script(statement)):
                found.append(statement)
        return found

    def product_statements(self, test: Test) -> list[Statement]:
        """The statements in the product's functions that ran, changed or not."""
        ran = self._ran(test, filter(self._change.is_product, test.lines))
        return [statement for statement in ran if statement.function]

    def _ran(self, test: Test, paths: Iterable[str]) -> list[Statement]:
        """The statements that the test ran in these of its files, by path and line."""
        ran = []
        for path in sorted(paths):
            ran += self._change.now(path).at(test.lines[path])
        return ran

    # Values that were made on import

    def relied_on(self, test: Test) -> set[Statement]:
        """The statements that ran on import, and that the test's lines depend on.

        They are in the product or the tests, changed or not, and some may be the base's.
        """
        if test.nodeid not in self._relied_on:
            self._relied_on[test.nodeid] = self._find_relied_on(test)
        return self._relied_on[test.nodeid]

    def _find_relied_on(self, test: Test) -> set[Statement]:
        ran, headers = [], set()
        python = [path for path in test.lines if path.endswith(".py") or is_draft(path)]
        for statement in self._ran(test, python):
            if statement.function or not isinstance(statement.node, Definition):
                ran.append(statement)
                for outer in statement.ancestors():
                    if isinstance(outer.node, Definition):
                        headers.add(outer)
        # A method may read any attribute of its class through `self`.
        classes = [Use(header.path, header.scope[0], False) for header in headers if header.scope]
        found = self._dependencies.of([*ran, *headers], also=classes)
        return found.union(filter(self._dependencies.existed, headers))

    def import_time_changes(self, test: Test) -> list[Statement]:
        """Changed constants, tables, decorators and classes that the lines which ran depend on."""
        if not self.changed:
            return []
        return sorted(self.relied_on(test) & self.changed, key=_place)

    def product_relied_on(self, test: Test) -> list[Statement]:
        """The product's constants, tables and class attributes that the test depends on."""
        found = []
        for statement in self.relied_on(test) - self._removed:
            is_value = not imports(statement) and not isinstance(statement.node, Definition)
            if is_value and self._change.is_product(statement.path):
                found.append(statement)
        return sorted(found, key=_place)

    def uses_what_was_removed(self, test: Test) -> bool:
        """Whether it depends on a name that has lost a statement, such as an entry of a table."""
        return bool(self._removed) and not self.relied_on(test).isdisjoint(self._removed)

    def computes_on_import(self, test: Test) -> bool:
        """Whether its parameters, or its module's constants, may come from calls of the product.

        With `RESULT = price(2)` at the top of its module, a test runs no line of the product.
        """
        own = self._change.now(test.path).definitions.get(test.name)
        headers = [own, *own.ancestors()] if own else []
        for statement in (*self.relied_on(test), *headers):
            if statement.function or not self._change.is_test_side(statement.path):
                continue
            if any(map(self._may_call_the_product, self._dependencies.uses(statement))):
                return True
        return False

    def _may_call_the_product(self, use: Use) -> bool:
        if not use.is_called:
            return False
        if self._change.is_product(use.path):
            return True
        step = self._dependencies.follow(use)
        is_helper = any(statement.function for statement in step.statements)
        return is_helper or any(self._change.is_product(further.path) for further in step.uses)

    def marks_read_the_change(self, test: Test) -> bool:
        """Whether its decorators, such as the condition of a `skipif`, depend on what changed.

        Also true if they cannot all be read, as for a test that is inherited from another file.
        """
        source = self._change.now(test.path)
        own = source.definitions.get(test.name)
        if own is None or test.path != file_of(test.nodeid):
            return True
        marks = (own, *own.ancestors(), *source.bindings.get("pytestmark", ()))
        found = self._dependencies.of(marks)
        return not found.isdisjoint(self.changed) or not found.isdisjoint(self._removed)

    # Data files

    def reads_changed_data(self, test: Test, path: str | None = None) -> bool:
        """Whether it opened this changed data file or any, or uses code that had opened it earlier.

        A module may read its file once, on import or in a cached function, and keep what it found.
        """
        if path in test.reads or (test.reads and path is None):
            return True
        readers = self._readers(path)
        if not readers:
            return False
        functions = {reader.function for reader in readers if reader.function}
        if any(statement.function in functions for statement in self._ran(test, test.lines)):
            return True
        return not self.relied_on(test).isdisjoint(readers | functions)

    def _find_readers(self, path: str | None) -> set[Statement]:
        """The statements that were running as a changed data file was opened.

        An import or a test function on the stack only set that off, and keeps nothing.
        """
        frames: set[Frame] = set()
        for read in self._record.reads:
            if path in (None, read.path):
                frames.update(read.stack)
        readers = set()
        for frame in frames:
            for statement in self._change.now(frame.path).by_line.get(frame.line, ()):
                may_keep_it = not statement.function or self._change.is_product(statement.path)
                if may_keep_it and not imports(statement):
                    readers.add(statement)
        return readers


def _place(statement: Statement) -> tuple[str, int]:
    return statement.path, statement.first


def _runs_as_script(statement: Statement) -> bool:
    """Whether a statement outside any function counts as run when its line was recorded.

    Such lines are recorded only in `__main__`, and to define a thing is not to use it.
    """
    defines = isinstance(statement.node, Definition) or bool(imports(statement))
    return not defines and not statement.scope
