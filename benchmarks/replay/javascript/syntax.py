"""Small questions about a tree-sitter tree."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

SOURCE_FILE = re.compile(r"\.[cm]?[jt]sx?$")
TESTS = {"it", "test"}
FUNCTIONS = {"arrow_function", "function_expression", "function_declaration"}
# A formatter may add or remove these.
PUNCTUATION = {",", ";", "(", ")", "'", '"', "comment"}


def parse(path: str, source: bytes) -> Node:
    has_casts = PurePosixPath(path).suffix in (".ts", ".mts", ".cts")
    grammars = tree_sitter_typescript
    grammar = grammars.language_typescript() if has_casts else grammars.language_tsx()
    return Parser(Language(grammar)).parse(source).root_node


def text(node: Node) -> str:
    return node.text.decode()


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the source."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        yield current
        waiting.extend(reversed(current.children))


def leaves(node: Node, without: Node | None = None) -> list[Node]:
    """The words of a node, less those of its part `without`, and those that are only layout."""
    found = [each for each in walk(node) if not each.children and each.type not in PUNCTUATION]
    if without is None:
        return found
    return [each for each in found if not without.start_byte <= each.start_byte < without.end_byte]


def words(node: Node, without: Node | None = None) -> tuple[str, ...]:
    return tuple(map(text, leaves(node, without)))


def mentions(node: Node, without: Node | None = None) -> set[str]:
    kinds = ("identifier", "shorthand_property_identifier")
    return {text(leaf) for leaf in leaves(node, without) if leaf.type in kinds}


def arguments(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    return [each for each in listed.named_children if each.type != "comment"]


def chain(node: Node) -> tuple[Node, list[str]]:
    """For `a(x).b.c(y)`, gives the node `a` and the names `b` and `c`."""
    names: list[str] = []
    while node.type in ("call_expression", "member_expression"):
        if node.type == "member_expression":
            names.insert(0, text(node.child_by_field_name("property")))
        node = node.child_by_field_name("function") or node.child_by_field_name("object")
    return node, names


def is_test(node: Node) -> bool:
    """Whether it is a call such as `test(title, body)` or `it.each(table)(title, body)`."""
    if node.type != "call_expression" or text(chain(node)[0]) not in TESTS:
        return False
    return any(each.type in FUNCTIONS for each in arguments(node))


def declared(statement: Node) -> set[str]:
    """The names that a statement gives to functions, classes and variables."""
    if statement.type == "export_statement":
        statement = statement.child_by_field_name("declaration") or statement
    if statement.type in ("function_declaration", "class_declaration"):
        return {text(statement.child_by_field_name("name"))}
    names: set[str] = set()
    for child in statement.named_children:
        if child.type == "variable_declarator":
            pattern = leaves(child.child_by_field_name("name"))
            names |= {text(leaf) for leaf in pattern if leaf.is_named}
    return names
