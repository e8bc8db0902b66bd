"""Finds the checks in a function of test code, and how much each can tell."""

import ast
import builtins
import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from cadence.evidence.python.assertions.strength import (
    Known,
    Strength,
    as_expression,
    is_constant,
    opposite,
    strength,
)
from cadence.evidence.python.syntax.source import Source, Statement, last_name, root_name

CHECKING = re.compile(r"_?assert\w*|(no_)?(fnmatch|re_match)_lines?\w*|fail(Unless|If)\w*")
CATCH_ALL = frozenset({"Exception", "BaseException"})
_EXPECTING = re.compile(r"(assert_?)?(raises|warns)\w*|deprecated_call", re.IGNORECASE)
_CHECKERS = re.compile(r"\w+_regression|check|expect|verify|snapshot")


@dataclass(frozen=True)
class AssertionSite:
    statement: Statement
    trigger: Statement
    """The statement that runs even when the check holds, such as the `if` around a `fail`."""
    strength: Strength
    helper: str = ""
    """The function that it calls to do the checking."""
    checker: str = ""
    """The object that is taken for a library of checks, by its name alone."""


def sites_in(function: Statement, source: Source) -> list[AssertionSite]:
    body = source.body(function)
    known = {**_assigned_once(function.node), **_mocks_any(source, body)}
    return [site for each in body if (site := _site(each, body, known))]


def only_awaits_errors(function: Statement, source: Source) -> bool:
    """All its checks are of an exception or a warning, so without one it has nothing to say."""
    sites = sites_in(function, source)
    awaiting = [site for site in sites if _EXPECTING.fullmatch(site.helper)]
    naming = (site.statement for site in awaiting if not isinstance(site.statement.node, ast.Expr))
    caught = {name for statement in naming for name in statement.bound_names}
    others = (site.statement.nodes for site in sites if site not in awaiting)
    return bool(awaiting) and all(caught.intersection(map(root_name, nodes)) for nodes in others)


def _mocks_any(source: Source, body: list[Statement]) -> Known:
    """The product may have an `ANY` of its own."""
    nodes = (each.node for each in (*source.bindings.get("ANY", ()), *body))
    modules = (node.module or "" for node in nodes if isinstance(node, ast.ImportFrom))
    is_mocks = any(module.rpartition(".")[2] == "mock" for module in modules)
    return {"ANY": ast.Attribute(ast.Name("mock"), "ANY")} if is_mocks else {}


def _assigned_once(function: ast.AST) -> Known:
    nodes = list(ast.walk(function))
    stores = Counter(
        node.id if isinstance(node, ast.Name) else node.arg
        for node in nodes
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load))
    )
    return {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name) and stores[target.id] == 1
        if stores[getattr(node.value, "id", "")] <= 1  # Or it keeps that name's earlier value.
    }


def _site(statement: Statement, body: list[Statement], known: Known) -> AssertionSite | None:
    node = statement.node
    if always_fails(node):
        return _guarded(statement, body, known)
    if isinstance(node, ast.Assert):
        if _on_the_line_of_an_idle_header(statement):
            return None
        return AssertionSite(statement, statement, _strength(node.test, statement, body, known))
    if isinstance(node, ast.With) and _expects_by_argument(statement, node):
        return AssertionSite(statement, statement, Strength.VALUE)
    for call in statement.nodes:
        if not isinstance(call, ast.Call):
            continue
        name = last_name(call)
        if _EXPECTING.fullmatch(name):
            return AssertionSite(statement, statement, _of_expectation(call, node), name)
        is_given = isinstance(node, ast.Expr) and root_name(call) not in known
        is_checker = is_given and _CHECKERS.fullmatch(root_name(call))
        if CHECKING.fullmatch(name) or (is_checker and isinstance(call.func, ast.Attribute)):
            test = as_expression(call)
            how = _strength(test, statement, body, known) if test else Strength.VALUE
            checker = "" if CHECKING.fullmatch(name) else root_name(call)
            return AssertionSite(statement, statement, how, name, checker)
    return None


def _expects_by_argument(statement: Statement, node: ast.With) -> bool:
    """`with expectation:`, where the rows hold `raises(...)`."""
    header = statement.function.nodes if statement.function else []
    arguments = {each.arg for each in header if isinstance(each, ast.arg)}
    names = {getattr(each.context_expr, "id", "") for each in node.items} & arguments
    is_in_rows = any(_EXPECTING.fullmatch(last_name(each)) for each in header)
    return bool(names) and (is_in_rows or any(re.search("expect|raises", n) for n in names))


def _strength(test: ast.expr, at: Statement, body: list[Statement], known: Known) -> Strength:
    """Also sees `expected = f(x)` straight before `assert f(x) == expected`."""
    if _reads_a_crash_flag(test, body):
        return Strength.CATCH_ALL
    recent = _just_assigned(at, body)
    found = strength(test, {**known, **recent})
    if (
        found == Strength.VALUE
        and isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
    ):
        sides = (test.left, test.comparators[0])
        names = {getattr(side, "id", "") for side in sides}
        fresh = dict(takewhile(lambda item: item[0] in names, recent.items()))
        left, right = (ast.dump(fresh.get(getattr(side, "id", ""), side)) for side in sides)
        if fresh and left == right:
            return Strength.PRESENCE
    return found


