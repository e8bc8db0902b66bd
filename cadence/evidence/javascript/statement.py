"""One statement of JavaScript or TypeScript."""

import enum
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from cadence.evidence.javascript import nodes
from cadence.evidence.javascript.titles import TitledCall
from cadence.evidence.language import syntax
from cadence.evidence.language.actions import is_an_action

IMPORTS = "<imports>"
_VARIABLES = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
_NAMES = _VARIABLES | {"property_identifier", "private_property_identifier", "string_fragment"}
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_EXPORTS = re.compile(r"(module\.)?exports\b")
_LOGGER = re.compile(r"[_#]?(console|log|logger|debug)", re.IGNORECASE)
_LEVELS = ("log", "debug", "info", "warn", "error", "trace", "verbose")
_EFFECTS = frozenset(
    {"await_expression", "yield_expression", "update_expression", "assignment_expression"}
    | {"augmented_assignment_expression"}
)
_NOT_WRITTEN = re.compile(r"not ?(yet )?implemented|unimplemented|\btodo\b", re.IGNORECASE)
_SWITCHED_OFF = frozenset({"skip", "todo", "xit", "xtest", "xdescribe"})
_NEVER = re.compile(r"skipIf > <arguments true|runIf > <arguments false|<pair (skip|todo) : true")
"""The tokens of `it.skipIf(true)`, `it.runIf(false)` and `it("…", { skip: true }, …)`."""
_MOST_LETTERS = 60


class Kind(enum.Enum):
    PLAIN = enum.auto()
    FUNCTION = enum.auto()
    """The header of a function that stands in no other, or of a test."""
    GROUP = enum.auto()
    """The header of a class, or of a suite of tests."""
    RESULT = enum.auto()
    """The body of an arrow function that is one expression."""
    EMPTY = enum.auto()
    """The body of a function that does nothing. It stands for the statements that are gone."""


@dataclass(frozen=True, eq=False)
class Statement(syntax.Statement):
    """A function inside another has no header: its statements belong to the outer one."""

    node: Node
    """With any `export` left out."""
    kind: Kind
    given_name: str
    parts: list[Node]
    """Its named nodes, outermost first, less types and all that belongs to other statements."""
    tokens: tuple[str, ...]
    """Its code without layout, comments and types."""
    titled: TitledCall | None = None
    inner: list["Statement"] = field(default_factory=list)
    """The statements that stand directly in it."""

    @property
    def end(self) -> int:
        return nodes.last_line_of(self.node)

    @property
    def name(self) -> str:
        return self.given_name

    @cached_property
    def label(self) -> str:
        if self.is_import:
            return IMPORTS
        return ", ".join(sorted(self.bound_names)) or heading_of(self.node)

    @cached_property
    def meaning(self) -> str:
        nesting = []
        for statement in (self, *self.ancestors()):
            if statement.name:
                break
            nesting.append(statement.block)
        return f"{nesting} {' '.join(self.tokens)}"

    def descendants(self) -> Iterator["Statement"]:
        """Itself and all the statements inside it, in order."""
        waiting = [self]
        while waiting:
            yield (statement := waiting.pop())
            waiting += reversed(statement.inner)

    @cached_property
    def digest(self) -> str:
        """Summaries store it, so its result must never change."""
        if not self.is_function:
            return ""
        header, *body = (statement.meaning for statement in self.descendants())
        if self.drops_its_result:  # So that a test is the same as a statement and after an arrow.
            header = header.replace("<expression_statement ", "", 1).removesuffix(" >")
        text = "\n".join((header, *body))
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def bound_names(self) -> set[str]:
        return set() if self.titled else names_bound_by(self.node)

    @cached_property
    def names_mentioned(self) -> set[str]:
        return {nodes.text_of(part) for part in self.parts if part.type in _NAMES}

    @cached_property
    def variables(self) -> set[str]:
        return {nodes.text_of(part) for part in self.parts if part.type in _VARIABLES}

    @property
    def expression(self) -> Node | None:
        """The whole of it, if it is just an expression."""
        return expression_of(self.node)

    @property
    def is_function(self) -> bool:
        return self.kind is Kind.FUNCTION

    @cached_property
    def is_import(self) -> bool:
        """Whether it only passes names from one module to another, in either module system."""
        node = self.node
        if self.inner or self.name:
            return False
        if node.type == "import_statement":
            return True
        if node.type in _DECLARATIONS:
            values = [nodes.field(declarator, "value") for declarator in nodes.operands(node)]
            return all(map(_is_a_module, values))
        if node.type == "export_statement" and not nodes.field(node, "value"):
            return True
        is_export = node.type == "export_statement" or _EXPORTS.match(nodes.text_of(node))
        computes = (nodes.CALLS | nodes.LITERALS).intersection(part.type for part in self.parts)
        return bool(is_export) and (not computes or "require" in self.variables)

    @property
    def is_raise(self) -> bool:
        return self.node.type == "throw_statement"

    @property
    def is_placeholder(self) -> bool:
        """Whether it is the whole body of a function, and is empty or says "not implemented"."""
        is_alone = self.block == "function" and self.parent and self.parent.inner == [self]
        says_so = self.is_raise and _NOT_WRITTEN.search(nodes.text_of(self.node))
        return self.kind is Kind.EMPTY or bool(is_alone and says_so)

    @property
    def opens(self) -> str:
        """The name of the inner function whose first statement it is. A callback has none."""
        body = self.node if self.kind is Kind.RESULT else self.node.parent
        if not body or not body.parent or self.block != "function" or self.parent is self.function:
            return ""
        if body != self.node and nodes.operands(body)[0] != self.node:
            return ""
        function, holder = body.parent, body.parent.parent
        if holder and holder.type in ("pair", "variable_declarator"):
            function = holder
        return nodes.text_of(nodes.field(function, "name") or nodes.field(function, "key"))

    @property
    def drops_its_result(self) -> bool:
        return self.node.type == "expression_statement"

    @property
    def can_be_reached(self) -> bool:
        if self.name or self.is_import or self.kind is Kind.EMPTY:
            return False
        return bool(self.function or self.bound_names)

    @property
    def marks(self) -> set[str]:
        """For a test, the names by which it and its suites are defined, such as `it` and `only`."""
        titled = (each.titled for each in (self, *self.ancestors()))
        return {mark for call in titled if call for mark in call.marks}

    @property
    def is_switched_off(self) -> bool:
        """Whether it is a test that is skipped under no condition, or under a constant one."""
        if not _SWITCHED_OFF.isdisjoint(self.marks):
            return True
        headers = (" ".join(each.tokens) for each in (self, *self.ancestors()) if each.titled)
        return any(map(_NEVER.search, headers))

    @property
    def is_logging(self) -> bool:
        """Whether it looks like `console.warn(…)` or `this.logger.info(…)`."""
        call = self.expression
        if not (self.drops_its_result and call and call.type == "call_expression"):
            return False
        for part in self.parts:
            is_a_call = part.type == "call_expression"
            if part.type in _EFFECTS or (is_a_call and is_an_action(nodes.names_along(part)[-1])):
                return False
        *holders, method = nodes.names_along(call)
        return method in _LEVELS and bool(_LOGGER.fullmatch(holders[-1] if holders else method))


