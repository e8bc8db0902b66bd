"""Tells the values that a test expects from those that it gives to the code."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from cadence.evidence.python.syntax.nodes import contains, is_target, last_name, variables_in
from cadence.evidence.python.syntax.source import Statement

_EXPECTING_CALLS = ("raises", "warns", "approx", "snapshot", "assertRaises", "assertWarns")
_NAMED_AS_EXPECTED = re.compile(r"(?i)expect|(\b|_)want")

Place = tuple[str, ...]
"""A variable, or one field of it: `("case", "out")` for `case["out"]` or `case.out`."""


class ExpectedValues:
    """The places where a function says what the result must be.

    In `assert show(n) == text`, the first side that calls something is the subject, and the other
    side is expected. So is all that `raises` or `approx` is given, and the condition of an `if`
    that chooses between checks. A variable stands for the value that the function gives it.
    """

    def __init__(self, function: Statement) -> None:
        self._nodes = list(ast.walk(function.node))
        self._values: defaultdict[str, list[ast.expr]] = defaultdict(list)
        """What each local variable is assigned."""
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                names = variables_in(filter(is_target, ast.walk(node)))
                # In `n, text = case`, neither name stands for the whole of `case`.
                if len(names) == 1 or not _place_of(node.value):
                    for name in names:
                        self._values[name].append(node.value)
        self.nodes: set[ast.AST] = set()
        """Every node of every expected value."""
        for node in self._nodes:
            for expected in self._expected_in(node):
                self.nodes |= self._with_variables(expected)

    @property
    def has_assertion(self) -> bool:
        """False for a test that leaves its checks to a helper."""
        return any(isinstance(node, ast.Assert) or _is_a_check(node) for node in self._nodes)

    def holds(self, place: Place) -> bool:
        """Whether a parameter, or a field of one, is used only as an expected value."""
        if _NAMED_AS_EXPECTED.search(place[-1]):
            return True
        uses = list(self._uses(place))
        return bool(uses) and self.nodes.issuperset(uses)

    def _uses(self, place: Place) -> Iterator[ast.AST]:
        for node in self._nodes:
            if _place_of(node) == place and not is_target(node):
                yield node
            elif isinstance(node, ast.Assign) and (name := _unpacked(node, place)):
                yield from self._uses((name,))

    def _expected_in(self, node: ast.AST) -> list[ast.expr]:
        if isinstance(node, ast.Assert):
            return self._beside_the_subject(_sides_of(node.test))
        if isinstance(node, ast.If) and any(map(_checks_something, node.body)):
            return self._beside_the_subject(_sides_of(node.test))
        if isinstance(node, ast.withitem) and _place_of(node.context_expr):
            return [node.context_expr]  # `with outcome:`, where a row holds `raises(KeyError)`.
        if not (isinstance(node, ast.Call) and _is_a_check(node)):
            return []
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if last_name(node).startswith((*_EXPECTING_CALLS, "assert_called", "assert_awaited")):
            return arguments
        return self._beside_the_subject(arguments)

    def _beside_the_subject(self, sides: list[ast.expr]) -> list[ast.expr]:
        subject = next(filter(self._computes, sides), None)
        return [side for side in sides if side is not subject]

    def _computes(self, side: ast.expr) -> bool:
        """Whether it calls something, or looks a variable up, as `RATES[currency]` does."""
        if _is_a_check(side) and last_name(side).startswith(_EXPECTING_CALLS):
            return False
        for node in self._with_variables(side):
            is_lookup = isinstance(node, ast.Subscript) and contains(node.slice, ast.Name)
            if is_lookup or isinstance(node, ast.Call):
                return True
        return False

    def _with_variables(self, value: ast.AST) -> set[ast.AST]:
        """Its nodes, and those of the values of the local variables that it reads."""
        found: set[ast.AST] = set()
        waiting = [value]
        while waiting:
            nodes = set(ast.walk(waiting.pop())) - found
            found |= nodes
            for name in variables_in(nodes):
                waiting += self._values.get(name, ())
        return found


def literals_in(function: Statement | None) -> set[str]:
    """The `repr` of each literal that it holds, such as `-5` or `[]`."""
    found = set()
    for node in ast.walk(function.node) if function else ():
        if isinstance(node, ast.Constant | ast.UnaryOp | ast.List | ast.Tuple | ast.Dict):
            with suppress(ValueError, TypeError):  # It holds a variable, or a huge integer.
                found.add(repr(ast.literal_eval(node)))
    return found


def _is_a_check(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node).startswith(("assert", *_EXPECTING_CALLS))


def _checks_something(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Assert) or _is_a_check(node) for node in ast.walk(statement))


def _sides_of(condition: ast.expr) -> list[ast.expr]:
    if isinstance(condition, ast.Compare):
        return [condition.left, *condition.comparators]
    return [condition]


def _place_of(node: ast.AST) -> Place:
    """The variable or the field that the node is. Empty for any other expression."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return (node.value.id, node.attr)
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
        return (
            (node.value.id, str(node.slice.value)) if isinstance(node.slice, ast.Constant) else ()
        )
    return ()


def _unpacked(assignment: ast.Assign, place: Place) -> str:
    """The variable that gets this field: `text` gets `("case", "1")` in `n, text = case`."""
    target = assignment.targets[0]
    if isinstance(target, ast.Tuple | ast.List):
        for index, element in enumerate(target.elts):
            is_it = len(place) == 2 and (*_place_of(assignment.value), str(index)) == place
            if is_it and isinstance(element, ast.Name):
                return element.id
    return ""
