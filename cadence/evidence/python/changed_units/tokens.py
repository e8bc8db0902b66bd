"""A statement as a row of tokens that holds only what it does.

Two statements with equal tokens behave alike. `x: int = cast(int, y)` has the tokens of `x = y`.
A name is one token, so that a rename is a mapping of tokens: `total` for a variable or definition,
`.total` for an attribute, and `total=` for a keyword argument.
"""

import ast
from collections.abc import Iterator
from typing import Any

from cadence.evidence.python.changed_units.annotations import (
    Fields,
    field_kind,
    fields_of,
    is_enforced,
)
from cadence.evidence.python.changed_units.module import Module
from cadence.evidence.python.syntax.nodes import is_text, last_name
from cadence.evidence.python.syntax.source import Statement

Tokens = tuple[str, ...]

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NO_BEHAVIOUR = ("ctx", "kind", "type_comment", "type_params", "simple")
_NOTES_FOR_CHECKERS = ("final", "override", "no_type_check", "Generic")
_OLD_SPELLINGS = ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")


def tokens_of(statement: Statement, module: Module) -> Tokens:
    """They start with the blocks around it in its unit, so moving it into an `if` is a change."""
    nesting = []
    for outer in (statement, *statement.ancestors()):
        if outer.name and not outer.function:
            break
        nesting.append(f"<in {outer.block}>")
    return (*nesting, *_Writer(statement, module).header())


def is_name(token: str) -> bool:
    return token.strip(".=").isidentifier()


class _Writer:
    """Walks one statement, without the blocks inside it."""

    def __init__(self, statement: Statement, module: Module) -> None:
        self._statement, self._module = statement, module
        self._keeps_annotations = is_enforced(statement, module)

    def header(self) -> Iterator[str]:
        node = self._statement.node
        if isinstance(node, ast.AnnAssign):
            if field_kind(self._statement, self._module):
                yield "<field>"
                yield from self._field("annotation", node.annotation)
            yield from self._fields(ast.Assign([node.target], node.value))  # type: ignore[arg-type]
        else:
            yield from self._fields(node, _BLOCKS)

    def _fields(self, node: ast.AST, skipped: tuple[str, ...] = ()) -> Iterator[str]:
        yield f"<{type(node).__name__}>"
        for name, value in ast.iter_fields(node):
            if name not in skipped and name not in _NO_BEHAVIOUR:
                yield from self._field(name, value)
        yield ")"

    def _field(self, name: str, value: object) -> Iterator[str]:
        if value is None:
            return
        if name in ("annotation", "returns") and isinstance(value, ast.expr):
            if self._keeps_annotations:
                yield f"<{name} {_spelling(value)}>"
            return
        items: list[Any] = value if isinstance(value, list) else [value]
        if name in ("decorator_list", "bases"):
            items = list(self._without_typing(items))
        for item in items:
            yield f"({name}"
            yield from self._node(item) if isinstance(item, ast.AST) else [_word(item)]

    def _without_typing(self, nodes: list[ast.expr]) -> Iterator[ast.expr]:
        """Decorators or bases, less `@override`, `Generic[T]` and the `[int]` of `Base[int]`."""
        for node in nodes:
            bare = node.value if isinstance(node, ast.Subscript) else node
            if self._module.typing_name(bare) in _NOTES_FOR_CHECKERS or last_name(bare) == "object":
                continue
            is_enforcing = fields_of(self._statement, self._module) is Fields.ENFORCED
            yield node if is_enforcing else bare

    def _node(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Name(id=name):
                yield name
            case ast.Constant(value=value):
                yield f"<{value!r}>"
            case ast.Attribute(value=owner, attr=name):
                yield from self._node(owner)
                yield f".{name}"
            case ast.keyword(arg=str(name), value=argument):
                yield f"{name}="
                yield from self._node(argument)
            case ast.Call(args=[_, argument]) if self._module.typing_name(node) == "cast":
                yield from self._node(argument)
            case _:
                yield from self._fields(node)


def _word(value: object) -> str:
    return value if isinstance(value, str) else f"<{value!r}>"


def _spelling(annotation: ast.expr) -> str:
    """One spelling for each type: `Optional[List["Cart"]]` gives `list[Cart] | None`."""
    match annotation:
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return f"{_spelling(left)} | {_spelling(right)}"
        case ast.Subscript(value=generic, slice=inside) if last_name(generic) != "Literal":
            parts = list(map(_spelling, inside.elts if isinstance(inside, ast.Tuple) else [inside]))
            if last_name(generic) == "Optional":
                return " | ".join([*parts, "None"])
            if last_name(generic) == "Union":
                return " | ".join(parts)
            return f"{_spelling(generic)}[{', '.join(parts)}]"
        case ast.Name() | ast.Attribute() if last_name(annotation) in _OLD_SPELLINGS:
            return last_name(annotation).lower()
    return str(annotation.value) if is_text(annotation) else ast.unparse(annotation)
