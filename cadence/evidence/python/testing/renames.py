"""Tells a test that only followed a rename in the product from one whose meaning changed."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports, module_imports
from cadence.evidence.python.syntax.source import (
    Definition,
    Source,
    Statement,
    last_name,
)
from cadence.model.record import Test

_NAMING = ("id", "attr", "arg", "name")
"""The fields in which a node holds a name."""
_DOTTED = re.compile(r"\w+(\.\w+)+")

Part = tuple[str, ...]
"""A function, or a statement outside any, with the renamed names blanked out."""
Side = Callable[[str], Source]
"""Gives any file as it is now, or as it was on the base."""


class Renames:
    """Compares test code with the base's, after blanking out the names that the product changed.

    If the product renames `cost` to `price`, then `assert cost(2) == 6` and `assert price(2) == 6`
    both read `assert _(2) == 6`, and the test has only followed the rename.
    """

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._parts = cache(self._parts_of)

    def survives(self, old: Test) -> bool:
        """Whether today's tests hold this one and all its support, but for imports and names."""
        return self._is_kept(old, self._change.before, self._change.now)

    def existed(self, new: Test) -> bool:
        """Whether the base's tests hold this one and all its support, but for imports and names."""
        return self._is_kept(new, self._change.now, self._change.before)

    def _is_kept(self, test: Test, here: Side, there: Side) -> bool:
        """Whether all that the test has `here` is also `there`, in any changed file of tests."""
        own_and_support, all_paths = {test.path}, {test.path}
        for file in self._change.tests:
            if not file.is_python and file.role == "test" and file.old:
                return False  # Its expected values may be in the data that changed.
            all_paths.add(file.path)
            if not self._change.layout.is_test_module(file.path):
                own_and_support.add(file.path)
        available: set[Part] = set()
        for path in all_paths:
            available.update(part for _, part in self._parts(there(path)))
        for path in own_and_support:
            for name, part in self._parts(here(path)):
                is_another_test = name != test.name and name.rpartition(".")[2].startswith("test")
                if not is_another_test and part not in available:
                    return False
        return not self._pastes_what_it_imported(test.path)

    def _pastes_what_it_imported(self, path: str) -> bool:
        """Whether the file now defines a name that it used to import, and so tests its own copy."""
        bindings = self._change.now(path).bindings
        for name in module_imports(self._change.before(path)):
            if not all(map(imports, bindings.get(name, ()))):
                return True
        return False

    @cached_property
    def _renamed(self) -> set[str]:
        """Names that the product gained or lost, and the names of its changed modules."""
        names: set[str] = set()
        for file in self._change.product:
            if file.is_python:
                old, new = self._change.before(file.path), self._change.now(file.path)
                names |= set(_defined(old)) ^ set(_defined(new))
                names.update(re.findall(r"\w+", file.path.removesuffix(".py")))
        return names

    def _parts_of(self, source: Source) -> list[tuple[str, Part]]:
        """Each part of the file but its imports, with its dotted name."""
        if not source.path.endswith(".py"):
            return []
        groups: dict[Statement, list[str]] = {}
        for statement in source.statements:
            if not imports(statement):
                groups.setdefault(_head_of(statement), []).append(self._blanked(statement))
        return [(head.dotted, tuple(texts)) for head, texts in groups.items()]

    def _blanked(self, statement: Statement) -> str:
        """The statement as a text, without its `ac` marker and with `_` for each renamed name."""
        words = [statement.block, type(statement.node).__name__]
        for part in statement.parts:
            if isinstance(statement.node, Definition) and last_name(part) == "ac":
                continue
            for node in ast.walk(part):
                words += self._words(node)
        return " ".join(words)

    def _words(self, node: ast.AST) -> Iterator[str]:
        yield type(node).__name__
        for name in _names_in(node):
            yield "_" if name in self._renamed else name
        if isinstance(node, ast.Constant) and not _is_dotted_name(node):
            yield repr(node.value)


def _head_of(statement: Statement) -> Statement:
    """The outermost function that holds the statement, or else the statement itself."""
    head = statement
    while head.function:
        head = head.function
    return head


def _is_dotted_name(node: ast.Constant) -> bool:
    """Whether it is a text such as `"shop.cost"`, the target of a `mock.patch`."""
    return isinstance(node.value, str) and bool(_DOTTED.fullmatch(node.value))


def _names_in(node: ast.AST) -> list[str]:
    """The names that this node holds itself, and not in its children."""
    if isinstance(node, ast.Constant):
        return str(node.value).split(".") if _is_dotted_name(node) else []
    names = []
    for field in _NAMING:
        value = getattr(node, field, None)
        if isinstance(value, str):
            names.append(value)
    return names


def _defined(source: Source) -> Iterator[str]:
    """The name of every class, function, parameter, variable and attribute that the file sets."""
    for node in ast.walk(source.tree):
        if isinstance(node, Definition):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield last_name(node)
