"""Finds code that computes a checked value a second time, where that can prove nothing.

Two equal results are a real finding if the test is about state, such as a cache. Such a test is
taken to be one that already repeats the call, or that made the object which it calls.
"""

import ast
import copy
from collections import Counter

from changes import Function, mentions


def calls_in(node: ast.AST) -> list[ast.Call]:
    return [part for part in ast.walk(node) if isinstance(part, ast.Call)]


def own_names(function: ast.AST) -> set[str]:
    names = {"self"}
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, Function):
            names.add(node.name)
    return names


class Recomputer:
    """Follows the statements of one function, in order."""

    def __init__(self, function: ast.AST) -> None:
        self.own = own_names(function)
        self.uses = Counter(map(ast.unparse, calls_in(function)))
        # Only a name that has just been assigned, since any other statement may alter its value.
        self.fresh: dict[str, ast.expr] = {}

    def may_test_state(self, call: ast.Call) -> bool:
        owner = ast.unparse(call.func).partition(".")[0]
        return owner in self.own or self.uses[ast.unparse(call)] > 1

    def follow(self, statement: ast.stmt | None) -> None:
        match statement:
            case ast.Assign([ast.Name(id=name)], ast.Call() as call) if name not in mentions(call):
                self.fresh = {name: call}
            case _:
                self.fresh = {}

    def again(self, value: ast.expr) -> str | None:
        if calls_in(value):
            self.fresh = {}
        else:
            value = Expand(self.fresh).visit(copy.deepcopy(value))
        calls = calls_in(value)
        if not calls or any(map(self.may_test_state, calls)):
            return None
        return ast.unparse(value)


class Expand(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.values.get(node.id, node) if isinstance(node.ctx, ast.Load) else node
