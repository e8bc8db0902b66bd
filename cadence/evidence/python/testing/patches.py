"""What a fixture, a hook or a line of test code patches."""

import ast

from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import (
    Source,
    Statement,
    is_docstring,
    is_text,
    last_name,
    root_name,
)
from cadence.evidence.python.testing.defined_tests import body_of
from cadence.evidence.python.testing.suspects import Suspect

_PATCHING_CALLS = frozenset({"setattr", "delattr", "patch", "object", "setitem", "delitem", "dict"})


_SETTING_CALLS = _PATCHING_CALLS | {"setenv", "delenv"}


def replaced_names(statement: Statement, source: Source, packages: dict[str, str]) -> set[str]:
    """The last part of each of the product's names that a statement or a function patches."""
    roots = set(packages)
    for line in source.statements:
        for name, (level, module, _) in imports(line).items():
            if level or module.partition(".")[0] in packages:
                roots.add(name)
    targets = map(_patch_target, ast.walk(statement.node))
    return {name for root, name in filter(None, targets) if root in roots}


def is_new(suspect: Suspect) -> bool:
    """A patch that joins an old fixture does what a new fixture would."""
    if suspect.old is None:
        return True
    before = set(body_of(suspect.old))
    if not before < set(body_of(suspect.statement)):
        return False
    body = getattr(suspect.statement.node, "body", ())
    added = [node for node in body if ast.dump(node) not in before and not is_docstring(node)]
    return all(map(_is_a_patch, added))


def _is_a_patch(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return last_name(getattr(statement.targets[0], "value", statement)) == "environ"
    return isinstance(statement, ast.Expr) and last_name(statement.value) in _SETTING_CALLS


def _patch_target(node: ast.AST) -> tuple[str, str] | None:
    """The first and last name of what a node replaces: `a` and `c` for `a.b.c`."""
    is_store = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    if is_store and isinstance(node, ast.Attribute):
        return root_name(node), node.attr
    if is_store and isinstance(node, ast.Subscript):
        return root_name(node), last_name(node.value)
    if not (isinstance(node, ast.Call) and node.args and last_name(node) in _PATCHING_CALLS):
        return None
    holder, *rest = node.args
    if is_text(holder):
        parts = str(holder.value).split(".")
        return parts[0], parts[-1]
    if last_name(node) in ("setattr", "delattr", "object") and rest and is_text(rest[0]):
        return root_name(holder), str(rest[0].value)
    return root_name(holder), last_name(holder)
