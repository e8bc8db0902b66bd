"""Takes one statement's node apart: its own code, and the places where other statements stand."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from cadence.evidence.javascript import nodes

_LAYOUT = frozenset(
    {";", ",", "(", ")", "{", "}", '"', "'", "comment", "const", "let", "var", "=>"}
    | {"readonly", "abstract", "declare", "accessibility_modifier"}
)
_UNSPOKEN = frozenset({"formal_parameters", "required_parameter", "optional_parameter"})
"""Only their children count, since `x => 1` is the same as `(x?: T) => 1`."""
_SPACE = "<space>"
_BLOCKS = frozenset({"consequence", "body", "alternative"})
_CLAUSES = ("else_clause", "labeled_statement", "class_static_block")


@dataclass(frozen=True)
class Hole:
    """A node in a statement that holds other statements."""

    node: Node
    block: str
    """Such as `consequence`, or `function` for a function's body."""


@dataclass
class Outline:
    parts: list[Node] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    holes: list[Hole] = field(default_factory=list)


def outline_of(root: Node, left_out: frozenset[int] = frozenset()) -> Outline:
    """`left_out` are the ids of nodes that are no part of it at all."""
    outline = Outline()
    waiting: list[Node | str] = [root]
    while waiting:  # Without recursion, since a long sum lies as deep as it is long.
        node = waiting.pop()
        if isinstance(node, str):
            outline.tokens.append(node)
        elif node.type in nodes.WRAPPERS and nodes.operands(node):
            waiting.append(nodes.bare(node))
        elif node.id not in left_out and node.type not in _LAYOUT and node.type not in nodes.TYPES:
            waiting += reversed(_visit(node, outline))
    outline.holes.sort(key=lambda hole: hole.node.start_byte)
    return outline


def _visit(node: Node, outline: Outline) -> list[Node | str]:
    """Adds the node to the outline, and returns what follows it: children and closing tokens."""
    if node.type in _UNSPOKEN:
        is_field = any(child.type == "accessibility_modifier" for child in node.children)
        return [*["field"] * is_field, *(child for child in node.children if child.type != "?")]
    if node.is_named:
        outline.parts.append(node)
    if node.type == "string":
        outline.parts += node.named_children
        return [repr(nodes.string_value(node))]
    if node.type == "jsx_text":
        return [*_words_and_spaces(nodes.text_of(node))]
    if node.type == "jsx_expression" and nodes.text_of(node) in ('{" "}', "{' '}"):
        return [_SPACE]  # As a formatter writes one at the end of a line.
    if not node.child_count:
        return [nodes.text_of(node).replace("\r\n", "\n")] if node.text else []
    following: list[Node | str] = [f"<{node.type}"]
    for index, child in enumerate(node.children):
        if block := _block_of(child, node, node.field_name_for_child(index)):
            outline.holes.append(Hole(child, block))
        elif child.type == "," and child.prev_sibling and child.prev_sibling.type in ("[", ","):
            following.append("<skipped>")  # As in `const [, second] = pair`.
        else:
            following.append(child)
    return [*following, ">"]


def _words_and_spaces(jsx_text: str) -> list[str]:
    """JSX drops the space around a line break, unless it lies between two words."""
    kept = re.sub(r"^\s*\n\s*|\s*\n\s*$", "", jsx_text)
    return [_SPACE if piece.isspace() else piece for piece in re.findall(r"\s+|\S+", kept)]


def _block_of(child: Node, parent: Node, field_name: str | None) -> str:
    """The name of the block that the child is, or "" if it is the parent's own code."""
    if parent.type in nodes.FUNCTIONS:
        return "function" if field_name == "body" else ""
    if not child.type.endswith(("statement", "declaration", "statement_block")):
        return ""
    if parent.type in ("switch_case", "switch_default"):
        return f"case {nodes.text_of(nodes.field(parent, 'value'))}"
    if parent.type in ("catch_clause", "finally_clause", *_CLAUSES):
        return parent.type
    return field_name if field_name in _BLOCKS else ""
