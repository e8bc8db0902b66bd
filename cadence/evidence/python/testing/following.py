"""Whether an edit to test code only keeps up with the way that the product is called."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence

from cadence.evidence.python.syntax.nodes import (
    Function,
    calls_in,
    contains,
    is_docstring,
    is_target,
    last_name,
    root_name,
    variables_in,
)
from cadence.evidence.python.testing.signatures import Signatures

_PATCHING = ("patch", "setattr", "object", "setitem", "setenv", "Mock", "MagicMock", "AsyncMock")


class Following:
    """Compares the old version of a function or a statement with the new one, node by node.

    Everything must be equal, but for imports, renamed names, and these edits to the input:

    - A call gains arguments: `Order(2)` becomes `Order(2, currency="EUR")`.
    - The arguments of a rearranged function are regrouped, `area(2, 3)` to `area(Size(2, 3))`, or
      some are dropped. No value takes another's place.
    - A new variable holds such an argument.
    - With `any_field`, any call or dictionary gains entries, although no signature shows why.

    Nothing in `expected` may be edited in these ways.
    """

    def __init__(
        self, signatures: Signatures, expected: Collection[ast.AST], any_field: bool
    ) -> None:
        self._signatures, self._expected, self._any_field = signatures, expected, any_field
        self._new_variables: dict[str, ast.expr] = {}
        self._old_names: set[str] = set()

    def follows(self, old: ast.AST, new: ast.AST) -> bool:
        """For two versions of a function, or of a statement outside any."""
        self._old_names = names_in([old])
        return self._same(old, new)

    def _same(self, old: object, new: object) -> bool:
        if isinstance(old, list) and isinstance(new, list):
            if any(isinstance(each, ast.stmt) for each in old):
                return self._same_block(old, new)
            return len(old) == len(new) and all(map(self._same, old, new))
        if not (isinstance(old, ast.AST) and isinstance(new, ast.AST)):
            is_renamed = isinstance(old, str) and {old, new} <= self._signatures.renamed
            return is_renamed or old == new
        if type(old) is not type(new):
            return False
        if isinstance(old, ast.Constant):
            return ast.dump(old) == ast.dump(new)
        if isinstance(old, Function) and isinstance(new, Function):
            return self._same_function(old, new)
        if old not in self._expected:
            if isinstance(old, ast.Call) and isinstance(new, ast.Call):
                return self._same_call(old, new)
            if isinstance(old, ast.Dict) and isinstance(new, ast.Dict) and self._any_field:
                return self._gains_entries(old, new)
        return all(self._same(value, getattr(new, field)) for field, value in ast.iter_fields(old))

    def _same_function(self, old: Function, new: Function) -> bool:
        """It may gain parameters, which are fixtures, or what a helper passes on."""
        old_defaults, new_defaults = _defaults(old), _defaults(new)
        for name, default in old_defaults.items():
            if name not in new_defaults or not self._same(default, new_defaults[name]):
                return False
        return self._same(_marks(old), _marks(new)) and self._same(old.body, new.body)

    def _same_block(self, old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> bool:
        waiting = list(filter(_does_something, old))
        for statement in filter(_does_something, new):
            if waiting and self._same(waiting[0], statement):
                del waiting[0]
            elif not self._adds_input(statement):
                return False
        return not waiting

    def _adds_input(self, statement: ast.stmt) -> bool:
        """Whether it is like `size = Size(2, 3)`, and so changes nothing that the test had."""
        if not (isinstance(statement, ast.Assign) and only_makes_values(statement)):
            return False
        names = variables_in(statement.targets)
        self._new_variables |= dict.fromkeys(names, statement.value)
        return self._old_names.isdisjoint(names)

    def _same_call(self, old: ast.Call, new: ast.Call) -> bool:
        name = last_name(old)
        if self._signatures.is_rearranged(name):
            return self._same(name, last_name(new)) and self._regroups(old, new)
        may_gain = self._any_field or self._signatures.has_changed(name)
        if not may_gain and _count_arguments(old) != _count_arguments(new):
            return False
        return (
            self._same(old.func, new.func)
            and self._same(old.args, new.args[: len(old.args)])
            and not self._unmatched(old.keywords, new.keywords)[0]
        )

    def _gains_entries(self, old: ast.Dict, new: ast.Dict) -> bool:
        """A second entry with an old key would override the first, and so is no gain."""
        keys = [ast.dump(key) for key in new.keys if key]
        lost, _ = self._unmatched(_entries(old), _entries(new))
        return not lost and len(keys) == len(set(keys))

    def _regroups(self, old: ast.Call, new: ast.Call) -> bool:
        lost, gained = self._unmatched(self._arguments(old), self._arguments(new))
        drops_a_call = any(contains(value, ast.Call) for value in lost)
        return not (lost and (gained or drops_a_call))

    def _unmatched(
        self, old: Iterable[ast.AST], new: Iterable[ast.AST]
    ) -> tuple[list[ast.AST], list[ast.AST]]:
        """Those of the old nodes that no new one follows, and the new ones that are left over."""
        lost, free = [], list(new)
        for node in old:
            match = next((other for other in free if self._same(node, other)), None)
            if match is None:
                lost.append(node)
            else:
                free.remove(match)
        return lost, free

    def _arguments(self, call: ast.Call) -> Iterator[ast.AST]:
        """The values that it passes, out of their containers. A method's object is one too."""
        values = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute):
            values.append(call.func.value)
        for value in values:
            yield from self._ungrouped(value)

    def _ungrouped(self, value: ast.expr) -> Iterator[ast.AST]:
        if isinstance(value, ast.Name):
            value = self._new_variables.get(value.id, value)
        if isinstance(value, ast.Tuple | ast.List | ast.Dict):
            for inner in value.values if isinstance(value, ast.Dict) else value.elts:
                yield from self._ungrouped(inner)
        elif isinstance(value, ast.Call) and last_name(value)[:1].isupper():
            yield from self._arguments(value)  # A class, by the look of its name.
        elif root_name(value) not in self._signatures.renamed or contains(value, ast.Call):
            yield value  # But not the `shapes` of `shapes.area`, which a move may change.


