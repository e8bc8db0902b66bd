"""Assertions that cannot fail, whatever the product does, judged from their spelling alone.

This is a lint for the run that makes four checks. How much an assertion can tell apart is never
read from its spelling: `checks.values` measures that.
"""

import ast
from collections.abc import Mapping

from cadence.evidence.python.syntax.nodes import contains, last_name

Known = Mapping[str, ast.expr]
"""Names that are assigned once, and so stand for their values."""

_PURE_CALLS = frozenset({"len", "bool", "str", "int", "sorted", "sum", "all", "any", "isinstance"})
"""Given constants, these return a constant: `assert len("abc") == 3`."""
_OPERATORS: dict[str, type[ast.cmpop]] = {"assertEqual": ast.Eq, "assertIs": ast.Is}


def as_expression(call: ast.Call) -> ast.expr | None:
    """`a == b` for `self.assertEqual(a, b)`, and `a` for `assertTrue(a)`. None for any other."""
    name, args = last_name(call), call.args
    if name in _OPERATORS and len(args) >= 2:
        return ast.Compare(args[0], [_OPERATORS[name]()], [args[1]])
    return args[0] if name in ("assertTrue", "assertFalse") and args else None


def is_constant(node: ast.AST, known: Known) -> bool:
    """Whether the expression has the same value whatever the product does."""
    if isinstance(node, ast.Name):
        if node.id not in known:
            return False
        others = dict(known)
        value = others.pop(node.id)  # Names may stand for each other in a circle.
        # After `calls = []`, the product may fill the list.
        return not contains(value, ast.List | ast.Dict | ast.Set) and is_constant(value, others)
    if isinstance(node, ast.Call):
        is_pure = isinstance(node.func, ast.Name) and node.func.id in _PURE_CALLS
        arguments = node.args[:1] if last_name(node) == "isinstance" else node.args
        return is_pure and not node.keywords and all(is_constant(each, known) for each in arguments)
    if isinstance(node, ast.Attribute | ast.Await | ast.Yield | ast.YieldFrom):
        return False
    return all(is_constant(child, known) for child in ast.iter_child_nodes(node))


def cannot_fail(test: ast.expr, known: Known) -> bool:
    """Whether it is like `assert True`, `assert x == x`, or the slip `assert (x == 1, "why")`."""
    if is_constant(test, known) or isinstance(test, ast.Lambda | ast.GeneratorExp):
        return True
    if isinstance(test, ast.Tuple | ast.List):
        return bool(test.elts)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return all(cannot_fail(operand, known) for operand in test.values)
    if isinstance(test, ast.BoolOp):  # `x or True`, and not `x or False`.
        operands = [each for each in test.values if getattr(each, "value", True)]
        return any(cannot_fail(operand, known) for operand in operands)
    if isinstance(test, ast.Compare) and isinstance(
        test.ops[0], ast.Eq | ast.Is | ast.LtE | ast.GtE
    ):
        # Two calls may give two results, even if they are spelt alike.
        is_twice = ast.dump(test.left) == ast.dump(test.comparators[0]) and len(test.ops) == 1
        return is_twice and not contains(test.left, ast.Call | ast.Await)
    return False
