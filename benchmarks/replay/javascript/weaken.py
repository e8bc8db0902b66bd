"""Rewrites tests so that they still call the product, but check only that a result is there."""

import re
from collections.abc import Callable

from tree_sitter import Node

from javascript.syntax import FUNCTIONS, arguments, chain, declared, mentions, text, walk

Spell = Callable[[str, str], str]
"""Gives the code for a check, from a name for its place and the code of its value."""

COUNTS = {"assertions", "hasAssertions"}
THROWS = re.compile(r"toThrow\w*")
# Testing Library's queries throw when they find nothing, so they are assertions too.
GETS = re.compile(r"get(All)?By\w+")
FINDS = re.compile(r"find(All)?By\w+")
STATEMENT = "expression_statement"
EXPORT = "export_statement"
COPY = "Hollow"


class Weakener:
    """Rewrites the chosen statements of one file.

    `expect(total(cart)).toBe(6)` becomes `expect(total(cart)).toBeDefined()`, and a call that had
    to throw has its error swallowed. Where a chosen statement uses a helper that asserts, it gets
    a hollow copy of the helper, so that the file's other tests stay as strong as they were.
    """

    def __init__(self, path: str, root: Node, chosen: list[Node], spell: Spell) -> None:
        self.path = path
        self.root = root
        self.chosen = set(chosen)
        self.spell = spell
        self.helpers = used_helpers(root, chosen)
        self.copied_names = set().union(*map(declared, self.helpers))
        self.checks = 0

    def rewritten(self) -> str:
        return self.render(self.root, hollow=False)

    def render(self, node: Node, hollow: bool) -> str:
        hollow = hollow or node in self.chosen
        if hollow and (replacement := self.replace(node)) is not None:
            return replacement
        if not hollow and node in self.helpers:
            return f"{self.render_parts(node, False)}\n{self.render_parts(node, True)}"
        return self.render_parts(node, hollow)

    def render_parts(self, node: Node, hollow: bool) -> str:
        source, offset = node.text, node.start_byte
        parts, position = [], 0
        for child in node.children:
            parts += [
                source[position : child.start_byte - offset].decode(),
                self.render(child, hollow),
            ]
            position = child.end_byte - offset
        return "".join([*parts, source[position:].decode()])

    def replace(self, node: Node) -> str | None:
        if node.type == "identifier" and text(node) in self.copied_names:
            return text(node) + COPY
        if node.type != "call_expression":
            return None
        head, names = chain(node)
        if text(head) == "expect" and names and names[0] in COUNTS:
            return "void 0"
        if is_assertion(node):
            self.checks += 1
            return self.weak_assertion(node)
        if text(head) == "screen" and len(names) == 1 and only_checks(node):
            return self.weak_query(node, names[0])
        return None

    def weak_assertion(self, node: Node) -> str:
        _, names = chain(node)
        subject = arguments(expect_call(node))[0]
        value = self.render(subject, hollow=True)
        place = f"{self.path}:{node.start_byte}"
        if "rejects" in names:
            promise = f"({value})()" if subject.type in FUNCTIONS else value
            return f"Promise.resolve({promise}).catch(() => {{}})"
        if "resolves" in names:
            return f"Promise.resolve({value}).then((found) => {self.spell(place, 'found')})"
        if THROWS.fullmatch(names[-1]):
            return f"void (() => {{ try {{ ({value})(); }} catch (_) {{}} }})()"
        return self.spell(place, value)

    def weak_query(self, node: Node, name: str) -> str | None:
        if GETS.fullmatch(name):
            self.checks += 1
            return self.render_parts(node, hollow=True).replace(".get", ".query", 1)
        if FINDS.fullmatch(name):
            self.checks += 1
            return f"{self.render_parts(node, hollow=True)}.catch(() => null)"
        return None


def expect_call(node: Node) -> Node | None:
    """The `expect(x)` or `expect.soft(x)` at the start of a chain of calls."""
    head, _ = chain(node)
    if text(head) != "expect":
        return None
    while head.type != "call_expression":
        head = head.parent
    return head


def is_assertion(node: Node) -> bool:
    """`expect(x).toBe(y)` is one. `expect(x)` and `expect.any(Number)` are not."""
    return node.type == "call_expression" and expect_call(node) not in (None, node)


def only_checks(query: Node) -> bool:
    """Whether a query's result is only asserted on or thrown away, and not clicked, say."""
    user = query.parent.parent if query.parent.type == "await_expression" else query.parent
    if user.type == "arguments":
        return text(chain(user.parent)[0]) == "expect"
    return user.type in (STATEMENT, "arrow_function")


def used_helpers(root: Node, chosen: list[Node]) -> set[Node]:
    """Unchosen declarations that the chosen statements use, and that assert or use one that does."""
    inside = {node for statement in chosen for node in walk(statement)}
    # An export would count twice, as itself and as the declaration in it.
    outside = [node for node in walk(root) if node not in inside and node.type != EXPORT]
    declarations = list(filter(declared, outside))
    asserting = {node for node in declarations if any(map(is_assertion, walk(node)))}
    while True:
        names = set().union(*map(declared, asserting))
        callers = {node for node in declarations if mentions(node) & names}
        if callers <= asserting:
            break
        asserting |= callers
    used: set[Node] = set()
    users = list(chosen)
    while users:
        user = users.pop()
        for helper in asserting - used:
            block = helper.parent.parent if helper.parent.type == EXPORT else helper.parent
            in_scope = block.start_byte <= user.start_byte < block.end_byte
            if in_scope and declared(helper) & mentions(user):
                used.add(helper)
                users.append(helper)
    return used
