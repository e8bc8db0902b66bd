"""Python as a `Language`."""

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.mutants import PythonMutant, mutants_of
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.testing.defined_tests import body_digest
from cadence.model.record import Test


class PythonLanguage:
    """The mutants and test digests of a change's Python files."""

    def __init__(self, change: ChangedCode) -> None:
        self._change = change

    def mutants(self, statement: Statement) -> list[PythonMutant]:
        """The statement's mutants, but for those on its lines that the work left as they were.

        One new entry changes the whole of a long table, yet the work's tests need not notice a
        fault in the table's old entries.
        """
        source = self._change.now(statement.path)
        old_lines = self._old_lines_of(statement)
        found = []
        for mutant in mutants_of(statement, source):
            lines = source.text_lines[mutant.line - 1 : mutant.last_line]
            is_old = mutant.line > statement.first and old_lines.issuperset(map(str.strip, lines))
            if not is_old:
                found.append(mutant)
        return found

    def _old_lines_of(self, statement: Statement) -> set[str]:
        """For a changed statement of several lines, the text of the lines replaced in its scope."""
        if statement.first == statement.last:
            return set()
        edits = self._change.edits(statement.path)
        if statement not in edits.changed:
            return set()
        before = self._change.before(statement.path)
        lines: set[str] = set()
        for removed in edits.removed:
            if removed.scope == statement.scope:
                lines.update(before.text_lines[number - 1].strip() for number in removed.lines)
        return lines

    def test_digest(self, test: Test) -> str:
        """The digest that a SUMMARY stores. Only a test function has one."""
        if test.kind != "function":
            return ""
        return body_digest(self._change.now(test.path).definitions.get(test.name))
