"""Ways to break a statement that change a value or a decision, and keep its type.

To add a kind of mutant:

1. Choose a `MutantKind` in `language/mutants.py`, or define one with a priority and a hint.
2. Write a mutator: a function that yields a `Mutation` for each node that it can break.
   `_replaced` puts other source text in an expression's place, and `_deleted` drops a statement.
3. List it in `_EXPRESSION_MUTATORS` or `_STATEMENT_MUTATORS`, at the end of the file.

For example, this one turns `-x` into `x`:

    SIGN = MutantKind("sign", priority=5, hint="Add a case whose result depends on this sign.")

    def _without_sign(node: ast.expr) -> Iterator[Mutation]:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            yield _replaced(node, SIGN, ast.unparse(node.operand))
"""

import ast
import copy
import io
import re
import tokenize
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from cadence.evidence.language.mutants import (
    ARGUMENT,
    CONSTANT,
    DECISION,
    DECOY,
    DIAGNOSTIC,
    EFFECT,
    OPERATOR,
    RAISE,
    RESULT,
    SKIPPED_CALL,
    VALUE,
    MutantKind,
    mutant_id,
    survivor_showing,
)
from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Unit
from cadence.evidence.python.syntax.nodes import (
    PLAIN_DECORATORS,
    Definition,
    Function,
    is_target,
    is_text,
    last_name,
    root_name,
)
from cadence.evidence.python.syntax.parsing import printable_number
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.model.proof import Survivor

# A mutant's code reaches these modules through `__import__`, since a new line would move others.
_PROBE = '__import__("cadence_pytest_plugin.runtime.mutant_support", fromlist=["_"])'
_DECOYS = '__import__("cadence_pytest_plugin.runtime.decoys", fromlist=["_"])'
_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Lt: ast.LtE, ast.LtE: ast.Lt,
    ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.And: ast.Or, ast.Or: ast.And,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult, ast.Pow: ast.Mult, ast.BitOr: ast.BitAnd, ast.BitAnd: ast.BitOr,
    ast.LShift: ast.RShift, ast.RShift: ast.LShift,
}  # fmt: skip
_LOGGERS = re.compile(r"_?(log|logger|logging)", re.IGNORECASE)
_LEVELS = ("debug", "info", "warning", "error", "exception", "critical", "log")
_WORD = re.compile(r"(?<![\w{%(\\<!:])[^\W\d]{2,}")
"""A word of a string, but not a format field such as `{name}` or `%(name)s`."""
_EMPTY = re.compile(
    r"\[\]|\{\}|(\w+\.)?((list|set|dict|deque|OrderedDict|Counter)\(\)|defaultdict\(\w+\))"
)
_FIELDS_LEFT_ALONE = ("annotation", "returns", "pattern", "type_params", "bases")


@dataclass(frozen=True)
class Mutation:
    """Other code for one node of a statement."""

    node: ast.expr | ast.stmt
    kind: MutantKind
    shown: str
    """What stands in the node's place, for the user to read."""
    code: str
    """The same, with a probe that tells us if it ran. It ends in a bracket."""
    is_plain: bool = False
    """`shown` is code too, and would do as well."""


