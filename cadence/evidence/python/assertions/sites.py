"""Finds the checks in a function of test code, by their usual spellings."""

import ast
import builtins
import re
from collections import Counter
from dataclasses import dataclass

from cadence.evidence.python.assertions.tautologies import (
    Known,
    as_expression,
    cannot_fail,
    is_constant,
)
from cadence.evidence.python.syntax.nodes import (
    calls_in,
    contains,
    is_target,
    is_text,
    last_name,
    root_name,
    variables_in,
)
from cadence.evidence.python.syntax.source import Source, Statement, nodes_of

CHECKING = re.compile(r"_?assert\w*|(no_)?(fnmatch|re_match)_lines?\w*|fail(Unless|If)\w*")
"""Functions that assert: `assertEqual`, `assert_called_once`, pytester's `fnmatch_lines`."""
CATCH_ALL = frozenset({"Exception", "BaseException"})
_EXPECTING = re.compile(r"(assert_?)?(raises|warns)\w*|deprecated_call", re.IGNORECASE)
"""Functions that expect an exception or a warning: `pytest.raises`, `assertWarnsRegex`."""
_CHECKERS = re.compile(r"\w+_regression|check|expect|verify\w*|snapshot")
"""What libraries of checks offer: `data_regression.check(x)`, `expect(x).to_equal(1)`, `verify(x)`."""
_NEVER_ENTERED = ("[]", "()", "False", "0", "range(0)")
"""A loop over one of these, or an `if` on it, does not run its body."""


@dataclass(frozen=True)
class AssertionSite:
    """A statement at which a test can fail on purpose."""

    statement: Statement
    trigger: Statement
    """The statement that runs even when the check holds, such as the `if` around a `fail`."""
    is_hollow: bool = False
    """It cannot fail."""
    helper: str = ""
    """The function that it calls to do the checking."""
    checker: str = ""
    """The object that is taken for a library of checks, by its name alone."""


def sites_in(function: Statement, source: Source) -> list[AssertionSite]:
    """The function's own checks, in order. Not those of its helpers or inner functions."""
    body = source.body(function)
    known = _assigned_once(function.node)
    sites = []
    if body and any(map(_forbids_warnings, calls_in(nodes_of([function, *body])))):
        sites.append(AssertionSite(body[0], body[0]))
    for statement in body:
        if site := _site(statement, body, known):
            sites.append(site)
    return sites


def _forbids_warnings(call: ast.Call) -> bool:
    """Whether it is like `warnings.simplefilter("error")`, which asserts that nothing warns."""
    if last_name(call) not in ("simplefilter", "filterwarnings") or not call.args:
        return False
    return is_text(call.args[0]) and str(call.args[0].value).startswith("error")


def only_awaits_errors(function: Statement, source: Source) -> bool:
    """Whether all its checks are of an exception or a warning, so that without one it says nothing.

    After `with raises(E) as caught:`, `assert "late" in str(caught.value)` is such a check too.
    """
    expectations, others = [], []
    for site in sites_in(function, source):
        if _EXPECTING.fullmatch(site.helper):
            expectations.append(site.statement)
        else:
            others.append(site.statement)
    caught: set[str] = set()
    for statement in expectations:
        if not isinstance(statement.node, ast.Expr):  # `self.assertRaises(…)` alone gives no name.
            caught |= statement.bound_names
    for statement in others:
        if caught.isdisjoint(map(root_name, statement.nodes)):
            return False
    return bool(expectations)


def _assigned_once(function: ast.AST) -> Known:
    """The value of each variable that one plain assignment sets, and nothing else does."""
    times_set: Counter[str] = Counter()
    assignments = []
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            times_set[node.arg] += 1
        elif isinstance(node, ast.Name) and is_target(node):
            times_set[node.id] += 1
        elif isinstance(node, ast.Assign):
            assignments.append(node)
    known = {}
    for assignment in assignments:
        value = assignment.value
        if isinstance(value, ast.Name) and times_set[value.id] > 1:
            continue  # After `before = total` and `total = add(1)`, the two names differ.
        for name in variables_in(assignment.targets):
            if times_set[name] == 1:
                known[name] = value
    return known


def _site(statement: Statement, body: list[Statement], known: Known) -> AssertionSite | None:
    """The check that this statement makes, if it makes one."""
    node = statement.node
    if always_fails(node) or _raises_on_a_condition(statement):
        return _site_of_failure(statement, body, known)
    if isinstance(node, ast.Assert):
        if _on_the_line_of_an_idle_header(statement):
            return None
        return AssertionSite(statement, statement, cannot_fail(node.test, known))
    if isinstance(node, ast.With) and _expects_by_argument(statement, node):
        return AssertionSite(statement, statement)
    for call in calls_in(statement.nodes):
        name = last_name(call)
        if _EXPECTING.fullmatch(name):
            return AssertionSite(statement, statement, _awaits_nothing(call, node), name)
        if CHECKING.fullmatch(name):
            checker = ""
        elif isinstance(node, ast.Expr) and _calls_a_checker(call, known):
            checker = root_name(call)
        else:
            continue
        test = as_expression(call)
        is_hollow = test is not None and cannot_fail(test, known)
        return AssertionSite(statement, statement, is_hollow, name, checker)
    return None


