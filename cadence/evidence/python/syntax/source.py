"""A Python file as statements, so that comments, docstrings and formatting count for nothing."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from types import UnionType
from typing import TypeGuard

from cadence.evidence.python.syntax.parsing import ParseError, parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


@dataclass(frozen=True, eq=False)
class Statement:
    """A simple statement, or the header of a compound one.

    `if x: return 1` is two statements. They compare by identity, so use `meaning` to compare two
    versions of a file.
    """

    path: str
    node: ast.AST
    first: int
    last: int
    """Its first and last line. A header starts at its decorators, and ends before its body."""
    parent: "Statement | None"
    """The compound statement that holds it."""
    block: str
    """Which of the parent's blocks it is in, by the name of the field: `body`, `orelse`, …"""
    scope: tuple[str, ...]
    """The classes and functions around it."""
    function: "Statement | None"
    """The innermost function around it. Without one, it runs on import."""

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def name(self) -> str:
        """The name of the class or function that it defines. Empty for any other statement."""
        return self.node.name if isinstance(self.node, Definition) else ""

    @property
    def dotted(self) -> str:
        """Its name with those around it, such as `Cart.total`."""
        return ".".join((*self.scope, self.name))

    @cached_property
    def parts(self) -> list[ast.AST]:
        """The node's children that are not in its blocks: of an `if`, just the condition."""
        parts = []
        for name, value in ast.iter_fields(self.node):
            if name in _BLOCKS:
                continue
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    parts.append(child)
        return parts

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Its parts, and all that is inside them."""
        nodes: list[ast.AST] = []
        for part in self.parts:
            nodes += ast.walk(part)
        return nodes

    def ancestors(self) -> Iterator["Statement"]:
        """The compound statements around it, innermost first."""
        ancestor = self.parent
        while ancestor:
            yield ancestor
            ancestor = ancestor.parent

    @cached_property
    def bound_names(self) -> set[str]:
        """The names that it gives a value to, or whose value it may alter.

        `TABLE = {}`, `TABLE["a"] = 1` and `TABLE.update(a=1)` all bind `TABLE`.
        """
        node = self.node
        if isinstance(node, Definition):
            return {node.name}
        if isinstance(node, ast.Import | ast.ImportFrom):
            return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
        names = set(map(root_name, filter(is_target, self.nodes)))
        if isinstance(node, ast.Expr) and _is_method_call(node.value):
            names.add(root_name(node.value))
        return names - {""}

    @cached_property
    def meaning(self) -> str:
        """A text that is equal for two statements if they differ only in layout and comments.

        It holds the blocks around the statement, so moving a line into an `if` is a change.
        """
        nesting = [statement.block for statement in (self, *self.ancestors())]
        # These fields hold plain text or numbers, which `parts` leaves out.
        words = []
        for field in ("name", "module", "level", "names"):
            value = getattr(self.node, field, "")
            words.append("" if isinstance(value, ast.AST) else str(value))
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            words.pop()  # An import's `names` are nodes, and so among its parts.
        return f"{nesting} {type(self.node).__name__} {words} {list(map(ast.dump, self.parts))}"


def nodes_of(statements: Iterable[Statement]) -> list[ast.AST]:
    """The `nodes` of all these statements, in order."""
    nodes = []
    for statement in statements:
        nodes += statement.nodes
    return nodes


def variables_in(nodes: Iterable[ast.AST]) -> list[str]:
    """The plain names among these nodes, in order and with repeats."""
    return [node.id for node in nodes if isinstance(node, ast.Name)]


def calls_in(nodes: Iterable[ast.AST]) -> list[ast.Call]:
    return [node for node in nodes if isinstance(node, ast.Call)]


def contains(node: ast.AST, kind: type[ast.AST] | UnionType) -> bool:
    """Whether the node is of this kind, or holds one that is."""
    return any(isinstance(inner, kind) for inner in ast.walk(node))


def is_target(node: ast.AST) -> bool:
    """Whether it is assigned to or deleted, as `a.b` is in `a.b = 1`."""
    return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _is_method_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)


def is_docstring(node: ast.AST) -> bool:
    """Whether it is a string that stands alone, wherever that is, since such a one does nothing."""
    return isinstance(node, ast.Expr) and is_text(node.value)


def is_text(node: ast.AST) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, and for a call of it. Empty for any other kind of node."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def root_name(node: ast.AST) -> str:
    """`a` for `a.b[c].d()`. Empty if the expression does not start with a name."""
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
    def text_lines(self) -> list[str]:
        return self.text.split("\n")

    def segment(self, first: int, last: int) -> str:
        """The text from one line to another, both included and counted from 1."""
        return "\n".join(self.text_lines[first - 1 : last])

    def whole(self, definition: Statement | None) -> list[str]:
        """The lines of a definition, with its decorators and its body."""
        if definition is None:
            return []
        return self.text_lines[definition.first - 1 : getattr(definition.node, "end_lineno", None)]

    @cached_property
    def statements(self) -> list[Statement]:
        """All but the docstrings, each followed by those inside it."""
        # Without recursion, since each `elif` lies inside the one before it.
        found: list[Statement] = []
        waiting = self._inside(self.tree, None)[::-1]
        while waiting:
            statement = waiting.pop()
            found.append(statement)
            waiting += reversed(self._inside(statement.node, statement))
        return found

    def _inside(self, node: ast.AST, parent: Statement | None) -> list[Statement]:
        """The statements that stand directly in the node's blocks."""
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
        """The statements on each line. There are two on the line `if x: return`."""
        index: dict[int, list[Statement]] = {}
        for statement in self.statements:
            for line in statement.lines:
                index.setdefault(line, []).append(statement)
        return index

    def at(self, lines: frozenset[int]) -> list[Statement]:
        """The statements on these lines, in order, and each of them once."""
        found: list[Statement] = []
        for line in sorted(lines):
            found += self.by_line.get(line, ())
        return list(dict.fromkeys(found))

    @cached_property
    def definitions(self) -> dict[str, Statement]:
        """Classes and functions by dotted name. Of two with one name, the later wins."""
        return {statement.dotted: statement for statement in self.statements if statement.name}

    @cached_property
    def _by_scope(self) -> dict[tuple[str, ...], list[Statement]]:
        index: dict[tuple[str, ...], list[Statement]] = {}
        for statement in self.statements:
            index.setdefault(statement.scope, []).append(statement)
        return index

    def in_scope(self, scope: tuple[str, ...]) -> list[Statement]:
        """The statements that stand directly in the class or function of this dotted name."""
        return self._by_scope.get(scope, [])

    def body(self, definition: Statement | None) -> list[Statement]:
        """The statements of a class or a function, or for None, those of the module.

        Those in its `if`s and loops are included. Of a nested definition, only the header is.
        """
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
    """The first and last line of a simple statement, or of a compound one without its body."""
    if isinstance(node, ast.match_case):  # It has no position of its own.
        return node.pattern.lineno, (node.guard or node.pattern).end_lineno or 0
    assert isinstance(node, ast.stmt | ast.ExceptHandler)
    first = node.lineno
    for decorator in getattr(node, "decorator_list", ()):
        first = min(first, decorator.lineno)
    if isinstance(node, ast.Match):
        return first, node.subject.end_lineno or first
    body = getattr(node, "body", None)
    if not body:
        return first, node.end_lineno or first
    body_start, _ = _header_lines(body[0])
    return first, max(node.lineno, body_start - 1)  # The body may start on the header's line.
