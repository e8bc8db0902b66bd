"""The texts, numbers and names that are written in statements."""

import ast
from collections.abc import Iterable, Iterator
from decimal import Decimal

from cadence.evidence.python.syntax.source import Statement
from cadence.model.stated import Role, Sighting


def written_in(statement: Statement, role: Role) -> Sighting:
    """All that the statement spells out. An assertion's message checks nothing, and is left out."""
    node = statement.node
    nodes = ast.walk(node.test) if isinstance(node, ast.Assert) else statement.nodes
    return sighting_of(nodes, role, f"{statement.path}:{statement.first}")


def sighting_of(nodes: Iterable[ast.AST], role: Role, place: str) -> Sighting:
    texts, numbers, lengths = [], [], []
    names: list[str] = []
    for node in nodes:
        names += _names(node)
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            lengths.append(len(node.elts))
        value = _constant(node)
        if isinstance(value, str | bytes):
            texts.append(value if isinstance(value, str) else value.decode(errors="replace"))
        elif isinstance(value, float) or (type(value) is int and value.bit_length() < 256):
            numbers.append(Decimal(repr(value)))
    return Sighting(role, place, tuple(texts), tuple(numbers), tuple(lengths), tuple(names))


def in_a_doctest(docstring: str, place: str) -> Sighting:
    """What its examples expect, which is compared as text."""
    import doctest  # Late, since it brings the debugger with it.

    examples = doctest.DocTestParser().get_examples(docstring)
    return Sighting(Role.ASSERTED, place, tuple(example.want for example in examples))


def _names(node: ast.AST) -> Iterator[str]:
    for field in ("id", "attr", "arg", "name"):
        if isinstance(name := getattr(node, field, None), str):
            yield name


def _constant(node: ast.AST) -> object:
    """The value of a literal, or of a product of numbers such as `5 * 60`. Else None."""
    match node:
        case ast.Constant():
            return node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.BinOp(op=ast.Mult()):
            left, right = _constant(node.left), _constant(node.right)
            if isinstance(left, int | float) and isinstance(right, int | float):
                return left * right
    return None
