"""A spec in Markdown: its headings, its labels, and the text that reads like a criterion."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cadence.errors import FormatError
from cadence.formats.text.markdown import (
    Line,
    is_rule,
    scan,
    text_of,
    unindented_lines,
    without_bullet,
)
from cadence.model.planning.imports import Remark

LABEL = 7
"""The level of a bold line that stands for a heading."""
SCENARIO = re.compile(
    r"[\W\d]*(?:sc[eé]nario|escenario|cenário|szenario|场景|場景|シナリオ)(?: outline)?"
    r"(?:\s*#?[A-Z]?[\d.-]+[a-z]?\s*[:\uff1a.\u2013\u2014-]?|\s*[:\uff1a\u2013\u2014-]|$)"
    r"\s*(?P<name>.*)",
    re.IGNORECASE,
)
# They come with text that was pasted from a terminal.
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*m|\x00")
_HEADING = re.compile(r"(#{1,6})(?:\s+|(?<=##)(?=[^\W\d]))(.*)")
_BOLD = re.compile(r"(\*\*|__)([^*]{1,200}?)\1\s*(?:[:\uff1a]|\*?\([^()]*\)\*?:?)?")
_READS_LIKE_ONE = re.compile(
    r"\W*(?:(?i:given\b(?!\W+when\W+then\W*$).*\bthen|scenario\b[ \d.]*:)"
    r"|(?:WHEN|IF|WHILE|WHERE|THE)\b.*\bSHALL\b"
    r"|WHEN\b.*\bTHEN\b|THEN\b|.*[*_]Then:?[*_])"
)


@dataclass(frozen=True)
class Heading:
    level: int
    title: str


def squeezed(text: str) -> str:
    return " ".join(text.split())


def plain(text: str) -> str:
    """One line, without bold marks."""
    return squeezed(text.replace("**", ""))


def body_of(lines: Iterable[Line]) -> str:
    return textwrap.dedent(text_of(lines))


class Page:
    def __init__(self, text: str, path: str) -> None:
        source = unindented_lines(_TERMINAL_CODES.sub("", text), path)
        self.path, self._scan = path, scan(source, path)
        self.lines = self._scan.lines
        below = [*(line.text for line in self.lines[1:]), ""]
        self.headings = {
            line.number: heading
            for line, under in zip(self.lines, below, strict=True)
            if (heading := _heading(line, under))
        }
        self._refuse_open_enclosures()

    @property
    def title(self) -> str:
        first = next((each.title for each in self.headings.values() if each.level == 1), "")
        return re.sub(r"(?i)^feature spec\w*:\s*|\s+specification$", "", first)

    def under(self, number: int) -> list[Line]:
        """The lines below a heading, up to the next one that is not its own subheading."""
        level, end = self.headings[number].level, number
        while end < len(self.lines):
            heading = self.headings.get(end + 1)
            if heading and heading.level <= level:
                break
            end += 1
        return self.lines[number:end]

    def summary(self, names: str) -> str:
        """The first paragraph under a heading of one of these names."""
        for number, heading in self.headings.items():
            if re.fullmatch(names, heading.title, re.IGNORECASE):
                return plain(text_of(self.under(number)).partition("\n\n")[0])
        return ""

    def remark(self, line: int, message: str) -> Remark:
        return Remark(self.path, line, message)

    def strays(self, taken: Sequence[Line]) -> Iterator[Remark]:
        """Text that reads like a criterion, and is in none."""
        numbers = {line.number for line in taken}
        for line in self.lines:
            if line.number not in numbers and _reads_like_one(line):
                where = "in a code fence" if line.role == "fenced" else "under no label for them"
                yield self.left_out(line, f"reads like a criterion, but is {where}")
        for enclosure in self._scan.enclosures:
            for line in enclosure.inside if enclosure.what == "comment" else ():
                if _reads_like_one(line):
                    yield self.left_out(line, "reads like a criterion, but is in a comment")

    def left_out(self, line: Line, why: str) -> Remark:
        start = textwrap.shorten(plain(without_bullet(line.text)[:200]), 60, placeholder="…")
        return self.remark(line.number, f"Not imported: `{start}` {why}.")

    def _refuse_open_enclosures(self) -> None:
        for each in self._scan.enclosures:
            hidden = next(filter(_reads_like_one, each.inside), None)
            if hidden and not each.closed:
                problem = f"this {each.what} is never closed, and hides line {hidden.number}"
                raise FormatError(self.path, each.line, problem, "Close it where it should end.")


def _reads_like_one(line: Line) -> bool:
    return bool(_READS_LIKE_ONE.match(without_bullet(line.text[:2000])))


def _heading(line: Line, below: str) -> Heading | None:
    text = line.text.strip()
    if line.role != "text" or not text or line.indent > 3:
        return None
    if found := _HEADING.fullmatch(text):
        return Heading(len(found[1]), plain(found[2].rstrip("#")))
    if is_rule(below) and below.startswith("="):
        return Heading(1, plain(text))
    found = None if line.indent else _BOLD.fullmatch(text)
    return Heading(LABEL, plain(found[2]).rstrip(":\uff1a")) if found else None
