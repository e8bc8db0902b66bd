"""A JavaScript or TypeScript file as statements. Types, comments and layout count for nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tree_sitter import Node

from cadence.evidence.javascript import nodes, titles
from cadence.evidence.javascript.outline import Hole, outline_of
from cadence.evidence.javascript.statement import (
    Kind,
    Statement,
    expression_of,
    heading_of,
    names_bound_by,
)
from cadence.evidence.language import syntax

_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_NO_CODE = ("empty_statement", "hash_bang_line", "decorator", "ERROR")
_FIELD = "public_field_definition"


@dataclass(frozen=True)
class _Place:
    """Where a statement stands. The fields are those of a `Statement`."""

    parent: Statement | None = None
    block: str = "body"
    scope: tuple[str, ...] = ()
    function: Statement | None = None


@dataclass(frozen=True)
class _Waiting:
    node: Node
    place: _Place
    kind: Kind = Kind.PLAIN
    name: str = ""


class Source(syntax.SourceOf[Statement]):
    """One version of a file. If it has an `error`, its statements are those that could be read.

    Every function that stands in no other gets a header, and so is a unit. It is named after what
    holds it:

        const total = (items) => …          total
        const Cart = memo(() => …)          Cart
        const api = { get() { … } }         api.get
        app.post("/cart", (req) => …)       app.post("/cart")

    In test code, a suite is read like a class, and a test like a method.
    """

    def __init__(self, path: str, data: bytes, is_test_code: bool) -> None:
        self.path, self.data, self.is_test_code = path, data, is_test_code
        self.text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        self.root = nodes.parse(path, data)
        errors = nodes.errors_in(self.root)
        self.unreadable = list(map(nodes.text_of, errors))
        """The text of each part that could not be parsed."""
        if errors:
            self.error = f"{path} cannot be parsed (at line {nodes.line_of(errors[0])})"
        self._names: Counter[tuple[str, ...]] = Counter()

    @cached_property
    def statements(self) -> list[Statement]:
        found = []
        waiting = [*self._in_block(self.root, _Place())][::-1]
        while waiting:
            statement, inner = self._read(waiting.pop())
            if statement.parent:
                statement.parent.inner.append(statement)
            found.append(statement)
            waiting += sorted(inner, key=lambda each: -each.node.start_byte)
        return found

    @cached_property
    def tests(self) -> list[Statement]:
        return [each for each in self.statements if each.titled and each.is_function]

    def visible_from(self, reader: Statement, name: str) -> list[Statement]:
        """The statements outside any function that give the name its value, for this reader."""
        scopes = {reader.scope[:depth] for depth in range(len(reader.scope) + 1)}
        return [each for each in self._by_bound_name.get(name, ()) if each.scope in scopes]

    @cached_property
    def _by_bound_name(self) -> dict[str, list[Statement]]:
        index: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in () if statement.function else statement.bound_names:
                index.setdefault(name, []).append(statement)
        return index

    def _in_block(self, block: Node, place: _Place) -> Iterator[_Waiting]:
        is_list = block.type in ("program", "statement_block", "class_body")
        for node in nodes.operands(block) if is_list else [block]:
            node = nodes.field(node, "declaration") or node  # What `export` stands before.
            if node.type == "statement_block":
                yield from self._in_block(node, place)
            elif not _is_no_code(node):
                yield _Waiting(node, place)

    def _read(self, waiting: _Waiting) -> tuple[Statement, list[_Waiting]]:
        """The statement, and what stands directly in it."""
        node, place, kind, name = waiting.node, waiting.place, waiting.kind, waiting.name
        titled, members, functions = None, None, []
        if place.function is None and not name:
            expression = expression_of(node) if self.is_test_code else None
            if titled := expression and titles.titled_call(expression):
                kind, name = Kind.GROUP if titled.kind == "suite" else Kind.FUNCTION, titled.name
                name = name or "(no title)"
            elif members := _members_of(node):
                kind, name = Kind.GROUP, _name_of(node)
            else:
                functions = [f for f in _functions_in(node) if not self._holds_tests(f)]
            if len(functions) == 1 and _is_the_point_of(functions[0], node):
                kind, name, functions = Kind.FUNCTION, _name_of(node), []
        if kind is Kind.FUNCTION:
            self._names[*place.scope, name] += 1
            name = titles.repeated(name, self._names[*place.scope, name])

        holders = list(map(_holder_of, functions))
        others = [*holders, members, titled and titled.title]
        outline = outline_of(node, frozenset(other.id for other in others if other))
        bodies = [members] if members else [hole.node for hole in outline.holes]
        is_header = bodies and (name or outline.holes[0].block != "function")
        last = max(nodes.line_of(node), nodes.line_of(bodies[0]) - 1) if is_header else 0
        statement = Statement(
            self.path,
            nodes.line_of(node),
            last or nodes.last_line_of(node),
            place.parent,
            place.block,
            place.scope,
            place.function,
            node,
            kind,
            name,
            outline.parts,
            (*_decorators_before(node), *outline.tokens),
            titled or None,
        )
        inside = _Place(
            statement,
            scope=(*place.scope, name) if name else place.scope,
            function=statement if kind is Kind.FUNCTION else place.function,
        )
        inner = [*self._in_block(members, inside)] if members else []
        for hole in outline.holes:
            inner += self._in_hole(hole, inside)
        for holder in holders:
            within = replace(inside, scope=(*place.scope, _name_of(node)))
            inner.append(_Waiting(holder, within, Kind.FUNCTION, _key_path(holder, node)))
        return statement, inner

    def _in_hole(self, hole: Hole, place: _Place) -> list[_Waiting]:
        place = replace(place, block=hole.block)
        if hole.block == "function" and hole.node.type != "statement_block":
            return [_Waiting(hole.node, place, Kind.RESULT)]
        found = list(self._in_block(hole.node, place))
        is_empty = hole.block == "function" and place.function and not found
        return [_Waiting(hole.node, place, Kind.EMPTY)] if is_empty else found

    def _holds_tests(self, function: Node) -> bool:
        """Such a function, like the one in `cases.forEach(…)`, is read as a part of its suite."""
        return self.is_test_code and bool(titles.DEFINES_TESTS.search(nodes.text_of(function)))


def _is_no_code(node: Node) -> bool:
    """Whether it is a type, a field with no value, or a directive such as `"use strict"`."""
    if node.type in nodes.TYPES or node.type in _NO_CODE:
        return True
    if node.type in ("import_statement", "export_statement"):
        return node.child_count > 1 and node.children[1].type == "type"
    if node.type == _FIELD:
        return not nodes.field(node, "value") and not nodes.field(node, "decorator")
    return node.type == "expression_statement" and nodes.operands(node)[0].type == "string"


def _value_of(node: Node) -> Node:
    """What a statement declares, assigns or exports. Else the expression that it is, or itself."""
    is_declaration = node.type in ("lexical_declaration", "variable_declaration")
    holder = nodes.operands(node)[0] if is_declaration else expression_of(node) or node
    is_assignment = holder.type == "assignment_expression"
    return nodes.bare(nodes.field(holder, "right" if is_assignment else "value") or holder)


def _members_of(node: Node) -> Node | None:
    """The body of the class that the statement defines, if it defines one."""
    value = _value_of(node)
    return nodes.field(value, "body") if value.type in _CLASSES else None


def _functions_in(node: Node) -> list[Node]:
    """The outermost functions in the statement's own code."""
    found: list[Node] = []
    for part in outline_of(node).parts:
        if part.type in nodes.FUNCTIONS and not (found and part.end_byte <= found[-1].end_byte):
            found.append(part)
    return found


