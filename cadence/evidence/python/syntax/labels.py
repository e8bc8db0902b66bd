"""The names of the units that are no function and no class."""

import ast

from cadence.evidence.python.syntax.nodes import Definition, is_main_block, last_name, root_name

IMPORTS = "<imports>"
_MOST_LETTERS = 60


def label_of(node: ast.AST, bound_names: set[str], parts: list[ast.AST]) -> str:
    """The name of the unit that a statement at the top of a module starts or joins.

    | Statement                 | Unit         |
    | `LOW, HIGH = 1, 9`        | `HIGH, LOW`  |
    | `app.add_route(home)`     | `app`        |
    | `register(Cart)`          | `register()` |
    | `if DEBUG: LEVEL = 1`     | `LEVEL`      |
    | `if DEBUG: import pdb`    | `if DEBUG`   |
    """
    if isinstance(node, ast.Import | ast.ImportFrom):
        return IMPORTS
    if is_main_block(node):
        return "__main__"
    if not hasattr(node, "body") and not hasattr(node, "cases"):
        return ", ".join(sorted(bound_names)) or _called(node) or "<module>"
    return ", ".join(sorted(_names_made_in(node))) or _heading(node, parts)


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


def _heading(block: ast.AST, parts: list[ast.AST]) -> str:
    """A block's keyword and the start of what follows it, such as `if DEBUG` or `try`."""
    keyword = type(block).__name__.lower().removesuffix("star")
    return " ".join([keyword, *map(ast.unparse, parts[:1])])[:_MOST_LETTERS]
