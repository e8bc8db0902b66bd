"""Ways to break a statement of JavaScript. Each calls `workspace/node/faults.cjs` as it runs."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from cadence.evidence.javascript import nodes
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.splicing import RUNTIME
from cadence.evidence.javascript.statement import Kind, Statement
from cadence.evidence.language import mutants as kinds
from cadence.evidence.language.mutants import MutantKind, mutant_id, survivor_showing
from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Unit
from cadence.model.proof import Survivor

_SWAPS = {
    "===": "!==", "!==": "===", "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "+": "-", "-": "+", "*": "+", "/": "*", "%": "*", "**": "*", "|": "&", "&": "|",
    "<<": ">>", ">>": "<<",
}  # fmt: skip
_LOGICAL_SWAPS = {"&&": "||", "||": "&&", "??": "&&"}
_WITHOUT_ANOTHER_VALUE = ("null", "undefined", "this", "spread_element")
_LOCATORS = frozenset({"key", "ref", "id", "role", "type", "htmlFor", "data-testid"})
"""Attributes by which a test finds an element. One that only finds it has checked no value."""
_NO_EXPRESSION = ("import_attribute", "export_specifier", "import_specifier", "jsx_attribute")
_WORD = re.compile(r"[^\W\d]{2,}")


@dataclass(frozen=True)
class Mutation:
    """Other code for one node of a statement."""

    node: Node
    kind: MutantKind
    shown: str
    """What stands in the node's place, for the user to read."""
    code: str
    """The same, with a call that tells us if it ran. It has as many lines as the node.

    It never starts with a bracket, which would continue a line above that has no semicolon.
    """


@dataclass(frozen=True)
class ScriptMutant:
    """A mutation at its place in a file."""

    source: Source
    statement: Statement
    mutation: Mutation
    ordinal: int
    tells_if_reached: bool = True

    @property
    def kind(self) -> MutantKind:
        return self.mutation.kind

    @property
    def line(self) -> int:
        return nodes.line_of(self.mutation.node)

    @property
    def last_line(self) -> int:
        return nodes.last_line_of(self.mutation.node)

    @cached_property
    def unit(self) -> Unit:
        return unit_of(self.statement)

    @cached_property
    def id(self) -> str:
        return mutant_id(self.source, self.statement, self.kind, self.ordinal, self.mutation.shown)

    def as_plain_code(self) -> None:
        return None

    def mutated_file(self) -> bytes:
        data, node = self.source.data, self.mutation.node
        head, code = data[: node.start_byte], self.mutation.code.encode()
        if head[-1:].isalpha():
            code = b" " + code  # As after the word in `return"a"`.
        return head + code + data[node.end_byte :]

    def as_survivor(self) -> Survivor:
        data, node = self.source.data, self.mutation.node
        head = data[: node.start_byte].rpartition(b"\n")[2].decode("utf-8-sig", "replace")
        tail = data[node.end_byte :].partition(b"\n")[0].decode(errors="replace")
        after = f"{head}{self.mutation.shown}{tail}".replace("\r", "")
        return survivor_showing(self, self.source, after)


def mutants_of(statement: Statement, source: Source) -> list[ScriptMutant]:
    """All the mutants of one of the source's statements, in a fixed order."""
    mutants = []
    made: Counter[MutantKind] = Counter()
    seen = set()
    for mutation in _mutations(statement):
        if (mutation.node, mutation.code) not in seen:
            seen.add((mutation.node, mutation.code))
            mutants.append(ScriptMutant(source, statement, mutation, made[mutation.kind]))
            made[mutation.kind] += 1
    return mutants


def _mutations(statement: Statement) -> Iterator[Mutation]:
    # An enum's values must be constants. Its revert stands in for mutants.
    if statement.is_import or statement.node.type == "enum_declaration":
        return
    if statement.is_logging and statement.expression:
        yield _dropped(statement.node, kinds.DIAGNOSTIC)
        for message in nodes.arguments_of(statement.expression)[-1:]:
            yield from _another_value(message, kinds.DECOY)
        return
    yield from _by_kind_of_statement(statement)
    for part in statement.parts:
        yield from _by_kind_of_expression(part)


# Building blocks


def _through(function: str, node: Node, kind: MutantKind, shown: str) -> Mutation:
    """The expression's value passes through a function of the runtime."""
    text = nodes.text_of(node)
    return Mutation(node, kind, shown.replace("{}", text), f"{RUNTIME}.{function}(({text}))")


