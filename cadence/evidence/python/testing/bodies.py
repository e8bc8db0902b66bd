"""What the body of a test or of a helper holds: its names, its outline and its texts."""

import ast
from collections import defaultdict

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.source import (
    Definition,
    Function,
    Source,
    Statement,
    is_docstring,
    is_text,
    last_name,
)


def changed_helpers(change: ChangedCode) -> dict[str, set[str]]:
    """The names of the functions whose bodies changed, with their files."""
    helpers = defaultdict(set)
    for path in (file.path for file in change.tests if file.is_python):
        for statement in change.edits(path).changed:
            around = [outer for outer in statement.ancestors() if isinstance(outer.node, Function)]
            if around:  # What is defined inside a function is part of that one.
                helpers[around[-1].name].add(path)
    return helpers


def outside_names(function: Statement | None) -> set[str]:
    """The fixtures that a test asks for, and the names that it uses and does not bind itself."""
    if function is None:
        return set()
    used: set[str] = set()
    local: set[str] = set()
    attributes = set()
    for node in ast.walk(function.node):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else local).add(node.id)
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
        elif isinstance(node, Definition):
            local.add(node.name)
    fixtures = {node.arg for node in function.nodes if isinstance(node, ast.arg)}
    return fixtures | attributes | (used - local)


def docstring_of(written: Statement | None) -> str:
    node = written.node if written else None
    return (ast.get_docstring(node) or "") if isinstance(node, Function) else ""


def outline_of(written: Statement | None) -> str:
    body = [
        each for each in getattr(written and written.node, "body", ()) if not is_docstring(each)
    ]
    nodes = (node for each in body for node in ast.walk(each))
    return " ".join(
        repr(n.value) if isinstance(n, ast.Constant) else type(n).__name__ for n in nodes
    )


def strings_in(source: Source) -> list[str]:
    return [str(node.value) for node in ast.walk(source.tree) if is_text(node)]


def called_names(written: Statement | None) -> set[str]:
    nodes = ast.walk(written.node) if written else ()
    return {last_name(node) for node in nodes if isinstance(node, ast.Call)}
