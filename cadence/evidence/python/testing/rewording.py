"""Compares two versions of a test by reading, for when the earlier one cannot run."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from cadence.evidence.python.syntax.nodes import (
    Function,
    calls_in,
    contains,
    is_docstring,
    last_name,
    variables_in,
)
from cadence.evidence.python.syntax.source import Source

_RAISES = ("raises", "assertRaises", "assertRaisesRegex")


class Stance(StrEnum):
    """What an assertion expects of a call."""

    TRUE = "a true result"
    FALSE = "a false result"
    VALUE = "a result"
    ERROR = "an error"

    def contradicts(self, other: "Stance") -> bool:
        """Whether no call can meet both. Any result may be true or false, but is no error."""
        pair = {self, other}
        return self is not other and (Stance.ERROR in pair or Stance.VALUE not in pair)


_STANCES = {"assertTrue": Stance.TRUE, "assertFalse": Stance.FALSE}


@dataclass(frozen=True)
class Assertion:
    """An `assert`, a block that must raise, or a parameter set."""

    stance: Stance
    values: Counter[str]
    """Its constants, with those of the module's assignments that it reads."""
    inputs: Counter[str]
    """Those of the values that it passes to a call."""
    arguments: frozenset[str]
    """The constants and variables that it passes to a call. They say which case it is about."""


@dataclass(frozen=True)
class Version:
    """One version of a test."""

    assertions: list[Assertion]
    values: Counter[str]
    """All of its constants, in assertions or not."""


def dropped_expectation(then: Source, old_name: str, now: Source, new_name: str) -> str:
    """A message on what the earlier version asserted and today's does not. Empty if nothing."""
    old, new = _read(then, old_name), _read(now, new_name)
    for assertion in old.assertions:
        if why := _reversal(assertion, old, new) or _loss(assertion, old, new):
            return f"its earlier version cannot run on today's code, and it {why}"
    return ""


def _reversal(earlier: Assertion, old: Version, new: Version) -> str:
    """How today's version expects the opposite, as `not valid(0)` does of `valid(0)`. Or empty."""
    then, now = _stances(earlier.arguments, old), _stances(earlier.arguments, new)
    # The earlier version may have said both, of two functions or at two moments.
    is_reversed = all(map(earlier.stance.contradicts, now)) and not now <= then
    if not (earlier.arguments and is_reversed):
        return ""
    case = ", ".join(sorted(earlier.arguments))
    return f"expects {min(now - then)} for {case:.80}, not {earlier.stance}"


def _stances(arguments: frozenset[str], version: Version) -> set[Stance]:
    """What the version expects of calls with these arguments."""
    return {found.stance for found in version.assertions if found.arguments == arguments}


def _loss(earlier: Assertion, old: Version, new: Version) -> str:
    """Which of the assertion's constants today's version has lost. Empty if none.

    A value counts as kept anywhere in the test, except in the assertion of another case: the 6 in
    `f(2) == 6` is not kept by `f(3) == 6`, if the test had a case for 3 before.
    """
    other_cases = {other.arguments for other in old.assertions if other.inputs}
    other_cases.discard(earlier.arguments)
    kept = new.values.copy()
    for later in new.assertions:
        if later.arguments in other_cases:
            kept -= later.values
    # An argument that is passed twice may now lie in one variable. A result must be there as well.
    lost = Counter(set(earlier.inputs)) + Counter(set(earlier.values - earlier.inputs)) - kept
    if not lost or (lost <= earlier.inputs and _only_lost_arguments(earlier, old, new)):
        return ""
    return f"has lost {min(lost):.80}"


def _only_lost_arguments(earlier: Assertion, old: Version, new: Version) -> bool:
    """Whether the rest of the assertion is there and nothing new, as when a parameter is removed."""
    asserted: set[str] = set()
    for later in new.assertions:
        asserted.update(later.values)
    if new.values.keys() - asserted - old.values.keys():
        return False  # The argument may have moved into a variable, with another value.
    results = earlier.values - earlier.inputs
    return any(
        later.inputs and results <= later.values < earlier.values for later in new.assertions
    )


