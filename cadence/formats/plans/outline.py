"""Cuts a DRAFT at its headings, and refuses a layout that would lose a criterion or a task."""

import re
from dataclasses import dataclass, field
from typing import Literal

from cadence.formats.plans.fields import CRITERION_KEYS, TASK_KEYS, field_key
from cadence.formats.plans.steps import leading_keywords
from cadence.formats.text import ids
from cadence.formats.text.diagnostics import Remarks
from cadence.formats.text.markdown import BULLET, Line, Scan, is_rule

CRITERIA = "acceptance criteria"
TASKS = "tasks"
_SECTIONS = {
    **dict.fromkeys([CRITERIA, "acceptance criterion", "acceptance", "criteria", "acs"], CRITERIA),
    **dict.fromkeys([TASKS, "task", "task list"], TASKS),
    **dict.fromkeys(["objective", "objectives", "goal"], "objective"),
    **dict.fromkeys(["boundaries", "boundary"], "boundaries"),
    "constraints": "constraints",
    "open questions": "open questions",
}
_HEADING = re.compile(r"(#{1,6})(?!#)(\s*)(.*)")
_STANDS_OUT = re.compile(r"[\s>]*(#|<h|\*\*[^*]+\*\*$|\*\*[^*]+:\*\*|(?i:AC)-\d+:)")
_SEPARATOR = rf"[:\uff1a.){ids.DASHES}]"
_DECORATION = r"[^\w`\"']{0,8}[_`]{0,2}"


@dataclass(frozen=True)
class _Item:
    """How criteria, or tasks, are written."""

    noun: str
    section: str
    prefix: str
    pattern: str
    attempt: str
    """Matches a heading that was meant to be one."""

    def heading(self, title: str) -> tuple[str, str] | None:
        """The id and the name in a well-formed heading."""
        found = re.match(
            rf"{_DECORATION}(?:[0-9]+[.)]\s+)?{self.pattern}(?![^\W_]|[.{ids.DASHES}][0-9])"
            rf"(?![*_`]*\s*(?:[,/&+]|and|\.\.)\s*{self.pattern})"
            rf"[*_`\]]*\s*{_SEPARATOR}{{0,2}}(?:[*_]+(?=\s|$))?\s*(?P<name>.*)",
            title,
            re.IGNORECASE,
        )
        return (f"{self.prefix}{int(found[1])}", found["name"]) if found else None

    def lookalike(self, text: str) -> str | None:
        """The id in a line that starts like a heading of this sort."""
        found = re.match(
            rf"[\s>]*(?:{BULLET})?(?:(?P<marked>#+\s*[*_]*|\*\*|__|<h\d>)|\|\s*)?{self.pattern}"
            rf"(?(marked)(?![0-9])|(?:\s*[:|]|\s+[{ids.DASHES}]+\s|\.\s+(?-i:Given)|\s+Given\b))",
            text,
            re.IGNORECASE,
        )
        return f"{self.prefix}{int(found[2])}" if found else None


_CRITERION = _Item(
    "criterion",
    CRITERIA,
    "AC-",
    ids.CRITERION,
    rf"(?:AC|(?:acceptance\s+)?criterion)(?:[\s_#.]*[0-9]|\s*[:{ids.DASHES}]|$)",
)
_TASK = _Item("task", TASKS, "T", ids.TASK, rf"T(?:ask)?(?:[\s_#{ids.DASHES}]*[0-9]|\s*:)")


@dataclass
class Part:
    """A heading, and the lines up to the next one that is not its own subheading."""

    role: Literal["top", "section", "criterion", "task", "stray"]
    heading: Line
    level: int = 0
    title: str = ""
    id: str = ""
    section: "Part | None" = None
    body: list[Line] = field(default_factory=list)

    @property
    def section_name(self) -> str:
        return (self.section or self).id


@dataclass
class Outline:
    title: str
    parts: list[Part]

    def of(self, role: str) -> list[Part]:
        return [part for part in self.parts if part.role == role]

    def sections(self) -> dict[str, list[Line]]:
        found: dict[str, list[Line]] = {}
        for part in self.parts[1:]:
            own_heading = [] if part.role == "section" else [part.heading]
            found.setdefault(part.section_name, []).extend([*own_heading, *part.body])
        return {name: lines for name, lines in found.items() if name}


