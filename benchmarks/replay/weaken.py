"""Rewrites one function so that it still calls the product but checks nothing."""

import ast
import re
from collections.abc import Callable

from changes import mentions
from recompute import Recomputer
from styles import Check, Dropped, Site, Style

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


def swallow(call: ast.Call, style: Style) -> ast.expr:
    """A context manager in place of `raises` or `warns`, needing no import in the file."""
    if EXPECTS_REPORT.fullmatch(called_name(call)):
        code = "__import__('warnings').catch_warnings(action='ignore')"
    else:
        errors = [ast.unparse(error) for error in call.args[:1]]
        if not isinstance(style, Dropped) or not errors:
            errors.insert(0, "Exception")
        code = f"__import__('contextlib').suppress({', '.join(errors)})"
    return ast.parse(code, mode="eval").body


class Weaken(ast.NodeTransformer):
    """Replaces each check, and sends calls of assertion helpers to their hollow copies."""

    def __init__(
        self, function: ast.AST, style: Style, spell: Callable[[Site], str], helpers: dict[str, str]
    ) -> None:
        self.recomputer = Recomputer(function)
        self.style = style
        self.spell = spell
        self.helpers = helpers
        self.used: set[str] = set()
        # Names that held a caught exception, which is no longer kept.
        self.gone: set[str] = set()

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if isinstance(node, ast.stmt) and self.needs_gone(node):
            if isinstance(node, ast.Assign):
                self.gone |= {name.id for name in node.targets if isinstance(name, ast.Name)}
            return ast.Pass()
        if hasattr(node, "body") and isinstance(node, ast.stmt):
            self.recomputer.follow(None)  # Its head runs before its body.
        result: ast.AST | list[ast.stmt] = super().visit(node)
        if isinstance(result, ast.stmt):  # A check comes back as a list.
            self.recomputer.follow(result)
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
        return self.replaced(node, subjects(node.test), [node.test], unittest=False)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Pass() if is_check(node) else node

    def visit_With(self, node: ast.With) -> ast.AST:
        lost: set[str] = set()
        for item in node.items:
            if isinstance(item.context_expr, ast.Call) and expects(item.context_expr):
                item.context_expr = swallow(item.context_expr, self.style)
                lost |= mentions(item.optional_vars) if item.optional_vars else set()
                item.optional_vars = None
        self.generic_visit(node)
        self.gone |= lost
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if expects(node) and len(node.args) < 2 and called_name(node) not in self.helpers:
            return swallow(node, self.style)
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
            guard = ast.withitem(swallow(call, self.style))
            return ast.copy_location(ast.With([guard], [inner]), node)
        unittest = ast.unparse(call.func) == f"self.{name}"
        values = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute) and not unittest:
            values.insert(0, call.func.value)  # The mock.
        return self.replaced(node, computed(values), computed(values), unittest)

    def replaced(
        self, node: ast.stmt, values: list[ast.expr], evaluated: list[ast.expr], unittest: bool
    ) -> list[ast.stmt]:
        recomputed = {value: code for value in values if (code := self.recomputer.again(value))}
        sites = self.style.sites(Check(node, values, evaluated, unittest, recomputed))
        return ast.parse("\n".join(map(self.spell, sites))).body or [ast.Pass()]