def expression_of(node: Node) -> Node | None:
    """The expression that is the whole of a statement, or of an arrow function's body."""
    if node.type == "expression_statement":
        return nodes.bare(nodes.operands(node)[0])
    is_statement = node.type.endswith(("statement", "declaration", "definition", "block"))
    return None if is_statement else nodes.bare(node)


def _is_a_module(value: Node | None) -> bool:
    """Whether it is `require("a")` or `await import("a")`, or a member of either."""
    calls = [link for link in nodes.chain_of(value) if link.type in nodes.CALLS] if value else []
    return len(calls) == 1 and nodes.names_along(calls[0]) in (["require"], ["import"])


def names_bound_by(node: Node) -> set[str]:
    """The names that a statement or a member of a class declares, assigns to, or calls on."""
    if node.type == "import_statement":
        return set(imported_by(node))
    if node.type in _DECLARATIONS:
        patterns = (nodes.field(declarator, "name") for declarator in nodes.operands(node))
        return {name for pattern in patterns if pattern for name in _names_in(pattern)}
    if node.type == "export_statement":
        return {"default"} if nodes.field(node, "value") else set()
    if name := nodes.field(node, "name") or nodes.field(node, "key"):
        return {nodes.text_of(name)}
    expression = expression_of(node)
    if expression is None:
        return set()
    if target := nodes.field(expression, "left") or nodes.field(expression, "argument"):
        names = nodes.names_along(target)
        return {names[-1] if _EXPORTS.match(nodes.text_of(target)) else names[0]} - {""}
    names = nodes.names_along(expression)
    return set(names[:1] if names[1:] else ()) - {""}


def _names_in(pattern: Node) -> Iterator[str]:
    """Those that a pattern such as `{ a, b: [c] = d }` declares."""
    if pattern.type in _VARIABLES:
        yield nodes.text_of(pattern)
    inner = nodes.field(pattern, "left") or nodes.field(pattern, "value")
    for part in [inner] if inner else nodes.operands(pattern):
        yield from _names_in(part)


def imported_by(node: Node) -> dict[str, str]:
    """Each name that an `import` binds, with the one that it has in its own module."""
    found = {}
    waiting = nodes.operands(node)
    for part in waiting:  # The list grows as clauses are met.
        if part.type == "import_specifier":
            name = nodes.text_of(nodes.field(part, "name"))
            found[nodes.text_of(nodes.field(part, "alias")) or name] = name
        elif part.type == "identifier":
            found[nodes.text_of(part)] = "default"
        else:
            waiting += nodes.operands(part)
    return found


def heading_of(node: Node) -> str:
    """A name for a statement that declares none: `app.get("/cart")`, `register()` or `if (DEBUG)`."""
    expression = expression_of(node)
    if expression and expression.type in nodes.CALLS:
        callee = ".".join(filter(None, nodes.names_along(expression)))
        texts = [each for each in nodes.arguments_of(expression)[:1] if each.type == "string"]
        route = "".join(f'"{nodes.string_value(text)}"' for text in texts)
        return f"{callee}({route})"[:_MOST_LETTERS] if callee else "<module>"
    return " ".join(nodes.text_of(node).partition("{")[0].split())[:_MOST_LETTERS]