def read_outline(scan: Scan, remarks: Remarks) -> Outline:
    _check_enclosures(scan, remarks)
    outline = _cut(scan.lines)
    for item in (_CRITERION, _TASK):
        _check_places(outline, item, remarks)
        _check_headings(outline, item, remarks)
        _check_lookalikes(outline, item, remarks)
    _check_orphans(outline, remarks)
    return outline


def _section_name(title: str) -> str:
    words = re.findall(r"[^\W\d_]+", title.partition("(")[0].lower())
    return _SECTIONS.get(" ".join(words), "") if not re.search(r"\d\W*$", title[:40]) else ""


def _heading(line: Line, below: str) -> tuple[int, str] | None:
    if line.role != "text" or not line.text or line.indent > 3:
        return None
    text = line.text.strip()
    if found := _HEADING.match(text):
        title = found[3]
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("#").rstrip()
        title = _without_emphasis(title)
        is_ours = len(found[1]) > 1 and (_section_name(title) or _CRITERION.heading(title))
        is_task = len(found[1]) > 1 and _TASK.heading(title)
        return (len(found[1]), title) if found[2] or is_ours or is_task else None
    # Only known names count when underlined: a rule below `Then ...` makes no heading of it.
    underlined = is_rule(below) and below[0] in "-="
    is_bold = text.startswith("**") and text.rstrip(":").endswith("**")
    if (underlined or is_bold) and _section_name(text) and not text.startswith(("-", "`")):
        return 2, text
    if underlined and re.match(ids.CRITERION + r"\s*:", text, re.IGNORECASE):
        return 3, text
    return (1, text) if underlined and below[0] == "=" and line.number < 20 else None


def _without_emphasis(title: str) -> str:
    found = re.fullmatch(r"\*\*([^*]+)\*\*", title)
    return found[1] if found else title


def _cut(lines: list[Line]) -> Outline:
    outline = Outline("", [Part("top", Line(1, ""))])
    section: Part | None = None
    for line, below in zip(lines, [*(line.text for line in lines[1:]), ""], strict=True):
        current = outline.parts[-1]
        heading = _heading(line, below)
        if heading and heading[0] == 1 and current.role == "top" and _is_title(heading[1]):
            if re.match(r"P?\d+-\d+", heading[1]) or not outline.title:
                outline.title = heading[1]
        elif heading and (part := _open_part(line, *heading, current, section)):
            outline.parts.append(part)
            section = part if part.role == "section" else section
        else:
            current.body.append(line)
    return outline


def _is_title(title: str) -> bool:
    return not _section_name(title) and not re.match(ids.CRITERION + ":", title, re.IGNORECASE)


def _open_part(
    line: Line, level: int, title: str, current: Part, section: Part | None
) -> Part | None:
    """The part that a heading starts, or None for a subheading of a criterion or task."""
    if found := _CRITERION.heading(title):
        return Part("criterion", line, level, found[1], found[0], section)
    if found := _TASK.heading(title):
        return Part("task", line, level, found[1], found[0], section)
    is_attempt = any(_is_attempt(title, item) for item in (_CRITERION, _TASK))
    if current.role in ("criterion", "task") and level > current.level and not is_attempt:
        return None
    name = _section_name(title)
    if not is_attempt and (name or level <= (section.level if section else 2)):
        return Part("section", line, level, title, name or title.lower().strip(" :*"))
    return Part("stray", line, level, title, "", section)


def _is_attempt(title: str, item: _Item) -> bool:
    return bool(re.match(_DECORATION + item.attempt, title, re.IGNORECASE))


def _check_enclosures(scan: Scan, remarks: Remarks) -> None:
    """An open fence pairs up with later ones, so the damage may lie before the odd one out."""
    suspect = None
    for enclosure in scan.enclosures:
        hidden = next((line for line in enclosure.inside if _is_structure(line.text)), None)
        if hidden and enclosure.what == "code fence":
            suspect = suspect or (enclosure, hidden)
        found = (enclosure, hidden) if hidden else suspect
        if not enclosure.closed and found and found[0].what == enclosure.what:
            problem = f"this {enclosure.what} is never closed, and hides line {found[1].number}"
            raise remarks.error(found[0].line, problem, "Close it where it should end.")
        if not enclosure.closed:
            remarks.note(enclosure.line, f"This {enclosure.what} is never closed.")
        elif enclosure.what == "comment":
            for line in enclosure.inside:
                if line.text.lstrip().startswith("#") and (id := _CRITERION.lookalike(line.text)):
                    remarks.note(line.number, f"{id} is inside a comment, so it does not count.")


