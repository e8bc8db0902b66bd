"""What a fixture, a hook or a line of test code patches."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.nodes import is_docstring, is_text, last_name, root_name
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.evidence.python.testing.defined_tests import body_of
from cadence.evidence.python.testing.suspects import Suspect

_PATCHING_CALLS = frozenset({"setattr", "delattr", "patch", "object", "setitem", "delitem", "dict"})
"""`object` and `dict` are `mock.patch.object` and `mock.patch.dict`."""
_SETTING_CALLS = _PATCHING_CALLS | {"setenv", "delenv"}


class _Target(NamedTuple):
    """The first and the last name of what is replaced: `a` and `c` for `a.b.c`."""

    root: str
    name: str


def replaced_names(statement: Statement, source: Source, packages: Collection[str]) -> set[str]:
    """The last part of each of the product's names that a statement or a function patches.

    That is `RATE` for `monkeypatch.setattr("fees.RATE", 2)`, if `fees` is among the `packages`.
    """
    roots = set(packages)
    for line in source.statements:
        for name, (level, module, _) in imports(line).items():
            if level or module.partition(".")[0] in packages:
                roots.add(name)
    names = set()
    for node in ast.walk(statement.node):
        target = _patch_target(node)
        if target and target.root in roots:
            names.add(target.name)
    return names


def is_new(suspect: Suspect) -> bool:
    """Whether the base lacks the suspect, or it has only gained patches since.

    A `monkeypatch.setenv(...)` that joins an old fixture does what a new fixture would.
    """
    if suspect.old is None:
        return True
    before = set(body_of(suspect.old))
    if not before < set(body_of(suspect.statement)):
        return False
    body = getattr(suspect.statement.node, "body", ())
    added = [node for node in body if ast.dump(node) not in before and not is_docstring(node)]
    return all(map(_is_a_patch, added))


def _is_a_patch(statement: ast.stmt) -> bool:
    """Whether it is like `os.environ["KEY"] = "1"` or `monkeypatch.setattr(...)`."""
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
        if isinstance(target, ast.Subscript | ast.Attribute):
            return last_name(target.value) == "environ"
        return False
    return isinstance(statement, ast.Expr) and last_name(statement.value) in _SETTING_CALLS


def _patch_target(node: ast.AST) -> _Target | None:
    """What the node replaces, or None if it is no assignment, `del` or patching call."""
    is_store = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    if is_store and isinstance(node, ast.Attribute):  # fees.RATE = 2
        return _Target(root_name(node), node.attr)
    if is_store and isinstance(node, ast.Subscript):  # fees.RATES["EUR"] = 2
        return _Target(root_name(node), last_name(node.value))
    if not (isinstance(node, ast.Call) and node.args and last_name(node) in _PATCHING_CALLS):
        return None
    holder, *rest = node.args
    if is_text(holder):  # patch("fees.RATE", 2)
        parts = str(holder.value).split(".")
        return _Target(parts[0], parts[-1])
    names_an_attribute = last_name(node) in ("setattr", "delattr", "object")
    if names_an_attribute and rest and is_text(rest[0]):  # setattr(fees, "RATE", 2)
        return _Target(root_name(holder), str(rest[0].value))
    return _Target(root_name(holder), last_name(holder))  # setitem(fees.RATES, "EUR", 2)
