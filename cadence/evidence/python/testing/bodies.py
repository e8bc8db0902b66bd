"""What the body of a test or of a helper holds: its names, its outline and its texts."""

import ast
from collections import defaultdict

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.nodes import (
    Definition,
    Function,
    is_docstring,
    is_text,
    last_name,
)
from cadence.evidence.python.syntax.source import Source, Statement


def changed_helpers(change: ChangedCode) -> dict[str, set[str]]:
    """The names of the functions in test code whose bodies changed, each with its files."""
    helpers = defaultdict(set)
    for file in change.tests:
        if not file.is_python:
            continue
        for statement in change.edits(file.path).changed:
            around = [outer for outer in statement.ancestors() if isinstance(outer.node, Function)]
            if around:  # What is defined inside a function is part of that one.
                helpers[around[-1].name].add(file.path)
    return helpers


def shrunk_helpers(change: ChangedCode) -> set[str]:
    """The names of the functions in test code that are still there, and lost or altered a statement."""
    names = set()
    for file in change.tests:
        if not file.is_python:
            continue
        today = change.now(file.path).definitions
        for name, was in change.before(file.path).definitions.items():
            if (
                name in today
                and isinstance(was.node, Function)
                and lost_a_statement(was, today[name])
            ):
                names.add(was.name)
    return names


def lost_a_statement(was: Statement | None, now: Statement | None) -> bool:
    """Whether a function's body is more than the old one with statements added at its own level.

    An added `return` loses all that follows it.
    """
    if was is None or now is None:
        return False
    old, new = (getattr(each.node, "body", []) for each in (was, now))
    kept = set(map(ast.dump, new))
    has_lost = any(ast.dump(node) not in kept for node in old if not is_docstring(node))
    return has_lost or _count_returns(now) > _count_returns(was)


def _count_returns(function: Statement) -> int:
    return sum(isinstance(node, ast.Return) for node in ast.walk(function.node))


def outside_names(function: Statement | None) -> set[str]:
    """The fixtures that a test asks for, and the names that it uses and does not bind itself."""
    if function is None:
        return set()
    used: set[str] = set()
    local: set[str] = set()
    attributes = set()
    for node in ast.walk(function.node):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            used.add(node.id)
        elif isinstance(node, ast.Name):
            local.add(node.id)
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
        elif isinstance(node, Definition):
            local.add(node.name)
    fixtures = {node.arg for node in function.nodes if isinstance(node, ast.arg)}
    return fixtures | attributes | (used - local)


def names_used_by(test: str, source: Source) -> set[str]:
    """A test's `outside_names`, with those of its file's helpers, fixtures and set-up methods."""
    owner = test.rpartition(".")[0]
    waiting = [test, *(f"{owner}.{name}" for name in ("setUp", "setUpClass", "setup_method"))]
    used: set[str] = set()
    for dotted in waiting:  # The list grows as helpers are met.
        for name in outside_names(source.definitions.get(dotted)) - used:
            used.add(name)
            waiting += (name, f"{owner}.{name}")
    return used


def docstring_of(function: Statement | None) -> str:
    if function is None or not isinstance(function.node, Function):
        return ""
    return ast.get_docstring(function.node) or ""


def outline_of(function: Statement | None) -> str:
    """The structure and the values of its body, without any name.

    `assert cost(2) == 6` and `assert price(2) == 6` have one outline.
    """
    if function is None or not isinstance(function.node, Definition):
        return ""
    words = []
    for statement in function.node.body:
        if is_docstring(statement):
            continue
        for node in ast.walk(statement):
            words.append(
                repr(node.value) if isinstance(node, ast.Constant) else type(node).__name__
            )
    return " ".join(words)


def strings_in(source: Source) -> list[str]:
    """Every string literal of the file, docstrings included."""
    return [str(node.value) for node in ast.walk(source.tree) if is_text(node)]


def called_names(function: Statement | None) -> set[str]:
    """The last name of everything that it calls: `price` for `shop.price(2)`."""
    if function is None:
        return set()
    return {last_name(node) for node in ast.walk(function.node) if isinstance(node, ast.Call)}
