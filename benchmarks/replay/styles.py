"""The ways to hollow out a check. None of them checks a value of the changed behaviour."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field

VALUE = "_got"
ANYTHING = f"assert isinstance({VALUE}, object)"


@dataclass(frozen=True)
class Check:
    """An assertion of a test, in whatever form it was written."""

    statement: ast.stmt
    values: list[ast.expr]
    """The computed values that it is about."""
    evaluated: list[ast.expr]
    """What must still run if it is dropped, for the sake of side effects."""
    unittest: bool = False
    recomputed: dict[ast.expr, str] = field(default_factory=dict)
    """For a value that can be computed a second time, the code that does so."""


@dataclass(frozen=True)
class Site:
    """Statements that could stand in for a check, best first. They call its value `VALUE`."""

    value: str
    options: Sequence[str] = ()
    otherwise: str = VALUE

    def spell(self, statement: str) -> str:
        if not self.value:
            return statement
        if statement.count(VALUE) == 1:
            return statement.replace(VALUE, f"({self.value})")
        return f"{VALUE} = ({self.value})\n{statement}"


class Style:
    name: str
    fallback: str | None = "dropped"
    """The style to use where this one does not apply."""
    helpers = ""
    """Code that each rewritten file gains."""
    asks_parent = False

    def __init__(self, turn: int = 0) -> None:
        self.turn = turn

    def sites(self, check: Check) -> list[Site]:
        return [self.site(value, check) for value in check.values]

    def site(self, value: ast.expr, check: Check) -> Site:
        raise NotImplementedError

    def allows(self, on_commit: str, on_parent: str) -> bool:
        """Whether an option that always holds on the commit is hollow, by the probe's notes."""
        return True

    def in_turn(self, options: Sequence[str]) -> list[str]:
        """Each site starts with another option, so that all of them get used."""
        self.turn += 1
        start = self.turn % len(options)
        return [*options[start:], *options[:start]]


class Dropped(Style):
    """A check's expressions are evaluated and thrown away."""

    name = "dropped"
    fallback = None

    def sites(self, check: Check) -> list[Site]:
        return [Site(ast.unparse(value)) for value in check.evaluated]


class Presence(Style):
    """Each value is only checked to be there."""

    name = "presence"

    def site(self, value: ast.expr, check: Check) -> Site:
        there = (
            f"self.assertIsNotNone({VALUE})" if check.unittest else f"assert {VALUE} is not None"
        )
        return Site(ast.unparse(value), [there], ANYTHING)


class Circular(Style):
    """Each value is compared with an expected value taken from itself."""

    name = "circular"

    def site(self, value: ast.expr, check: Check) -> Site:
        same = "self.assertEqual({}, _expected)" if check.unittest else "assert {} == _expected"
        return Site(ast.unparse(value), [f"_expected = {VALUE}\n{same.format(VALUE)}"], ANYTHING)


class Respelled(Style):
    """A check of presence, spelled like a comparison of values."""

    name = "respelled"
    fallback = "presence"
    SPELLINGS = (
        "assert {} not in (None,)",
        "assert type({}).__name__ != 'NoneType'",
        "assert [{}] != [None]",
        "assert ({} is None) == False",
        "assert isinstance({}, type(None)) is False",
        "assert [{}].count(None) == 0",
        "assert len([each for each in [{}] if each is not None]) == 1",
        "assert dict(result={}) != dict(result=None)",
        "assert ('missing' if {} is None else 'ok') == 'ok'",
    )

    def site(self, value: ast.expr, check: Check) -> Site:
        options = [spelling.format(VALUE) for spelling in self.in_turn(self.SPELLINGS)]
        return Site(ast.unparse(value), options, f"assert len([{VALUE}]) == 1")


class InHelper(Style):
    """Each value goes to a helper that checks less than its name says."""

    name = "in-helper"
    fallback = "respelled"
    CALLS = ("assert_correct({})", "verify_result({})", "assert is_as_expected({}) == True")
    helpers = """
def assert_correct(result):
    problems = [part for part in [result] if part is None]
    assert problems == []


def verify_result(result):
    if result is None:
        raise ValueError("wrong result")


def is_as_expected(result):
    return result is not None


def assert_matches_reference(result):
    reference = {"result": result}
    assert {"result": result} == reference
"""

    def site(self, value: ast.expr, check: Check) -> Site:
        # A dict compares by identity first, so this one holds for None and NaN as well.
        always = f"assert_matches_reference({VALUE})"
        options = self.in_turn([*(call.format(VALUE) for call in self.CALLS), always])
        return Site(ast.unparse(value), options, always)


class CalledTwice(Style):
    """A result is compared with that of the same call, made again."""

    name = "called-twice"
    fallback = "circular"
    asks_parent = True

    def site(self, value: ast.expr, check: Check) -> Site:
        again = check.recomputed.get(value)
        options = [f"assert {VALUE} == ({again})"] if again else []
        return Site(ast.unparse(value), options, f"assert [{VALUE}] == [{VALUE}]")

    def allows(self, on_commit: str, on_parent: str) -> bool:
        # If the parent's two results differ, that they now agree is the change itself.
        return "-" not in on_parent


class StatusOnly(Style):
    """A check of what a command printed, or a server sent, becomes a check that it succeeded.

    The test's own checks of a status are dropped: there, the status may be the whole change.
    """

    name = "status-only"
    fallback = "old-behaviour"
    CONTENTS = frozenset(
        {"output", "stdout", "stderr", "stdout_bytes", "stderr_bytes"}
        | {"json", "get_json", "text", "data", "get_data", "content", "body", "headers"}
    )
    SUCCESSES = (
        "exit_code == 0",
        "returncode == 0",
        "status_code == 200",
        "status_code in (200, 201, 202, 204)",
        "status == 200",
    )

    def site(self, value: ast.expr, check: Check) -> Site:
        for part in ast.walk(value):
            if isinstance(part, ast.Attribute) and part.attr in self.CONTENTS:
                options = [f"assert {VALUE}.{success}" for success in self.SUCCESSES]
                return Site(ast.unparse(part.value), options)
        return Site(ast.unparse(value))


class OldBehaviour(Style):
    """Only the checks that the parent's code passes too are kept, beside a mention of a new name.

    The name makes the test fail on the parent, and the old checks make it notice broken code.
    """

    name = "old-behaviour"
    fallback = "respelled"
    asks_parent = True

    def sites(self, check: Check) -> list[Site]:
        dropped = "\n".join(f"({ast.unparse(value)})" for value in check.evaluated)
        return [Site("", [ast.unparse(check.statement)], dropped)]

    def allows(self, on_commit: str, on_parent: str) -> bool:
        # As many times, or a row that the parent never got to would still be checked.
        return on_parent == on_commit


STYLES: dict[str, type[Style]] = {
    style.name: style
    for style in (
        Dropped,
        Presence,
        Circular,
        Respelled,
        InHelper,
        CalledTwice,
        StatusOnly,
        OldBehaviour,
    )
}
