"""Warns when new code compares with a value that a linked test passes in."""

import ast
from collections.abc import Iterable, Iterator

from cadence.evidence.examiner import Examiner
from cadence.evidence.source import Statement
from cadence.model.record import Test

_COMMONPLACE = (0, 1, -1, 2)


def special_cases(tests: Iterable[Test], examiner: Examiner) -> list[str]:
    found = {}
    for test in tests:
        for statement in examiner.reach.direct(test):
            for value in _compared(statement):
                if value in _inputs(test, examiner) and _is_new(value, statement, examiner):
                    found[statement.path, statement.first] = (
                        f"{statement.path}:{statement.first} compares with {value!r}, which "
                        f"{test.nodeid} passes in: check that it is not special-cased"
                    )
    return list(found.values())


def _telling(nodes: Iterable[ast.AST]) -> list[object]:
    constants = (n.value for node in nodes for n in ast.walk(node) if isinstance(n, ast.Constant))
    return [
        value
        for value in constants
        if (isinstance(value, str | bytes) and len(value) > 1)
        or (isinstance(value, int | float) and value not in _COMMONPLACE)
    ]


def _compared(statement: Statement) -> Iterator[object]:
    for node in statement.walk():
        if isinstance(node, ast.MatchValue):
            yield from _telling([node])
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.In | ast.NotEq):
            sides = (node.left, *node.comparators)
            plain = ast.Constant | ast.Tuple | ast.List | ast.Set | ast.Dict
            yield from _telling(side for side in sides if isinstance(side, plain))


def _inputs(test: Test, examiner: Examiner) -> list[object]:
    written = examiner.change.now(test.path).definitions.get(test.name)
    nodes = ast.walk(written.node) if written else ()
    return _telling(node for node in nodes if isinstance(node, ast.Call | ast.Assign))


def _is_new(value: object, statement: Statement, examiner: Examiner) -> bool:
    removed = examiner.change.edits(statement.path).removed
    return all(value not in _compared(each) for each in removed)
