"""Cuts the lines under an acceptance label into criteria, however they are listed."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from cadence.formats.imports.labels import has_own_id, label_of, names_notes, without_own_id
from cadence.formats.imports.page import LABEL, SCENARIO, Page, body_of, plain
from cadence.formats.plans.steps import leading_keywords
from cadence.formats.text.markdown import Line, is_bullet, is_rule, without_bullet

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
    """One item under an acceptance label."""

    lines: list[Line]
    name: str = ""
    number: str = ""
    first: str = ""
    """Its first line, without the bullet, number, id or name."""
    is_section: bool = False
    """It has a heading, so that lists below it are its own."""
    has_id: bool = False
    """The source gave it one, such as `AC1`."""
    keywords: set[str] = field(default_factory=set)
    label: Line | None = None
    """The last label between the acceptance label and this item."""

    @property
    def has_form(self) -> bool:
        """It is written as only a criterion is: with an outcome, a name or an id."""
        has_outcome = "then" in self.keywords or "SHALL" in self.text
        return has_outcome or self.is_section or self.has_id

    @property
    def text(self) -> str:
        rest = self.lines[1:]
        gap = "\n\n" if rest and not rest[0].text else "\n"
        return f"{self.first}{gap}{body_of(rest)}".strip()


def read_listing(
    page: Page, block: list[Line], is_section: bool
) -> tuple[list[Listed], list[Line]]:
    """The criteria, and the list items and table rows that are part of none.

    `is_section` says that the acceptance label is a heading, which outranks a bold line.
    """
    items, others = _items(page, _unfenced(block))
    criteria: list[Listed] = []
    for _, group in groupby(items, lambda item: item.label):
        under_label = list(group)
        if _are_notes(page, under_label, criteria, is_section):
            others += [item.lines[0] for item in under_label]
        else:
            criteria += under_label
    listed = [_named(item) for item in criteria if item.name or item.text]
    return (listed, others) if listed else _rows(others)


def _items(page: Page, lines: list[Line]) -> tuple[list[Listed], list[Line]]:
    margin = min((line.indent for line in lines if line.text and line.role != "fenced"), default=0)
    tops = {line.number for line in lines if line.role != "fenced" and line.indent <= margin + 1}
    is_numbered = any(_NUMBERED.match(line.text) for line in lines if line.number in tops)
    found: list[Listed] = []
    others: list[Line] = []
    current: Listed | None = None
    label: Line | None = None
    for line in lines:
        is_top = line.number in tops and bool(line.text)
        if new := _section(page, line) or (is_top and _start(page, line, current, is_numbered)):
            label = None if new.is_section else label
            found.append(current := replace(new, label=label))
        elif current and not (is_top and _leaves(page, line, current)):
            current.lines.append(line)
        else:
            current = None
            label = line if is_top and label_of(page, line) else label
            others += [line] if is_top and (is_bullet(line.text) or "|" in line.text[:4]) else []
        if current and line.role != "fenced":
            current.keywords |= leading_keywords([replace(line, text=_bare(line.text))])
    return found, others


def _are_notes(page: Page, items: list[Listed], earlier: list[Listed], is_section: bool) -> bool:
    """Whether the items under one label are notes, and not a further group of criteria."""
    label = items[0].label
    if label is None:
        return False
    if earlier and earlier[-1].number and items[0].number == str(int(earlier[-1].number) + 1):
        return False
    if names_notes(label_of(page, label)):
        return not all(item.has_form for item in items)
    heading = page.headings.get(label.number)
    if not (heading and earlier) or any(item.has_form for item in items):
        return False
    # Where even the first criteria have a label above them, labels are how they are grouped.
    if earlier[0].label or heading.level < LABEL:
        return False
    return not is_section or all(item.has_form for item in earlier)


def _bare(text: str) -> str:
    return without_own_id(_unlisted(text))


def _unlisted(text: str) -> str:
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
            return Listed([line], without_own_id(heading.title), is_section=True)
    return None


def _start(page: Page, line: Line, current: Listed | None, is_numbered: bool) -> Listed | None:
    text, numbered = _bare(line.text), _NUMBERED.match(line.text)
    has_id = has_own_id(_unlisted(line.text))
    if has_id and line.number not in page.headings:
        starts = True
    elif current and current.is_section:
        starts = bool(re.match(r"(?i)\W*given\b", text)) and "then" in current.keywords
    elif numbered:
        starts = True
    elif current and (_continues(text, current) or _is_its_detail(line, current)):
        starts = False
    elif is_bullet(line.text):
        starts = not is_numbered or bool(_OPENS.match(text))
    else:
        is_apart = not current or not current.lines[-1].text or "then" in current.keywords
        is_apart = is_apart or bool(current and not is_numbered and "SHALL" in current.first)
        starts = is_apart and bool(_OPENS.match(text)) and not text.startswith("|")
    if not starts:
        return None
    return Listed([line], number=numbered[1] if numbered else "", first=text, has_id=has_id)


def _continues(text: str, current: Listed) -> bool:
    """Steps may each have a line, or a bullet, of their own."""
    is_finished = "then" in current.keywords or "SHALL" in current.first
    return bool(_GOES_ON.match(text) or (_STEP.match(text) and _awaits(text, current, is_finished)))


def _is_its_detail(line: Line, current: Listed) -> bool:
    """The bullets below `AC1: words` are its own, unless that line is a bullet too."""
    return current.has_id and is_bullet(line.text) and not is_bullet(current.lines[0].text)


def _awaits(step: str, current: Listed, is_finished: bool) -> bool:
    is_second_given = "given" in current.keywords and re.match(r"(?i)\W*given", step)
    return not is_finished and not is_second_given


def _leaves(page: Page, line: Line, current: Listed) -> bool:
    """Whether a line at the margin ends the criterion above it."""
    heading = page.headings.get(line.number)
    if is_rule(line.text) or (heading and heading.level < LABEL):
        return True
    if names_notes(label_of(page, line)) and not current.is_section:
        return True
    if current.is_section or _continues(_bare(line.text), current) or _is_its_detail(line, current):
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
        worded = [(head, cell) for head, cell in pairs if not _is_only_an_id(cell)]
        text = "\n".join(f"{head}: {cell}" for head, cell in worded)
        listed.append(Listed([line], first=text))
    return listed, []


def _is_only_an_id(cell: str) -> bool:
    return cell.isdigit() or (has_own_id(cell) and not without_own_id(cell))
