"""What an asserted expression can tell apart."""

import ast
from collections.abc import Mapping
from enum import StrEnum

from cadence.evidence.python.syntax.source import last_name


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
_LISTINGS = ("getsource", "__doc__", "__dict__", "__annotations__")
_MATCHERS = frozenset({"match", "search", "fullmatch", "findall", "count"})
_PURE_CALLS = frozenset({"len", "bool", "str", "int", "sorted", "sum", "all", "any", "isinstance"})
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
Operators = dict[type[ast.cmpop], type[ast.cmpop]]
_OPPOSITES: Operators = {
    ast.Is: ast.IsNot, ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Lt: ast.GtE, ast.Gt: ast.LtE
}  # fmt: skip
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}
_LOGIC = ast.Compare | ast.UnaryOp | ast.BoolOp
_MIRRORED: Operators = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.NotEq: ast.NotEq}


def as_expression(call: ast.Call) -> ast.expr | None:
    """The expression that a unittest-style assertion stands for."""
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
    """An assertion that something exists, which calls nothing."""
    call = node.value if isinstance(node, ast.Expr) else None
    test = as_expression(call) if isinstance(call, ast.Call) else None
    test = node.test if isinstance(node, ast.Assert) else test
    if test is None or last_name(test) == "issubclass":
        return False
    calls = {last_name(each) for each in ast.walk(test) if isinstance(each, ast.Call)}
    return strength(test, {}) in (Strength.PRESENCE, Strength.HOLLOW) and calls <= _PRESENCE_CALLS


def is_constant(node: ast.AST, known: Known) -> bool:
    if isinstance(node, ast.Name):
        rest = {name: value for name, value in known.items() if name != node.id}
        return node.id in known and _is_immutable(known[node.id], rest)
    if isinstance(node, ast.Call):
        is_pure = isinstance(node.func, ast.Name) and node.func.id in _PURE_CALLS
        values = node.args[:1] if last_name(node) == "isinstance" else node.args
        return is_pure and not node.keywords and all(is_constant(each, known) for each in values)
    if isinstance(node, ast.Attribute | ast.Await | ast.Yield | ast.YieldFrom):
        return False
    return all(is_constant(child, known) for child in ast.iter_child_nodes(node))


def _is_immutable(node: ast.expr, known: Known) -> bool:
    mutable = any(isinstance(each, ast.List | ast.Dict | ast.Set) for each in ast.walk(node))
    return not mutable and is_constant(node, known)


def strength(test: ast.expr, known: Known) -> Strength:
    if is_constant(test, known) or isinstance(test, ast.Lambda | ast.GeneratorExp):
        return Strength.HOLLOW
    if isinstance(test, ast.Tuple | ast.List) and test.elts:
        return Strength.HOLLOW
    if isinstance(test, ast.BoolOp):
        return _of_several(test, known)
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return _of_comparison(test.left, test.ops[0], test.comparators[0], known)
    if isinstance(test, ast.UnaryOp) and isinstance(test.operand, _LOGIC):
        plainer = opposite(test.operand)
        return Strength.VALUE if isinstance(plainer, ast.UnaryOp) else strength(plainer, known)
    if isinstance(test, ast.Compare | ast.UnaryOp):
        return Strength.VALUE
    if isinstance(test, ast.Call) and isinstance(test.func, ast.Name):
        return _of_builtin(test, known)
    origin = _value_of(test, known)
    if origin is not test and strength(origin, {}) == Strength.PRESENCE:
        return Strength.PRESENCE
    return Strength.VALUE if last_name(origin) in _MATCHERS else Strength.TRUTH


def _of_builtin(call: ast.Call, known: Known) -> Strength:
    name, args = last_name(call), call.args
    if name == "isinstance" and len(args) == 2 and last_name(args[1]) in ("object", "type"):
        is_own_type = isinstance(args[1], ast.Call) and _same(args[0], args[1].args[0], known)
        return (
            Strength.HOLLOW if last_name(args[1]) == "object" or is_own_type else Strength.PRESENCE
        )
    if name in ("all", "any") and args and isinstance(args[0], ast.GeneratorExp | ast.ListComp):
        inner = strength(args[0].elt, known)
        return (
            inner
            if inner == Strength.PRESENCE or (inner, name) == (Strength.HOLLOW, "all")
            else Strength.VALUE
        )
    if name == "bool" and args:
        return Strength.VALUE if strength(args[0], known) == Strength.VALUE else Strength.PRESENCE
    return (
        Strength.PRESENCE
        if name in _PRESENCE_CALLS
        else Strength.VALUE
        if name in _MATCHERS
        else Strength.TRUTH
    )


