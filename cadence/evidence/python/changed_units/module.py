"""One version of a module, with what its names stand for."""

import ast
import posixpath
import re
import sys
from collections.abc import Callable
from functools import cache, cached_property

from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Unit
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import Origin, imports
from cadence.evidence.python.syntax.nodes import last_name, root_name
from cadence.evidence.python.syntax.source import Source, Statement

_MOST_IMPORTS_FOLLOWED = 5
_INTROSPECTION = re.compile(r"__annotations__|get_type_hints|get_annotations|\.annotation\b")
_BACKPORTS = ("typing_extensions", "mypy_extensions")


class Module:
    """A parsed file, and the indexes that questions about its statements share."""

    def __init__(self, source: Source, tree: "Tree") -> None:
        self.source, self._tree = source, tree

    @cached_property
    def units(self) -> dict[Unit, list[Statement]]:
        groups: dict[Unit, list[Statement]] = {}
        for statement in self.source.statements:
            groups.setdefault(unit_of(statement), []).append(statement)
        return groups

    @cached_property
    def _children(self) -> dict[Statement | None, list[Statement]]:
        index: dict[Statement | None, list[Statement]] = {}
        for statement in self.source.statements:
            index.setdefault(statement.parent, []).append(statement)
        return index

    def children(self, statement: Statement) -> list[Statement]:
        """The statements that stand directly in its blocks."""
        return self._children.get(statement, [])

    @cached_property
    def imported(self) -> dict[str, Origin]:
        """Each name that is imported anywhere in the file, and its origin."""
        origins = {}
        for statement in self.source.statements:
            origins.update(imports(statement))
        return origins

    @cached_property
    def packages(self) -> set[str]:
        """The top-level packages that it imports from."""
        return {origin.package for origin in self.imported.values() if not origin.level}

    @cached_property
    def reads_annotations(self) -> bool:
        """Whether its own code looks at annotations, as a home-made validator's does."""
        return _INTROSPECTION.search(self.source.text) is not None

    def package_of(self, node: ast.AST) -> str:
        """`typing` for `t.cast` after `import typing as t`. Empty if the name is not imported."""
        origin = self.imported.get(root_name(node))
        if origin is None or origin.level:
            return ""
        return "typing" if origin.package in _BACKPORTS else origin.package

    def is_standard(self, node: ast.AST) -> bool:
        """Whether the name comes from the standard library."""
        return self.package_of(node) in sys.stdlib_module_names

    def typing_name(self, node: ast.AST) -> str:
        """`cast` for `typing.cast` or a call of it. Empty for SQLAlchemy's `cast`."""
        return last_name(node) if self.package_of(node) == "typing" else ""

    def definition_of(self, node: ast.AST) -> "tuple[Module, Statement] | None":
        """The class or function of the project that `Base` or `models.Base` names, if it is found."""
        module: Module | None = self
        name, root = last_name(node), root_name(node)
        if root != name:
            origin = self.imported.get(root)
            module = origin and self._module_at(origin.level, f"{origin.module}.{origin.name}")
        for _ in range(_MOST_IMPORTS_FOLLOWED):
            if module is None:
                break
            if definition := module.source.definitions.get(name):
                return module, definition
            if (origin := module.imported.get(name)) is None:
                break
            module, name = module._module_at(origin.level, origin.module), origin.name
        return None

    def _module_at(self, level: int, dotted: str) -> "Module | None":
        parts = [part for part in dotted.split(".") if part]
        if level:
            home = posixpath.join(self.source.path, *[".."] * level)
        elif parts and parts[0] in self._tree.packages:
            home = self._tree.packages[parts[0]]
        else:
            return None
        stem = posixpath.normpath(posixpath.join(home, *parts))
        for path in (f"{stem}.py", f"{stem}/__init__.py"):
            module = self._tree.module(path)
            if module.source.data:
                return module
        return None


class Tree:
    """The project's modules, either all as they are now or all as they were on the base."""

    def __init__(self, change: ChangedCode, read: Callable[[str], Source]) -> None:
        self._change = change
        self.module = cache(lambda path: Module(read(path), self))

    @property
    def packages(self) -> dict[str, str]:
        return self._change.layout.packages