def _is_the_point_of(function: Node, node: Node) -> bool:
    """Whether the statement only defines the function, perhaps inside calls such as `memo(…)`."""
    value, inner = _value_of(node), function
    while inner != value and inner.parent:
        inner = inner.parent
        if inner.type not in (*nodes.WRAPPERS, *nodes.CALLS, "arguments", "member_expression"):
            return False
    return True


def _holder_of(function: Node) -> Node:
    """The function, with its key if it is the value of one."""
    parent = function.parent
    return parent if parent and parent.type == "pair" else function


def _name_of(node: Node) -> str:
    """Of the function, class or object that a statement makes."""
    expression = expression_of(node)
    if expression and expression.type == "assignment_expression":
        target = nodes.names_along(nodes.field(expression, "left") or expression)
        plain = [name for name in target if name not in ("module", "exports", "prototype")]
        return ".".join(plain) or "exports"
    if expression:
        return heading_of(node)
    is_setter = node.type == "method_definition" and any(c.type == "set" for c in node.children)
    return "set " * is_setter + ", ".join(sorted(names_bound_by(node))) or heading_of(node)


def _key_path(holder: Node, statement: Node) -> str:
    """The keys that lead to a function in an object, such as `reducers.add`."""
    keys = []
    node: Node | None = holder
    while node and node != statement:
        if key := nodes.field(node, "key") or (node == holder and nodes.field(node, "name")):
            keys.append(nodes.text_of(key).strip("\"'"))
        node = node.parent
    return ".".join(reversed(keys)) or "function"


def _decorators_before(node: Node) -> list[str]:
    """The grammar sets those of a method, or of an exported class, beside it and not in it."""
    tokens: list[str] = []
    before = node.prev_sibling
    while before and before.type in ("decorator", "export", "default", "comment"):
        tokens += outline_of(before).tokens if before.type == "decorator" else ()
        before = before.prev_sibling
    return tokens
