"""Small questions about statements, for the checks, which do not read syntax trees themselves."""

import ast
import re

from cadence.evidence.python.syntax.source import Function, Statement, is_text, last_name

PLAIN_DECORATORS = ("property", "classmethod", "staticmethod", "setter")
"""These only say how a function is called."""
_FIELD = re.compile(r"(.*\.)?(auto|ib|(models|fields)\.\w+|\w*([Ff]ield|[Cc]olumn)|relationship)")
"""What declares a member in enum, attrs, Django, marshmallow, Pydantic and SQLAlchemy."""


def is_raise(statement: Statement) -> bool:
    """Whether it is a `raise` statement."""
    return isinstance(statement.node, ast.Raise)


def declares_a_member(statement: Statement) -> bool:
    """Whether it is a field of a class, such as `size: int = 0` or `RED = auto()`."""
    match statement.node:
        case ast.Assign() if _is_an_enum(statement.parent):
            return True
        case ast.AnnAssign():
            return bool(statement.scope)
        case ast.Assign(value=ast.Call(func=maker)):
            return bool(statement.scope and _FIELD.fullmatch(ast.unparse(maker)))
    return False


def _is_an_enum(statement: Statement | None) -> bool:
    bases = getattr(statement.node, "bases", ()) if statement else ()
    return any(last_name(base).endswith(("Enum", "Flag", "Choices")) for base in bases)


def drops_its_result(statement: Statement) -> bool:
    """Whether it is an expression alone, such as `cart.clear()`."""
    return isinstance(statement.node, ast.Expr)


def is_decorated_function(statement: Statement) -> bool:
    """Whether it is a `def` whose decorator may put something else in the function's place."""
    return bool(active_decorators(statement.node))


def active_decorators(node: ast.AST) -> set[str]:
    """The names of those of a function's decorators that may replace it or register it."""
    found = map(last_name, node.decorator_list) if isinstance(node, Function) else ()
    return set(found).difference(PLAIN_DECORATORS)


def has_defaults_or_decorators(header: Statement) -> bool:
    """Whether a function's header holds more than names and types."""
    node = header.node
    if not isinstance(node, Function):
        return False
    return any((*node.args.defaults, *node.args.kw_defaults, *active_decorators(node)))


def names_mentioned(statement: Statement) -> set[str]:
    """Its names, attributes and strings, since `item.size` and `data["size"]` read one field."""
    return {str(node.value) if is_text(node) else last_name(node) for node in statement.nodes}
