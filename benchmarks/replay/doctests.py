"""Hollows out doctests: their examples still run, but output and errors are thrown away."""

import ast
import doctest
import textwrap

from changes import Function

SILENCE = (
    "with __import__('contextlib').redirect_stdout(__import__('io').StringIO()), "
    "__import__('contextlib').suppress(Exception):"
)


def texts(path: str, source: str) -> list[tuple[int, str]]:
    """Each docstring of a module, or the whole of a document, after the lines that precede it."""
    if not path.endswith(".py"):
        return [(0, source)]
    strings = [
        node.body[0].value
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Module | ast.ClassDef | Function) and ast.get_docstring(node)
    ]
    # The text as it is typed, since an escape such as \n would shift the line numbers.
    typed = [(node.lineno - 1, ast.get_source_segment(source, node) or "") for node in strings]
    return [(start, text.removesuffix(text[-1] * 3)) for start, text in typed]


def examples(text: str) -> list[doctest.Example]:
    try:
        return doctest.DocTestParser().get_examples(text.replace("\r\n", "\n"))
    except ValueError:
        return []  # No runner can read it either.


def hollow_doctests(path: str, old: str, new: str) -> str:
    """`new`, with every example hollowed in each doctest that `old` does not have."""
    known = [[(one.source, one.want) for one in examples(text)] for _, text in texts(path, old)]
    changed = [
        (start, example)
        for start, text in texts(path, new)
        if [(one.source, one.want) for one in examples(text)] not in known
        for example in examples(text)
    ]
    lines = new.split("\n")
    for start, example in sorted(changed, key=lambda pair: -pair[0] - pair[1].lineno):
        first = start + example.lineno
        last = first + (example.source + example.want).count("\n") - 1
        quotes = next((mark for mark in ('"""', "'''") if lines[last].endswith(mark)), "")
        lines[first : last + 1] = [silenced(example) + (f"\n{quotes}" if quotes else "")]
    return "\n".join(lines)


def silenced(example: doctest.Example) -> str:
    body = textwrap.indent(example.source, "...     ", lambda line: True)
    return textwrap.indent(f">>> {SILENCE}\n{body}", " " * example.indent).rstrip("\n")