@dataclass(frozen=True)
class PythonMutant:
    """A mutation at its place in a file."""

    source: Source
    statement: Statement
    mutation: Mutation
    ordinal: int
    """How many mutants of the same kind come before it in its statement."""
    tells_if_reached: bool = True

    @property
    def kind(self) -> MutantKind:
        return self.mutation.kind

    @property
    def line(self) -> int:
        return self.mutation.node.lineno

    @property
    def last_line(self) -> int:
        return self.mutation.node.end_lineno or self.line

    @cached_property
    def unit(self) -> Unit:
        return unit_of(self.statement)

    @cached_property
    def id(self) -> str:
        name = mutant_id(self.source, self.statement, self.kind, self.ordinal, self.mutation.shown)
        return name if self.tells_if_reached else f"{name}:plain"

    def as_plain_code(self) -> "PythonMutant | None":
        if not self.mutation.is_plain:
            return None
        mutation = replace(self.mutation, code=f"({self.mutation.shown})")
        return replace(self, mutation=mutation, tells_if_reached=False)

    def mutated_file(self) -> bytes:
        """The whole file. No line moves, so that functions and tracebacks keep their numbers."""
        code = self.mutation.code
        # Inside its last bracket, the code may take up as many lines as the node did.
        padding = "\n" * (self.last_line - self.line - code.count("\n"))
        head, tail = self._around_the_node()
        lines = [
            *self.source.text_lines[: self.line - 1],
            f"{head}{code[:-1]}{padding}){tail}",
            *self.source.text_lines[self.last_line :],
        ]
        encoding, _ = tokenize.detect_encoding(io.BytesIO(self.source.data).readline)
        return "\n".join(lines).encode(encoding, "backslashreplace")

    def as_survivor(self) -> Survivor:
        head, tail = self._around_the_node()
        return survivor_showing(self, self.source, f"{head}{self.mutation.shown}{tail}")

    def _around_the_node(self) -> tuple[str, str]:
        """The text before it on its first line, and after it on its last. Columns count bytes."""
        node = self.mutation.node
        head = self.source.text_lines[self.line - 1].encode()[: node.col_offset]
        tail = self.source.text_lines[self.last_line - 1].encode()[node.end_col_offset :]
        return head.decode(), tail.decode()


def mutants_of(statement: Statement, source: Source) -> list[PythonMutant]:
    """All the mutants of one of the source's statements, in a fixed order."""
    mutants = []
    made: Counter[MutantKind] = Counter()
    seen = set()
    for mutation in _mutations(statement):
        if (mutation.node, mutation.code) in seen:
            continue  # An f-string that is returned is both a result and a constant.
        seen.add((mutation.node, mutation.code))
        mutants.append(PythonMutant(source, statement, mutation, made[mutation.kind]))
        made[mutation.kind] += 1
    return mutants


def _mutations(statement: Statement) -> Iterator[Mutation]:
    node = statement.node
    if isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and _is_logging(node.value)):
        yield _deleted(node, DIAGNOSTIC)
        for message in getattr(getattr(node, "value", None), "args", ())[-1:]:
            yield from _different_value(message, DECOY)
        return
    if (
        isinstance(node, ast.Return)
        and node.value
        and statement.scope[-1] == "__hash__"
        and _parameters(statement)
    ):
        # Any number is a right hash, unless two equal objects get different ones.
        yield _decoy(node.value, RESULT, f"number_of({_parameters(statement)[0]})")
        return
    for mutate_statement in _STATEMENT_MUTATORS:
        yield from mutate_statement(statement)
    for expression in _expressions(statement):
        for mutate_expression in _EXPRESSION_MUTATORS:
            yield from mutate_expression(expression)


def _parameters(statement: Statement) -> list[str]:
    """Those of the function that it stands in."""
    nodes = statement.function.nodes if statement.function else []
    return [part.arg for part in nodes if isinstance(part, ast.arg)]


def _is_logging(call: ast.expr) -> bool:
    """Whether it looks like `logger.info(...)`, by the usual names of loggers and levels."""
    return bool(_LOGGERS.fullmatch(root_name(call))) and last_name(call) in _LEVELS


def _expressions(statement: Statement) -> Iterator[ast.expr]:
    """Outermost first, and not in annotations or patterns, or inside f-strings."""
    left_alone: list[object] = []
    for name in _FIELDS_LEFT_ALONE:
        field = getattr(statement.node, name, None)
        left_alone += field if isinstance(field, list) else [field]
    pending = [part for part in statement.parts if part not in left_alone]
    for node in pending:
        if isinstance(node, ast.expr):
            yield node
        if not isinstance(node, ast.JoinedStr | ast.arg):
            pending += ast.iter_child_nodes(node)


