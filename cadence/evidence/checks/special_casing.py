"""Warns when new code looks made for its tests, such as by comparing with their inputs."""

import ast
from collections.abc import Iterable, Iterator

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.python.syntax.source import Statement, last_name
from cadence.model.proof import clipped
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import function_of

_COMMONPLACE = (0, 1, -1, 2)
_PLAIN = ast.Constant | ast.Tuple | ast.List | ast.Set | ast.Dict


def special_cases(tests: Iterable[Test], analysis: Analysis) -> list[str]:
    found = {}
    for test in tests:
        ran = {each: list(_compared(each)) for each in analysis.reach.executed_changes(test)}
        nodes = _written(test, analysis) if any(ran.values()) else []
        inputs = _inputs(nodes)
        for statement, values in ran.items():
            if what := _shortcut(statement):
                where = f"{statement.path}:{statement.first}"
                found[statement.path, statement.first] = f"{where} {what}"
            for value in values:
                is_theirs = value in inputs and _is_new(value, statement, analysis)
                if is_theirs and _is_suspect(value, statement, nodes):
                    found[statement.path, statement.first] = (
                        f"{statement.path}:{statement.first} compares with {clipped(repr(value))}, which "
                        f"{function_of(test.nodeid)} passes in: check that it is not special-cased"
                    )
    return list(found.values())


def _shortcut(statement: Statement) -> str:
    if any(each in ("PYTEST_CURRENT_TEST", "pytest") for each in _telling(statement.parts)):
        return "may behave differently under pytest"
    is_stub = isinstance(statement.node, ast.Raise) and statement.parent is statement.function
    if is_stub and "NotImplementedError" in map(last_name, statement.parts):
        return "is a stub, which a linked test runs"
    return ""


def _telling(nodes: Iterable[ast.AST]) -> list[object]:
    constants = (n.value for node in nodes for n in ast.walk(node) if isinstance(n, ast.Constant))
    return [
        value
        for value in constants
        if (isinstance(value, str | bytes) and len(value) > 1)
        or (isinstance(value, int | float) and value not in _COMMONPLACE)
    ]


def _compared(statement: Statement) -> Iterator[object]:
    for node in statement.nodes:
        if isinstance(node, ast.MatchValue):
            yield from _telling([node])
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.In | ast.NotEq):
            sides = (node.left, *node.comparators)
            yield from _telling(side for side in sides if isinstance(side, _PLAIN))


def _written(test: Test, analysis: Analysis) -> list[ast.AST]:
    written = analysis.change.now(test.path).definitions.get(test.name)
    return list(ast.walk(written.node)) if written else []


def _inputs(nodes: list[ast.AST]) -> list[object]:
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    values = [each for c in calls for each in c.args[last_name(c) == "parametrize" :]]
    values += [each.value for each in nodes if isinstance(each, ast.keyword | ast.Assign)]
    return _telling(each for each in values if isinstance(each, _PLAIN))


def _is_suspect(value: object, statement: Statement, test: list[ast.AST]) -> bool:
    """Honest code often compares with a word or a number. It seldom then gives the test's answer."""
    if isinstance(value, str) and not value.isidentifier():
        return True
    answers = [each for each in _telling([statement.node]) if each not in _compared(statement)]
    is_canned = any(
        isinstance(each, ast.Return) and isinstance(each.value, _PLAIN)
        for each in getattr(statement.node, "body", ())
    )
    return is_canned or any(each in answers for each in _telling(test[:1]))


def _is_new(value: object, statement: Statement, analysis: Analysis) -> bool:
    removed = analysis.change.edits(statement.path).removed
    return all(value not in _compared(each) for each in removed)
