"""The tests that a file defines, read without running it, and whether one differs from the base."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import (
    Function,
    Source,
    Statement,
    is_docstring,
    is_text,
    last_name,
)
from cadence.model.record import Test
from cadence_pytest_plugin.protocol import claims
from cadence_pytest_plugin.protocol.nodeid import file_of, names_of


@dataclass(frozen=True)
class DefinedTest:
    """A function that looks like a test, or claims to be one."""

    nodeid: str
    statement: Statement
    claims: tuple[str, ...]
    shadowed: bool


def defined_tests(source: Source) -> Iterator[DefinedTest]:
    marks = [node for each in source.bindings.get("pytestmark", ()) for node in each.nodes]
    for each in source.statements:
        if not isinstance(each.node, Function) or each.function:
            continue
        names = (*each.scope, each.node.name)
        looks_like_one = each.node.name.startswith("test")
        holders = [each, *each.ancestors()] if looks_like_one else [each]
        nodes = [node for holder in holders for node in holder.nodes]
        found = _marked([*nodes, *marks] if looks_like_one else nodes)
        if looks_like_one:
            found += claims.in_name("::".join(names))
            found += claims.in_text(ast.get_docstring(each.node) or "")
        if looks_like_one or found:
            shadowed = source.definitions[".".join(names)] is not each
            yield DefinedTest("::".join((source.path, *names)), each, tuple(found), shadowed)


def _marked(nodes: list[ast.AST]) -> list[str]:
    calls = (each for each in nodes if isinstance(each, ast.Call) and last_name(each) == "ac")
    texts = (node.value for call in calls for node in ast.walk(call) if is_text(node))
    return [name for text in texts for name in claims.in_marker(text)]


def body_digest(statement: Statement | None) -> str:
    """The same for a test that was only renamed, moved, documented or linked."""
    if statement is None or not isinstance(node := statement.node, Function):
        return ""
    parts: list[ast.AST] = [each for each in node.decorator_list if last_name(each) != "ac"]
    parts += [each for each in node.args.args if each.arg not in ("self", "cls")]
    parts += [each for each in node.body if not is_docstring(each)]
    return hashlib.sha256(ascii(_shape(parts)).encode()).hexdigest()[:16]


def _shape(node: object) -> object:
    """Like `ast.dump`, but the same in every version of Python, since digests are stored."""
    if isinstance(node, ast.AST):
        fields = ((name, _shape(value)) for name, value in ast.iter_fields(node))
        return type(node).__name__, [field for field in fields if field[1] not in (None, [])]
    return list(map(_shape, node)) if isinstance(node, list) else node


def is_edited(test: Test, change: ChangedCode) -> bool:
    """Whether the test, its rows or its marks were added or changed since the base."""
    module = file_of(test.nodeid)
    if module not in change.files and test.path not in change.files:
        return False
    if test.kind == "doctest":
        return _squeezed(test.docstring) not in _docstrings(change.before(module))
    if test.kind == "other" or change.now(module).error:
        return True
    before = _fingerprint(test, change.before(module), change.before(test.path))
    today = _fingerprint(test, change.now(module), change.now(test.path))
    return any(old != new for old, new in zip_longest(before, today))


def has_new_body(test: Test, change: ChangedCode) -> bool:
    """Whether more changed than its decorators."""
    found = (each(test.path).definitions.get(test.name) for each in (change.before, change.now))
    old, new = (each and list(map(ast.dump, getattr(each.node, "body", ()))) for each in found)
    return old != new


def body_of(function: Statement | None) -> list[str]:
    """What a test function does, without its name, its marks and its docstring."""
    body = getattr(function and function.node, "body", ())
    return [ast.dump(statement) for statement in body if not is_docstring(statement)]


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _docstrings(source: Source) -> set[str]:
    texts = (str(node.value) for node in ast.walk(source.tree) if is_text(node))
    return {_squeezed(text) for text in (source.text, *texts)}


def _fingerprint(test: Test, module: Source, home: Source) -> Iterator[str]:
    function = home.definitions.get(test.name)
    names = names_of(test.nodeid)
    dotted = (".".join(names[:count]) for count in range(1, len(names)))
    classes = [each for name in dotted if (each := module.definitions.get(name))]
    shared = [s for each in classes for s in module.body(each) if not isinstance(s.node, Function)]
    headers = [*classes, *shared, *module.bindings.get("pytestmark", ())]
    if function is None:  # Made by a factory, or inherited from a library.
        headers += module.bindings.get(names[0], ()) if names else ()
    yield from (each.meaning for each in _with_tables(headers, module))
    if function:
        yield from (each.meaning for each in _with_tables([function], home))
        yield ast.dump(function.node)


def _with_tables(headers: list[Statement], source: Source) -> list[Statement]:
    """With the module's assignments that they read, such as a list of parameter rows."""
    found = list(headers)
    for each in found:
        names = dict.fromkeys(node.id for node in each.nodes if isinstance(node, ast.Name))
        tables = (table for name in names for table in source.bindings.get(name, ()))
        found += [table for table in tables if table not in found and not imports(table)]
    return found
