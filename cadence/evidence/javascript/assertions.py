"""Finds the checks in test code, by their usual spellings. Runs have the last word."""

import re

from tree_sitter import Node

from cadence.evidence.javascript import nodes
from cadence.evidence.javascript.statement import Statement
from cadence.evidence.javascript.versions import Versions
from cadence.model.record import Test

_CHECKING = re.compile(r"assert\w*|should|expectTypeOf|(get|find)(All)?By[A-Z]\w*")
"""Node's and Chai's, a check of a type, and Testing Library's queries, which throw."""
_ABOUT_THE_TEST = frozenset({"assertions", "hasAssertions", "extend"})
_FOR_THE_COMPILER = re.compile(r"@ts-expect-error|^\s*type \w+ =|\bsatisfies\b", re.MULTILINE)


def assertions_run(test: Test, versions: Versions) -> tuple[list[Statement], str]:
    """The checks that the test ran and that could have failed it, and if there are none, why."""
    sites: list[Statement] = []
    for path in filter(versions.change.is_test_side, sorted(test.own_lines)):
        sites += filter(is_a_check, versions.now(path).at(test.own_lines[path]))
    if effective := [site for site in sites if not _why_hollow(site)]:
        return effective, ""
    own = versions.now(test.path).definitions.get(test.name)
    if own and checks_types(own):
        return [own], ""
    if sites:
        return [], f"the assertion at {sites[0].path}:{sites[0].first} {_why_hollow(sites[0])}"
    if unrun := own and next(filter(is_a_check, own.descendants()), None):
        return [], f"the assertion at {unrun.path}:{unrun.first} never ran"
    return [], "it asserts nothing"


def plainly_asserts(test: Statement) -> bool:
    has_check = any(is_a_check(each) and not _why_hollow(each) for each in test.descendants())
    return has_check or checks_types(test)


def checks_types(test: Statement) -> bool:
    """The compiler fails such a test. It has a job, although it can prove no behaviour."""
    return bool(_FOR_THE_COMPILER.search(nodes.text_of(test.node)))


def is_a_check(statement: Statement) -> bool:
    return bool(statement.function) and any(map(_checks, statement.parts))


def _checks(node: Node) -> bool:
    """`expect(x)` does not, nor does `expect(x).toBe`. Chai's `expect(x).to.be.true` does."""
    if node.type not in ("call_expression", "member_expression"):
        return False
    names = nodes.names_along(node)
    if names[0] == "expect":
        is_made = node.type == "call_expression" or "to" in names[1:-1]
        return len(names) > 1 and is_made and _ABOUT_THE_TEST.isdisjoint(names)
    is_called = node.type == "call_expression" or "should" in names[1:-1]
    return is_called and ("expect" in names or any(map(_CHECKING.fullmatch, names)))


def _why_hollow(site: Statement) -> str:
    """Why the check cannot fail its test, as the end of a sentence. Empty if it can."""
    variables = {name for name in site.variables if name not in ("expect", "assert", "undefined")}
    if not variables and not site.inner and not any(part.type == "this" for part in site.parts):
        return "" if site.names_mentioned & {"fail", "unreachable"} else "is always true"
    inner = site
    for outer in site.ancestors():
        handlers = [each for each in outer.inner if each.block == "catch_clause"]
        has_handler = outer.node.type == "try_statement" and nodes.field(outer.node, "handler")
        fails_again = any(each.is_raise or is_a_check(each) for each in handlers)
        if inner.block == "body" and has_handler and not fails_again:
            return "is swallowed by a `catch`"
        inner = outer
    return ""
