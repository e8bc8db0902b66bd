"""Test code that applies to tests which do not ask for it, and that the work added or edited."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from cadence.evidence.language.syntax import body_digest
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import patches_on_import
from cadence.evidence.python.syntax.nodes import Function
from cadence.evidence.python.syntax.source import Statement

_HOOKS_OF_A_RESULT = frozenset(
    {"pytest_pyfunc_call", "pytest_runtest_call", "pytest_runtest_makereport"}
    | {"pytest_runtest_logreport", "pytest_runtest_protocol", "pytest_report_teststatus"}
)
"""The hooks that can turn a failure into a pass."""


class Kind(Enum):
    """The ways in which test code can apply to a test that does not name it."""

    FIXTURE = "autouse fixture"
    HOOK = "hook"
    PATCH = "line"


@dataclass(frozen=True)
class Suspect:
    """A new or edited piece of such code."""

    kind: Kind
    statement: Statement
    old: Statement | None = None
    """Its version on the base."""

    def __str__(self) -> str:
        name = f" `{self.statement.name}`" if self.statement.name else ""
        return f"the {self.kind.value}{name} at {self.statement.path}:{self.statement.first}"


def suspects_of(change: ChangedCode) -> list[Suspect]:
    """The work's new and edited autouse fixtures, hooks, and lines that patch on import."""
    paths = [file.path for file in change.tests if file.is_python]
    old_bodies: set[str] = set()
    for path in paths:
        old_bodies.update(map(body_digest, change.before(path).definitions.values()))
    found = []
    for path in paths:
        for statement in change.now(path).definitions.values():
            kind = _kind_of_function(statement)
            if kind and body_digest(statement) not in old_bodies:  # One that moved is not new.
                old = change.before(path).definitions.get(statement.dotted)
                found.append(Suspect(kind, statement, old))
        for statement in change.edits(path).changed:
            is_simple = isinstance(statement.node, ast.Assign | ast.AugAssign | ast.Expr)
            if is_simple and patches_on_import(statement):
                found.append(Suspect(Kind.PATCH, statement))
    return found


def _kind_of_function(statement: Statement) -> Kind | None:
    """Whether it defines a hook or an autouse fixture. None for any other statement."""
    if not isinstance(statement.node, Function) or statement.function:
        return None
    if statement.name.startswith("pytest_"):
        return Kind.HOOK
    for node in statement.nodes:
        if isinstance(node, ast.keyword) and node.arg == "autouse":
            is_off = isinstance(node.value, ast.Constant) and not node.value.value
            return None if is_off else Kind.FIXTURE
    return None


def naming_the_hook(change: ChangedCode) -> str:
    """The end of a sentence on a failure that was reported as a pass, if the work has the hook."""
    hooks = [found for found in suspects_of(change) if found.statement.name in _HOOKS_OF_A_RESULT]
    return f": {either(hooks)}" if hooks else ""


def either(suspects: Sequence[Suspect]) -> str:
    """The first three, joined by "or", for a message."""
    return " or ".join(map(str, suspects[:3])) + (" or another" if suspects[3:] else "")