def _read(source: Source, name: str) -> Version:
    definition = source.definitions.get(name)
    if not definition:
        return Version([], Counter())
    node = definition.node
    assertions = list(_assertions(source, node)) if isinstance(node, Function) else []
    return Version(assertions, _values([node, *_tables(source, node)]))


def _assertions(source: Source, function: Function) -> Iterator[Assertion]:
    blocks = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Assert):
            yield _assertion(source, node.test, _stance_of(node.test), [node.test])
        elif isinstance(node, ast.With):
            for item in node.items:
                if last_name(item.context_expr) in _RAISES:
                    blocks.add(item.context_expr)
                    yield _assertion(source, item.context_expr, Stance.ERROR, node.body)
        elif isinstance(node, ast.Call) and node not in blocks and _asserts(node):
            stance = _STANCES.get(last_name(node), Stance.VALUE)
            yield _assertion(source, node, stance, node.args)
    for parameter_set in _parameter_sets(source, function):
        yield Assertion(Stance.VALUE, _values([parameter_set]), Counter(), frozenset())


def _parameter_sets(source: Source, function: Function) -> Iterator[ast.AST]:
    """Those of several values in its `parametrize` marks, since they pair inputs with results."""
    for mark in calls_in(function.decorator_list):
        if last_name(mark) == "parametrize" and mark.args[1:]:
            for table in (mark.args[1], *_tables(source, mark.args[1])):
                yield from filter(_holds_several_values, ast.walk(table))


def _asserts(call: ast.Call) -> bool:
    return last_name(call).startswith(("assert", "raises"))


def _assertion(
    source: Source, node: ast.AST, stance: Stance, subjects: Iterable[ast.AST]
) -> Assertion:
    """What this node asserts. `subjects` hold the calls that it is about."""
    values = _values([node, *_tables(source, node)])
    passed: list[ast.AST] = []
    for subject in subjects:
        passed += _arguments(subject)
    inputs, variables = _values(passed), variables_in(passed)
    return Assertion(stance, values, inputs & values, frozenset({*inputs, *variables}))


def _stance_of(test: ast.expr) -> Stance:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return Stance.FALSE if isinstance(test.operand, ast.Call) else Stance.VALUE
    return Stance.TRUE if isinstance(test, ast.Call) else Stance.VALUE


def _arguments(node: ast.AST) -> Iterator[ast.AST]:
    """The arguments of the innermost calls: `2` in `len(f(2))`."""
    for call in calls_in(ast.walk(node)):
        for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
            if not contains(argument, ast.Call):
                yield argument


def _tables(source: Source, node: ast.AST) -> Iterator[ast.AST]:
    """The module's assignments that the node reads."""
    for name in variables_in(ast.walk(node)):
        for statement in source.bindings.get(name, ()):
            if isinstance(statement.node, ast.Assign | ast.AnnAssign):
                yield statement.node


def _holds_several_values(node: ast.AST) -> bool:
    """Whether it is like `(2, 6)` or `pytest.param(2, 6)`."""
    return isinstance(node, ast.Tuple) or (isinstance(node, ast.Call) and len(node.args) > 1)


def _values(trees: Iterable[ast.AST]) -> Counter[str]:
    """Their constants, but for docstrings, and keys, which a rename may change like any name."""
    values: Counter[str] = Counter()
    skipped: set[ast.AST] = set()
    nodes: list[ast.AST] = []
    for tree in trees:
        nodes += ast.walk(tree)
    for node in nodes:
        if isinstance(node, ast.Subscript):
            skipped.add(node.slice)
        elif isinstance(node, ast.Expr) and is_docstring(node):
            skipped.add(node.value)
    for node in nodes:
        if isinstance(node, ast.Constant) and node not in skipped:
            values[_spelled(node.value)] += 1
    return values


def _spelled(value: object) -> str:
    """Its `repr`, but a huge integer in hexadecimal, since Python refuses to write it in decimal."""
    return hex(value) if isinstance(value, int) and value.bit_length() > 256 else repr(value)
