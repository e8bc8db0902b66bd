"""What stands beside a criterion without being one: its own number, and notes under a label."""

import re

from cadence.formats.imports.page import Page, plain
from cadence.formats.text.ids import DASHES
from cadence.formats.text.markdown import Line, is_bullet

_ID = (
    rf"(?:AC|criterion|N?FR|REQ|SC|TC)[ _#{DASHES}]{{0,3}}"
    rf"\d{{1,6}}(?:[.{DASHES}]\d{{1,6}}){{0,3}}[a-z]?"
)
_SEPARATOR = rf"(?:[:\uff1a]|[.)](?=[\s*_]|$)| [{DASHES}](?=[\s*_]))"
_OWN_ID = re.compile(
    # `**AC1:** words`, `[AC1] words`, `AC1: words`, and `**AC1: A name** words`.
    rf"(?P<mark>\*\*|__|`)[\[(]?{_ID}[\])]?{_SEPARATOR}?(?P=mark){_SEPARATOR}?\s*"
    rf"|[\[(]{_ID}[\])]{_SEPARATOR}?(?:\s+|$)"
    rf"|(?P<opening>\*\*|__)?{_ID}(?:{_SEPARATOR}\s*|$|\s+(?=(?-i:[A-Z])))",
    re.IGNORECASE,
)
_NOTES = re.compile(
    r"\W*(?:(?:\w+ ){0,2}(?:notes?|considerations|hints|questions)|remarks|comments|references"
    r"|(?:technical|implementation) (?:details|approach|guidance|plan)|implementation"
    r"|prerequisites|out of scope|non-goals|(?:sub)?tasks|rationale|risks)\W*(?:\([^()]*\)\W*)?",
    re.IGNORECASE,
)
_LONGEST_LABEL = 80


def has_own_id(text: str) -> bool:
    return bool(_OWN_ID.match(text))


def without_own_id(text: str) -> str:
    """The DRAFT numbers its criteria itself, and would take a second id for another criterion."""
    found = _OWN_ID.match(text)
    return (found["opening"] or "") + text[found.end() :] if found else text


def label_of(page: Page, line: Line) -> str:
    """The words of a heading, a bold line or a short line that ends in a colon; else nothing."""
    if heading := page.headings.get(line.number):
        return heading.title
    words = plain(line.text).strip("_*")
    is_label = words.endswith(":") and len(words) <= _LONGEST_LABEL and not is_bullet(line.text)
    return words if is_label else ""


def names_notes(label: str) -> bool:
    return bool(_NOTES.fullmatch(label))
