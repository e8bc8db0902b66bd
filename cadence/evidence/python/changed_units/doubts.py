"""What a reviewer should hear of in the changed code, although no test fails on it."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.changed_units.exclusions import Exclusions
from cadence.evidence.python.changed_units.unit import ChangedUnit
from cadence.evidence.python.syntax.nodes import calls_in, last_name
from cadence.evidence.python.syntax.source import Statement

_ANY_ERROR = frozenset({"Exception", "BaseException"})
_NO_FAULTS = {
    *("ImportError", "ModuleNotFoundError", "PackageNotFoundError"),  # An optional dependency.
    *("KeyboardInterrupt", "SystemExit", "CancelledError", "GeneratorExit"),  # A request to stop.
    *("StopIteration", "StopAsyncIteration", "EOFError", "Empty", "QueueEmpty"),  # The end.
}
_LOOKUPS = {
    *("KeyError", "IndexError", "LookupError", "AttributeError"),
    *("DoesNotExist", "ObjectDoesNotExist", "NoResultFound"),
    *("FileNotFoundError", "FileExistsError", "ProcessLookupError"),
}
"""Around a single statement, these only ask whether something is there."""
_SEARCHES = frozenset({"index", "remove", "relative_to"})
"""These say "it is not there" with a ValueError."""


class ChangeWithUnits(ChangedCode, Protocol):
    """A change whose units have been found."""

    @property
    def python_units(self) -> Sequence[ChangedUnit]: ...


def doubts_about(change: ChangeWithUnits) -> list[str]:
    """A sentence for each new handler that discards an error, and for each new pragma."""
    by_path: dict[str, list[ChangedUnit]] = {}
    for unit in change.python_units:
        by_path.setdefault(unit.unit.path, []).append(unit)
    paths = [file.path for file in change.files.values() if file.is_python and file.new]
    exclusions = Exclusions(change)
    doubts: list[str] = []
    for path in filter(change.is_product, paths):
        found: list[tuple[int, str]] = []
        for unit in by_path.get(path, []):
            found += _new_discards(unit)
        for line in exclusions.new_pragmas(path, by_path.get(path, [])):
            found.append((line, "has a new comment that excludes code from coverage"))
        doubts += (f"{path}:{line} {doubt}." for line, doubt in sorted(found))
    return doubts


def _new_discards(unit: ChangedUnit) -> Iterator[tuple[int, str]]:
    """The line of each handler that discards what the unit did not discard before, and the doubt."""
    if not unit.changed:
        return
    before = Counter(map(_discarded_by, unit.before))
    # An untouched handler comes first, so that it is the one that is taken for the base's.
    changed = set(unit.changed)
    for statement in sorted(unit.statements, key=changed.__contains__):
        errors = _discarded_by(statement)
        before[errors] -= 1
        if errors and before[errors] < 0:
            what = "every error" if errors & _ANY_ERROR else " and ".join(sorted(errors))
            yield statement.first, f"discards {what}: it is neither raised again nor logged"


def _discarded_by(statement: Statement) -> frozenset[str]:
    """The errors that an `except` or a `with suppress(...)` drops, less those of common idioms."""
    node = statement.node
    if "__del__" in statement.scope:
        return frozenset()  # A finaliser has nobody to tell.
    if isinstance(node, ast.ExceptHandler) and statement.parent:
        caught = getattr(node.type, "elts", [node.type]) if node.type else []
        errors = set(map(last_name, caught)) if node.type else {"BaseException"}
        is_broad = bool(errors & _ANY_ERROR)
        if _is_silent(node.body, is_broad) and (is_broad or not _tries_another_way(statement)):
            return _without_idioms(errors, getattr(statement.parent.node, "body", []))
    if isinstance(node, ast.With):
        for call in calls_in(item.context_expr for item in node.items):
            if last_name(call) == "suppress":
                return _without_idioms(set(map(last_name, call.args)), node.body)
    return frozenset()


def _is_silent(handler: list[ast.stmt], is_broad: bool) -> bool:
    """Whether it only goes on, or returns nothing.

    `except ValueError: return False` answers a question. After `except Exception`, any fixed
    result hides errors that nobody foresaw.
    """
    for node in handler:
        match node:
            case ast.Pass() | ast.Continue() | ast.Break() | ast.Expr(value=ast.Constant()):
                continue
            case ast.Return(value=None | ast.Constant(value=None)):
                continue
            case ast.Return(value=result) | ast.Assign(value=result) if is_broad:
                if not _is_fixed(result):
                    return False
            case _:
                return False
    return True


def _tries_another_way(handler: Statement) -> bool:
    """Whether it passes on from `try: return int(text)` to further code, such as `float(text)`."""
    attempt = handler.parent
    if attempt is None or attempt.parent is None:
        return False
    match attempt.node, handler.node:
        case ast.Try(body=[ast.Return()]), ast.ExceptHandler(body=[ast.Pass()]):
            return getattr(attempt.parent.node, attempt.block)[-1] is not attempt.node
    return False


def _is_fixed(result: ast.expr | None) -> bool:
    match result:
        case ast.Constant() | ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            return True
    return False


def _without_idioms(errors: set[str], guarded: list[ast.stmt]) -> frozenset[str]:
    errors = errors - _NO_FAULTS - {""}
    if len(guarded) == 1 and not hasattr(guarded[0], "body"):
        errors -= _LOOKUPS
        if not _SEARCHES.isdisjoint(map(last_name, calls_in(ast.walk(guarded[0])))):
            errors.discard("ValueError")
    return frozenset(errors)