def _is_structure(text: str) -> bool:
    if found := _HEADING.match(text.strip()):
        title = found[3]
        return bool(_CRITERION.heading(title) or _TASK.heading(title) or _section_name(title))
    return field_key(text) in CRITERION_KEYS + TASK_KEYS


def _check_places(outline: Outline, item: _Item, remarks: Remarks) -> None:
    has_section = any(part.id == item.section for part in outline.of("section"))
    parts = outline.of(item.noun)
    inside = [part for part in parts if not has_section or part.section_name == item.section]
    first: dict[str, Part] = {}
    for part in inside:
        if first.setdefault(part.id, part) is not part:
            problem = f"{part.id} is used twice (first on line {first[part.id].heading.number})"
            raise remarks.error(part.heading.number, problem, f"Give each {item.noun} its own id.")
    for part in parts:
        if first.get(part.id) is part:
            continue
        if part.id in first and not _holds(part.body, item):
            part.role = "stray"  # A later section discusses it.
            continue
        home = f"`## {item.section.title()}`"
        if part.section is None:
            problem = f"{part.id} stands above {home}"
            raise remarks.error(part.heading.number, problem, "Move it into that section.")
        stray = part.section.heading
        raise remarks.error(
            stray.number,
            f"the heading `{stray.text.strip()}` hides {part.id} (line {part.heading.number}), "
            f"which is outside {home}",
            f"Move the {item.noun} into that section, or make this heading a `####` one.",
        )


def _check_headings(outline: Outline, item: _Item, remarks: Remarks) -> None:
    for part in outline.of("stray"):
        counts = part.section_name in (item.section, "") or _holds(part.body, item)
        if counts and not part.id and _is_attempt(part.title, item):
            raise remarks.error(
                part.heading.number,
                f"`{part.heading.text.strip()}` is not a well-formed {item.noun} heading",
                f"Write it as `### {item.prefix}1: title`, with one whole number.",
            )


def _check_lookalikes(outline: Outline, item: _Item, remarks: Remarks) -> None:
    known = {part.id for part in outline.of(item.noun)}
    for part in outline.parts:
        for line in part.body:
            id = None if line.role == "fenced" else item.lookalike(line.text)
            if id is None or (id in known and not _STANDS_OUT.match(line.text)):
                continue
            if part.section_name == item.section or (item is _CRITERION and not known):
                raise remarks.error(
                    line.number,
                    f"{id} looks like a {item.noun}, but is not a heading",
                    f"Start the line with `### {id}:`, or put an example in a code fence.",
                )
            if id not in known:
                remarks.note(line.number, f"{id} is not a heading, so it is not a {item.noun}.")


def _holds(body: list[Line], item: _Item) -> bool:
    """Whether the lines read like the body of a criterion, or of a task."""
    keys = {field_key(line.text) for line in body if line.role != "fenced"}
    if item is _TASK:
        return bool(keys & {"files", "action", "verify", "done", "depends"})
    steps = leading_keywords(body)
    return bool(keys & set(CRITERION_KEYS)) or ("then" in steps and len(steps) > 1)


def _check_orphans(outline: Outline, remarks: Remarks) -> None:
    """Steps and option lines that belong to no criterion, and fields that belong to no task."""
    for before, part in zip(outline.parts, outline.parts[1:], strict=False):
        if part.role in ("criterion", "task"):
            continue
        for item in (_CRITERION, _TASK):
            interrupts = before.role == item.noun and part.id not in _SECTIONS
            if not interrupts and part.section_name != item.section:
                continue
            cuts_steps = interrupts and item is _CRITERION and _continues(before, part)
            if _holds(part.body, item) or cuts_steps:
                raise remarks.error(
                    part.heading.number,
                    f"the lines under `{part.heading.text.strip()}` belong to no {item.noun}",
                    f"Give them a heading such as `### {item.prefix}1: title`, or make this "
                    f"heading a `####` one inside their {item.noun}.",
                )
        if part.role == "stray" and part.section_name == CRITERIA and _has_text(part):
            remarks.note(part.heading.number, f"`{part.title}` is part of no criterion.")
        if part.id == TASKS and _has_text(part) and not outline.of("task"):
            remarks.note(part.heading.number, "No task is here: each needs `### T1: title`.")


def _continues(criterion: Part, after: Part) -> bool:
    return "then" in leading_keywords(after.body) - leading_keywords(criterion.body)


def _has_text(part: Part) -> bool:
    return any(line.text and not is_rule(line.text) for line in part.body)
