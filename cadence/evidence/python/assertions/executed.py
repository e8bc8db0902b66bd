"""Which checks that could fail a test really ran, and which one made it fail."""

import ast
import builtins
import re
from collections.abc import Iterator
from functools import cache

from cadence.evidence.python.assertions.sites import (
    CATCH_ALL,
    CHECKING,
    AssertionSite,
    always_fails,
    catches,
    sites_in,
)
from cadence.evidence.python.assertions.strength import Strength
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import Function, Source, Statement, calls_in, last_name
from cadence.model.record import Failure, Frame, Test

_SWALLOWING = CATCH_ALL | {"AssertionError"}
_ASSERTION_ERRORS = frozenset({"AssertionError", "Failed", "DocTestFailure"})
_TYPE_CHECKS = ("isinstance", "assertIsInstance", "type")
# unittest runs these as part of the test, but what they assert is the same for every test.
_SETUP_OR_TEARDOWN = re.compile(r"(async)?(setup|teardown)(_?method)?", re.IGNORECASE)
_TIMED_OUT = re.compile(r"Timeout \(?>")  # By pytest-timeout.
# pytest's and unittest's words for a truth test of something that is no bool.
_SAW_NOTHING = re.compile(
    r"^(assert )?(None|b?''|\[\]|\{\}|\(\)|set\(\)|0|0\.0)( is not true.*)?$", re.MULTILINE
)


class Assertions:
    """Joins the checks in the test code's text with the lines and failures that a run recorded."""

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._sites = cache(self._find_sites)

    def ran(self, test: Test) -> tuple[list[AssertionSite], str]:
        """The checks that the test ran and that could have failed it, and if there are none, why."""
        statements = [statement for statement in self._statements(test) if statement.function]
        sites = self._triggered_by(statements)
        can_fail = [site for site in sites if site.strength is not Strength.HOLLOW]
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

    def strength_of_failure(self, failure: Failure) -> Strength | None:
        """The strength of the test's own assertion that failed, or None if it was a crash."""
        if _ASSERTION_ERRORS.isdisjoint(failure.kinds):
            return None
        frames = list(failure.frames)
        called = None
        while frames and not self._change.is_test_side(frames[-1].path):
            called = frames.pop()
        # An `assert` inside the product is a crash, unless the test called a function whose job is
        # to assert, such as the product's `assert_frame_equal`.
        if called and not CHECKING.fullmatch(called.function):
            return None
        if "Failed" in failure.kinds and _TIMED_OUT.match(failure.message):
            return None
        sites = self._sites_at(frames[-1]) if frames else []
        for site in sites:
            if site.strength is Strength.PRESENCE:
                return _of_failed_presence(site.statement, failure)
            if site.strength is not Strength.TRUTH:
                return site.strength
        # `assert f()` checks a value if it got False, and only presence if it got None.
        return Strength.PRESENCE if _SAW_NOTHING.search(failure.message) else Strength.VALUE

    def misses_the_item(self, failure: Failure) -> bool:
        """Whether `assert result["key"] == 1` failed for want of the key."""
        if "LookupError" not in failure.kinds or not failure.frames:
            return False
        frame = failure.frames[-1]
        if not self._change.is_test_side(frame.path):
            return False
        for site in self._sites_at(frame):
            if site.strength is Strength.VALUE and _is_equality(site.statement):
                return True
        return False

    def _sites_at(self, frame: Frame) -> list[AssertionSite]:
        sites = []
        for statement in self._change.now(frame.path).by_line.get(frame.line, []):
            if statement.function:
                in_function = self._sites(statement.function)
                sites += [site for site in in_function if site.statement is statement]
        return sites


def _of_failed_presence(statement: Statement, failure: Failure) -> Strength:
    """What a failed check of presence has shown, which is more if it met a real value."""
    if not failure.message or re.search(r"\bNone(Type)?\b", failure.message):
        return Strength.PRESENCE
    names = set(map(last_name, statement.nodes))
    if names.isdisjoint(_TYPE_CHECKS):
        return Strength.TYPE_MISMATCH if _is_equality(statement) else Strength.PRESENCE
    for name in names:
        if name[:1].isupper() and not hasattr(builtins, name):
            # In `isinstance(make("csv"), CsvReader)`, the class is the result.
            return Strength.VALUE
    return Strength.TYPE_MISMATCH


def _is_equality(statement: Statement) -> bool:
    nodes = statement.nodes
    return any(isinstance(node, ast.Eq) or last_name(node) == "assertEqual" for node in nodes)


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
