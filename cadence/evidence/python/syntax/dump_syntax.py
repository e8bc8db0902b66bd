"""Run by the project's interpreter: parses its input, and prints the syntax tree as plain data.

It imports nothing of ours. The tree becomes a flat list, in which a node names its children by
their indexes, so that no depth of nesting is too much to write or read.
"""

import ast
import marshal
import sys
import warnings

_FORMAT = 4
"""Of `marshal`. Every Python since 3.4 reads it."""


def flattened(tree: ast.AST) -> "list[object]":
    """For each node: its class, that class's base, its fields, and its place in the text."""
    nodes = [tree]

    def encoded(value: object) -> object:
        if isinstance(value, ast.AST):
            nodes.append(value)
            return (len(nodes) - 1,)  # A tuple, since no parsed constant is one.
        return [encoded(item) for item in value] if isinstance(value, list) else value

    entries: list[object] = []
    for node in nodes:  # The list gentries as children are met.
        fields = [(name, encoded(value)) for name, value in ast.iter_fields(node)]
        place = {name: getattr(node, name) for name in node._attributes}
        entries.append((type(node).__name__, type(node).__mro__[1].__name__, fields, place))
    return entries


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        parsed = ast.parse(sys.stdin.buffer.read().decode())
    except SyntaxError as error:
        sys.exit(f"line {error.lineno}: {error.msg}")
    sys.stdout.buffer.write(marshal.dumps(flattened(parsed), _FORMAT))
