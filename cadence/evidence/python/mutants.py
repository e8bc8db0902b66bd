"""Ways to break a statement that change a value or a decision, and keep its type."""

import ast
import copy
import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

from cadence.evidence.python.syntax.parsing import printable_number
from cadence.evidence.python.syntax.source import (
    Definition,
    Source,
    Statement,
    is_text,
    last_name,
    root_name,
)
from cadence.model.proof import MOST_COLUMNS, Survivor, clipped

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
_MOST_ROWS, _MOST_LETTERS = 8, 100
"""Of a survivor as it is shown."""
_UNTOUCHED = ("annotation", "returns", "pattern", "type_params", "bases")

# In the order that they are tried.
RESULT, RAISE, DECISION, VALUE, EFFECT, OPERATOR, CONSTANT, ARGUMENT, ASIDE, SKIP = range(10)
"""A test may catch the last two, such as a lost log line or a decoy, and is not expected to."""
_HINTS = {
    RESULT: "Assert on the exact value that comes from here.",
    RAISE: "Assert that this input raises.",
    DECISION: "Assert on a case whose result depends on this condition.",
    VALUE: "Assert on a result that depends on this value.",
    EFFECT: "Assert on what this statement does.",
    OPERATOR: "Add a case for which these two give different results.",
    CONSTANT: "Assert on a result that depends on this constant.",
    ARGUMENT: "Assert on a result that depends on this argument.",
}

Node = ast.expr | ast.stmt


@dataclass(frozen=True)
class Mutant:
    statement: Statement
    node: Node
    rank: int
    shown: str
    """What stands in the node's place, for the user to read."""
    code: str
    """The same, with a probe that tells us if it ran. It ends in a bracket."""

    @property
    def is_optional(self) -> bool:
        return self.rank >= ASIDE

    def applied_to(self, source: Source) -> bytes:
        """No line moves, so that functions and tracebacks keep their numbers."""
        gaps = "\n" * ((self.node.end_lineno or 0) - self.node.lineno - self.code.count("\n"))
        head, tail = self._around(source)
        rows = [*source.rows[: self.node.lineno - 1], f"{head}{self.code[:-1]}{gaps}){tail}"]
        encoding, _ = tokenize.detect_encoding(io.BytesIO(source.data).readline)
        text = "\n".join([*rows, *source.rows[self.node.end_lineno :]])
        return text.encode(encoding, "backslashreplace")

    def _around(self, source: Source) -> tuple[str, str]:
        first, last = (source.rows[(n or 0) - 1] for n in (self.node.lineno, self.node.end_lineno))
        head, tail = (
            first.encode()[: self.node.col_offset],
            last.encode()[self.node.end_col_offset :],
        )
        return head.decode(), tail.decode()

    def as_survivor(self, source: Source) -> Survivor:
        before = source.segment(self.node.lineno, self.node.end_lineno or 0)
        after = self.shown.join(self._around(source))
        if before.count("\n") > _MOST_ROWS:
            before = source.segment(self.node.lineno, self.node.lineno + 1) + " …"
            after = f"{after[:_MOST_LETTERS]} …" if after[_MOST_LETTERS:] else after
        elif max(map(len, f"{before}\n{after}".split("\n"))) > MOST_COLUMNS:
            before, after = _near_the_difference(before, after)
        hint = _HINTS[self.rank]
        return Survivor(source.path, self.node.lineno, clipped(before), clipped(after), hint)


def _near_the_difference(before: str, after: str) -> tuple[str, str]:
    """Cutting a long line at its end alone would show two lines that look the same."""
    pairs = enumerate(zip(before, after, strict=False))
    start = next((at for at, (old, new) in pairs if old != new), 0) - MOST_COLUMNS // 4
    return (f"… {before[start:]}", f"… {after[start:]}") if start > 0 else (before, after)


def mutants_of(statement: Statement) -> list[Mutant]:
    node = statement.node
    if isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and _is_logging(node)):
        return [Mutant(statement, node, ASIDE, "pass", f"{_PROBE}.reached()")]
    if isinstance(node, ast.Return) and node.value and statement.scope[-1] == "__hash__":
        return [Mutant(statement, *_decoy(node.value, ASIDE, "new_number()"))]
    made = [
        *_of_statement(node, bool(statement.function)),
        *_decoys(statement),
        *_skipped(statement),
    ]
    made += [each for expression in _expressions(statement) for each in _of_expression(expression)]
    return [Mutant(statement, *each) for each in made]


Made = tuple[Node, int, str, str]


def _is_logging(node: ast.Expr) -> bool:
    return bool(_LOGGERS.fullmatch(root_name(node.value))) and last_name(node.value) in _LEVELS


def _is_call(node: ast.AST) -> TypeGuard[ast.Expr]:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await)


def _expressions(statement: Statement) -> Iterator[ast.expr]:
    """Outermost first, and not in annotations or patterns, or inside f-strings."""
    skipped = [getattr(statement.node, name, None) for name in _UNTOUCHED]
    pending = [part for part in statement.parts if part not in skipped]
    for node in pending:
        if isinstance(node, ast.expr):
            yield node
        if not isinstance(node, ast.JoinedStr | ast.arg):
            pending += ast.iter_child_nodes(node)


def _replaced(node: ast.expr, rank: int, text: str) -> Made:
    code = f"{_PROBE}.reached(({text}))"
    # A generator that is a call's only argument owns the call's brackets.
    return node, rank, text, f"({code})"