def _of_several(test: ast.BoolOp, known: Known) -> Strength:
    order: list[Strength] = [Strength.HOLLOW, Strength.PRESENCE, Strength.TRUTH, Strength.VALUE]
    if isinstance(test.op, ast.And):
        return max((strength(each, known) for each in test.values), key=order.index)
    values = [each for each in test.values if not _is_falsy(each)]
    shapes = {ast.dump(each) for each in values}
    if any(ast.dump(opposite(each)) in shapes for each in values):
        return Strength.HOLLOW
    return min((strength(each, known) for each in values), key=order.index, default=Strength.HOLLOW)


def opposite(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return node.operand
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return ast.Compare(node.left, [_OPPOSITES[type(node.ops[0])]()], node.comparators)
    if isinstance(node, ast.BoolOp):
        operator = ast.Or() if isinstance(node.op, ast.And) else ast.And()
        return ast.BoolOp(operator, list(map(opposite, node.values)))
    return ast.UnaryOp(ast.Not(), node)


def _of_comparison(left: ast.expr, op: ast.cmpop, right: ast.expr, known: Known) -> Strength:
    if isinstance(left, ast.Constant) and (mirrored := _MIRRORED.get(type(op))):
        left, op, right = right, mirrored(), left
    left, right = _without_approx(left), _without_approx(right)
    if isinstance(op, ast.Eq) and any(_is_anything(each, known) for each in (left, right)):
        return Strength.HOLLOW
    if _same(left, right, known) and isinstance(op, ast.Eq | ast.Is | ast.LtE | ast.GtE):
        if not any(isinstance(each, ast.Call | ast.Await) for each in ast.walk(left)):
            return Strength.HOLLOW
        return (
            Strength.VALUE
            if isinstance(op, ast.Is) or _hashes_a_new_object(left)
            else Strength.PRESENCE
        )
    if isinstance(op, ast.IsNot | ast.NotEq) and (_is_empty(left) or _is_empty(right)):
        return (
            Strength.VALUE if last_name(_value_of(left, known)) in _MATCHERS else Strength.PRESENCE
        )
    if isinstance(op, ast.In) and _lists_the_code(_value_of(right, known), known):
        return Strength.PRESENCE
    left = _value_of(left, known)
    if _calls_builtin(left, "type") or _calls_builtin(_value_of(right, known), "type"):
        return Strength.PRESENCE
    if ast.unparse(right) == "True" and strength(left, {}) == Strength.PRESENCE:
        return Strength.PRESENCE
    if isinstance(left, ast.Call) and last_name(left) == "len" and isinstance(right, ast.Constant):
        bounds: dict[object, Strength] = {(ast.GtE, 0): Strength.HOLLOW}
        bounds |= dict.fromkeys([(ast.Gt, 0), (ast.GtE, 1), (ast.NotEq, 0)], Strength.PRESENCE)
        return bounds.get((type(op), right.value), Strength.VALUE)
    return Strength.VALUE


def _without_approx(node: ast.expr) -> ast.expr:
    arguments = node.args if isinstance(node, ast.Call) and last_name(node) == "approx" else []
    return arguments[0] if arguments else node


def _is_anything(node: ast.expr, known: Known) -> bool:
    return ast.unparse(_value_of(node, known)) in ("mock.ANY", "mocker.ANY", "unittest.mock.ANY")


def _calls_builtin(node: ast.expr, *names: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in names


def _hashes_a_new_object(node: ast.expr) -> bool:
    arguments = node.args if isinstance(node, ast.Call) and last_name(node) == "hash" else []
    return any(isinstance(each, ast.Call) for each in arguments)


def _lists_the_code(node: ast.expr, known: Known) -> bool:
    """Its names or its text, which say nothing of what it does."""
    if isinstance(node, ast.Attribute) and node.attr == "parameters":
        return last_name(_value_of(node.value, known)) == "signature"
    modules_file = (isinstance(n, ast.Attribute) and n.attr == "__file__" for n in ast.walk(node))
    return last_name(node) in _LISTINGS or _calls_builtin(node, "dir", "vars") or any(modules_file)


def _value_of(node: ast.expr, known: Known) -> ast.expr:
    return known.get(node.id, node) if isinstance(node, ast.Name) else node


def _same(left: ast.expr, right: ast.expr, known: Known) -> bool:
    """The same expression, or one name for another. Calls that were made apart may differ."""
    return ast.dump(_first_name(left, known)) == ast.dump(_first_name(right, known))


def _first_name(node: ast.expr, known: Known) -> ast.expr:
    for _ in known:  # Names may stand for each other in a circle.
        if isinstance(value := _value_of(node, known), ast.Name):
            node = value
    return node


def _is_falsy(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not node.value


def _is_empty(node: ast.expr) -> bool:
    return ast.unparse(node) in ("None", "''", "b''", "[]", "{}", "()")
