"""Which changed statements a test ran, or relied on although they ran on import."""

from collections.abc import Iterable
from functools import cache

from cadence.evidence.change.diff import Change
from cadence.evidence.language.protocol import Language, Reliance
from cadence.evidence.language.syntax import Statement
from cadence.model.record import Frame, Record, Test


class Reach:
    """How each test of one run touches the change.

    A test can do so in three ways. It runs a changed line. It runs a line that reads a name whose
    value a changed statement made on import. Or it reads a changed data file.
    """

    def __init__(self, change: Change, record: Record, moved: Iterable[Statement] = ()) -> None:
        """`moved` are statements that only seem new, since they moved or follow a rename."""
        self._change, self._record = change, record
        self._readers = cache(self._find_readers)
        self._relied_on: dict[str, set[Statement]] = {}
        self._paths = {file.path for file in change.product if change.is_code(file.path)}
        self.changed: set[Statement] = set()
        """The product's new and altered statements, and those beside deleted ones."""
        self._removed: set[Statement] = set()
        """The base's statements that ran on import, and are gone or altered."""
        for path in sorted(self._paths):
            edits = change.language(path).edits(path)
            self.changed.update(edits.changed, edits.beside_deletions)
            self._removed.update(old for old in edits.removed if not old.function)
        self.changed.difference_update(moved)
        self._reliances = cache(self._new_reliance)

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
            ran += self._change.code(path).at(test.lines[path])
        return ran

    # Values that were made on import

    def relied_on(self, test: Test) -> set[Statement]:
        """The statements that ran on import, and that the test's lines depend on.

        They are in the product or the tests, changed or not, and some may be the base's.
        """
        if test.nodeid not in self._relied_on:
            self._relied_on[test.nodeid] = set(self._reliance_of(test).relied_on(test))
        return self._relied_on[test.nodeid]

    def import_time_changes(self, test: Test) -> list[Statement]:
        """Changed constants, tables, decorators and classes that the lines which ran depend on."""
        if not self.changed:
            return []
        return sorted(self.relied_on(test) & self.changed, key=_place)

    def product_relied_on(self, test: Test) -> list[Statement]:
        """The product's constants, tables and class attributes that the test depends on."""
        found = []
        for statement in self.relied_on(test) - self._removed:
            is_value = not statement.is_import and not statement.name
            if is_value and self._change.is_product(statement.path):
                found.append(statement)
        return sorted(found, key=_place)

    def uses_what_was_removed(self, test: Test) -> bool:
        """Whether it depends on a name that has lost a statement, such as an entry of a table."""
        return bool(self._removed) and not self.relied_on(test).isdisjoint(self._removed)

    def computes_on_import(self, test: Test) -> bool:
        """Whether it may use what the product computed before a fork for the test was made."""
        return self._reliance_of(test).computes_on_import(test)

    def marks_read_the_change(self, test: Test) -> bool:
        """Whether what switches it off, such as the condition of a skip, depends on the change."""
        return self._reliance_of(test).marks_read_the_change(test)

    def _reliance_of(self, test: Test) -> Reliance:
        return self._reliances(self._change.language(test.path))

    def _new_reliance(self, language: Language) -> Reliance:
        def in_it(statements: Iterable[Statement]) -> set[Statement]:
            return {each for each in statements if self._change.language(each.path) is language}

        return language.reliance(in_it(self.changed), in_it(self._removed))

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
            for statement in self._change.code(frame.path).by_line.get(frame.line, ()):
                may_keep_it = not statement.function or self._change.is_product(statement.path)
                if may_keep_it and not statement.is_import:
                    readers.add(statement)
        return readers


def _place(statement: Statement) -> tuple[str, int]:
    return statement.path, statement.first


def _runs_as_script(statement: Statement) -> bool:
    """Whether a statement outside any function counts as run when its line was recorded.

    Such lines are recorded only in `__main__`, and to define a thing is not to use it.
    """
    defines = statement.name or statement.is_import
    return not defines and not statement.scope
