"""What an asserted expression can tell apart, judged from its spelling alone.

Each rule recognises one way to write a weak check. Nothing here runs code, so a weak check in a
spelling that no rule knows gets the benefit of the doubt.
"""

import ast
from collections.abc import Mapping
from enum import StrEnum

from cadence.evidence.python.syntax.source import calls_in, contains, last_name


class Strength(StrEnum):
    """How much an assertion can tell apart. Reports and summaries store the values."""

    HOLLOW = "hollow"
    """It cannot fail: `assert x == x`."""
    PRESENCE = "presence"
    """It sees only that something is there, or its type: `assert x is not None`."""
    TRUTH = "truth"
    """A real check if the value is a bool, and `PRESENCE` otherwise: `assert is_even(2)`."""
    CATCH_ALL = "catch-all"
    """It expects any exception at all: `with pytest.raises(Exception)`."""
    VALUE = "value"
    """It tells one value from another of its type: `assert price(2) == 6`."""
    TYPE_MISMATCH = "type-mismatch"
    """Of a failure only: a check of type or sameness failed on a real value, not on `None`.

    That tells the base from the work, but is too weak to kill a mutant.
    """


Known = Mapping[str, ast.expr]
"""Names that are assigned once, and so stand for their values."""

_PRESENCE_CALLS = frozenset({"isinstance", "issubclass", "hasattr", "callable", "len", "type"})
"""Asserted alone, these say only that a thing is there: `assert len(items)`."""
_LISTINGS = ("getsource", "__doc__", "__dict__", "__annotations__")
"""These show how code is written, not what it does: `assert "retry" in getsource(fetch)`."""
_MATCHERS = frozenset({"match", "search", "fullmatch", "findall", "count"})
"""Their truth depends on a value's content: `assert re.search("total: 6", text)`."""
_PURE_CALLS = frozenset({"len", "bool", "str", "int", "sorted", "sum", "all", "any", "isinstance"})
"""Given constants, these return a constant: `assert len("abc") == 3`."""
_WEAKEST_FIRST = (Strength.HOLLOW, Strength.PRESENCE, Strength.TRUTH, Strength.VALUE)
_LENGTH_BOUNDS: dict[tuple[type[ast.cmpop], object], Strength] = {
    (ast.GtE, 0): Strength.HOLLOW,
    (ast.Gt, 0): Strength.PRESENCE,
    (ast.GtE, 1): Strength.PRESENCE,
    (ast.NotEq, 0): Strength.PRESENCE,
}
"""`len(x) >= 0` always holds, and `len(x) > 0` says only that there is something."""
_OPERATORS: dict[str, type[ast.cmpop]] = {
    **dict.fromkeys(("Equal", "Equals", "AlmostEqual", "CountEqual", "DictEqual"), ast.Eq),
    **dict.fromkeys(("ListEqual", "TupleEqual", "SetEqual", "SequenceEqual"), ast.Eq),
    **dict.fromkeys(("MultiLineEqual", "_equal", "_allclose", "_array_equal"), ast.Eq),
    "NotEqual": ast.NotEq,
    "Is": ast.Is,
    "IsNot": ast.IsNot,
    "In": ast.In,
    "NotIn": ast.NotIn,
    "Greater": ast.Gt,
    "GreaterEqual": ast.GtE,
    "Less": ast.Lt,
    "LessEqual": ast.LtE,
}
"""The operator behind each of unittest's and NumPy's assertions, by what follows `assert`."""
Operators = dict[type[ast.cmpop], type[ast.cmpop]]
_OPPOSITES: Operators = {
    ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Lt: ast.GtE, ast.GtE: ast.Lt,
    ast.Gt: ast.LtE, ast.LtE: ast.Gt,
}  # fmt: skip
_LOGIC = ast.Compare | ast.UnaryOp | ast.BoolOp
_MIRRORED: Operators = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.NotEq: ast.NotEq}
"""For reading `0 < len(x)` as `len(x) > 0`."""


def as_expression(call: ast.Call) -> ast.expr | None:
    """`a == b` for `self.assertEqual(a, b)`, and so on. None for an assertion that is not known."""
    name, args = last_name(call).removeprefix("assert"), call.args
    if name in _OPERATORS and len(args) >= 2:
        return ast.Compare(args[0], [_OPERATORS[name]()], [args[1]])
    if name == "IsInstance" and len(args) >= 2:
        return ast.Call(ast.Name("isinstance"), args[:2], [])
    if name in ("IsNone", "IsNotNone") and args:
        operator = ast.Is() if name == "IsNone" else ast.IsNot()
        return ast.Compare(args[0], [operator], [ast.Constant(None)])
    if name in ("True", "False") and args:
        return args[0] if name == "True" else ast.UnaryOp(ast.Not(), args[0])
    return None


