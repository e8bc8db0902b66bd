"""Reads the titles that other runners give their tests: ids in them, and their place in a file."""

import re
from collections.abc import Iterable

from cadence.model.proof import Excerpt
from cadence_pytest_plugin.protocol import claims

_TOKEN = re.compile(r"(?i)(?:\d+-\d+/)?AC-\d+")
# Go reports `t.Run("AC-1: halves")` in TestHalf as `TestHalf/AC-1:_halves`. A full id stays whole.
_SUBTEST = re.compile(r"(?i)(?:\d\d+-\d\d+/(?=AC-\d)|[^/])+")


def claims_of(titles: Iterable[str]) -> set[str]:
    """The criteria's ids in a test's titles.

    A title is prose or, where the language has no other way, an identifier such as `testAC1_halves`.
    """
    found: set[str] = set()
    for title in titles:
        if " " in title:
            found.update(claims.in_text(title))
            continue
        for part in _SUBTEST.findall(title):
            found.update(claims.in_text(part.replace("_", " ")), claims.in_name(part))
    return found


def has_token(title: str) -> bool:
    """Whether the title holds something like `AC-1` or `01-01/AC-1`."""
    return bool(_TOKEN.search(title))


def without_tokens(title: str) -> str:
    """The title's words alone, so that `AC-1: halves` equals `halves`."""
    return " ".join(re.findall(r"\w+", _TOKEN.sub("", title)))


def as_typed(title: str) -> list[str]:
    """The words to look for in a test's source: for a Go subtest, those of each level."""
    if " " in title or not re.match(r"(Test|Fuzz)\w*/", title):
        return [title]
    function, *subtests = _SUBTEST.findall(title)
    return [function, *(subtest.replace("_", " ") for subtest in subtests)]


def is_named(name: str, selector: str) -> bool:
    """Whether the selector is the test's whole name, its own title, or a suite or Go test around it."""
    if f"::{selector}::" in f"::{name}::":
        return True
    title = name.rpartition("::")[2]
    levels = as_typed(title)
    return len(levels) > 1 and (selector in levels or title.startswith(f"{selector}/"))


def written(path: str, source: bytes | None, title: str) -> Excerpt | None:
    """The line that holds the title, the lines indented under it, and the one that closes them.

    It goes by indentation, since the language is unknown: `test('adds', () => {` down to `});`.
    """
    title = as_typed(title)[-1]
    text = (source or b"").decode(errors="replace").replace("\r\n", "\n")
    if title not in text:
        return None
    opening = rf"^([ \t]*+).*?(?:['\"`]|\b){re.escape(title)}['\"`(].*"
    indented = r"(?:\n+\1[ \t].*)*"
    closing = r"(?:\n+\1(?:[})\]]|end\b).*)?"
    found = re.search(opening + indented + closing, text, re.MULTILINE)
    return Excerpt(path, text.count("\n", 0, found.start()) + 1, found[0]) if found else None


def body_of(source: bytes | None, title: str) -> str:
    """The test's text without its title or layout, or "" if the file does not hold it."""
    found = written("", source, title)
    return " ".join(found.text.replace(title, "", 1).split()) if found else ""
