"""The digest of a test's body. Summaries store it, so its result must never change."""

import ast
import hashlib

from cadence.evidence.python.syntax.nodes import Function, is_docstring, last_name


def digest_of(function: Function) -> str:
    """It stays the same if the test is only renamed, moved, documented or linked."""
    parts: list[ast.AST] = [mark for mark in function.decorator_list if last_name(mark) != "ac"]
    parts += [argument for argument in function.args.args if argument.arg not in ("self", "cls")]
    parts += [inner for inner in function.body if not is_docstring(inner)]
    return hashlib.sha256(ascii(_shape(parts)).encode()).hexdigest()[:16]


def _shape(node: object) -> object:
    """The tree as plain data. Unlike `ast.dump`, it is the same in every version of Python."""
    if isinstance(node, list):
        return list(map(_shape, node))
    if not isinstance(node, ast.AST):
        return node
    fields = []
    for name, value in ast.iter_fields(node):
        shape = _shape(value)
        if shape not in (None, []):  # A field that a newer Python adds is empty in older code.
            fields.append((name, shape))
    return type(node).__name__, fields