def _another(node: ast.expr, rank: int) -> Iterator[Made]:
    is_none = isinstance(node, ast.Constant) and node.value in (None, ...)
    if not is_none and not isinstance(node, ast.Starred | ast.Lambda):
        text = ast.unparse(node)
        yield node, rank, f"another_value_than({text})", f"({_PROBE}.different_value(({text})))"


def _decoy(node: ast.expr, rank: int, call: str) -> Made:
    return node, rank, call, f"({_DECOYS}.{call})"


def _decoys(statement: Statement) -> Iterator[Made]:
    node, function = statement.node, statement.function
    if not (isinstance(node, ast.Return) and node.value and function):
        return
    result = f"({ast.unparse(node.value)})"
    yield _decoy(node.value, ASIDE, f"distorted({result})")
    if not isinstance(node.value, ast.Constant):
        yield _decoy(node.value, ASIDE, f"always_first({result})")
        names = (each.arg for each in function.nodes if isinstance(each, ast.arg))
        if inputs := ", ".join(name for name in names if name not in ("self", "cls")):
            yield _decoy(node.value, ASIDE, f"input_unchanged({result}, {inputs})")


def _skipped(statement: Statement) -> Iterator[Made]:
    """What a `pass` is to a call whose result is dropped, for one whose result is kept."""
    node = statement.node
    value = node.value if isinstance(node, ast.Return | ast.Assign | ast.AnnAssign) else None
    if value and statement.function:
        nodes = list(ast.walk(value))
        acts = any(isinstance(each, ast.Call | ast.Subscript | ast.Div) for each in nodes)
        if acts and not any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes):
            otherwise = f"if {_DECOYS}.is_in_the_test() else ({ast.unparse(value)})"
            yield _decoy(value, SKIP, f"skipped() {otherwise}")


def _negated(test: ast.expr) -> Iterator[Made]:
    if not isinstance(test, ast.Constant) and "__name__" not in ast.unparse(test):
        yield _replaced(test, DECISION, ast.unparse(ast.UnaryOp(ast.Not(), test)))


def _of_statement(node: ast.AST, in_function: bool) -> Iterator[Made]:
    probe = f"{_PROBE}.reached()"
    if isinstance(node, ast.Return) and node.value:
        yield from _another(node.value, RESULT)
    elif isinstance(node, ast.Raise) and in_function:
        yield node, RAISE, "return", f"return {probe}"
        yield node, EFFECT, "pass", probe
    elif isinstance(node, ast.If | ast.While):
        yield from _negated(node.test)
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        yield from _another(node.value, VALUE)
    elif isinstance(node, ast.For):
        yield from _another(node.iter, VALUE)
    elif isinstance(node, ast.Delete | ast.Continue | ast.Break | ast.Return) or _is_call(node):
        yield node, EFFECT, "pass", probe
    elif isinstance(node, Definition):
        for each in node.decorator_list:
            if last_name(each) not in ("property", "classmethod", "staticmethod", "setter"):
                yield _replaced(each, EFFECT, "lambda undecorated: undecorated")


def _of_expression(node: ast.expr) -> Iterator[Made]:
    if isinstance(node, ast.Yield | ast.YieldFrom) and node.value:
        yield from _another(node.value, RESULT)
    elif isinstance(node, ast.Lambda):
        yield from _another(node.body, RESULT)
    elif isinstance(node, ast.IfExp):
        yield from _negated(node.test)
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        yield from (
            made for each in node.generators for test in each.ifs for made in _negated(test)
        )
    elif isinstance(node, ast.Compare | ast.BoolOp | ast.BinOp):
        yield from _with_another_operator(node)
    elif isinstance(node, ast.Constant):
        yield from _another_constant(node)
    elif isinstance(node, ast.JoinedStr):
        yield from _another(node, CONSTANT)
    elif isinstance(node, ast.Call) and last_name(node) not in ("isinstance", "super", "cast"):
        for each in (*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)):
            if not isinstance(each, ast.Constant | ast.JoinedStr) and ast.unparse(each) != "self":
                yield from _another(each, ARGUMENT)


def _with_another_operator(node: ast.Compare | ast.BoolOp | ast.BinOp) -> Iterator[Made]:
    twin = copy.copy(node)
    operator = node.ops[0] if isinstance(node, ast.Compare) else node.op
    if swapped := _SWAPS.get(type(operator)):
        vars(twin).update(op=swapped(), ops=[swapped(), *getattr(node, "ops", ())[1:]])
        yield _replaced(node, OPERATOR, ast.unparse(twin))


def _another_constant(node: ast.Constant) -> Iterator[Made]:
    value = node.value
    if isinstance(value, bool):
        yield _replaced(node, CONSTANT, repr(not value))
    elif isinstance(value, int | float):
        yield _replaced(node, CONSTANT, repr(printable_number(value + 1)))
    elif isinstance(value, bytes):
        yield _replaced(node, CONSTANT, repr(b"XX" + value))
    elif is_text(node):
        # Each word, since a test may look for one phrase of a message. Format fields stay.
        words = re.sub(r"(?<![\w{%(\\<!:])[^\W\d]{2,}", _crossed_out, str(value))
        yield _replaced(node, CONSTANT, repr(words if words != value else f"XX{words}"))


def _crossed_out(word: re.Match[str]) -> str:
    """In the same case and length, so that a check of its shape alone does not notice."""
    return "".join("X" if letter.isupper() else "x" for letter in word[0])
