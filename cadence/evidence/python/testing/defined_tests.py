"""The tests that a file defines, read without running it, and whether one differs from the base."""

import ast
from collections.abc import Iterator
from itertools import zip_longest

from cadence.evidence.language.protocol import DefinedTest
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.nodes import (
    Function,
    calls_in,
    is_docstring,
    is_text,
    last_name,
    variables_in,
)
from cadence.evidence.python.syntax.source import Source, Statement, nodes_of
from cadence.model.record import Test
from cadence_pytest_plugin.protocol import claims
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of, names_of


def defined_tests(source: Source) -> Iterator[DefinedTest]:
    """The file's functions and methods that are named like tests, or carry an `ac` marker."""
    for statement in source.statements:
        function = statement.node
        if not isinstance(function, Function) or statement.function:
            continue
        names = "::".join((*statement.scope, function.name))
        if function.name.startswith("test"):
            holders = [statement, *statement.ancestors(), *source.bindings.get("pytestmark", ())]
            claimed = _marked(holders)
            claimed += claims.in_name(names)
            claimed += claims.in_text(ast.get_docstring(function) or "")
        else:
            claimed = _marked([statement])  # A marker on its class or module is not meant for it.
            if not claimed:
                continue
        shadowed = source.definitions[statement.dotted] is not statement
        yield DefinedTest(f"{source.path}::{names}", statement, tuple(claimed), shadowed)


def _marked(statements: list[Statement]) -> list[str]:
    """The ids in these statements' `ac` markers."""
    ids = []
    for call in calls_in(nodes_of(statements)):
        if last_name(call) == "ac":
            for text in _texts_in(call):
                ids += claims.in_marker(text)
    return ids


def _texts_in(tree: ast.AST) -> list[str]:
    return [str(node.value) for node in ast.walk(tree) if is_text(node)]


def is_edited(test: Test, change: ChangedCode) -> bool:
    """Whether the test, its parameter sets or its marks were added or changed since the base."""
    module = file_of(test.nodeid)
    if module not in change.files and test.path not in change.files and not is_draft(module):
        return False
    if test.kind == "doctest":
        return _squeezed(test.docstring) not in _docstrings(change.before(module))
    if test.kind == "other" or change.now(module).error:
        return True  # Its file changed, and we cannot read which part.
    before = _fingerprint(test, change.before(module), change.before(test.path))
    today = _fingerprint(test, change.now(module), change.now(test.path))
    return any(old != new for old, new in zip_longest(before, today))


def has_new_body(test: Test, change: ChangedCode) -> bool:
    """Whether more changed than its decorators and its parameters' names."""
    return _dumped_body(test, change.before(test.path)) != _dumped_body(test, change.now(test.path))


def _dumped_body(test: Test, source: Source) -> list[str] | None:
    definition = source.definitions.get(test.name)
    if definition is None:
        return None
    return list(map(ast.dump, getattr(definition.node, "body", ())))


def body_of(function: Statement | None) -> list[str]:
    """What a test function does, without its name, its marks and its docstring."""
    body = getattr(function.node, "body", ()) if function else ()
    return [ast.dump(statement) for statement in body if not is_docstring(statement)]


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _docstrings(source: Source) -> set[str]:
    """Every text that may be a doctest: each string, and the whole file if it is no Python."""
    return set(map(_squeezed, (source.text, *_texts_in(source.tree))))


def _fingerprint(test: Test, module: Source, home: Source) -> Iterator[str]:
    """The meaning of each piece of the test, lazily, since the first difference is enough.

    pytest collects the test from `module`. Its function is in `home`, which for an inherited
    method is another file.
    """
    function = home.definitions.get(test.name)
    names = names_of(test.nodeid)
    classes = []
    for count in range(1, len(names)):
        if header := module.definitions.get(".".join(names[:count])):
            classes.append(header)
    shared = list(classes)
    for header in classes:
        shared += [
            member for member in module.body(header) if not isinstance(member.node, Function)
        ]
    shared += module.bindings.get("pytestmark", ())
    if function is None and names:  # Made by a factory, or inherited from a library.
        shared += module.bindings.get(names[0], ())
    for statement in _with_tables(shared, module):
        yield statement.meaning
    if function:
        for statement in _with_tables([function], home):
            yield statement.meaning
        yield ast.dump(function.node)


def _with_tables(headers: list[Statement], source: Source) -> list[Statement]:
    """These, and the module's assignments that they read, such as a list of parameter sets."""
    found = list(headers)
    for statement in found:  # The list grows, since one table may be built from another.
        tables: list[Statement] = []
        for name in dict.fromkeys(variables_in(statement.nodes)):
            tables += source.bindings.get(name, ())
        found += [table for table in tables if table not in found and not imports(table)]
    return found
