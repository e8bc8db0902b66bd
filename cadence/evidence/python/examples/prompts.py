"""Turns a doctest into statements with `assert`, so that it is judged like any other test.

`>>> price(2)` with `6` below it becomes `assert _doctest.shown(price(2)) == '6'`, on the same line.
The fixture `_doctest` compares the two as the standard library's doctest does.
"""

import ast
import re
from typing import TYPE_CHECKING

from cadence.evidence.python.examples.lines import indented, parsed
from cadence.evidence.python.syntax.nodes import Definition

if TYPE_CHECKING:
    import doctest


def is_doctest(code: str) -> bool:
    """Whether it has a prompt, other than in a string of code that is plain Python."""
    if not re.search(r"(?m)^\s*>>>", code):
        return False
    try:
        parsed(code)
    except SyntaxError:
        return True
    return False


def as_statements(code: str) -> str:
    """The same steps as Python. Raises SyntaxError, with a line of the doctest."""
    import doctest  # Late, since it brings the debugger with it.

    try:
        steps = doctest.DocTestParser().get_examples(code, "this example")
    except ValueError as error:
        found = re.match(r"line (\d+) of the \w+ for this example (.*)", str(error))
        line, problem = (int(found[1]), f"it {found[2]}") if found else (1, str(error))
        raise SyntaxError(problem, ("", line, 0, "")) from error
    lines = [""] * (code.count("\n") + 1)
    names = {flag: name for name, flag in doctest.OPTIONFLAGS_BY_NAME.items()}
    for step in steps:
        if not step.options.get(doctest.SKIP):
            options = [f"{names[flag]}={is_on}" for flag, is_on in step.options.items()]
            made = _statements(step, options).split("\n")
            lines[step.lineno : step.lineno + len(made)] = made
    return "\n".join(lines)


def _statements(step: "doctest.Example", options: list[str]) -> str:
    """One step, in no more lines than it has with its output."""
    source = step.source.rstrip()
    body = parsed(source, step.lineno + 1).body
    if step.exc_msg is not None:
        header = f"with _doctest.raises({', '.join([repr(step.exc_msg.rstrip()), *options])}):"
        is_simple = len(body) == 1 and body[0].lineno == 1 and not hasattr(body[0], "body")
        return f"{header} {source}" if is_simple else "\n".join([header, *indented(source)])
    expected = repr(step.want.removesuffix("\n"))
    if body and isinstance(last := body[-1], ast.Expr):
        value = ast.get_source_segment(source, last) or ""
        before = source[: _offset(source, last)]
        if isinstance(last.value, ast.Tuple):
            value = f"({value})"
        arguments = ", ".join([value, *options])
        if step.want:
            return f"{before}assert _doctest.shown({arguments}) == {expected}"
        return f"{before}_doctest.silent({arguments})"
    if step.want:
        return f"{_with_echoes(source, body)}\nassert _doctest.shown({', '.join(options)}) == {expected}"
    return source


def _with_echoes(source: str, body: list[ast.stmt]) -> str:
    """At a prompt, an expression shows its value even inside a loop, though not in a definition."""
    expressions, waiting = [], list[ast.AST](body)
    for node in waiting:  # The list grows as children are met.
        if isinstance(node, ast.Expr):
            expressions.append(node)
        elif not isinstance(node, Definition):
            waiting += ast.iter_child_nodes(node)
    places = [(_offset(source, node), ast.get_source_segment(source, node)) for node in expressions]
    for start, value in sorted(places, reverse=True):
        rest = source[start + len(value or "") :]
        source = f"{source[:start]}_doctest.echo(({value})){rest}"
    return source


def _offset(source: str, node: ast.stmt) -> int:
    """Where it starts, in characters. A node counts its column in bytes."""
    lines = source.split("\n")
    column = len(lines[node.lineno - 1].encode()[: node.col_offset].decode())
    return sum(len(line) + 1 for line in lines[: node.lineno - 1]) + column
