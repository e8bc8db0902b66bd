"""Tests that go by titles: how they are written, and the ids that they get."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from cadence.evidence.javascript import nodes
from cadence_pytest_plugin.protocol.nodeid import names_of

_SUITES = frozenset({"describe", "xdescribe", "fdescribe", "suite", "context"})
_TESTS = frozenset({"it", "test", "xit", "xtest", "fit", "itif", "testif", "specify"})
FOCUSED = frozenset({"only", "fit", "fdescribe"})
EXPECTED_TO_FAIL = frozenset({"fails", "failing"})
DEFINES_TESTS = re.compile(r"(?<![.\w])(it|test|describe)(\.\w+)*\s*[(`]")
ROOT = "<root>"
"""Stands in a title for the project's folder, which is another one in the sandbox."""
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|%[a-zA-Z#$]|\$[\w.#]+")
"""What a template literal or `test.each` fills in."""
_COMPUTED = re.compile(r"\$\{(?![\w.]+\})[^}]*\}")
_REPEATED = re.compile(r" #\d+$")


@dataclass(frozen=True)
class TitledCall:
    """A call that defines a test or a suite, such as `it.skip("adds", () => {})`."""

    kind: Literal["test", "suite"]
    call: Node
    title: Node
    marks: frozenset[str]
    """The names in its callee, such as `it` and `skip`."""

    @property
    def name(self) -> str:
        """Its title as a part of an id. What is computed shows its code, if that is a name."""
        is_written = self.title.type in nodes.STRINGS
        code = "${" + nodes.text_of(self.title).replace("}", "") + "}"
        return as_name(
            _COMPUTED.sub("${…}", nodes.string_value(self.title) if is_written else code)
        )


def titled_call(expression: Node) -> TitledCall | None:
    """A project's own `testOnLinux("…", …)` or `describeIf(x)("…", …)` counts too."""
    call = nodes.bare(expression)
    arguments = nodes.arguments_of(call) if call.type == "call_expression" else []
    if not arguments or arguments[0].type in (*nodes.FUNCTIONS, "object"):
        return None
    start, *marks = nodes.names_along(call)
    # As in `(isLinux ? it : it.skip)("…", …)`.
    start = start or nodes.text_of([*nodes.chain_of(call)][-1])
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", start)}
    has_body = any(argument.type in nodes.FUNCTIONS for argument in arguments[1:])
    is_standard = start in _TESTS and (arguments[1:] or arguments[0].type in nodes.STRINGS)
    if not (has_body or is_standard) or words.isdisjoint(_SUITES | _TESTS):
        return None
    is_suite = not _SUITES.isdisjoint((*words, *marks))
    return TitledCall(
        "suite" if is_suite else "test", call, arguments[0], frozenset((start, *marks))
    )


def as_name(title: str) -> str:
    """A title on one line, without the `::` and `[` that divide an id."""
    return re.sub(r"::+", ":", " ".join(title.split())).replace("[", "(").replace("]", ")")


def repeated(name: str, number: int) -> str:
    """The name of the second or a later one that has the same title."""
    return f"{name} #{number}" if number > 1 else name


def is_written_as(titles: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a test's titles in a run are just those of this definition."""
    plain = [*names[:-1], _REPEATED.sub("", names[-1])]
    return list(map(as_name, titles)) in (plain, list(names))


def written_words(names: Iterable[str]) -> list[str]:
    """The words that every test of a definition has in its titles, in their order."""
    text = " ".join(_PLACEHOLDER.sub(" ", _REPEATED.sub("", name)) for name in names)
    return re.findall(r"[A-Za-z0-9]+", text)


def has_words(titles: Sequence[str], words: Iterable[str]) -> bool:
    """Whether the titles hold these words, in this order."""
    text, place = " ".join(titles), 0
    for word in words:
        place = text.find(word, place)
        if place < 0:
            return False
        place += len(word)
    return True


def pattern_for(nodeids: Iterable[str], rows: Mapping[str, Sequence[str]]) -> str:
    """A runner's pattern for these tests, which may take in a few more. Empty for whole files.

    `rows` has the titles of those that are to run without the rest of their table.
    """
    patterns = set()
    for nodeid in nodeids:
        if nodeid in rows:
            exact = "[ >]+".join(re.escape(title.strip()) for title in rows[nodeid])
            patterns.add(exact.replace(ROOT, ".*") + r"\s*$")
        else:
            patterns.add("[^]*?".join(written_words(names_of(nodeid))))
    return "" if "" in patterns else "|".join(sorted(patterns))