def _raises_on_a_condition(statement: Statement) -> bool:
    """Whether it is like `if got != wanted: raise ValueError`, as in a helper that compares."""
    return isinstance(statement.node, ast.Raise) and isinstance(
        getattr(statement.parent, "node", None), ast.If
    )


def _calls_a_checker(call: ast.Call, known: Known) -> bool:
    """Whether it is like `verify(x)` or `snapshot.match(x)`, and not of the test's own making."""
    holder = root_name(call)
    return holder not in known and bool(_CHECKERS.fullmatch(holder))


def _expects_by_argument(statement: Statement, node: ast.With) -> bool:
    """Whether it is `with expectation:`, on a parameter that may hold `raises(…)`.

    Either the test's decorators show such a value, or the parameter's name suggests it.
    """
    header = statement.function.nodes if statement.function else []
    parameters = {part.arg for part in header if isinstance(part, ast.arg)}
    managers = variables_in(item.context_expr for item in node.items)
    is_in_a_decorator = any(_EXPECTING.fullmatch(last_name(part)) for part in header)
    for name in parameters.intersection(managers):
        if is_in_a_decorator or re.search("expect|raises", name):
            return True
    return False


def _on_the_line_of_an_idle_header(statement: Statement) -> bool:
    """Whether it is like `for x in []: assert x`, whose line runs although its assertion does not."""
    parent = statement.parent
    if not parent or parent.last < statement.first:
        return False
    subject = getattr(parent.node, "iter", None) or getattr(parent.node, "test", None)
    return subject is not None and ast.unparse(subject) in _NEVER_ENTERED


def always_fails(node: ast.AST) -> bool:
    """Whether it is `assert False`, `raise AssertionError`, `pytest.fail()` or the like."""
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.Raise) and node.exc:
        return last_name(node.exc) in ("AssertionError", "failureException")
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return last_name(node.value) == "fail"
    return False


def _site_of_failure(
    failure: Statement, body: list[Statement], known: Known
) -> AssertionSite | None:
    """The check behind a statement that always fails: whatever keeps the test from reaching it."""
    parent = failure.parent
    if parent is None:
        return _site_after_exit(failure, body, known)
    node = parent.node
    if isinstance(node, ast.If):  # `if x != 1: fail()` asserts `x == 1`.
        return AssertionSite(failure, parent, is_constant(node.test, known))
    if isinstance(node, ast.ExceptHandler) and parent.parent:  # It notices a crash.
        return AssertionSite(failure, _first_inside(parent.parent, body))
    if isinstance(node, ast.Try):  # `try: f(); fail()` expects what its handlers catch.
        return AssertionSite(failure, _first_inside(parent, body))
    if isinstance(node, ast.match_case) and parent.parent:  # Another case must match.
        return AssertionSite(failure, parent.parent)
    if isinstance(node, ast.For | ast.While) and failure.block == "orelse":  # It must `break`.
        return AssertionSite(failure, parent)
    return _site_after_exit(failure, body, known)


def _site_after_exit(
    failure: Statement, body: list[Statement], known: Known
) -> AssertionSite | None:
    """The check made by the nearest way out above it: `if x == 1: return`, and then `fail()`."""
    for earlier in reversed(body):
        if earlier.parent is not failure.parent or earlier.first >= failure.first:
            continue
        if not contains(earlier.node, ast.Return | ast.Continue):
            continue
        if isinstance(earlier.node, ast.If):
            return AssertionSite(failure, earlier, cannot_fail(earlier.node.test, known))
        if isinstance(earlier.node, ast.Try | ast.For | ast.While):
            return AssertionSite(failure, _first_inside(earlier, body))
    return None


def _first_inside(compound: Statement, body: list[Statement]) -> Statement:
    return next((statement for statement in body if statement.parent is compound), compound)


def _awaits_nothing(call: ast.Call, statement: ast.AST) -> bool:
    """Whether none of the product runs inside a call such as `pytest.raises(…)`."""
    if isinstance(statement, ast.Expr) and statement.value is call:
        return len(call.args) < 2  # It has no `with` and no function.
    return isinstance(statement, ast.With) and all(map(_is_staged, statement.body))


def _is_staged(node: ast.stmt) -> bool:
    """Whether it leaves the product out of it, as `raise ValueError` and `1 / 0` do."""
    if isinstance(node, ast.Raise):
        return node.exc is not None and hasattr(builtins, last_name(node.exc))
    return isinstance(node, ast.Expr) and is_constant(node.value, {})


def catches(handler: ast.ExceptHandler, kinds: frozenset[str]) -> bool:
    """Whether the handler is bare, or names one of these exceptions."""
    return handler.type is None or _names_one_of(handler.type, kinds)


def _names_one_of(exceptions: ast.expr, kinds: frozenset[str]) -> bool:
    named = exceptions.elts if isinstance(exceptions, ast.Tuple) else [exceptions]
    return not kinds.isdisjoint(map(last_name, named))
