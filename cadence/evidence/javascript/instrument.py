"""Adds the probes by which a run in the sandbox tells its lines and its tests' calls.

    test("adds", () => {            test("adds", () => {
      expect(add(1)).toBe(2);         hit(2); expect(subject(call(() => add(arg(1))))).toBe(2);
    });                             });

The copy of the project gets the result, so that the project's own compiler and settings apply.
"""

import json
import re

from tree_sitter import Node

from cadence.evidence.javascript import nodes
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.splicing import RUNTIME, Splicer
from cadence.evidence.javascript.statement import Kind, Statement

_OF_THE_RUNNER = re.compile(
    r"expect\w*|assert\w*|vi|vitest|jest|require|import|super|eval|(before|after)(Each|All)"
)
"""Calls that start with these stay as they are: runners hoist some, and others only check."""
_LISTS = ("statement_block", "switch_case", "switch_default")
_PAUSES = ("await_expression", "yield_expression")


def instrumented(source: Source, version: str) -> bytes:
    """`version` stands for the file and its contents, so that a run shows which it has loaded."""
    splicer = Splicer(source.data)
    for statement in source.statements:
        if statement.function:
            _add_probe(
                statement, f"{RUNTIME}.hit({json.dumps(version)},{statement.first})", splicer
            )
        if source.is_test_code:
            _watch_calls(statement, splicer)
    return splicer.result()


def _add_probe(statement: Statement, probe: str, splicer: Splicer) -> None:
    node = statement.node
    if statement.kind is Kind.RESULT:
        splicer.wrap(node, f"({probe},", ")")
    elif statement.kind is Kind.EMPTY:
        splicer.replace(node.start_byte + 1, node.start_byte + 1, f"{probe};".encode())
    elif node.parent and node.parent.type in _LISTS:
        splicer.wrap(node, f";{probe};")
    elif statement.block != "labeled_statement":  # `continue outer` needs the loop itself there.
        splicer.wrap(node, f"{{{probe};", "}")


def _watch_calls(statement: Statement, splicer: Splicer) -> None:
    defining = set(nodes.chain_of(statement.titled.call)) if statement.titled else set()
    pauses = [part for part in statement.parts if part.type in _PAUSES]
    for part in statement.parts:
        if part in defining:
            _run_in_turn(part, splicer)
        elif part.type in nodes.CALLS:
            names, arguments = nodes.names_along(part), nodes.arguments_of(part)
            name = names[-1] or "call"
            place = json.dumps(f"{statement.path}:{nodes.line_of(part)}")
            if _is_expect(part) and arguments and arguments[0].type != "spread_element":
                label = json.dumps(_label_of(arguments[0]))
                splicer.wrap(arguments[0], f"{RUNTIME}.subject({place},{label},", ")")
            elif not _OF_THE_RUNNER.fullmatch(names[0]) and _can_be_wrapped(part, pauses):
                # The variable whose method it is may show the call's effect.
                has_receiver = names[1:] and names[0] not in ("", "this")
                closing = f",{{{names[0]}}})" if has_receiver else ")"
                splicer.wrap(part, f"{RUNTIME}.call({place},{json.dumps(name)},()=>", closing)
                for argument in arguments:
                    if argument.type != "spread_element":
                        splicer.wrap(argument, f"{RUNTIME}.argument(", ")")


def _label_of(subject: Node) -> str:
    """For a report to name what was checked. Code with a literal in it may hold a secret."""
    code = nodes.text_of(subject)
    return code if re.fullmatch(r"[\w$.]{1,60}", code) else "the checked value"


def _run_in_turn(link: Node, splicer: Splicer) -> None:
    """Drops `.concurrent`, since tests that run at once could not be told apart."""
    holder = nodes.field(link, "object")
    if holder and nodes.text_of(nodes.field(link, "property")) == "concurrent":
        lines = b"\n" * (nodes.last_line_of(link) - nodes.last_line_of(holder))
        splicer.replace(holder.end_byte, link.end_byte, lines)


def _is_expect(call: Node) -> bool:
    return nodes.text_of(nodes.field(call, "function")) in ("expect", "expect.soft")


def _can_be_wrapped(call: Node, pauses: list[Node]) -> bool:
    """Whether it does the same inside an arrow function."""
    if any(call.start_byte <= pause.start_byte < call.end_byte for pause in pauses):
        return False
    parent = call.parent
    if parent is None or parent.type == "decorator":
        return False
    # In `a?.b().c`, a missing `a` skips all that follows.
    starts_a_chain = parent.start_byte == call.start_byte and parent.type.endswith("expression")
    return not (starts_a_chain and "?." in nodes.text_of(call))
