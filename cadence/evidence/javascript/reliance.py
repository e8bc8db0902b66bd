"""What a test depends on, although that ran on import: constants, tables and fields."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache

from cadence.evidence.javascript.imports import Imports
from cadence.evidence.javascript.statement import Statement, imported_by
from cadence.evidence.javascript.versions import Versions
from cadence.model.record import Test

_MOST_FILES_SEARCHED = 40


class ScriptReliance:
    """Follows the names in the lines that a test ran. An imported name is looked for by its text."""

    def __init__(
        self,
        versions: Versions,
        imports: Imports,
        changed: Collection[Statement],
        gone: Collection[Statement],
    ) -> None:
        self._versions, self._imports = versions, imports
        self._changed, self._gone = changed, gone
        self._read_by = cache(self._find_read_by)
        self._offered_to = cache(self._find_offered_to)

    def relied_on(self, test: Test) -> set[Statement]:
        own = self._versions.now(test.path).definitions.get(test.name)
        ran = list(own.descendants()) if own else []
        for path in filter(self._versions.change.is_script, test.lines):
            ran += self._versions.now(path).at(test.lines[path])
        headers: set[Statement] = set()
        for statement in ran:
            headers.update(outer for outer in statement.ancestors() if not outer.function)
        return headers | self._closure([*ran, *headers])

    def computes_on_import(self, test: Test) -> bool:
        """Each run imports its modules anew."""
        return False

    def marks_read_the_change(self, test: Test) -> bool:
        own = self._versions.now(test.path).definitions.get(test.name)
        return bool(self._changed or self._gone) and not (own and own.is_switched_off)

    def _closure(self, statements: Iterable[Statement]) -> set[Statement]:
        found: set[Statement] = set()
        waiting = list(statements)
        while waiting:
            fresh = self._read_by(waiting.pop()) - found
            found |= fresh
            waiting += fresh
        return found

    def _find_read_by(self, statement: Statement) -> set[Statement]:
        """The values that it names. A function is relied on only if it ran, and then has lines."""
        found = set()
        if statement.name and not statement.is_function and not statement.titled:
            found.update(statement.inner)  # A method may read any field through `this`.
        if statement not in self._gone:
            for name in statement.names_mentioned:
                found.update(self._values_named(name, statement))
        return {each for each in found if not each.is_function and not each.is_import}

    def _values_named(self, name: str, reader: Statement) -> Iterator[Statement]:
        yield from (each for each in self._gone if name in each.bound_names)
        own = self._versions.now(reader.path).visible_from(reader, name)
        yield from own
        if all(each.is_import for each in own):
            originals = [imported_by(each.node).get(name, name) for each in own] or [name]
            for original in originals:
                yield from self._offered_to(reader.path).get(original, ())

    def _find_offered_to(self, path: str) -> dict[str, list[Statement]]:
        """The module-level statements of the changed scripts, and of those that the file imports."""
        versions = self._versions
        near = self._imports.reached_from([path])[1:_MOST_FILES_SEARCHED]
        offered: dict[str, list[Statement]] = {}
        for other in dict.fromkeys((*versions.product, *near)):
            if other != path and versions.change.is_script(other):
                for name, statements in versions.now(other).bindings.items():
                    if name != "default" or other in self._imports.of(path):
                        offered.setdefault(name, []).extend(statements)
        return offered
