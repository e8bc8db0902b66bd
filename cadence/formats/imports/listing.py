"""Cuts the lines under an acceptance label into criteria, however they are listed."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from cadence.formats.imports.page import LABEL, SCENARIO, Page, body_of, plain
from cadence.formats.markdown import Line, is_bullet, is_rule, without_bullet
from cadence.formats.steps import leading_keywords

_NUMBERED = re.compile(
    r"\s*(?:[-*+]\s+)?(?:\*\*)?(?:\d{1,6}\.)*(\d{1,6})(?:[.)\uff0e\u3001]|(?<=\.\d)|(?<=\.\d\d))"
    r"(?:\*\*)?(?:\s+|(?<=\D)(?=[^\W\d]|\*\*))(?:\[[ xX]\]\s+)?"
)
_OPENS = re.compile(r"[\W_]*(?:(?i:given)|WHEN|IF|WHILE|WHERE|THE)(?![a-zA-Z])")
_GOES_ON = re.compile(r"[\W_]*(?:then|and|but|examples)(?![a-z])", re.IGNORECASE)
_STEP = re.compile(r"[\W_]*(?:given|when|then|and|but)(?![a-z])", re.IGNORECASE)
_BOLD_NAME = re.compile(r"\*\*([^*]{3,120}?):?\*\*\s*(?:[:\u2013\u2014-]|(?<=:\*\*)|\n)")


@dataclass
class Listed:
    lines: list[Line]
    name: str = ""
    number: str = ""
    first: str = ""
    """Its first line, without the bullet, number or name."""
    is_section: bool = False
    """It has a heading, so that lists below it are its own."""
    keywords: set[str] = field(default_factory=set)

    @property
    def text(self) -> str:
        rest = self.lines[1:]
        gap = "\n\n" if rest and not rest[0].text else "\n"
        return f"{self.first}{gap}{body_of(rest)}".strip()


def read_listing(page: Page, block: list[Line]) -> tuple[list[Listed], list[Line]]:
    """The criteria, and the list items and table rows that are part of none."""
    lines = _unfenced(block)
    margin = min((line.indent for line in lines if line.text and line.role != "fenced"), default=0)
    tops = {line.number for line in lines if line.role != "fenced" and line.indent <= margin + 1}
    is_numbered = any(_NUMBERED.match(line.text) for line in lines if line.number in tops)
    found: list[Listed] = []
    others: list[Line] = []
    current: Listed | None = None
    for line in lines:
        is_top = line.number in tops and bool(line.text)
        if new := _section(page, line) or (is_top and _start(line, current, is_numbered)):
            found.append(current := new)
        elif current and not (is_top and _leaves(page, line, current)):
            current.lines.append(line)
        else:
            current = None
            others += [line] if is_top and (is_bullet(line.text) or "|" in line.text[:4]) else []
        if current and line.role != "fenced":
            current.keywords |= leading_keywords([replace(line, text=_bare(line.text))])
    listed = [_named(each) for each in found if each.name or each.text]
    return (listed, others) if listed else _rows(others)


def _bare(text: str) -> str:
    found = _NUMBERED.match(text)
    return text[found.end() :] if found else without_bullet(text)


def _unfenced(block: list[Line]) -> list[Line]:
    """A fence that holds nothing but scenarios is their list, and not an example."""
    lines: list[Line] = []
    for is_fenced, group in groupby(block, lambda line: line.role == "fenced"):
        run = list(group)
        first = next((line.text for line in run[1:] if line.text), "")
        opens = SCENARIO.match(first) or re.match(r"\s*(Given|Feature:)", first)
        if is_fenced and opens and not run[0].indent:
            run = [Line(each.number, re.sub(r"^(```|~~~).*", "", each.text)) for each in run]
        lines += run
    return lines


def _section(page: Page, line: Line) -> Listed | None:
    heading = page.headings.get(line.number)
    if line.role == "fenced" or (is_bullet(line.text) and not heading):
        return None
    if found := SCENARIO.match(heading.title if heading else plain(line.text)):
        name, first = found["name"], ""
        if _OPENS.match(name) and not heading:
            name, first = "", name
        return Listed([line], name, first=first, is_section=True)
    if heading and heading.level < LABEL:
        below = page.under(line.number)
        own = not any(each.number in page.headings for each in below if each.text[:1] == "#")
        outcomes = [each for each in below if re.search(r"(?i)\bthen\b|\bshall\b", each.text)]
        if own and len(outcomes) == 1:
            return Listed([line], heading.title, is_section=True)
    return None


def _start(line: Line, current: Listed | None, is_numbered: bool) -> Listed | None:
    text, numbered = _bare(line.text), _NUMBERED.match(line.text)
    if current and current.is_section:
        starts = bool(re.match(r"(?i)\W*given\b", text)) and "then" in current.keywords
    elif numbered:
        starts = True
    elif current and _continues(text, current):
        starts = False
    elif is_bullet(line.text):
        starts = not is_numbered or bool(_OPENS.match(text))
    else:
        is_apart = not current or not current.lines[-1].text or "then" in current.keywords
        is_apart = is_apart or bool(current and not is_numbered and "SHALL" in current.first)
        starts = is_apart and bool(_OPENS.match(text)) and not text.startswith("|")
    return Listed([line], number=numbered[1] if numbered else "", first=text) if starts else None


def _continues(text: str, current: Listed) -> bool:
    """Steps may each have a line, or a bullet, of their own."""
    is_finished = "then" in current.keywords or "SHALL" in current.first
    return bool(_GOES_ON.match(text) or (_STEP.match(text) and _awaits(text, current, is_finished)))


def _awaits(step: str, current: Listed, is_finished: bool) -> bool:
    is_second_given = "given" in current.keywords and re.match(r"(?i)\W*given", step)
    return not is_finished and not is_second_given


def _leaves(page: Page, line: Line, current: Listed) -> bool:
    """Whether a line at the margin ends the criterion above it."""
    heading = page.headings.get(line.number)
    if is_rule(line.text) or (heading and heading.level < LABEL):
        return True
    if current.is_section or _continues(_bare(line.text), current):
        return False
    before = next(each.text for each in reversed(current.lines) if each.text)
    if is_bullet(line.text):
        is_list = is_bullet(before) and before != current.lines[0].text
        return not (is_list or before.rstrip("*").endswith(":"))
    return not current.lines[-1].text or heading is not None


def _named(listed: Listed) -> Listed:
    found = None if listed.name else _BOLD_NAME.match(f"{listed.first}\n")
    if not found or _STEP.match(found[1]) or _OPENS.match(found[1]):
        return listed
    return replace(listed, name=plain(found[1]))


def _rows(lines: list[Line]) -> tuple[list[Listed], list[Line]]:
    """A table with a criterion in each row."""
    rows = [(line, re.split(r"(?<!\\)\|", line.text.strip().strip("|"))) for line in lines]
    if len(rows) < 3 or not re.fullmatch(r"[\s|:-]+", lines[1].text):
        return [], lines
    listed = []
    for line, cells in rows[2:]:
        pairs = zip(map(plain, rows[0][1]), map(str.strip, cells), strict=False)
        text = "\n".join(f"{head}: {cell}" for head, cell in pairs if not cell.isdigit())
        listed.append(Listed([line], first=text))
    return listed, []