def only_looks(node: ast.AST) -> bool:
    """Whether it is an assertion that calls nothing and sees only that something exists.

    `assert hasattr(shop, "RATE")` names the product's constant, but does not depend on its value.
    """
    test = _asserted_by(node)
    if test is None or last_name(test) == "issubclass":  # A class's bases are part of its value.
        return False
    called = set(map(last_name, calls_in(ast.walk(test))))
    return strength(test, {}) in (Strength.PRESENCE, Strength.HOLLOW) and called <= _PRESENCE_CALLS


def _asserted_by(statement: ast.AST) -> ast.expr | None:
    if isinstance(statement, ast.Assert):
        return statement.test
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return as_expression(statement.value)
    return None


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
        if not _calls_builtin(node, *_PURE_CALLS) or node.keywords:
            return False
        arguments = node.args[:1] if last_name(node) == "isinstance" else node.args
        return all(is_constant(argument, known) for argument in arguments)
    if isinstance(node, ast.Attribute | ast.Await | ast.Yield | ast.YieldFrom):
        return False
    return all(is_constant(child, known) for child in ast.iter_child_nodes(node))


def strength(test: ast.expr, known: Known) -> Strength:
    """How much `assert test` can tell apart."""
    if is_constant(test, known) or _is_always_true(test):
        return Strength.HOLLOW
    if isinstance(test, ast.BoolOp):
        return _of_and(test, known) if isinstance(test.op, ast.And) else _of_or(test, known)
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return _of_comparison(test.left, test.ops[0], test.comparators[0], known)
    if isinstance(test, ast.UnaryOp) and isinstance(test.operand, _LOGIC):
        plainer = opposite(test.operand)  # `not (x is None)` is judged as `x is not None`.
        return Strength.VALUE if isinstance(plainer, ast.UnaryOp) else strength(plainer, known)
    if isinstance(test, ast.Compare | ast.UnaryOp):
        return Strength.VALUE  # `1 < x < 3`, or `not errors`, which few values satisfy.
    if isinstance(test, ast.Call) and isinstance(test.func, ast.Name):
        return _of_plain_call(test, known)
    # After `ok = x is not None`, `assert ok` is as weak as that comparison.
    value = _value_of(test, known)
    if value is not test and strength(value, {}) is Strength.PRESENCE:
        return Strength.PRESENCE
    return Strength.VALUE if last_name(value) in _MATCHERS else Strength.TRUTH


def _is_always_true(test: ast.expr) -> bool:
    """Whether it is true by its kind, as in the slip `assert (x == 1, "message")`."""
    if isinstance(test, ast.Tuple | ast.List):
        return bool(test.elts)
    return isinstance(test, ast.Lambda | ast.GeneratorExp)


def _of_plain_call(call: ast.Call, known: Known) -> Strength:
    """The strength of `assert f(…)`, where `f` may be a builtin."""
    name, args = last_name(call), call.args
    if name == "isinstance" and len(args) == 2:
        always_holds = _is_always_an_instance(args[0], args[1], known)
        return Strength.HOLLOW if always_holds else Strength.PRESENCE
    if name in ("all", "any") and args and isinstance(args[0], ast.GeneratorExp | ast.ListComp):
        of_item = strength(args[0].elt, known)
        # `all(True for …)` cannot fail, but `any(True for …)` does if there is no such item.
        if of_item is Strength.PRESENCE or (of_item is Strength.HOLLOW and name == "all"):
            return of_item
        return Strength.VALUE
    if name == "bool" and args:
        return Strength.VALUE if strength(args[0], known) is Strength.VALUE else Strength.PRESENCE
    if name in _PRESENCE_CALLS:
        return Strength.PRESENCE
    return Strength.VALUE if name in _MATCHERS else Strength.TRUTH


def _is_always_an_instance(value: ast.expr, kind: ast.expr, known: Known) -> bool:
    """Whether the call is `isinstance(x, object)` or `isinstance(x, type(x))`."""
    if last_name(kind) == "type" and isinstance(kind, ast.Call):
        return bool(kind.args) and _same(value, kind.args[0], known)
    return last_name(kind) == "object"


def _of_and(test: ast.BoolOp, known: Known) -> Strength:
    """That of its strongest operand, since all of them must hold."""
    strengths = [strength(operand, known) for operand in test.values]
    return max(strengths, key=_WEAKEST_FIRST.index)


def _of_or(test: ast.BoolOp, known: Known) -> Strength:
    """That of its weakest operand, since one is enough. In `x or False`, only `x` counts."""
    operands = [operand for operand in test.values if not _is_falsy(operand)]
    shapes = set(map(ast.dump, operands))
    for operand in operands:
        if ast.dump(opposite(operand)) in shapes:
            return Strength.HOLLOW  # `x == 1 or x != 1`
    strengths = [strength(operand, known) for operand in operands]
    return min(strengths, key=_WEAKEST_FIRST.index, default=Strength.HOLLOW)


