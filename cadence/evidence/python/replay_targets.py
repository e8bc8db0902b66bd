"""The functions whose behaviour a change can alter directly, and the constants that they hold."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cadence.evidence.language.units import UnitKind
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.changed_units import ChangedUnit
from cadence.evidence.python.syntax.nodes import Function, active_decorators, last_name
from cadence.evidence.python.syntax.source import Source, Statement, nodes_of


@dataclass(frozen=True)
class Target:
    """A changed function, or one that names a changed constant of its file."""

    path: str
    name: str
    lines: range
    constants: tuple[float | str, ...]
    """Those of both its versions, with those of the module-level names that they use."""
    changed: ChangedUnit | None
    """None if only a constant that it names has changed."""
    has_new_decorators: bool = False
    """A replay calls a function without them, and so would miss work that moved into one."""

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}"


def targets_of(change: ChangedCode, units: Sequence[ChangedUnit]) -> list[Target]:
    """A function that needs no test, such as one that only moved, is none."""
    targets = {}
    measured = [changed for changed in units if not changed.exempt and changed.statements]
    for changed in measured:
        if changed.unit.kind is UnitKind.FUNCTION:
            target = _target(change, changed.statements[0], changed)
            targets[target.id] = target
    for changed in measured:
        if changed.unit.kind is UnitKind.NAME:
            for function in _readers(change.now(changed.unit.path), changed):
                target = _target(change, function, None)
                targets.setdefault(target.id, target)
    return list(targets.values())


def spans_of(targets: Iterable[Target]) -> dict[str, dict[str, list[int]]]:
    """Their first and last lines, as the recorder is told of them."""
    spans: dict[str, dict[str, list[int]]] = {}
    for target in targets:
        spans.setdefault(target.path, {})[target.name] = [target.lines[0], target.lines[-1]]
    return spans


def _readers(source: Source, changed: ChangedUnit) -> Iterator[Statement]:
    names = {name for statement in changed.changed for name in statement.bound_names}
    for function in source.definitions.values():
        is_outermost = isinstance(function.node, Function) and not function.function
        if is_outermost and names.intersection(map(last_name, ast.walk(function.node))):
            yield function


def _target(change: ChangedCode, function: Statement, changed: ChangedUnit | None) -> Target:
    path, name = function.path, function.dotted
    # Those of the changed lines come first, since only so many are tried.
    nodes = nodes_of(changed.changed) if changed else []
    nodes += _with_names(ast.walk(function.node), change.now(path))
    was = change.before(path).definitions.get(name)
    old = nodes_of(changed.before) if changed else ast.walk(was.node) if was else []
    nodes += _with_names(old, change.before(path))
    lines = range(function.first, getattr(function.node, "end_lineno", function.last) + 1)
    constants = tuple(dict.fromkeys(_constants(nodes)))
    has_new_decorators = was is not None and _decorators(was) != _decorators(function)
    return Target(path, name, lines, constants, changed, has_new_decorators)


def _decorators(function: Statement) -> list[str]:
    """Those that may change what goes in or what comes out."""
    found = getattr(function.node, "decorator_list", ())
    active = active_decorators(function.node) - {"cache", "lru_cache"}
    return [ast.dump(decorator) for decorator in found if last_name(decorator) in active]


def _with_names(nodes: Iterable[ast.AST], source: Source) -> list[ast.AST]:
    """The nodes, and those of the module's values that they name."""
    found = list(nodes)
    for name in dict.fromkeys(map(last_name, found)):
        found += nodes_of(each for each in source.bindings.get(name, ()) if not each.name)
    return found


def _constants(nodes: Iterable[ast.AST]) -> Iterator[float | str]:
    for node in nodes:
        value = node.value if isinstance(node, ast.Constant) else None
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            yield value
