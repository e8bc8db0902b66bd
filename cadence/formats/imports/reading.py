"""Tells the formats apart, and joins a spec's files into one Spec."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cadence.errors import FormatError, UsageError
from cadence.formats.imports.checklist import read_checklist
from cadence.formats.imports.features import read_feature
from cadence.formats.imports.openspec import is_openspec, read_openspec
from cadence.formats.imports.page import Page, squeezed
from cadence.formats.imports.stories import format_of, read_stories
from cadence.model.planning.imports import Group, Item, Remark, Spec, Step

MAX_ENTRIES = 2000
_EXPECTED = (
    "Give a Spec Kit spec.md (`Acceptance Scenarios`), an OpenSpec spec.md (`#### Scenario:`), "
    "a Kiro requirements.md (`Acceptance Criteria`) or a Gherkin .feature file."
)


def read_spec(texts: Mapping[str, str], tasks: Mapping[str, str]) -> Spec:
    """Both map a path to its text."""
    parts = [_read_one(text, path) for path, text in texts.items()]
    lists = [read_checklist(Page(text, path)) for path, text in tasks.items()]
    remarks = [each for part in parts for each in sorted(part.remarks, key=lambda r: r.line)]
    spec = Spec(
        format=parts[0].format,
        title="" if parts[1:] else parts[0].title,
        summary="" if parts[1:] else parts[0].summary,
        items=tuple(item for part in parts for item in part.items),
        remarks=(*remarks, *(each for _, found in lists for each in found)),
        steps=tuple(step for steps, _ in lists for step in steps),
        digest=hashlib.sha256(squeezed(" ".join(texts.values())).encode()).hexdigest()[:16],
    )
    _check(spec, next(iter(texts)))
    return spec


def _read_one(text: str, path: str) -> Spec:
    if path.lower().endswith(".feature"):
        return read_feature(text, path)
    page = Page(text, path)
    format = format_of(page)
    if is_openspec(page) and ((spec := read_openspec(page)).items or not format):
        return spec
    if format:
        return read_stories(page, format)
    if re.match(r"(?:\s*[#@].*\n)*\s*Feature:|\s*#\s*language\s*:", text[:10_000]):
        return read_feature(text, path)
    stray = next(page.strays([]), None)
    problem = "has criteria under no heading that we know" if stray else "is in no known format"
    raise FormatError(path, stray.line if stray else None, problem, _EXPECTED)


def _check(spec: Spec, path: str) -> None:
    if not spec.items:
        first = spec.remarks[0] if spec.remarks else Remark(path, 0, "")
        problem = f"has no criterion to import. {first.message}".strip()
        raise FormatError(first.path, first.line, problem, _EXPECTED)
    if max(len(spec.items), len(spec.steps)) > MAX_ENTRIES:
        problem = f"is over the limit of {MAX_ENTRIES:,} criteria or tasks"
        raise FormatError(path, None, problem, "Split it, or import one file at a time.")


def serves(step: Step, item: Item) -> bool:
    return item.group.number in step.serves or f"{item.group.number}.{item.number}" in step.serves


def only_these(spec: Spec, only: Sequence[str]) -> Spec:
    """These stories or requirements, with their tasks and the tasks that serve none."""
    if not only:
        return spec
    groups = list(dict.fromkeys(item.group for item in spec.items))
    chosen = {_group_named(name, groups) for name in only}
    items = tuple(item for item in spec.items if item.group in chosen)
    steps = (s for s in spec.steps if not s.serves or any(serves(s, item) for item in items))
    return replace(spec, items=items, steps=tuple(steps))


def _group_named(name: str, groups: list[Group]) -> Group:
    wanted = squeezed(name).casefold()
    number = re.fullmatch(r"(?:(?:user )?story|us|requirement|req|r|rule)?[ #-]*0*([\d.]+)", wanted)
    if number:
        found = [each for each in groups if each.number == number[1]]
    else:
        found = [each for each in groups if each.name.casefold() == wanted]
        found = found or [each for each in groups if wanted in each.name.casefold()]
    if len(found) == 1:
        return found[0]
    names = "".join(f"\n  {each.number:>2}  {each.name}" for each in (found or groups)[:30])
    problem = "several stories or requirements" if found else "no story or requirement"
    raise UsageError(f"`{name}` names {problem}.", f"Give the number or name of one:{names}")