def opposite(node: ast.expr) -> ast.expr:
    """An expression that holds when this one does not: `a != b` for `a == b`."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return node.operand
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return ast.Compare(node.left, [_OPPOSITES[type(node.ops[0])]()], node.comparators)
    if isinstance(node, ast.BoolOp):
        operator = ast.Or() if isinstance(node.op, ast.And) else ast.And()
        return ast.BoolOp(operator, list(map(opposite, node.values)))
    return ast.UnaryOp(ast.Not(), node)


def _of_comparison(left: ast.expr, op: ast.cmpop, right: ast.expr, known: Known) -> Strength:
    if isinstance(left, ast.Constant) and type(op) in _MIRRORED:
        left, op, right = right, _MIRRORED[type(op)](), left
    left, right = _without_approx(left), _without_approx(right)
    left_value, right_value = _value_of(left, known), _value_of(right, known)

    if isinstance(op, ast.Eq) and (_is_mock_any(left_value) or _is_mock_any(right_value)):
        return Strength.HOLLOW
    if isinstance(op, ast.Eq | ast.Is | ast.LtE | ast.GtE) and _same(left, right, known):
        return _of_comparison_with_itself(left, op)
    if isinstance(op, ast.IsNot | ast.NotEq) and (_is_empty(left) or _is_empty(right)):
        # `x is not None` sees only presence, but `re.match(…) is not None` sees content.
        return Strength.VALUE if last_name(left_value) in _MATCHERS else Strength.PRESENCE
    if isinstance(op, ast.In) and _lists_the_code(right_value, known):
        return Strength.PRESENCE  # `"total" in dir(cart)`
    if _calls_builtin(left_value, "type") or _calls_builtin(right_value, "type"):
        return Strength.PRESENCE  # `type(x) is int`
    if ast.unparse(right) == "True" and strength(left_value, {}) is Strength.PRESENCE:
        return Strength.PRESENCE  # `hasattr(cart, "total") is True`
    is_length = isinstance(left_value, ast.Call) and last_name(left_value) == "len"
    if is_length and isinstance(right, ast.Constant):
        return _LENGTH_BOUNDS.get((type(op), right.value), Strength.VALUE)
    return Strength.VALUE


def _of_comparison_with_itself(side: ast.expr, op: ast.cmpop) -> Strength:
    """`x == x` cannot fail, and `f(1) == f(1)` holds for nearly any `f`.

    But `f(1) is f(1)` tests a cache, and `hash(Point(1)) == hash(Point(1))` tests `__hash__`.
    """
    if not contains(side, ast.Call | ast.Await):
        return Strength.HOLLOW
    if isinstance(op, ast.Is) or _hashes_a_new_object(side):
        return Strength.VALUE
    return Strength.PRESENCE


def _without_approx(node: ast.expr) -> ast.expr:
    """`x` for `pytest.approx(x)`, so that `x == approx(x)` is seen to compare `x` with itself."""
    if isinstance(node, ast.Call) and last_name(node) == "approx" and node.args:
        return node.args[0]
    return node


def _is_mock_any(node: ast.expr) -> bool:
    """Whether it is mock's `ANY`, which equals everything."""
    return ast.unparse(node) in ("mock.ANY", "mocker.ANY", "unittest.mock.ANY")


def _calls_builtin(node: ast.expr, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def _hashes_a_new_object(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node) == "hash" and bool(calls_in(node.args))


def _lists_the_code(node: ast.expr, known: Known) -> bool:
    """Whether it gives the code's names or its text, which say nothing of what the code does."""
    if isinstance(node, ast.Attribute) and node.attr == "parameters":
        return last_name(_value_of(node.value, known)) == "signature"
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute) and inner.attr == "__file__":
            return True  # `open(shop.__file__).read()`
    return last_name(node) in _LISTINGS or _calls_builtin(node, "dir", "vars")


def _value_of(node: ast.expr, known: Known) -> ast.expr:
    """The expression that a known name stands for. Any other node comes back as it is."""
    return known.get(node.id, node) if isinstance(node, ast.Name) else node


def _same(left: ast.expr, right: ast.expr, known: Known) -> bool:
    """Whether they are the same expression, or one is a name for the other, as after `b = a`.

    Two names for calls that were made apart are not the same, since the results may differ.
    """
    return ast.dump(_first_name(left, known)) == ast.dump(_first_name(right, known))


def _first_name(node: ast.expr, known: Known) -> ast.expr:
    """`a` for `c`, after `b = a` and `c = b`."""
    for _ in known:  # Bounded, since names may stand for each other in a circle.
        value = _value_of(node, known)
        if isinstance(value, ast.Name):
            node = value
    return node


def _is_falsy(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not node.value


def _is_empty(node: ast.expr) -> bool:
    return ast.unparse(node) in ("None", "''", "b''", "[]", "{}", "()")
