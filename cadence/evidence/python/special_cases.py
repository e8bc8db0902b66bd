"""Signs in Python source that code was made for its tests. They are guesses, and only warn."""

import ast
from collections.abc import Iterable, Sequence

from cadence.evidence.python.syntax.source import Statement, last_name

_COMMONPLACE = (0, 1, -1, 2)
_LITERAL = ast.Constant | ast.Tuple | ast.List | ast.Set | ast.Dict


def looks_for_pytest(statement: Statement) -> bool:
    """Whether it holds a string by which code detects pytest, as `"pytest" in sys.modules` does."""
    values = _distinctive_values(statement.parts)
    return "PYTEST_CURRENT_TEST" in values or "pytest" in values


def is_stub(statement: Statement) -> bool:
    """Whether it is a `raise NotImplementedError` that no condition guards."""
    is_unguarded = isinstance(statement.node, ast.Raise) and statement.parent is statement.function
    return is_unguarded and "NotImplementedError" in map(last_name, statement.parts)


def compared_values(statement: Statement) -> list[object]:
    """The distinctive literals that it compares with, by `==`, `!=`, `in` or `case`."""
    values = []
    for node in statement.nodes:
        if isinstance(node, ast.MatchValue):
            values += _distinctive_values([node])
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.In | ast.NotEq):
            values += _distinctive_values(_literals([node.left, *node.comparators]))
    return values


def inputs_of(test: Statement) -> list[object]:
    """The distinctive literals that a test function passes to calls, or assigns."""
    passed: list[ast.expr] = []
    for node in ast.walk(test.node):
        if isinstance(node, ast.Call):
            # The first argument of `parametrize` holds names, and no values.
            passed += node.args[1:] if last_name(node) == "parametrize" else node.args
        elif isinstance(node, ast.keyword | ast.Assign):
            passed.append(node.value)
    return _distinctive_values(_literals(passed))


def looks_special_cased(value: object, statement: Statement, test: Statement) -> bool:
    """Whether the statement's comparison with one of the test's inputs is suspect.

    Honest code often compares with a word or a number, as in `if unit == "kg"`. It seldom compares
    with a whole input such as "1h 30m", returns a literal at once, or holds the test's answer.
    """
    if isinstance(value, str) and not value.isidentifier():
        return True
    for step in getattr(statement.node, "body", ()):
        if isinstance(step, ast.Return) and isinstance(step.value, _LITERAL):
            return True
    compared, in_the_test = compared_values(statement), _distinctive_values([test.node])
    for answer in _distinctive_values([statement.node]):
        if answer not in compared and answer in in_the_test:
            return True
    return False


def _literals(nodes: Sequence[ast.expr]) -> list[ast.expr]:
    return [node for node in nodes if isinstance(node, _LITERAL)]


def _distinctive_values(nodes: Iterable[ast.AST]) -> list[object]:
    """The constants in the nodes, but for those that any two pieces of code share, such as 0."""
    values: list[object] = []
    for outer in nodes:
        for node in ast.walk(outer):
            if isinstance(node, ast.Constant) and _is_distinctive(node.value):
                values.append(node.value)
    return values


def _is_distinctive(value: object) -> bool:
    if isinstance(value, str | bytes):
        return len(value) > 1
    return isinstance(value, int | float) and value not in _COMMONPLACE
