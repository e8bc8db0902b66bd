"""Moving code into a block, without changing its strings or the numbers of its lines."""

import ast
import warnings

INDENT = "    "


def parsed(code: str, first_line: int = 1) -> ast.Module:
    """The code's tree. A SyntaxError gives its line as if the code began at `first_line`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) + first_line - 1
        raise


def indented(code: str) -> list[str]:
    """Its lines, one level deeper. Those inside a string stay as they are."""
    in_strings: set[int] = set()
    for node in ast.walk(parsed(code)):
        if isinstance(node, ast.Constant | ast.JoinedStr):
            in_strings.update(range(node.lineno + 1, (node.end_lineno or 0) + 1))
    lines = []
    for number, line in enumerate(code.split("\n"), 1):
        lines.append(line if number in in_strings or not line else INDENT + line)
    return lines