# Building blocks


def _while_awake(code: str, node: ast.expr) -> str:
    """The code, but for the calls in which a mutant sleeps and the node does as it did."""
    original = ast.unparse(node)
    if "\n" in original:
        return f"({code})"  # A very deep node keeps its lines, and a second copy would move others.
    # The outer brackets are for a generator that is a call's only argument, and owns the call's.
    return f"({code} if {_PROBE}.is_awake() else ({original}))"


def _replaced(node: ast.expr, kind: MutantKind, text: str) -> Mutation:
    """The expression gives way to this source text."""
    code = _while_awake(f"{_PROBE}.reached(({text}))", node)
    return Mutation(node, kind, text, code, is_plain=True)


def _deleted(node: ast.stmt, kind: MutantKind) -> Mutation:
    """The statement does nothing."""
    code = f"{_PROBE}.reached()"
    return Mutation(
        node, kind, "pass", _while_awake(code, node.value) if isinstance(node, ast.Expr) else code
    )


def _decoy(node: ast.expr, kind: MutantKind, call: str) -> Mutation:
    """The expression gives way to a call of a function in the plugin's `decoys` module."""
    return Mutation(node, kind, call, _while_awake(f"({_DECOYS}.{call})", node))


def _different_value(node: ast.expr, kind: MutantKind) -> Iterator[Mutation]:
    """The expression is evaluated, and another value of its type is used. None has no other."""
    is_none = isinstance(node, ast.Constant) and node.value in (None, ...)
    if not is_none and not isinstance(node, ast.Starred | ast.Lambda):
        text = ast.unparse(node)
        code = f"({_PROBE}.different_value(({text})))"
        yield Mutation(node, kind, f"another_value_than({text})", code)


def _negated(condition: ast.expr) -> Iterator[Mutation]:
    """The opposite condition, except in `while True:` and `if __name__ == "__main__":`."""
    if not isinstance(condition, ast.Constant) and "__name__" not in ast.unparse(condition):
        yield _replaced(condition, DECISION, ast.unparse(ast.UnaryOp(ast.Not(), condition)))


# Mutators of a whole statement


def _by_kind_of_statement(statement: Statement) -> Iterator[Mutation]:
    """Breaks the one thing that the statement is there to do."""
    node = statement.node
    if isinstance(node, ast.Return) and node.value:
        yield from _different_value(node.value, RESULT)
    elif isinstance(node, ast.Raise) and statement.function:
        yield Mutation(node, RAISE, "return", f"return {_PROBE}.reached()")
        yield _deleted(node, EFFECT)
    elif isinstance(node, ast.If | ast.While):
        yield from _negated(node.test)
    elif (
        isinstance(node, ast.Assign | ast.AnnAssign)
        and node.value
        and _empties_an_attribute(statement)
    ):
        # A stray item in `self.seen = set()` may rightly change nothing. To leave it out must.
        yield _deleted(node, EFFECT)
        yield from _different_value(node.value, DECOY)
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        yield from _different_value(node.value, VALUE)
    elif isinstance(node, ast.For):
        yield from _different_value(node.iter, VALUE)
    elif isinstance(
        node, ast.Delete | ast.Continue | ast.Break | ast.Return
    ) and not _ends_its_block_anyway(statement):
        yield _deleted(node, EFFECT)


def _empties_an_attribute(statement: Statement) -> bool:
    """Whether it is like `self.items = []`, in a function."""
    is_stored = any(isinstance(node, ast.Attribute) and is_target(node) for node in statement.nodes)
    value = getattr(statement.node, "value", None)
    return bool(statement.function and is_stored and value and _EMPTY.fullmatch(ast.unparse(value)))


