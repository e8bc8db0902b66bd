"""Parses any source that the project's Python can, into a tree that `ast`'s helpers can handle.

`ast.dump` and `ast.unparse` recurse, print integers in decimal, and know only the syntax of our
own Python. Whatever would defeat them is replaced here, once, so that no caller need care.
"""

import ast
import hashlib
import marshal
import subprocess
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from cadence.evidence.python.syntax import dump_syntax

_DEEPEST = 50
"""An expression keeps this many levels at its top, and as many at its leaves."""
_MOST_DECIMAL_BITS = 2000
"""Python may refuse to print more than 640 digits."""


class ParseError(Exception):
    """Neither our Python nor the project's can parse the text."""


class LongInteger(int):
    """Printed in hexadecimal, which has no limit on its length."""

    def __repr__(self) -> str:
        return hex(self)


def printable_number(value: float) -> float:
    """The same number, in a class whose `repr` works however long it is."""
    is_long = isinstance(value, int) and value.bit_length() > _MOST_DECIMAL_BITS
    return LongInteger(value) if is_long else value


class Name(ast.Name):
    """Stands for an expression that is too deep, or too new, to be printed from its tree.

    `ast.unparse` goes by the class's name, and prints `id`, which holds the source text.
    `ast.dump` and `ast.walk` go by the fields: a digest of the tree, and its shallow parts.
    """

    _fields = ("digest", "parts", "ctx")
    digest: str
    parts: list[ast.AST]


def parse(text: str, python: Callable[[], str] | None = None) -> ast.Module:
    """The text's tree, in which every node can be printed. Raises `ParseError` if there is none.

    `python` finds the project's interpreter, which is asked if ours fails.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            tree, is_foreign = ast.parse(text), False
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        if python is None:
            raise ParseError(str(error)) from error
        tree, is_foreign = _parsed_by(python(), text), True
    _simplify(tree, text, is_foreign)
    return tree


def _parsed_by(python: str, text: str) -> ast.Module:
    """The tree that another interpreter makes of the text, rebuilt from what `dump_syntax` prints."""
    command = [python, "-I", "-S", dump_syntax.__file__]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ParseError(f"{reason or 'it crashed'}, says {python}")
    entries = marshal.loads(done.stdout)
    nodes: list[Any] = [ast.AST.__new__(_node_class(name, base)) for name, base, _, _ in entries]

    def decoded(value: object) -> object:
        if isinstance(value, tuple):
            return nodes[value[0]]
        return [decoded(item) for item in value] if isinstance(value, list) else value

    for node, (_, _, fields, place) in zip(nodes, entries, strict=True):
        vars(node).update({name: decoded(value) for name, value in fields}, **place)
        # A field that our Python lacks shows only where it is used, so that an untouched function
        # is the same whichever Python parsed its file.
        used = tuple(name for name, value in fields if name in node._fields or value)
        if used != node._fields:
            node._fields = used
    module: ast.Module = nodes[0]
    return module


@cache
def _node_class(name: str, base: str) -> type[ast.AST]:
    """The class of this name in `ast`, or a new one if our Python lacks it, as with `TypeAlias`."""
    known: type[ast.AST] | None = getattr(ast, name, None)
    return known or type(name, (getattr(ast, base, ast.AST),), {"_fields": ()})


def _simplify(tree: ast.Module, text: str, is_foreign: bool) -> None:
    """Replace, in place, each number and expression that could not be printed."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            node.value = printable_number(node.value)
    waiting: list[tuple[ast.AST, int]] = [(tree, 0)]
    for parent, depth in waiting:  # The list grows as children are met.
        for node in list(ast.iter_child_nodes(parent)):
            if not isinstance(node, ast.expr):
                waiting.append((node, depth))
            elif (is_foreign and _is_too_new(node)) or _is_too_deep(node, depth):
                _replace(parent, node, _stand_in(node, text))
            elif not _is_string(node):
                waiting.append((node, depth + 1))


def _is_string(node: ast.AST) -> bool:
    """Whether it is an f-string or a t-string, whose pieces cannot be replaced or printed alone."""
    return type(node).__name__ in ("JoinedStr", "TemplateStr")


def _is_too_new(node: ast.expr) -> bool:
    """Whether our Python cannot print it: a t-string, say, or an f-string that nests its quotes."""
    if not isinstance(node, ast.JoinedStr):
        return not _is_known(node)
    try:
        printed = ast.unparse(node)
        ast.parse(printed)
    except (SyntaxError, ValueError, RecursionError):
        return True
    # An escaped line break may come out as a real one, which would move a mutant's lines.
    return "\n" in printed or not all(map(_is_known, ast.walk(node)))


def _is_known(node: ast.AST) -> bool:
    return hasattr(ast, type(node).__name__)


def _is_too_deep(node: ast.expr, depth: int) -> bool:
    """Whether printing it might exhaust the stack, as a sum of 900 terms would."""
    if isinstance(node, ast.Starred | ast.Slice):
        return False  # It cannot stand in brackets.
    return (depth >= _DEEPEST or _is_string(node)) and _heights(node)[node] > _DEEPEST


def _heights(top: ast.AST) -> dict[ast.AST, int]:
    """For each node, the number of levels from it down to its deepest leaf."""
    heights: dict[ast.AST, int] = {}
    for node in reversed(list(ast.walk(top))):  # Children come before their parents.
        below = (heights[child] for child in ast.iter_child_nodes(node))
        heights[node] = 1 + max(below, default=0)
    return heights


def _stand_in(node: ast.expr, text: str) -> Name:
    """A node that prints as this one's source text, and compares by its meaning."""
    made = Name.__new__(Name)
    made.id = f"({ast.get_source_segment(text, node)})"
    made.digest = hashlib.sha256(ascii(list(_flattened(node))).encode()).hexdigest()
    made.parts, made.ctx = _shallow_parts(node), ast.Load()
    return ast.copy_location(made, node)


def _shallow_parts(top: ast.expr) -> list[ast.AST]:
    """The expressions inside it that can be printed, so that its names and calls stay in view."""
    heights = _heights(top)
    parts: list[ast.AST] = []
    waiting: list[ast.AST] = [top]
    for node in waiting:
        if _is_string(node):
            for piece in vars(node)["values"]:
                if not isinstance(piece, ast.Constant):
                    waiting.append(piece.value)
        elif (
            node is top
            or not isinstance(node, ast.expr)
            or heights[node] > _DEEPEST
            or any(map(_is_string, ast.walk(node)))
        ):
            waiting += ast.iter_child_nodes(node)
        else:
            parts.append(node)
    return parts


def _flattened(top: ast.AST) -> Iterator[object]:
    """All that the tree means, and nothing of how it is laid out."""
    for node in ast.walk(top):
        yield type(node).__name__
        for _, value in ast.iter_fields(node):
            items = value if isinstance(value, list) else [value]
            yield ["node" if isinstance(item, ast.AST) else repr(item) for item in items]


def _replace(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new)
        elif isinstance(value, list):
            value[:] = [new if item is old else item for item in value]
