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
from cadence.evidence.python.syntax.source import Function, Source, Statement, last_name
from cadence.model.record import Failure, Frame, Test

_SWALLOWING = CATCH_ALL | {"AssertionError"}
_NOT_THE_TEST = re.compile(r"(async)?(setup|teardown)(_?method)?", re.IGNORECASE)
_TIMED_OUT = re.compile(r"Timeout \(?>")  # By pytest-timeout.
# pytest's and unittest's words for a truth test of something that is no bool.
_SAW_NOTHING = re.compile(
    r"^(assert )?(None|b?''|\[\]|\{\}|\(\)|set\(\)|0|0\.0)( is not true.*)?$", re.MULTILINE
)


class Assertions:
    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._sites = cache(self._find_sites)

    def ran(self, test: Test) -> tuple[list[AssertionSite], str]:
        """The real checks that the test ran, and, if there are none, why."""
        ran = [each for each in self._statements(test) if each.function]
        helpers = {each.scope[-1] for each in ran}
        functions = dict.fromkeys(each.function for each in ran if each.function)
        triggered = set(ran)
        sites = [
            site
            for function in functions
            for site in self._sites(function)
            if site.trigger in triggered and site.helper not in helpers
        ]
        real = [site for site in sites if site.strength != Strength.HOLLOW]
        swallowed = _swallowed_functions(ran)
        heard = [site for site in real if not _is_swallowed(site.statement, swallowed)]
        if heard:
            return heard, ""
        if real:
            return [], f"the assertion at {_where(real[0])} is swallowed by an `except`"
        if sites:
            return [], f"the assertion at {_where(sites[0])} is always true"
        return [], self._why_none(test)

    def _why_none(self, test: Test) -> str:
        source = self._change.now(test.path)
        if own := source.definitions.get(test.name):
            inner = [each for each in source.statements if own in each.ancestors()]
            for function in (own, *(each for each in inner if isinstance(each.node, Function))):
                for site in self._sites(function):
                    return f"the assertion at {_where(site)} never ran"
        return "it asserts nothing"

    def _statements(self, test: Test) -> Iterator[Statement]:
        """What ran in the test and its helpers, and after the `yield` of its fixtures."""
        own = self._change.now(test.path).definitions.get(test.name)
        arguments = own.node.args.args if own and isinstance(own.node, Function) else []
        fixtures = {each.arg for each in arguments}
        for path in filter(self._change.is_test_side, sorted(test.lines)):
            source, lines = self._change.now(path), test.own_lines.get(path, frozenset())
            for each in source.at(test.lines[path]):
                name = each.scope[-1] if each.scope else ""
                if not lines.isdisjoint(each.lines):
                    if not _NOT_THE_TEST.fullmatch(name):
                        yield each
                elif name in fixtures and _follows_yield(each, source):
                    yield each

    def _find_sites(self, function: Statement) -> list[AssertionSite]:
        source = self._change.now(function.path)
        found = sites_in(function, source)
        return [site for site in found if not self._is_from_the_product(site.checker, source)]

    def _is_from_the_product(self, name: str, source: Source) -> bool:
        origins = (imports(each).get(name) for each in source.bindings.get(name, ()))
        modules = {origin[1].partition(".")[0] for origin in origins if origin}
        return bool(modules) and not modules.isdisjoint(self._change.layout.packages)

    def strength_of_failure(self, failure: Failure) -> Strength | None:
        """The strength of the test's own assertion that failed, or None if it was a crash.

        `type-mismatch` is a check of type or sameness that failed on a real value. That tells the base
        from the work, and is too weak to catch a mutant.
        """
        if {"AssertionError", "Failed", "DocTestFailure"}.isdisjoint(failure.kinds):
            return None
        frames = list(failure.frames)
        while frames and not self._change.is_test_side(frames[-1].path):
            called = frames.pop()
            is_outermost = not frames or self._change.is_test_side(frames[-1].path)
            if is_outermost and not CHECKING.fullmatch(called.function):
                return None
        if "Failed" in failure.kinds and _TIMED_OUT.match(failure.message):
            return None
        for site in self._sites_at(frames[-1]) if frames else ():
            if site.strength == Strength.PRESENCE:
                return self._of_failed_presence(site.statement, failure)
            if site.strength != Strength.TRUTH:
                return site.strength
        return Strength.PRESENCE if _SAW_NOTHING.search(failure.message) else Strength.VALUE

    def misses_the_item(self, failure: Failure) -> bool:
        """Whether `assert result["key"] == 1` failed for want of the key."""
        frames = failure.frames[-1:] if "LookupError" in failure.kinds else ()
        return any(
            site.strength == Strength.VALUE and _is_equality(site.statement)
            for frame in frames
            if self._change.is_test_side(frame.path)
            for site in self._sites_at(frame)
        )

    def _sites_at(self, frame: Frame) -> Iterator[AssertionSite]:
        for each in self._change.now(frame.path).by_line.get(frame.line, []):
            sites = self._sites(each.function) if each.function else []
            yield from (site for site in sites if site.statement is each)

    @staticmethod
    def _of_failed_presence(statement: Statement, failure: Failure) -> Strength:
        names = set(map(last_name, statement.nodes))
        if not failure.message or re.search(r"\bNone(Type)?\b", failure.message):
            return Strength.PRESENCE
        if not names.isdisjoint(("isinstance", "assertIsInstance", "type")):
            # Which class a factory chose is a value.
            kinds = (name for name in names if name[:1].isupper() and not hasattr(builtins, name))
            return Strength.VALUE if any(kinds) else Strength.TYPE_MISMATCH
        return Strength.TYPE_MISMATCH if _is_equality(statement) else Strength.PRESENCE


def _is_equality(statement: Statement) -> bool:
    return any(isinstance(n, ast.Eq) or last_name(n) == "assertEqual" for n in statement.nodes)


def _where(site: AssertionSite) -> str:
    return f"{site.statement.path}:{site.statement.first}"


def _follows_yield(statement: Statement, source: Source) -> bool:
    earlier = (each for each in source.body(statement.function) if each.first < statement.first)
    return any(isinstance(node, ast.Yield) for each in earlier for node in each.nodes)


def _is_swallowed(statement: Statement, functions: set[str]) -> bool:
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
    if isinstance(node, ast.With):
        calls = (each.context_expr for each in node.items)
        return any(
            last_name(call) == "suppress" and _SWALLOWING.intersection(map(last_name, call.args))
            for call in calls
            if isinstance(call, ast.Call)
        )
    if not isinstance(node, ast.Try):
        return False
    handler = next((each for each in node.handlers if catches(each, _SWALLOWING)), None)
    return handler is not None and not any(
        isinstance(each, ast.Raise) or always_fails(each) for each in ast.walk(handler)
    )


def _swallowed_functions(ran: list[Statement]) -> set[str]:
    """Helpers that were called only from places that swallow their failures."""
    if not any(_swallows(outer.node) for each in ran for outer in each.ancestors()):
        return set()
    calls = [(last_name(n), s) for s in ran for n in s.nodes if isinstance(n, ast.Call)]
    swallowed: set[str] = set()
    while True:
        heard = {name for name, each in calls if not _is_swallowed(each, swallowed)}
        if (found := {name for name, _ in calls} - heard) == swallowed:
            return swallowed
        swallowed = found
