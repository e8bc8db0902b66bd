"""Small questions about the nodes of a syntax tree."""

import ast
from collections.abc import Iterable
from types import UnionType
from typing import TypeGuard

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
PLAIN_DECORATORS = ("property", "classmethod", "staticmethod", "setter")
"""These only say how a function is called."""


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


def is_method_call(node: ast.AST) -> bool:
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


def active_decorators(node: ast.AST) -> set[str]:
    """The names of those of a function's decorators that may replace it or register it."""
    found = map(last_name, node.decorator_list) if isinstance(node, Function) else ()
    return set(found).difference(PLAIN_DECORATORS)


def is_main_block(node: ast.AST) -> bool:
    """Whether it is `if __name__ == "__main__":`."""
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in tests