def _another_value(node: Node | None, kind: MutantKind) -> Iterator[Mutation]:
    if node and node.type not in _WITHOUT_ANOTHER_VALUE:
        yield _through("another", node, kind, "anotherValueThan({})")


def _negated(condition: Node | None) -> Iterator[Mutation]:
    """The opposite condition, except in `while (true)`."""
    if condition and nodes.bare(condition).type not in ("true", "empty_statement"):
        yield _through("not", nodes.bare(condition), kinds.DECISION, "!({})")


def _dropped(statement: Node, kind: MutantKind, instead: str = "") -> Mutation:
    code = f"{{if({RUNTIME}.acts()){{{instead}}}else {nodes.text_of(statement)}}}"
    return Mutation(statement, kind, instead or "/* nothing */", code)


# Mutations of a whole statement


def _by_kind_of_statement(statement: Statement) -> Iterator[Mutation]:
    """Breaks the one thing that the statement is there to do."""
    node, expression = statement.node, statement.expression
    if statement.kind is Kind.RESULT:
        yield from _results(node, may_be_unused=True)
    elif statement.name:
        return
    elif node.type == "return_statement" and nodes.operands(node):
        yield from _results(nodes.operands(node)[0], may_be_unused=False)
    elif statement.is_raise and statement.function:
        yield _dropped(node, kinds.RAISE, "return;")
        yield _dropped(node, kinds.EFFECT)
    elif node.type in ("if_statement", "while_statement", "do_statement", "for_statement"):
        yield from _negated(nodes.field(node, "condition"))
    elif node.type == "for_in_statement":
        yield from _another_value(nodes.field(node, "right"), kinds.VALUE)
    elif node.type in ("switch_statement", "public_field_definition", "export_statement"):
        value = nodes.field(node, "value")
        yield from _another_value(value and nodes.bare(value), kinds.VALUE)
    elif node.type in ("break_statement", "continue_statement", "return_statement"):
        if statement.function and not _is_last(statement):
            yield _dropped(node, kinds.EFFECT)
    elif expression and expression.type.endswith("assignment_expression"):
        # A stray item in `this.seen = []` may rightly change nothing. To leave it out must.
        value = nodes.field(expression, "right")
        is_a_reset = re.fullmatch(r"\[\]|\{\}|null|undefined|new \w+\(\)", nodes.text_of(value))
        yield from [_dropped(node, kinds.EFFECT)] if is_a_reset else ()
        yield from _another_value(value, kinds.DECOY if is_a_reset else kinds.VALUE)
    elif expression and nodes.names_along(expression)[0] != "super":
        yield _dropped(node, kinds.EFFECT)


def _results(value: Node, may_be_unused: bool) -> Iterator[Mutation]:
    """In `onClick={() => save(1)}`, the call is made for its effect, and its result is dropped."""
    is_a_call = nodes.bare(value).type in ("call_expression", "await_expression")
    acts = is_a_call or nodes.bare(value).type.endswith(
        ("assignment_expression", "update_expression")
    )
    yield from _another_value(value, kinds.VALUE if may_be_unused and acts else kinds.RESULT)
    yield _through("distorted", value, kinds.DECOY, "distorted({})")
    if acts:
        text = nodes.text_of(value)
        code = f"{RUNTIME}.kept({RUNTIME}.acts()?undefined:({text}))"
        yield Mutation(value, kinds.SKIPPED_CALL, "undefined", code)


def _is_last(statement: Statement) -> bool:
    """Whether nothing follows it in its function or `switch`, so that it may change nothing."""
    for inner in (statement, *statement.ancestors()):
        outer = inner.parent
        if outer is None or inner.block == "function":
            return outer is None or outer.inner[-1] is inner
        is_a_case = inner.block.startswith("case")
        siblings = [each for each in outer.inner if is_a_case or each.block == inner.block]
        if siblings[-1] is not inner:
            return False
        if outer.node.type.startswith(("for", "while", "do")):
            return statement.node.type == "continue_statement"
        if is_a_case and statement.node.type == "break_statement":
            return True
    return False


# Mutations of each expression in a statement


