"""OpenSpec: `#### Scenario:` headings under `### Requirement:` ones, in a spec or a delta."""

import re
from collections.abc import Iterator

from cadence.formats.imports.page import LABEL, SCENARIO, Heading, Page, body_of, plain
from cadence.formats.plans.steps import leading_keywords
from cadence.formats.text.markdown import Line, without_bullet
from cadence.model.planning.imports import Group, Item, Remark, Spec

_REQUIREMENT = re.compile(r"(?:requirement|需求|要件)\s*[:\uff1a]\s*(.*)", re.IGNORECASE)
_DELTA = re.compile(r"(added|modified|removed|renamed)\s+requirements", re.IGNORECASE)


def is_openspec(page: Page) -> bool:
    titles = [each.title for each in page.headings.values()]
    return any(_DELTA.match(title) or _REQUIREMENT.match(title) for title in titles)


def read_openspec(page: Page) -> Spec:
    items: list[Item] = []
    remarks: list[Remark] = []
    taken: list[Line] = []
    for count, (number, name, is_removed) in enumerate(_requirements(page), 1):
        body = page.under(number)
        scenarios = _scenarios(page, body, page.headings[number].level)
        if is_removed:
            taken += body
            remarks.append(page.remark(number, f"Not imported: `{name}` is a removed requirement."))
            remarks += (page.left_out(lines[0], "is removed with it") for _, lines in scenarios)
            continue
        if not scenarios:
            remarks.append(page.remark(number, f"Not imported: `{name}` has no scenario."))
        for title, (head, *lines) in scenarios:
            group, text = Group(str(count), name), body_of(lines)
            items.append(Item(page.path, head.number, group, title or name, text, "", bool(title)))
            taken += [head, *lines]
    remarks += page.strays(taken)
    return Spec("openspec", page.title, page.summary("purpose"), tuple(items), tuple(remarks))


def _requirements(page: Page) -> Iterator[tuple[int, str, bool]]:
    """Each one's line and name, and whether it is removed."""
    delta: Heading | None = None
    end = 0
    for number, heading in page.headings.items():
        if delta and heading.level <= delta.level:
            delta = None
        if _DELTA.match(heading.title):
            delta = heading
        found = _REQUIREMENT.match(heading.title) if heading.level < LABEL else None
        if number > end and (found or (heading.level == 3 and _holds_scenarios(page, number))):
            end = number + len(page.under(number))
            is_removed = bool(delta and delta.title.lower().startswith("removed"))
            yield number, found[1] if found else heading.title, is_removed


def _holds_scenarios(page: Page, number: int) -> bool:
    titles = [each.title for line in page.under(number) if (each := page.headings.get(line.number))]
    return any(map(SCENARIO.match, titles)) and not any(map(_REQUIREMENT.match, titles))


def _scenarios(page: Page, body: list[Line], level: int) -> list[tuple[str, list[Line]]]:
    """Each one's name, and its lines from its heading on."""
    found: list[tuple[str, list[Line]]] = []
    open_level = 0
    for line in body:
        heading = page.headings.get(line.number)
        if heading and heading.level <= min(open_level, LABEL - 1):
            open_level = 0
        if (name := _name(page, line, heading, level, open_level)) is not None:
            found.append((name, []))
            open_level = heading.level if heading else LABEL
        if open_level:
            found[-1][1].append(line)
    return found


def _name(page: Page, line: Line, heading: Heading | None, level: int, inside: int) -> str | None:
    if heading is None:
        is_free = line.role == "text" and not line.indent and inside in (0, LABEL)
        found = SCENARIO.match(plain(without_bullet(line.text))) if is_free else None
        return found["name"] if found else None
    if found := SCENARIO.match(heading.title):
        return found["name"]
    # OpenSpec itself takes any subheading of a requirement for a scenario.
    has_steps = heading.level == level + 1 and leading_keywords(page.under(line.number))
    return heading.title if has_steps else None
