"""What a pytest test depends on, although that ran on import."""

from collections.abc import Collection

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.dependencies import Dependencies, Use
from cadence.evidence.python.syntax.source import Statement
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of


class PythonReliance:
    """Follows the names in the lines that a test ran."""

    def __init__(
        self, change: ChangedCode, changed: Collection[Statement], gone: Collection[Statement]
    ) -> None:
        self._change, self._changed, self._gone = change, changed, gone
        self._dependencies = Dependencies(change, set(changed), set(gone))
        self._found: dict[str, set[Statement]] = {}

    def relied_on(self, test: Test) -> set[Statement]:
        if test.nodeid not in self._found:
            self._found[test.nodeid] = self._find_relied_on(test)
        return self._found[test.nodeid]

    def _find_relied_on(self, test: Test) -> set[Statement]:
        ran, headers = [], set[Statement]()
        for path in sorted(test.lines):
            is_python = path.endswith(".py") or is_draft(path)
            for statement in self._change.now(path).at(test.lines[path]) if is_python else ():
                if statement.function or not statement.name:
                    ran.append(statement)
                    headers.update(outer for outer in statement.ancestors() if outer.name)
        # A method may read any attribute of its class through `self`.
        classes = [Use(header.path, header.scope[0], False) for header in headers if header.scope]
        found = self._dependencies.of([*ran, *headers], also=classes)
        return found.union(filter(self._dependencies.existed, headers))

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
        return not found.isdisjoint(self._changed) or not found.isdisjoint(self._gone)