def _by_kind_of_expression(node: Node) -> Iterator[Mutation]:
    if node.type == "variable_declarator":
        value = nodes.field(node, "value")
        if value and value.type not in nodes.FUNCTIONS:
            yield from _another_value(value, kinds.VALUE)
    elif node.type == "ternary_expression":
        yield from _negated(nodes.field(node, "condition"))
    elif node.type == "binary_expression":
        yield from _other_operator(node)
    elif node.type == "yield_expression":
        yield from _another_value(next(iter(nodes.operands(node)), None), kinds.RESULT)
    elif node.type in nodes.CALLS and nodes.names_along(node)[0] not in ("require", "import"):
        for argument in nodes.arguments_of(node):
            if argument.type not in nodes.LITERALS | nodes.FUNCTIONS:
                yield from _another_value(argument, kinds.ARGUMENT)
    elif node.type.startswith("jsx_"):
        yield from _other_markup(node)
    elif node.type in nodes.LITERALS and _is_a_value(node):
        yield from _other_constant(node)


def _other_operator(node: Node) -> Iterator[Mutation]:
    left, operator, right = (nodes.field(node, name) for name in ("left", "operator", "right"))
    if not (left and operator and right):
        return
    data, start, sign = node.text or b"", node.start_byte, nodes.text_of(operator)
    before = data[: operator.start_byte - start].decode(errors="replace")
    after = data[operator.end_byte - start :].decode(errors="replace")
    if swapped := _LOGICAL_SWAPS.get(sign):
        # `isOpen && <Menu />` is an `if`.
        yield from _negated(left) if nodes.bare(right).type.startswith("jsx_") else ()
        code = f"{RUNTIME}.reached(({before}){swapped}({after}))"
        yield Mutation(node, kinds.OPERATOR, f"{before}{swapped}{after}", code)
    elif swapped := _SWAPS.get(sign):
        code = f"{RUNTIME}.either((a,b)=>a{swapped}b,(a,b)=>a{sign}b)(({before}),({after}))"
        yield Mutation(node, kinds.OPERATOR, f"{before}{swapped}{after}", code)


def _is_a_value(literal: Node) -> bool:
    """Whether an expression may stand in its place, as it may not for a key or a module's name."""
    parent = literal.parent
    if parent is None or parent.type in _NO_EXPRESSION:
        return False
    if any(nodes.field(parent, name) == literal for name in ("key", "name", "source", "arguments")):
        return False
    caller = parent.parent if parent.type == "arguments" else None
    return not (caller and nodes.names_along(caller) in (["require"], ["import"]))


def _other_constant(node: Node) -> Iterator[Mutation]:
    text = nodes.text_of(node)
    if node.type == "regex":
        yield _through("unmatched", node, kinds.OPERATOR, "/(?!)/")
    elif node.type == "string":
        # Every word changes, since a test may look for just one phrase of a message.
        other = _crossed_out(nodes.string_value(node))
        code = f"{RUNTIME}.either({json.dumps(other)},{text})"
        yield Mutation(node, kinds.CONSTANT, json.dumps(other, ensure_ascii=False), code)
    else:
        shown = {"true": "false", "false": "true"}.get(text, "anotherValueThan({})")
        is_whole = text.isdecimal() and len(text) < 16
        yield _through("another", node, kinds.CONSTANT, str(int(text) + 1) if is_whole else shown)


def _crossed_out(text: str) -> str:
    other = _WORD.sub(lambda word: "".join("X" if c.isupper() else "x" for c in word[0]), text)
    return other if other != text else f"XX{text}"


def _other_markup(node: Node) -> Iterator[Mutation]:
    """Changes a text, an attribute or a value in JSX."""
    inner, parent = nodes.operands(node), node.parent
    if node.type == "jsx_text" and (words := nodes.text_of(node)).strip():
        start, end = words[: -len(words.lstrip())], words[len(words.rstrip()) :]
        lines = "\n" * words.strip().count("\n")
        code = f"{start}{{{RUNTIME}.another({json.dumps(' '.join(words.split()))}){lines}}}{end}"
        yield Mutation(node, kinds.CONSTANT, _crossed_out(words), code)
    elif node.type == "jsx_expression" and inner and parent and parent.type == "jsx_element":
        yield from _another_value(inner[0], kinds.VALUE)
    elif node.type == "jsx_attribute" and inner[1:] and nodes.text_of(inner[0]) not in _LOCATORS:
        value = inner[1]
        if value.type == "jsx_expression":
            for given in nodes.operands(value):
                yield from (
                    () if given.type in nodes.FUNCTIONS else _another_value(given, kinds.ARGUMENT)
                )
        elif value.type == "string" and "\n" not in (text := nodes.text_of(value)):
            code = f"{{{RUNTIME}.another({json.dumps(text[1:-1])})}}"
            yield Mutation(value, kinds.CONSTANT, _crossed_out(text), code)
