"""What can be said of an example without running it."""

import ast
from collections.abc import Iterator

from cadence.evidence.python.assertions.sites import sites_in
from cadence.evidence.python.examples.module import ExampleModule
from cadence.evidence.python.syntax.nodes import Function
from cadence.evidence.python.syntax.source import Source
from cadence.model.draft import Note


def idle_examples(module: ExampleModule) -> Iterator[Note]:
    """A note for each example with no check that could fail.

    It is no error, since a helper may check for it, or not raising may be the whole result.
    """
    source = Source("", module.source.encode())
    checking: set[int] = set()
    for statement in source.statements:
        is_function = isinstance(statement.node, Function)
        if is_function and any(not site.is_hollow for site in sites_in(statement, source)):
            checking.add(statement.first)
        elif isinstance(statement.node, ast.Assert) and not statement.function:
            yield Note(statement.first, "This `assert` is outside the example's tests. Move it in.")
    for example in module.examples:
        if checking.isdisjoint(range(example.first, example.first + len(example.lines))):
            problem = f"This example of {example.criterion} checks nothing"
            yield Note(example.first, f"{problem}: assert on a result, or show it below `>>>`.")
