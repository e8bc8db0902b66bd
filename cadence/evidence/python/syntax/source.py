"""A Python file as statements, so that comments, docstrings and formatting count for nothing."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from typing import TypeGuard

from cadence.evidence.python.syntax.parsing import ParseError, parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
_LOAD = ast.Load()
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


@dataclass(frozen=True, eq=False)
class Statement:
    """A simple statement, or the header of a compound one."""

    path: str
    node: ast.AST
    first: int
    last: int
    parent: "Statement | None"
    block: str
    scope: tuple[str, ...]
    """The classes and functions around it."""
    function: "Statement | None"
    """The innermost function around it. Without one, it runs on import."""

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def name(self) -> str:
        """Of a class or a function. Other statements have none."""
        return self.node.name if isinstance(self.node, Definition) else ""

    @property
    def dotted(self) -> str:
        return ".".join((*self.scope, self.name))

    @cached_property
    def parts(self) -> list[ast.AST]:
        """The node's children that are not in its blocks."""
        values = (value for name, value in ast.iter_fields(self.node) if name not in _BLOCKS)
        flat = (each for value in values for each in (value if type(value) is list else [value]))
        return [each for each in flat if isinstance(each, ast.AST)]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Its parts, and all that is inside them."""
        return [node for part in self.parts for node in ast.walk(part)]

    def ancestors(self) -> Iterator["Statement"]:
        ancestor = self.parent
        while ancestor:
            yield ancestor
            ancestor = ancestor.parent

    @cached_property
    def bound_names(self) -> set[str]:
        """The names that it gives a value to, or whose value it alters."""
        node = self.node
        if isinstance(node, Definition):
            return {node.name}
        if isinstance(node, ast.Import | ast.ImportFrom):
            return {(each.asname or each.name).partition(".")[0] for each in node.names}
        stores = (n for n in self.nodes if not isinstance(getattr(n, "ctx", _LOAD), ast.Load))
        names = {root_name(each) for each in stores}
        if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "func", 0), ast.Attribute):
            names.add(root_name(node.value))
        return names - {""}

    @cached_property
    def meaning(self) -> str:
        nesting = [each.block for each in (self, *self.ancestors())]
        values = (getattr(self.node, name, "") for name in ("name", "module", "level", "names"))
        words = ["" if isinstance(value, ast.AST) else str(value) for value in values]
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            words.pop()
        return f"{nesting} {type(self.node).__name__} {words} {list(map(ast.dump, self.parts))}"


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and is_text(node.value)


def is_text(node: ast.AST) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, and for a call of it."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def root_name(node: ast.AST) -> str:
    """`a` for `a.b[c].d()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


class Source:
    """One version of a file. If it cannot be parsed, it has an `error` and no statements."""

    def __init__(self, path: str, data: bytes, python: Callable[[], str] | None = None) -> None:
        """`python` finds the project's interpreter, for syntax that is newer than ours."""
        self.path, self.data = path, data
        self.error = ""
        try:
            self.text = decode_source(data)
            self.tree = parse(self.text, python)
        except (ParseError, SyntaxError, ValueError) as error:
            self.text, self.tree = data.decode(errors="replace"), ast.Module([], [])
            self.error = f"{path} cannot be parsed ({error})"

    @cached_property
    def rows(self) -> list[str]:
        return self.text.split("\n")

    def segment(self, first: int, last: int) -> str:
        return "\n".join(self.rows[first - 1 : last])

    def whole(self, definition: Statement | None) -> list[str]:
        """The rows of a definition, with its decorators and its body."""
        if definition is None:
            return []
        return self.rows[definition.first - 1 : getattr(definition.node, "end_lineno", None)]

    @cached_property
    def statements(self) -> list[Statement]:
        # Without recursion, since each `elif` lies inside the one before it.
        found: list[Statement] = []
        waiting = self._inside(self.tree, None)[::-1]
        while waiting:
            found.append(statement := waiting.pop())
            waiting += reversed(self._inside(statement.node, statement))
        return found

    def _inside(self, node: ast.AST, parent: Statement | None) -> list[Statement]:
        scope, function = (parent.scope, parent.function) if parent else ((), None)
        if isinstance(node, Definition):
            scope = (*scope, node.name)
            function = parent if isinstance(node, Function) else function
        found = []
        for block in _BLOCKS:
            for child in getattr(node, block, ()):
                if not is_docstring(child):
                    first, last = _header_lines(child)
                    made = Statement(self.path, child, first, last, parent, block, scope, function)
                    found.append(made)
        return found

    @cached_property
    def by_line(self) -> dict[int, list[Statement]]:
        index: dict[int, list[Statement]] = {}
        for statement in self.statements:
            for line in statement.lines:
                index.setdefault(line, []).append(statement)
        return index

    def at(self, lines: frozenset[int]) -> list[Statement]:
        """The statements on these lines, in order."""
        found = (each for line in sorted(lines) for each in self.by_line.get(line, ()))
        return list(dict.fromkeys(found))

    @cached_property
    def definitions(self) -> dict[str, Statement]:
        """Classes and functions by dotted name. Of two with one name, the later wins."""
        return {each.dotted: each for each in self.statements if each.name}

    @cached_property
    def _by_scope(self) -> dict[tuple[str, ...], list[Statement]]:
        index: dict[tuple[str, ...], list[Statement]] = {}
        for statement in self.statements:
            index.setdefault(statement.scope, []).append(statement)
        return index

    def body(self, definition: Statement | None) -> list[Statement]:
        """The statements of a class or function, or of the module, but not of those inside it."""
        return self._by_scope.get((*definition.scope, definition.name) if definition else (), [])

    @cached_property
    def bindings(self) -> dict[str, list[Statement]]:
        """The module's own statements, by each name that they bind or alter."""
        index: dict[str, list[Statement]] = {}
        for statement in self.body(None):
            for name in statement.bound_names:
                index.setdefault(name, []).append(statement)
        return index


def _header_lines(node: ast.AST) -> tuple[int, int]:
    if isinstance(node, ast.match_case):
        return node.pattern.lineno, (node.guard or node.pattern).end_lineno or 0
    assert isinstance(node, ast.stmt | ast.ExceptHandler)
    first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
    if isinstance(node, ast.Match):
        return first, node.subject.end_lineno or first
    if not (body := getattr(node, "body", None)):
        return first, node.end_lineno or first
    return first, max(node.lineno, _header_lines(body[0])[0] - 1)
