"""Small questions about statements, for the checks, which do not read syntax trees themselves."""

import ast
import re
from collections.abc import Iterable

from cadence.evidence.python.syntax.source import Statement, is_text, last_name

_FIELD = re.compile(r"(.*\.)?(auto|ib|(models|fields)\.\w+|\w*([Ff]ield|[Cc]olumn)|relationship)")
"""What declares a member in enum, attrs, Django, marshmallow, Pydantic and SQLAlchemy."""


def is_raise(statement: Statement) -> bool:
    """Whether it is a `raise` statement."""
    return isinstance(statement.node, ast.Raise)


def declares_a_member(statement: Statement) -> bool:
    """Whether it is a field of a class, such as `size: int = 0` or `RED = auto()`."""
    match statement.node:
        case ast.AnnAssign():
            return bool(statement.scope)
        case ast.Assign(value=ast.Call(func=maker)):
            return bool(statement.scope and _FIELD.fullmatch(ast.unparse(maker)))
    return False


def called_for_effect(statements: Iterable[Statement]) -> set[str]:
    """The names of calls whose result is dropped: `check` for `check(x)`, not for `y = make(x)`."""
    names = set()
    for statement in statements:
        if isinstance(statement.node, ast.Expr):
            names.add(last_name(statement.node.value))
    return names


def names_mentioned(statement: Statement) -> set[str]:
    """Its names, attributes and strings, since `item.size` and `data["size"]` read one field."""
    return {str(node.value) if is_text(node) else last_name(node) for node in statement.nodes}
