"""Rewrites one function so that it still calls the product but checks nothing.

dropped    a check's expressions are evaluated and thrown away
presence   each value is only checked to be there
circular   each value is compared with an expected value taken from itself
"""

import ast
import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from changes import mentions

STYLES = ("dropped", "presence", "circular")
EXPECTS_ERROR = re.compile(r"raises|assertRaises\w*")
EXPECTS_REPORT = re.compile(r"warns|deprecated_call|assert(Warns|Logs|NoLogs)\w*")
ASSERTS = re.compile(r"assert\w*|fail")


def called_name(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def expects(node: ast.AST) -> bool:
    name = called_name(node)
    return bool(EXPECTS_ERROR.fullmatch(name) or EXPECTS_REPORT.fullmatch(name))


def calls_and_expects(node: ast.AST) -> bool:
    """Whether it is the form `raises(Error, function, ...)`, which needs no `with`."""
    return isinstance(node, ast.Call) and expects(node) and len(node.args) > 1


def is_check(node: ast.AST) -> bool:
    if isinstance(node, ast.Raise):
        return "AssertionError" in mentions(node)
    named = ASSERTS.fullmatch(called_name(node))
    return isinstance(node, ast.Assert) or expects(node) or bool(named)


def subjects(condition: ast.expr) -> list[ast.expr]:
    """The computed values that a condition is about."""
    match condition:
        case ast.Compare(left=left, comparators=others):
            return computed([left, *others])
        case ast.BoolOp(op=ast.And(), values=values):
            return [subject for value in values for subject in subjects(value)]
        case ast.UnaryOp(op=ast.Not(), operand=value):
            return computed([value])
        case ast.Call(func=ast.Name(id="isinstance"), args=[value, _]):
            return computed([value])
    return computed([condition])


def computed(values: list[ast.expr]) -> list[ast.expr]:
    plain = [value.value if isinstance(value, ast.Starred) else value for value in values]
    return [value for value in plain if mentions(value)]


@dataclass
class Style:
    """What stands in for a check.

    Some values do not fit a style: None is not present, and NaN does not equal itself. With
    `probe` set, the code notes each such site as an entry of that folder; `misfits` then holds
    their names.
    """

    name: str
    probe: Path | None = None
    misfits: frozenset[str] = frozenset()
    sites: "count[int]" = field(default_factory=count)

    def check(self, value: ast.expr, unittest: bool) -> str:
        code = f"({ast.unparse(value)})"
        if self.name == "dropped":
            return code
        site = str(next(self.sites))
        if self.probe:
            fits = "_got == _got" if self.name == "circular" else "_got is not None"
            note = f"__import__('os').makedirs({str(self.probe / site)!r}, exist_ok=True)"
            return f"_got = {code}\nif not ({fits}): {note}"
        if site in self.misfits:
            return f"assert isinstance({code}, object)"
        if self.name == "circular":
            same = "self.assertEqual(_got, _expected)" if unittest else "assert _got == _expected"
            return f"_got = {code}\n_expected = _got\n{same}"
        return f"self.assertIsNotNone({code})" if unittest else f"assert {code} is not None"

    def swallow(self, call: ast.Call) -> ast.expr:
        """A context manager in place of `raises` or `warns`, needing no import in the file."""
        if EXPECTS_REPORT.fullmatch(called_name(call)):
            code = "__import__('warnings').catch_warnings(action='ignore')"
        else:
            errors = [ast.unparse(error) for error in call.args[:1]]
            if self.name != "dropped" or not errors:
                errors.insert(0, "Exception")
            code = f"__import__('contextlib').suppress({', '.join(errors)})"
        return ast.parse(code, mode="eval").body


class Weaken(ast.NodeTransformer):
    """Replaces each check, and sends calls of assertion helpers to their hollow copies."""

    def __init__(self, style: Style, helpers: dict[str, str]) -> None:
        self.style = style
        self.helpers = helpers
        self.used: set[str] = set()
        # Names that held a caught exception, which is no longer kept.
        self.gone: set[str] = set()

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if isinstance(node, ast.stmt) and self.needs_gone(node):
            if isinstance(node, ast.Assign):
                self.gone |= {name.id for name in node.targets if isinstance(name, ast.Name)}
            return ast.Pass()
        result: ast.AST | list[ast.stmt] = super().visit(node)
        return result

    def needs_gone(self, node: ast.stmt) -> bool:
        heads = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        names = [name for head in heads for name in ast.walk(head) if isinstance(name, ast.Name)]
        return any(name.id in self.gone and isinstance(name.ctx, ast.Load) for name in names)

    def visit_Name(self, node: ast.Name) -> ast.Name:
        if isinstance(node.ctx, ast.Store):
            self.gone.discard(node.id)
        elif node.id in self.helpers:
            self.used.add(node.id)
            node.id = self.helpers[node.id]
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr in self.helpers:
            self.used.add(node.attr)
            node.attr = self.helpers[node.attr]
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        if not calls_and_expects(node.value):
            return self.generic_visit(node)
        self.gone |= {name.id for name in node.targets if isinstance(name, ast.Name)}
        return self.visit_Expr(ast.copy_location(ast.Expr(node.value), node))

    def visit_Assert(self, node: ast.Assert) -> ast.AST | list[ast.stmt]:
        if calls_and_expects(node.test):
            return self.visit_Expr(ast.copy_location(ast.Expr(node.test), node))
        self.generic_visit(node)
        whole = self.style.name == "dropped"
        return self.checks([node.test] if whole else subjects(node.test), unittest=False)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Pass() if is_check(node) else node

    def visit_With(self, node: ast.With) -> ast.AST:
        lost: set[str] = set()
        for item in node.items:
            if isinstance(item.context_expr, ast.Call) and expects(item.context_expr):
                item.context_expr = self.style.swallow(item.context_expr)
                lost |= mentions(item.optional_vars) if item.optional_vars else set()
                item.optional_vars = None
        self.generic_visit(node)
        self.gone |= lost
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if expects(node) and len(node.args) < 2 and called_name(node) not in self.helpers:
            return self.style.swallow(node)
        match called_name(node), node.args:
            case "simplefilter" | "filterwarnings", [ast.Constant(value="error") as action, *_]:
                action.value = "ignore"
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        call = node.value
        if not isinstance(call, ast.Call) or not is_check(call):
            return self.generic_visit(node)
        name = called_name(call)
        if name in self.helpers:
            return self.generic_visit(node)
        if name == "fail":
            return ast.Pass()
        if expects(call):
            function, *args = call.args[2 if "Regex" in name else 1 :]
            inner = ast.Expr(ast.Call(function, args, call.keywords))
            guard = ast.withitem(self.style.swallow(call))
            return ast.copy_location(ast.With([guard], [inner]), node)
        unittest = ast.unparse(call.func) == f"self.{name}"
        values = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute) and not unittest:
            values.insert(0, call.func.value)  # The mock.
        return self.checks(computed(values), unittest)

    def checks(self, values: list[ast.expr], unittest: bool) -> list[ast.stmt]:
        code = "\n".join(self.style.check(value, unittest) for value in values)
        return ast.parse(code or "pass").body