def _reads_a_crash_flag(test: ast.expr, body: list[Statement]) -> bool:
    """`assert ok`, where all that sets `ok` is whether some exception was caught."""
    names = {node.id for node in ast.walk(test) if isinstance(node, ast.Name)}
    setters = [each for each in body if names & each.bound_names]
    if len(names) != 1 or not all(_sets_a_flag(each.node) for each in setters):
        return False
    handlers = (each.parent.node for each in setters if each.parent)
    return any(
        isinstance(each, ast.ExceptHandler) and catches(each, CATCH_ALL) for each in handlers
    )


def _sets_a_flag(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)


def _just_assigned(at: Statement, body: list[Statement]) -> Known:
    """What the unbroken run of assignments above gives to names, even to reused ones."""
    found: dict[str, ast.expr] = {}
    for each in reversed(body[: body.index(at)]):
        match each.node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                reads = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
                is_beside = (each.parent, each.block) == (at.parent, at.block)
                if not is_beside or not found.keys().isdisjoint({name, *reads}):
                    break
                if not isinstance(value, ast.Constant):  # A callback may assign it again.
                    found[name] = value
            case _:
                break
    return found


def _on_the_line_of_an_idle_header(statement: Statement) -> bool:
    """`for x in []: assert x` runs its line, and not its assertion."""
    parent = statement.parent
    if not parent or parent.last < statement.first:
        return False
    subject = getattr(parent.node, "iter", None) or getattr(parent.node, "test", None)
    return subject is not None and ast.unparse(subject) in ("[]", "()", "False", "0", "range(0)")


def always_fails(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.Raise):
        return node.exc is not None and last_name(node.exc) in (
            "AssertionError",
            "failureException",
        )
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return last_name(node.value) == "fail"
    return False


def _guarded(statement: Statement, body: list[Statement], known: Known) -> AssertionSite | None:
    """A failure counts through the condition that kept the test from reaching it."""
    parent = statement.parent
    if parent and isinstance(parent.node, ast.If):
        test = parent.node.test
        holds = opposite(test) if statement.block == "body" else test
        return AssertionSite(statement, parent, strength(holds, known))
    if parent and isinstance(parent.node, ast.ExceptHandler) and parent.parent:
        # It notices a crash, and nothing else.
        return AssertionSite(statement, _first_inside(parent.parent, body), Strength.PRESENCE)
    if parent and isinstance(parent.node, ast.Try):
        wide = all(catches(each, CATCH_ALL) for each in parent.node.handlers)
        return AssertionSite(
            statement, _first_inside(parent, body), Strength.CATCH_ALL if wide else Strength.VALUE
        )
    if parent and isinstance(parent.node, ast.match_case) and parent.parent:
        return AssertionSite(statement, parent.parent, Strength.VALUE)
    if parent and isinstance(parent.node, ast.For | ast.While) and statement.block == "orelse":
        return AssertionSite(statement, parent, Strength.VALUE)
    for each in reversed([s for s in body if s.parent is parent and s.first < statement.first]):
        if any(isinstance(node, ast.Return | ast.Continue) for node in ast.walk(each.node)):
            if isinstance(each.node, ast.If):
                return AssertionSite(statement, each, strength(each.node.test, known))
            if isinstance(each.node, ast.Try | ast.For | ast.While):
                return AssertionSite(statement, _first_inside(each, body), Strength.VALUE)
    return None


def _first_inside(compound: Statement, body: list[Statement]) -> Statement:
    return next((each for each in body if each.parent is compound), compound)


def _of_expectation(call: ast.Call, node: ast.AST) -> Strength:
    if isinstance(node, ast.Expr) and node.value is call and len(call.args) < 2:
        return Strength.HOLLOW  # Nothing runs inside it.
    if isinstance(node, ast.With) and all(_is_staged(each) for each in node.body):
        return Strength.HOLLOW
    expected = call.args[0] if call.args else None
    kinds = expected.elts if isinstance(expected, ast.Tuple) else [expected] if expected else []
    is_narrowed = "Regex" in last_name(call) or any(each.arg == "match" for each in call.keywords)
    is_wide = any(last_name(each) in CATCH_ALL for each in kinds)
    return Strength.CATCH_ALL if is_wide and not is_narrowed else Strength.VALUE


def _is_staged(node: ast.stmt) -> bool:
    """The test raises the exception itself."""
    if isinstance(node, ast.Raise):
        return node.exc is not None and hasattr(builtins, last_name(node.exc))
    return isinstance(node, ast.Expr) and is_constant(node.value, {})


def catches(handler: ast.ExceptHandler, kinds: frozenset[str]) -> bool:
    named = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(each is None or last_name(each) in kinds for each in named)
