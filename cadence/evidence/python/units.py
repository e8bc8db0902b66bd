"""Which unit a Python statement belongs to."""

import ast
from functools import lru_cache

from cadence.evidence.language import Unit, UnitKind
from cadence.evidence.python.syntax.source import (
    Definition,
    Function,
    Statement,
    last_name,
    root_name,
)

IMPORTS = "<imports>"
_MOST_LETTERS = 60


def unit_of(statement: Statement) -> Unit:
    """The outermost function around the statement, or else the module-level name that it makes.

    A `def` line belongs to its own function, and a field to its class.
    """
    outermost = statement
    while outermost.function:
        outermost = outermost.function
    if isinstance(outermost.node, Function):
        return Unit(UnitKind.FUNCTION, statement.path, outermost.dotted)
    if statement.scope or statement.name:
        return Unit(UnitKind.NAME, statement.path, statement.dotted.partition(".")[0])
    while outermost.parent:
        outermost = outermost.parent
    return Unit(UnitKind.NAME, statement.path, _name_of(outermost))


def is_main_block(node: ast.AST) -> bool:
    """Whether it is `if __name__ == "__main__":`."""
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in tests


@lru_cache(maxsize=64)  # Each statement in a block asks for the block's name.
def _name_of(statement: Statement) -> str:
    """The name of the unit that a statement at the top of a module starts or joins.

    | Statement                 | Unit         |
    | `LOW, HIGH = 1, 9`        | `HIGH, LOW`  |
    | `app.add_route(home)`     | `app`        |
    | `register(Cart)`          | `register()` |
    | `if DEBUG: LEVEL = 1`     | `LEVEL`      |
    | `if DEBUG: import pdb`    | `if DEBUG`   |
    """
    node = statement.node
    if isinstance(node, ast.Import | ast.ImportFrom):
        return IMPORTS
    if is_main_block(node):
        return "__main__"
    if not hasattr(node, "body") and not hasattr(node, "cases"):
        return ", ".join(sorted(statement.bound_names)) or _called(node) or "<module>"
    return ", ".join(sorted(_names_made_in(node))) or _heading(statement)


def _names_made_in(block: ast.AST) -> set[str]:
    """What the block assigns or calls. Its definitions are units of their own."""
    names: set[str] = set()
    waiting = [block]
    for node in waiting:  # The list grows as children are met.
        if isinstance(node, ast.Assign):
            for target in node.targets:
                names.update(map(root_name, getattr(target, "elts", [target])))
        elif isinstance(node, ast.AnnAssign | ast.AugAssign):
            names.add(root_name(node.target))
        elif isinstance(node, ast.Expr):
            names.add(_called(node))
        elif not isinstance(node, Definition | ast.expr):
            waiting += ast.iter_child_nodes(node)
    return names - {""}


def _called(node: ast.AST) -> str:
    """`app` for the statement `app.run()`, and `run()` for `run(1)`. Empty if it is no call."""
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute()) as call):
            return root_name(call)
        case ast.Expr(value=ast.Call() as call) if last_name(call):
            return f"{last_name(call)}()"
    return ""


def _heading(block: Statement) -> str:
    """A block's keyword and the start of what follows it, such as `if DEBUG` or `try`."""
    keyword = type(block.node).__name__.lower().removesuffix("star")
    return " ".join([keyword, *map(ast.unparse, block.parts[:1])])[:_MOST_LETTERS]
