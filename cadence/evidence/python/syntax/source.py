"""A Python file as statements, so that comments, docstrings and formatting count for nothing."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

from cadence.evidence.language import syntax
from cadence.evidence.python.syntax.digests import digest_of
from cadence.evidence.python.syntax.labels import label_of
from cadence.evidence.python.syntax.nodes import (
    Definition,
    Function,
    active_decorators,
    is_docstring,
    is_method_call,
    is_target,
    is_text,
    last_name,
    root_name,
)
from cadence.evidence.python.syntax.parsing import ParseError, parse

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_FIELD = re.compile(r"(.*\.)?(auto|ib|(models|fields)\.\w+|\w*([Ff]ield|[Cc]olumn)|relationship)")
"""What declares a member in enum, attrs, Django, marshmallow, Pydantic and SQLAlchemy."""


@dataclass(frozen=True, eq=False)
class Statement(syntax.Statement):
    """One of Python's. Its `block` is a field of its parent's node: `body`, `orelse`, …"""

    node: ast.AST

    @property
    def end(self) -> int:
        return getattr(self.node, "end_lineno", None) or self.last

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, Definition) else ""

    @cached_property
    def label(self) -> str:
        return label_of(self.node, self.bound_names, self.parts)

    @property
    def digest(self) -> str:
        return digest_of(self.node) if isinstance(self.node, Function) else ""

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

    @cached_property
    def bound_names(self) -> set[str]:
        node = self.node
        if isinstance(node, Definition):
            return {node.name}
        if isinstance(node, ast.Import | ast.ImportFrom):
            return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
        names = set(map(root_name, filter(is_target, self.nodes)))
        if isinstance(node, ast.Expr) and is_method_call(node.value):
            names.add(root_name(node.value))
        return names - {""}

    @cached_property
    def meaning(self) -> str:
        nesting = [statement.block for statement in (self, *self.ancestors())]
        # These fields hold plain text or numbers, which `parts` leaves out.
        words = []
        for field in ("name", "module", "level", "names"):
            value = getattr(self.node, field, "")
            words.append("" if isinstance(value, ast.AST) else str(value))
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            words.pop()  # An import's `names` are nodes, and so among its parts.
        return f"{nesting} {type(self.node).__name__} {words} {list(map(ast.dump, self.parts))}"

    @property
    def names_mentioned(self) -> set[str]:
        return {str(node.value) if is_text(node) else last_name(node) for node in self.nodes}

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, Function)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_raise(self) -> bool:
        return isinstance(self.node, ast.Raise)

    @property
    def drops_its_result(self) -> bool:
        return isinstance(self.node, ast.Expr)

    @property
    def can_be_reached(self) -> bool:
        """Outside a function, that takes a name that a test might read: `RATE`, not `__all__`."""
        node = self.node
        is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
        is_stub = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_declaration or is_stub or isinstance(node, Definition | ast.Global | ast.Nonlocal):
            return False
        if self.function:
            return True
        binds_a_plain_name = any(not name.startswith("__") for name in self.bound_names)
        return binds_a_plain_name and not self.is_import

    @property
    def is_decorated_function(self) -> bool:
        return bool(active_decorators(self.node))

    @property
    def declares_a_member(self) -> bool:
        match self.node:
            case ast.Assign() if self.parent and _is_an_enum(self.parent.node):
                return True
            case ast.AnnAssign():
                return bool(self.scope)
            case ast.Assign(value=ast.Call(func=maker)):
                return bool(self.scope and _FIELD.fullmatch(ast.unparse(maker)))
        return False


def _is_an_enum(node: ast.AST) -> bool:
    bases = getattr(node, "bases", ())
    return any(last_name(base).endswith(("Enum", "Flag", "Choices")) for base in bases)


def nodes_of(statements: Iterable[Statement]) -> list[ast.AST]:
    """The `nodes` of all these statements, in order."""
    nodes = []
    for statement in statements:
        nodes += statement.nodes
    return nodes


def has_defaults_or_decorators(header: Statement) -> bool:
    """Whether a function's header holds more than names and types."""
    node = header.node
    if not isinstance(node, Function):
        return False
    return any((*node.args.defaults, *node.args.kw_defaults, *active_decorators(node)))


class Source(syntax.SourceOf[Statement]):
    """One version of a file. If it cannot be parsed, it has an `error` and no statements."""

    def __init__(self, path: str, data: bytes, python: Callable[[], str] | None = None) -> None:
        """`python` finds the project's interpreter, for syntax that is newer than ours."""
        self.path, self.data = path, data
        try:
            self.text = decode_source(data)
            self.tree = parse(self.text, python)
        except (ParseError, SyntaxError, ValueError) as error:
            self.text, self.tree = data.decode(errors="replace"), ast.Module([], [])
            self.error = f"{path} cannot be parsed ({error})"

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
                    made = Statement(self.path, first, last, parent, block, scope, function, child)
                    found.append(made)
        return found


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
