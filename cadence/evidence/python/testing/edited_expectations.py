"""Finds where an edit of a test changed what it expects."""

import ast
import difflib
from collections.abc import Iterator, Sequence

from cadence.evidence.python.syntax.nodes import last_name
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.testing.expected_values import ExpectedValues
from cadence.evidence.python.written_values import sighting_of
from cadence.model.stated import Role, Sighting


def edited_expectations(was: Statement, now: Statement) -> Iterator[Sighting]:
    """For each statement or parameter set that took an old one's place, what it newly expects.

    One that was only added is no edit. Neither is one that went from True to False, since no
    criterion states such a value.
    """
    old, new = _pieces(was), _pieces(now)
    expected = _expected_nodes(was) | _expected_nodes(now)
    matcher = difflib.SequenceMatcher(None, _dumps(old), _dumps(new), autojunk=False)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "replace":
            continue
        for replaced in old[old_start:old_end]:
            piece = max(new[start:end], key=lambda each: _likeness(replaced, each))
            had, has = (_literals(each, expected) for each in (replaced, piece))
            gained = [literal for literal in has if literal not in had]
            if gained and not set(had).issubset(has):
                nodes = [node for node in ast.walk(piece) if node in expected]
                yield sighting_of(nodes, Role.ASSERTED, ", ".join(gained))


def _pieces(function: Statement) -> list[ast.AST]:
    """Its parameter sets, its simple statements, and what its `with` statements enter."""
    pieces: list[ast.AST] = [row for _, row in _rows(function)]
    inner = [n for n in ast.walk(function.node) if isinstance(n, ast.stmt)]
    for node in sorted(inner, key=lambda statement: statement.lineno):
        if not hasattr(node, "body") and not isinstance(node, ast.Match):
            pieces.append(node)
        pieces += getattr(node, "items", ())
    return pieces


def _rows(function: Statement) -> Iterator[tuple[list[str], ast.expr]]:
    """Each row that a `parametrize` spells out, with the names of its columns."""
    for call in getattr(function.node, "decorator_list", ()):
        if not (isinstance(call, ast.Call) and last_name(call) == "parametrize" and call.args[1:]):
            continue
        texts = [n.value for n in ast.walk(call.args[0]) if isinstance(n, ast.Constant)]
        names = ",".join(map(str, texts)).replace(" ", "").split(",")
        for row in getattr(call.args[1], "elts", ()):
            yield names, row


def _expected_nodes(function: Statement) -> set[ast.AST]:
    values = ExpectedValues(function)
    nodes = set(values.nodes)
    for names, row in _rows(function):
        cells = getattr(row, "elts", None) or getattr(row, "args", ())
        for name, cell in zip(names, cells if names[1:] else [row], strict=False):
            if values.holds((name,)):
                nodes.update(ast.walk(cell))
    return nodes


def _literals(piece: ast.AST, expected: set[ast.AST]) -> list[str]:
    """The numbers, texts and exceptions that it expects, as they are written."""
    found = []
    for node in filter(expected.__contains__, ast.walk(piece)):
        is_value = isinstance(node, ast.Constant) and type(node.value) in (int, float, str, bytes)
        if is_value or (isinstance(node, ast.Name) and node.id.endswith(("Error", "Exception"))):
            found.append(ast.unparse(node))
    return found


def _dumps(nodes: Sequence[ast.AST]) -> list[str]:
    return [ast.dump(node) for node in nodes]


def _likeness(one: ast.AST, other: ast.AST) -> float:
    return difflib.SequenceMatcher(None, ast.unparse(one), ast.unparse(other)).quick_ratio()