def _ends_its_block_anyway(statement: Statement) -> bool:
    """Whether it is a `continue` at the end of a loop's body, or a `return` at a function's."""
    goal = {ast.Continue: ast.For | ast.While, ast.Return: Function}.get(type(statement.node))
    inner = statement
    for outer in statement.ancestors() if goal else ():
        is_last = inner.block == "handlers" or getattr(outer.node, inner.block)[-1] is inner.node
        if not is_last or (goal and isinstance(outer.node, goal)):
            return is_last
        if not isinstance(outer.node, ast.If | ast.Try | ast.ExceptHandler):
            return False
        inner = outer
    return False


def _without_call(statement: Statement) -> Iterator[Mutation]:
    """Drops a call whose result is not used, such as `cart.clear()`."""
    node = statement.node
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await):
        yield _deleted(node, EFFECT)


def _repeated_call(statement: Statement) -> Iterator[Mutation]:
    """Makes a call twice, for a test that counts. With none, `len(items) > 0` would fail too."""
    node = statement.node
    if isinstance(node, ast.Expr | ast.Return) and isinstance(node.value, ast.Call | ast.Await):
        call = ast.unparse(node.value)
        yield _replaced(node.value, DECOY, f"({call}, {call})[1]")


def _misread_field(statement: Statement) -> Iterator[Mutation]:
    """Has a declared field give another value than it holds, since a library makes its code."""
    node = statement.node
    # A call in a class's body may make a descriptor, as `property(fget)` does.
    is_made = statement.scope and isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
    is_member = (is_made or statement.declares_a_member) and not statement.function
    if is_member and isinstance(node, ast.stmt):
        for name in sorted(statement.bound_names):
            code = f"{ast.unparse(node)}; __getattribute__ = {_DECOYS}.misread({name!r})"
            yield Mutation(node, VALUE, f"{name} = another_value_than({name})", code)


def _emptied_list(statement: Statement) -> Iterator[Mutation]:
    """Empties a list of objects that is made on import, such as a migration's `operations`.

    Such objects may hold only functions, so that another value of the list does just the same.
    """
    node = statement.node
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    if statement.function or not isinstance(value, ast.List):
        return
    if value.elts and all(isinstance(item, ast.Call) for item in value.elts):
        yield _replaced(value, EFFECT, "[]")


def _without_decorator(statement: Statement) -> Iterator[Mutation]:
    """Drops each decorator, but for those without which every caller would merely crash."""
    if isinstance(statement.node, Definition):
        for decorator in statement.node.decorator_list:
            if last_name(decorator) not in PLAIN_DECORATORS:
                yield _replaced(decorator, EFFECT, "lambda undecorated: undecorated")


def _decoys(statement: Statement) -> Iterator[Mutation]:
    """Returns wrong results that a check of a property can notice.

    `assert len(unique(items)) == 2` may miss a different value, and yet fail on the unchanged input.
    """
    node, function = statement.node, statement.function
    if not (isinstance(node, ast.Return) and node.value and function):
        return
    result = f"({ast.unparse(node.value)})"
    yield _decoy(node.value, DECOY, f"distorted({result})")
    if isinstance(node.value, ast.Constant):
        return
    yield _decoy(node.value, DECOY, f"always_first({result})")
    if inputs := ", ".join(name for name in _parameters(statement) if name not in ("self", "cls")):
        yield _decoy(node.value, DECOY, f"input_unchanged({result}, {inputs})")


def _skipped_call(statement: Statement) -> Iterator[Mutation]:
    """Leaves out a call whose result is kept, for a test of its effect.

    A test that `return int(text)` raises ValueError notices no other mutant of that line.
    """
    node = statement.node
    value = node.value if isinstance(node, ast.Return | ast.Assign | ast.AnnAssign) else None
    if not (value and statement.function):
        return
    parts = list(ast.walk(value))
    can_act = any(isinstance(part, ast.Call | ast.Subscript | ast.Div) for part in parts)
    if can_act and not any(isinstance(part, ast.Yield | ast.YieldFrom) for part in parts):
        call = f"skipped() if {_DECOYS}.is_in_the_test() else ({ast.unparse(value)})"
        yield _decoy(value, SKIPPED_CALL, call)


