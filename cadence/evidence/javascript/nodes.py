"""Parses JavaScript and TypeScript, and answers small questions about the tree's nodes."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_typescript as grammars
from tree_sitter import Language, Node, Parser

FUNCTIONS = frozenset(
    {"arrow_function", "function_expression", "generator_function", "method_definition"}
    | {"function_declaration", "generator_function_declaration"}
)
CALLS = frozenset({"call_expression", "new_expression"})
STRINGS = frozenset({"string", "template_string"})
LITERALS = STRINGS | {"number", "true", "false", "regex"}
TYPES = frozenset(
    {"type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation"}
    | {"asserts_annotation", "implements_clause", "override_modifier", "ambient_declaration"}
    | {"interface_declaration", "type_alias_declaration", "function_signature"}
    | {"method_signature", "abstract_method_signature", "index_signature"}
)
"""The compiler erases these."""
WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression"}
    | {"non_null_expression", "type_assertion"}
)
"""Each has the value of the expression inside it."""
_LINKS = {"call_expression": "function", "new_expression": "constructor"} | dict.fromkeys(
    ("member_expression", "subscript_expression"), "object"
)
"""The field that leads towards the start of a chain such as `a.b(c)[d]`."""
_BEYOND_THE_GRAMMAR = re.compile(
    rb"(?<=export )type(?= \*)"  # export type * from "a"
    rb"|(?<=[<,])\s*(?:in out|in|out)(?= [A-Z])"  # interface Box<in out T>
    rb"|<\s*typeof import\([^()\n]*\)\s*>(?=\()"  # await importActual<typeof import("a")>()
    rb"|import\([^()\n]*\)(?=\.[A-Z])"  # let box: import("a").Box<T>
)


_SIGNATURE_ON_A_NEW_LINE = re.compile(rb"(?<=[\w>)\]}])(\r?\n[ \t]*)[ \t](?=<[A-Z])")
"""In a type with no semicolons, the grammar takes its `<T>` for a part of the line above."""


def parse(path: str, data: bytes) -> Node:
    """The root of the file's tree. Its offsets are those of `data`."""
    # In a .ts file, `<T>x` is a cast. Any other may hold JSX, and the grammar takes in JavaScript's.
    has_casts = path.endswith((".ts", ".mts", ".cts"))
    parser, simpler = _parser(has_casts), _BEYOND_THE_GRAMMAR.sub(_simpler_type, data)
    root = parser.parse(simpler).root_node
    if not root.has_error:
        return root
    second = parser.parse(_SIGNATURE_ON_A_NEW_LINE.sub(rb"\1;", simpler)).root_node
    return root if second.has_error else second


@cache
def _parser(has_casts: bool) -> Parser:
    grammar = grammars.language_typescript() if has_casts else grammars.language_tsx()
    return Parser(Language(grammar))


def _simpler_type(match: re.Match[bytes]) -> bytes:
    """A name or blanks, with the same length and lines."""
    return re.sub(rb"[^\n]", b"T" if match[0].startswith(b"import") else b" ", match[0])


def errors_in(root: Node) -> list[Node]:
    """The grammar is stricter than compilers are with types, texts and `&` in JSX. Those pass."""
    errors, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if node.is_error or node.is_missing:
            holder = node.parent.type if node.parent else ""
            if holder not in STRINGS and not (holder == "jsx_element" and "&" in text_of(node)):
                errors.append(node)
        elif node.has_error and node.type not in TYPES:
            waiting += reversed(node.children)
    return errors


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    return node.start_point.row + 1


def last_line_of(node: Node) -> int:
    return node.end_point.row + 1


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def operands(node: Node | None) -> list[Node]:
    """Its named children, less comments and types."""
    children = node.named_children if node else []
    return [child for child in children if child.type != "comment" and child.type not in TYPES]


def bare(node: Node) -> Node:
    """The expression without the brackets and casts around it."""
    while node.type in WRAPPERS and (inner := operands(node)):
        node = inner[0]
    return node


def arguments_of(call: Node) -> list[Node]:
    """A tagged template has none."""
    listed = field(call, "arguments")
    return operands(listed) if listed and listed.type == "arguments" else []


def chain_of(node: Node) -> Iterator[Node]:
    """For `a.b().c`, that and then `a.b()`, `a.b` and `a`."""
    link: Node | None = node
    while link:
        link = bare(link)
        yield link
        if link.type == "await_expression":
            link = next(iter(operands(link)), None)
        else:
            link = field(link, _LINKS[link.type]) if link.type in _LINKS else None


def names_along(node: Node) -> list[str]:
    """`["a", "b", "c"]` for `a.b().c`. The first is empty if the chain starts with no name."""
    *links, start = chain_of(node)
    members = [link for link in reversed(links) if link.type == "member_expression"]
    is_named = start.type in ("identifier", "this", "super", "import")
    return [text_of(start) if is_named else "", *(text_of(field(m, "property")) for m in members)]


def string_value(node: Node) -> str:
    """What a string or a template says. A substitution stays as it is written."""
    return re.sub(r"\\(u\{?\w{4,6}\}?|.)", _unescaped, text_of(node)[1:-1].replace("\r\n", "\n"))


def _unescaped(match: re.Match[str]) -> str:
    if code := re.fullmatch(r"u([0-9a-fA-F]{4})(\w*)", match[1]):
        return chr(int(code[1], 16)).encode(errors="replace").decode() + code[2]
    return {"n": "\n", "t": "\t", "r": "\r"}.get(match[1], match[1])
