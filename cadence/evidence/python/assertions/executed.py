"""Which checks that could fail a test really ran, as far as its source and its lines tell."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from cadence.evidence.python.assertions.sites import (
    CATCH_ALL,
    AssertionSite,
    always_fails,
    catches,
    sites_in,
)
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.nodes import Function, calls_in, last_name
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.model.record import Test

_SWALLOWING = CATCH_ALL | {"AssertionError"}
# unittest runs these as part of the test, but what they assert is the same for every test.
_SETUP_OR_TEARDOWN = re.compile(r"(async)?(setup|teardown)(_?method)?", re.IGNORECASE)


class Assertions:
    """Joins the checks in the test code's text with the lines that a run recorded."""

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._sites = cache(self._find_sites)

    def ran(self, test: Test) -> tuple[list[AssertionSite], str]:
        """The checks that the test ran and that could have failed it, and if there are none, why."""
        statements = [statement for statement in self._statements(test) if statement.function]
        sites = self._triggered_by(statements)
        can_fail = [site for site in sites if not site.is_hollow]
        swallowed = _swallowed_functions(statements)
        effective = [site for site in can_fail if not _is_swallowed(site.statement, swallowed)]
        if effective:
            return effective, ""
        if can_fail:
            return [], f"the assertion at {_where(can_fail[0])} is swallowed by an `except`"
        if sites:
            return [], f"the assertion at {_where(sites[0])} is always true"
        return [], self._why_none(test)

    def _triggered_by(self, statements: list[Statement]) -> list[AssertionSite]:
        """The checks that were made when these statements ran."""
        functions = dict.fromkeys(statement.function for statement in statements)
        names = {statement.scope[-1] for statement in statements}
        triggers = set(statements)
        sites = []
        for function in filter(None, functions):
            for site in self._sites(function):
                # The project's own `assert_valid(x)` counts for what it asserts, not for its name.
                if site.trigger in triggers and site.helper not in names:
                    sites.append(site)
        return sites

    def _why_none(self, test: Test) -> str:
        """Why the test ran no check: it has none, or its first one did not run."""
        source = self._change.now(test.path)
        own = source.definitions.get(test.name)
        functions = [own] if own else []
        for statement in source.statements:
            if own and isinstance(statement.node, Function) and own in statement.ancestors():
                functions.append(statement)
        for function in functions:
            if sites := self._sites(function):
                return f"the assertion at {_where(sites[0])} never ran"
        return "it asserts nothing"

    def _statements(self, test: Test) -> Iterator[Statement]:
        """What ran in the test and its helpers, and after the `yield` of its fixtures.

        What a fixture asserts before its `yield` cannot depend on what the test does.
        """
        own = self._change.now(test.path).definitions.get(test.name)
        parameters = own.node.args.args if own and isinstance(own.node, Function) else []
        fixtures = {parameter.arg for parameter in parameters}
        for path in filter(self._change.is_test_side, sorted(test.lines)):
            source, own_lines = self._change.now(path), test.own_lines.get(path, frozenset())
            for statement in source.at(test.lines[path]):
                function = statement.scope[-1] if statement.scope else ""
                if not own_lines.isdisjoint(statement.lines):
                    if not _SETUP_OR_TEARDOWN.fullmatch(function):
                        yield statement
                elif function in fixtures and _follows_yield(statement, source):
                    yield statement

    def _find_sites(self, function: Statement) -> list[AssertionSite]:
        source = self._change.now(function.path)
        found = sites_in(function, source)
        return [site for site in found if not self._is_from_the_product(site.checker, source)]

    def _is_from_the_product(self, name: str, source: Source) -> bool:
        """Whether the file imports it from the project, whose `verify` is no library of checks."""
        for statement in source.bindings.get(name, ()):
            origin = imports(statement).get(name)
            if origin and origin.package in self._change.layout.packages:
                return True
        return False


def _where(site: AssertionSite) -> str:
    return f"{site.statement.path}:{site.statement.first}"


def _follows_yield(statement: Statement, source: Source) -> bool:
    for other in source.body(statement.function):
        is_earlier = other.first < statement.first
        if is_earlier and any(isinstance(node, ast.Yield) for node in other.nodes):
            return True
    return False


def _is_swallowed(statement: Statement, functions: set[str]) -> bool:
    """Whether a failure here is silenced around it, or it is in one of these `functions`."""
    if statement.scope and statement.scope[-1] in functions:
        return True
    inner = statement
    for outer in statement.ancestors():
        if outer is statement.function:
            break
        if inner.block == "body" and _swallows(outer.node):
            return True
        inner = outer
    return False


def _swallows(node: ast.AST) -> bool:
    """Whether it is a `with suppress(…)` or a `try` that silences a failed assertion in its body."""
    if isinstance(node, ast.With):
        for call in calls_in(item.context_expr for item in node.items):
            suppressed = map(last_name, call.args)
            if last_name(call) == "suppress" and not _SWALLOWING.isdisjoint(suppressed):
                return True
    elif isinstance(node, ast.Try):
        for handler in node.handlers:
            if catches(handler, _SWALLOWING):  # Only the first that matches runs.
                return not _fails_again(handler)
    return False


def _fails_again(handler: ast.ExceptHandler) -> bool:
    return any(isinstance(node, ast.Raise) or always_fails(node) for node in ast.walk(handler))


def _swallowed_functions(ran: list[Statement]) -> set[str]:
    """The helpers that were called only from places that swallow their failures."""
    if not any(map(_is_inside_a_swallower, ran)):
        return set()
    callers: dict[str, list[Statement]] = {}
    for statement in ran:
        for call in calls_in(statement.nodes):
            callers.setdefault(last_name(call), []).append(statement)
    # A swallowed helper's own helpers are swallowed too, so repeat until no more are found.
    swallowed: set[str] = set()
    while True:
        found = set()
        for name, statements in callers.items():
            if all(_is_swallowed(statement, swallowed) for statement in statements):
                found.add(name)
        if found == swallowed:
            return swallowed
        swallowed = found


def _is_inside_a_swallower(statement: Statement) -> bool:
    return any(_swallows(outer.node) for outer in statement.ancestors())