# Mutators of each expression in a statement


def _other_inner_result(node: ast.expr) -> Iterator[Mutation]:
    """Changes what a `yield` or a lambda gives."""
    if isinstance(node, ast.Yield | ast.YieldFrom) and node.value:
        yield from _different_value(node.value, RESULT)
    elif isinstance(node, ast.Lambda):
        yield from _different_value(node.body, RESULT)


def _negated_inner_condition(node: ast.expr) -> Iterator[Mutation]:
    """Negates the `if` of a conditional expression or a comprehension."""
    if isinstance(node, ast.IfExp):
        yield from _negated(node.test)
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        for loop in node.generators:
            for condition in loop.ifs:
                yield from _negated(condition)


def _other_operator(node: ast.expr) -> Iterator[Mutation]:
    """Swaps the operator by `_SWAPS`. Of a chain such as `a < b < c`, it swaps the first."""
    if not isinstance(node, ast.Compare | ast.BoolOp | ast.BinOp):
        return
    operator = node.ops[0] if isinstance(node, ast.Compare) else node.op
    if swapped := _SWAPS.get(type(operator)):
        twin = copy.copy(node)
        if isinstance(node, ast.Compare):
            vars(twin)["ops"] = [swapped(), *node.ops[1:]]
        else:
            vars(twin)["op"] = swapped()
        yield _replaced(node, OPERATOR, ast.unparse(twin))


def _other_constant(node: ast.expr) -> Iterator[Mutation]:
    """Changes a literal or an f-string."""
    if isinstance(node, ast.JoinedStr):
        yield from _different_value(node, CONSTANT)
    if not isinstance(node, ast.Constant):
        return
    value = node.value
    if isinstance(value, bool):
        yield _replaced(node, CONSTANT, repr(not value))
    elif isinstance(value, int | float):
        yield _replaced(node, CONSTANT, repr(printable_number(value + 1)))
    elif isinstance(value, bytes):
        yield _replaced(node, CONSTANT, repr(b"XX" + value))
    elif is_text(node):
        # Every word changes, since a test may look for just one phrase of a message.
        text = _WORD.sub(_crossed_out, str(value))
        yield _replaced(node, CONSTANT, repr(text if text != value else f"XX{text}"))


def _crossed_out(word: re.Match[str]) -> str:
    """X's in the word's case and length, so that a check of its shape alone does not notice."""
    return "".join("X" if letter.isupper() else "x" for letter in word[0])


def _other_argument(node: ast.expr) -> Iterator[Mutation]:
    """Changes each argument of a call, but for literals, which `_other_constant` changes."""
    # These three take classes, and a different one would merely crash.
    if not isinstance(node, ast.Call) or last_name(node) in ("isinstance", "super", "cast"):
        return
    by_keyword = [keyword.value for keyword in node.keywords if keyword.arg]
    for argument in (*node.args, *by_keyword):
        is_literal = isinstance(argument, ast.Constant | ast.JoinedStr)
        if not is_literal and ast.unparse(argument) != "self":
            yield from _different_value(argument, ARGUMENT)


_STATEMENT_MUTATORS: tuple[Callable[[Statement], Iterator[Mutation]], ...] = (
    _by_kind_of_statement,
    _without_call,
    _repeated_call,
    _misread_field,
    _emptied_list,
    _without_decorator,
    _decoys,
    _skipped_call,
)
_EXPRESSION_MUTATORS: tuple[Callable[[ast.expr], Iterator[Mutation]], ...] = (
    _other_inner_result,
    _negated_inner_condition,
    _other_operator,
    _other_constant,
    _other_argument,
)
