"""Tells a test that only followed a rename in the product from one whose meaning changed."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import (
    Definition,
    Function,
    Source,
    Statement,
    is_text,
    last_name,
)
from cadence.model.record import Test

_NAMING = ("id", "attr", "arg", "name")
_DOTTED = re.compile(r"\w+(\.\w+)+")

Part = tuple[str, ...]
"""A function, or a statement outside any, with the renamed names blanked out."""
Side = Callable[[str], Source]


class Renames:
    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._parts = cache(self._parts_of)

    def survives(self, old: Test) -> bool:
        """Whether today's tests hold this one and all its support, but for imports and names."""
        return self._is_kept(old, self._change.before, self._change.now)

    def existed(self, new: Test) -> bool:
        """The same, from today's test back to the base."""
        return self._is_kept(new, self._change.now, self._change.before)

    def _is_kept(self, test: Test, here: Side, there: Side) -> bool:
        files, layout = self._change.tests, self._change.layout
        if any(not file.is_python and file.role == "test" and file.old for file in files):
            return False  # Its expected values may be in the data that changed.
        support = [file.path for file in files if not layout.is_test_module(file.path)]
        paths = {test.path, *(file.path for file in files)}
        theirs = {part for path in paths for _, part in self._parts(there(path))}
        ours = [
            part
            for path in {test.path, *support}
            for name, part in self._parts(here(path))
            if name == test.name or not name.rpartition(".")[2].startswith("test")
        ]
        return theirs.issuperset(ours) and not self._pastes_what_it_imported(test.path)

    def _pastes_what_it_imported(self, path: str) -> bool:
        old, new = self._change.before(path), self._change.now(path)
        imported = {name for each in old.body(None) for name in imports(each)}
        return any(not imports(each) for name in imported for each in new.bindings.get(name, ()))

    @cached_property
    def _renamed(self) -> set[str]:
        """Names that the product gained or lost, and the names of its changed modules."""
        paths = [file.path for file in self._change.product if file.is_python]
        old, new = self._change.before, self._change.now
        names = {n for path in paths for n in {*_defined(old(path))} ^ {*_defined(new(path))}}
        return names | {word for path in paths for word in re.findall(r"\w+", path[:-3])}

    def _parts_of(self, source: Source) -> list[tuple[str, Part]]:
        statements = source.statements if source.path.endswith(".py") else []
        groups: dict[Statement, list[str]] = {}
        for each in statements:
            holders = [s for s in (each, *each.ancestors()) if isinstance(s.node, Function)]
            if not imports(each):
                groups.setdefault(holders[-1] if holders else each, []).append(self._blanked(each))
        return [(head.dotted, tuple(rows)) for head, rows in groups.items()]

    def _blanked(self, statement: Statement) -> str:
        words = [statement.block, type(statement.node).__name__]
        for part in statement.parts:
            if not (isinstance(statement.node, Definition) and last_name(part) == "ac"):
                words += [word for node in ast.walk(part) for word in self._words(node)]
        return " ".join(words)

    def _words(self, node: ast.AST) -> Iterator[str]:
        yield type(node).__name__
        names = [name for field in _NAMING if isinstance(name := getattr(node, field, 0), str)]
        if is_text(node) and _DOTTED.fullmatch(str(node.value)):  # A target of `mock.patch`.
            names = str(node.value).split(".")
        elif isinstance(node, ast.Constant):
            yield repr(node.value)
        yield from ("_" if name in self._renamed else name for name in names)


def _defined(source: Source) -> Iterator[str]:
    for node in ast.walk(source.tree):
        if isinstance(node, Definition):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield last_name(node)
