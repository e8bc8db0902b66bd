"""Spec Kit and Kiro: a list under an acceptance label, in each story or requirement."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cadence.formats.imports.listing import Listed, read_listing
from cadence.formats.imports.page import LABEL, SCENARIO, Page, plain
from cadence.formats.text.markdown import Line, without_bullet
from cadence.model.planning.imports import Format, Group, Item, Remark, Spec

_TITLE_WIDTH = 80
_ACCEPTANCE = re.compile(
    r"[\W\d]*(?:acceptance (?:scenarios?|criteri(?:a|on)|tests?)|acceptance(?=\W*$)"
    r"|受け?入れ?(?:基準|条件|シナリオ)|[验驗]收(?:[场場]景|情境|[标標][准準])"
    r"|(?:인수|수락|수용) ?\w+|akzeptanz\w+|\w+ при[её]мки"
    r"|\w+ d['\u2019]acceptation|\w+ de (?:aceptación|aceitação|aceite))"
    r"\W*(?:\([^()]*\)\W*)?$",
    re.IGNORECASE,
)
_GROUP = re.compile(
    r"\W*(?:(?:user )?story|US|requirement|req|N?FR|要件|要求|需求|ユーザーストーリー|用[户戶]故事)"
    r"[\s#-]*0*(\d{1,6}(?:\.\d{1,6})?)",
    re.IGNORECASE,
)
_OTHER_LABEL = re.compile(
    r"\W*(?:edge cases?|independent test|why this priority|user story|objective"
    r"|(?:functional )?requirements|success criteria|dependencies|assumptions)\b",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(r"NEEDS CLARIFICATION|\[expected outcome\]|\[response\]")
_OTHER_LISTS = {"FR": "functional requirements (FR)", "SC": "success criteria (SC)"}


class _Block(NamedTuple):
    """The lines under an acceptance label, and the story or requirement around them."""

    group: Group
    is_section: bool
    """Its label is a heading."""
    lines: list[Line]


def format_of(page: Page) -> Format | None:
    labels = [_label(page, line).lower() for line in page.lines]
    titles = "\n".join(each.title for each in page.headings.values()).lower()
    if re.search(r"^(feature specification|user story \d)", titles, re.MULTILINE):
        return "speckit"
    if any(re.search("scenario|シナリオ|[场場]景|情境", label) for label in labels):
        return "speckit"
    return "kiro" if any(labels) else None


def read_stories(page: Page, format: Format) -> Spec:
    items: list[Item] = []
    remarks: list[Remark] = []
    taken: list[Line] = []
    sizes: Counter[Group] = Counter()
    for group, is_section, block in _blocks(page):
        listed, others = read_listing(page, block, is_section)
        for each in listed:
            sizes[group] += 1
            items.append(_item(page, group, each, str(sizes[group])))
            taken += each.lines
        remarks += (page.left_out(line, "stands among criteria, but is not one") for line in others)
        taken += others
    remarks += [*page.strays(taken), *_empty_groups(page, sizes), *_other_lists(page, taken)]
    unfinished = ((line, _UNFINISHED.search(line.text)) for line in taken)
    remarks += (page.remark(line.number, f"`{x[0]}` is still open.") for line, x in unfinished if x)
    summary = page.summary("introduction|overview|primary user story")
    title = "" if re.match(r"(?i)requirements( document)?$", page.title) else page.title
    return Spec(format, title, summary, tuple(items), tuple(remarks))


def _label(page: Page, line: Line) -> str:
    heading = page.headings.get(line.number)
    text = (heading.title if heading else plain(without_bullet(line.text)))[:200]
    is_set_apart = heading or text.endswith((":", "\uff1a")) or text.istitle()
    return text if line.role == "text" and is_set_apart and _ACCEPTANCE.match(text) else ""


def _blocks(page: Page) -> list[_Block]:
    blocks: list[_Block] = []
    around: list[tuple[int, str]] = []
    level, is_section = 0, False
    for line in page.lines:
        heading = page.headings.get(line.number)
        if heading and (heading.level < LABEL or _GROUP.match(heading.title)):
            around = [each for each in around if each[0] < heading.level]
        if _label(page, line):
            level = heading.level if heading and heading.level < LABEL else max([3, *dict(around)])
            is_section = heading is not None and heading.level < LABEL
            group = _group([title for _, title in around], len(blocks) + 1)
            blocks.append(_Block(group, is_section, []))
            continue
        # One acceptance section may hold all the stories.
        if is_section and heading and 0 < level < heading.level and _GROUP.match(heading.title):
            blocks.append(_Block(_group([heading.title], len(blocks) + 1), is_section, []))
            continue
        if level and _ends_block(page, line, level):
            level = 0
        if level:
            blocks[-1].lines.append(line)
        elif heading and (heading.level < LABEL or _GROUP.match(heading.title)):
            around.append((heading.level, heading.title))
    return blocks


def _ends_block(page: Page, line: Line, level: int) -> bool:
    heading = page.headings.get(line.number)
    if heading and SCENARIO.match(heading.title):
        return False
    if heading and heading.level < LABEL:
        return heading.level <= level or _is_other_part(heading.title)
    return line.role == "text" and line.text.startswith("**") and _is_other_part(line.text)


def _is_other_part(title: str) -> bool:
    return bool(_OTHER_LABEL.match(title) or _GROUP.match(title))


def _group(titles: list[str], position: int) -> Group:
    for title in reversed(titles):
        if found := _GROUP.match(title):
            return Group(found[1], title)
    name = titles[-1] if titles else ""
    numbered = re.match(r"\D{0,30}?0*(\d{1,6})\b", name)
    return Group(numbered[1] if numbered else str(position), name)


def _item(page: Page, group: Group, listed: Listed, position: str) -> Item:
    title, number = listed.name or _outcome(listed.text), listed.number or position
    line = listed.lines[0].number
    return Item(page.path, line, group, title, listed.text, number, is_named=bool(listed.name))


def _outcome(text: str) -> str:
    """A title: what must be observed."""
    found = re.search(r"(?s)(?:\bTHEN\b|[*_]Then:?[*_]+|\bThen\b|, then\b)[\s*_:,-]*(\S.*)", text)
    outcome = plain((found[1] if found else text)[: 10 * _TITLE_WIDTH]).rstrip(".")
    if len(outcome) > _TITLE_WIDTH:
        whole_words = textwrap.shorten(outcome, _TITLE_WIDTH, placeholder="")
        is_fair = len(whole_words) > _TITLE_WIDTH / 2
        outcome = f"{whole_words if is_fair else outcome[:_TITLE_WIDTH]}…"
    return outcome[:1].upper() + outcome[1:]


def _empty_groups(page: Page, sizes: Counter[Group]) -> Iterator[Remark]:
    filled = {group.name for group in sizes}
    for number, heading in page.headings.items():
        if heading.level < LABEL and _GROUP.match(heading.title) and heading.title not in filled:
            yield page.remark(number, f"Not imported: `{heading.title}` lists no acceptance item.")


def _other_lists(page: Page, taken: list[Line]) -> Iterator[Remark]:
    numbers = {line.number for line in taken}
    free = [line for line in page.lines if line.number not in numbers and line.role != "fenced"]
    found = {
        name: [line for line in free if re.match(rf"\W*{prefix}-\d", line.text)]
        for prefix, name in _OTHER_LISTS.items()
    }
    found["edge cases"] = [
        line
        for number, heading in page.headings.items()
        if heading.title.lower() == "edge cases"
        for line in page.under(number)
        if re.match(r"[-*+\d]\S*\s", line.text) and line.number not in numbers
    ]
    for name, lines in found.items():
        if lines:
            message = f"Not imported: {name}, {len(lines)} in all. They are not scenarios."
            yield page.remark(lines[0].number, message)
