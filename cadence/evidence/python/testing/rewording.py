"""Compares two versions of a test by reading, for when the earlier one cannot run."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from cadence.evidence.python.syntax.source import Function, Source, is_text, last_name

_RAISES = ("raises", "assertRaises", "assertRaisesRegex")


class Stance(StrEnum):
    """What an assertion expects of a call."""

    TRUE = "a true result"
    FALSE = "a false result"
    VALUE = "a result"
    ERROR = "an error"

    def contradicts(self, other: "Stance") -> bool:
        pair = {self, other}
        return self is not other and (Stance.ERROR in pair or Stance.VALUE not in pair)


_STANCES = {"assertTrue": Stance.TRUE, "assertFalse": Stance.FALSE}


@dataclass(frozen=True)
class Assertion:
    """An `assert`, a block that must raise, or a row of parameters."""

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
    """What the earlier version asserted, and today's version no longer does."""
    old, new = _read(then, old_name), _read(now, new_name)
    for assertion in old.assertions:
        if why := _reversal(assertion, old, new) or _loss(assertion, old, new):
            return f"its earlier version cannot run on today's code, and it {why}"
    return ""


def _reversal(earlier: Assertion, old: Version, new: Version) -> str:
    then, now = _stances(earlier.arguments, old), _stances(earlier.arguments, new)
    # The earlier version may have said both, of two functions or at two moments.
    is_reversed = all(map(earlier.stance.contradicts, now)) and not now <= then
    if not (earlier.arguments and is_reversed):
        return ""
    case = ", ".join(sorted(earlier.arguments))
    return f"expects {min(now - then)} for {case:.80}, not {earlier.stance}"


def _stances(arguments: frozenset[str], version: Version) -> set[Stance]:
    return {found.stance for found in version.assertions if found.arguments == arguments}


def _loss(earlier: Assertion, old: Version, new: Version) -> str:
    """A value counts as kept anywhere in the test, except in the assertion of another case."""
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
    return f"has lost {next(iter(lost)):.80}"


def _only_lost_arguments(earlier: Assertion, old: Version, new: Version) -> bool:
    """As when a parameter is removed: the rest of the assertion is there, and nothing new."""
    asserted = {value for later in new.assertions for value in later.values}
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
    for mark in function.decorator_list:
        if isinstance(mark, ast.Call) and last_name(mark) == "parametrize" and mark.args[1:]:
            for table in (mark.args[1], *_tables(source, mark.args[1])):
                for row in filter(_is_row, ast.walk(table)):
                    yield Assertion(Stance.VALUE, _values([row]), Counter(), frozenset())


def _asserts(call: ast.Call) -> bool:
    return last_name(call).startswith(("assert", "raises"))


def _assertion(
    source: Source, node: ast.AST, stance: Stance, subjects: Iterable[ast.AST]
) -> Assertion:
    """`subjects` hold the calls that it is about."""
    values = _values([node, *_tables(source, node)])
    passed = [argument for subject in subjects for argument in _arguments(subject)]
    inputs = _values(passed)
    variables = {argument.id for argument in passed if isinstance(argument, ast.Name)}
    return Assertion(stance, values, inputs & values, frozenset({*inputs, *variables}))


def _stance_of(test: ast.expr) -> Stance:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return Stance.FALSE if isinstance(test.operand, ast.Call) else Stance.VALUE
    return Stance.TRUE if isinstance(test, ast.Call) else Stance.VALUE


def _arguments(node: ast.AST) -> Iterator[ast.AST]:
    """Those of the innermost calls: `2` in `len(f(2))`."""
    for call in ast.walk(node):
        if isinstance(call, ast.Call):
            for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
                if not any(isinstance(part, ast.Call) for part in ast.walk(argument)):
                    yield argument


def _tables(source: Source, node: ast.AST) -> Iterator[ast.AST]:
    """The module's assignments that the node reads."""
    for part in ast.walk(node):
        for statement in source.bindings.get(part.id, ()) if isinstance(part, ast.Name) else ():
            if isinstance(statement.node, ast.Assign | ast.AnnAssign):
                yield statement.node


def _is_row(node: ast.AST) -> bool:
    """A row of several values pairs inputs with results."""
    return isinstance(node, ast.Tuple) or (isinstance(node, ast.Call) and len(node.args) > 1)


def _values(nodes: Iterable[ast.AST]) -> Counter[str]:
    """Their constants, but for docstrings, and keys, which a rename may change like any name."""
    parts = [part for node in nodes for part in ast.walk(node)]
    skipped = {part.slice for part in parts if isinstance(part, ast.Subscript)}
    skipped |= {part.value for part in parts if isinstance(part, ast.Expr) and is_text(part.value)}
    constants = (part for part in parts if isinstance(part, ast.Constant) and part not in skipped)
    return Counter(_spelled(constant.value) for constant in constants)


def _spelled(value: object) -> str:
    """Python refuses to write a huge integer in decimal."""
    return hex(value) if isinstance(value, int) and value.bit_length() > 256 else repr(value)
