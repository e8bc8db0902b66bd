"""The tests of a JavaScript or TypeScript file, read from its text by their indents."""

from __future__ import annotations

import re

_COMMENT = re.compile(r"(?ms)^[ \t]*/\*.*?(?:\*/|\Z)")
_START = re.compile(r"(?m)^([ \t]*)([xf]?)(it|test|describe|suite)((?:\.\w+)*)(?=[(`<])")
_TITLE = re.compile(r"""\(\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1""")
_SECOND_CALL = re.compile(r"[)`]\(")
_TAKES_TWO_CALLS = frozenset({"each", "for", "skipIf", "runIf"})
"""As in `it.each(rows)("adds %i", …)`."""


def marks_by_test(source: str) -> dict[str, set[str]]:
    """Each `SUITE::TITLE`, with the marks of the test and its suites, such as `skip`."""
    source = _COMMENT.sub("", source)
    tests: dict[str, set[str]] = {}
    suites: list[tuple[int, str, set[str]]] = []
    for start in _START.finditer(source):
        indent, prefix, kind, chain = start.groups()
        marks = {*chain.split("."), {"x": "skip", "f": "only"}.get(prefix, "")} - {""}
        second = _SECOND_CALL.search(source, start.end()) if marks & _TAKES_TWO_CALLS else None
        title = _TITLE.match(source, second.end() - 1 if second else start.end())
        while suites and len(indent) <= suites[-1][0]:
            suites.pop()
        if not title:
            continue
        name = " ".join(re.sub(r"\\(\W)", r"\1", title[2]).split())
        name = name.replace("[", "(").replace("]", ")")  # As an id spells it.
        if suites:
            name, marks = f"{suites[-1][1]}::{name}", marks | suites[-1][2]
        if kind in ("describe", "suite"):
            suites.append((len(indent), name, marks))
        else:
            tests[name] = marks
    return tests


def own_title(name: str) -> str:
    """What stays of a test's name when it is moved into a suite, or linked to a criterion."""
    title = re.sub(r"(?i)(\S+/)?\bAC-\d+", "", name.rpartition("::")[2])
    return " ".join(re.findall(r"\w+", title))