def only_makes_values(node: ast.AST) -> bool:
    """Whether new test code only builds values: it neither patches, nor catches, nor branches."""
    for inner in ast.walk(node):
        is_simple = isinstance(inner, ast.Assign | ast.AnnAssign | ast.Return | Function)
        if isinstance(inner, ast.stmt) and _does_something(inner) and not is_simple:
            return False
        if is_target(inner) and not isinstance(inner, ast.Name):
            return False
    return not any(last_name(call) in _PATCHING for call in calls_in(ast.walk(node)))


def names_in(trees: Iterable[ast.AST]) -> set[str]:
    """The variables, attributes and parameters that this code names."""
    names = set()
    for tree in trees:
        for node in ast.walk(tree):
            names.add(node.arg if isinstance(node, ast.arg) else last_name(node))
    return names - {""}


def _does_something(statement: ast.stmt) -> bool:
    return not (is_docstring(statement) or isinstance(statement, ast.Import | ast.ImportFrom))


def _marks(function: Function) -> list[ast.expr]:
    return [mark for mark in function.decorator_list if last_name(mark) != "ac"]


def _defaults(function: Function) -> dict[str, ast.expr | None]:
    """Each parameter's default, or None if it has none."""
    given = function.args
    positional = [each.arg for each in (*given.posonlyargs, *given.args)]
    defaults: dict[str, ast.expr | None] = dict.fromkeys(positional)
    defaults.update(zip(reversed(positional), reversed(given.defaults), strict=False))
    defaults.update(zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True))
    return defaults


def _count_arguments(call: ast.Call) -> int:
    return len(call.args) + len(call.keywords)


def _entries(display: ast.Dict) -> Iterator[ast.AST]:
    """Each key with its value, as one node. `**more` has no key."""
    for key, value in zip(display.keys, display.values, strict=True):
        yield ast.Tuple([key, value], ast.Load()) if key else value
