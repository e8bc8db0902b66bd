"""Reads a DRAFT, or a SPEC, as people type them. The format is in docs/drafts.md."""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import cast, get_args

from cadence.formats.plans.criterion import read_criterion
from cadence.formats.plans.outline import Outline, read_outline
from cadence.formats.plans.task import read_task
from cadence.formats.text.diagnostics import Remarks, is_placeholder
from cadence.formats.text.front_matter import FrontMatter, split_front_matter
from cadence.formats.text.ids import DASHES
from cadence.formats.text.markdown import (
    Line,
    list_items,
    scan,
    text_of,
    unindented_lines,
    without_bullet,
)
from cadence.model.draft import VERSION, Draft, Tier

_ID = r"P?[0-9]+-[0-9]+"


@lru_cache(maxsize=1)  # The MCP server, and settle, read the same one again and again.
def parse_draft(text: str, path: str, version: int = VERSION) -> Draft:
    """Raises FormatError rather than drop or invent a criterion or a task."""
    remarks = Remarks(path)
    front, outline = _cut(text, remarks)
    criteria = tuple(read_criterion(part, remarks, version) for part in outline.of("criterion"))
    if not criteria:
        home = (part for part in outline.of("section") if part.id == "acceptance criteria")
        raise remarks.error(
            next((part.heading.number for part in home), 1),
            "has no acceptance criteria",
            "Add `### AC-1: title` with Given, When and Then under `## Acceptance Criteria`.",
        )
    criterion_ids = dict.fromkeys(criterion.id for criterion in criteria)
    task_ids = {part.id for part in outline.of("task")}
    tasks = tuple(read_task(part, criterion_ids, task_ids, remarks) for part in outline.of("task"))
    sections = {name: _filled(body, remarks) for name, body in outline.sections().items()}
    file = PurePosixPath(path.replace("\\", "/"))
    id = _draft_id(front, file, outline.title, remarks)
    tier = _setting(front, "tier", remarks) or "standard"
    return Draft(
        id=id,
        phase=_setting(front, "phase", remarks) or file.parent.name,
        title=_title(outline.title, id) or _setting(front, "title", remarks) or id,
        tier=cast(Tier, remarks.choice("tier", tier, get_args(Tier), front.lines.get("tier"))),
        objective=sections.get("objective", ""),
        criteria=criteria,
        tasks=tasks,
        boundaries=tuple(list_items(sections.get("boundaries", ""))),
        front=front.values,
        notes=tuple(sorted(remarks.notes, key=lambda note: note.line)),
        sections=sections,
    )


def outline_of(text: str, path: str) -> Outline:
    """Where each part stands, for those who edit a DRAFT."""
    return _cut(text, Remarks(path))[1]


def _cut(text: str, remarks: Remarks) -> tuple[FrontMatter, Outline]:
    front, lines = split_front_matter(unindented_lines(text, remarks.path), remarks.path)
    return front, read_outline(scan(lines, remarks.path), remarks)


def _filled(body: list[Line], remarks: Remarks) -> str:
    """A section's text, less the template's placeholders."""
    kept = []
    for line in body:
        if line.role != "fenced" and is_placeholder(value := without_bullet(line.text)):
            remarks.note(line.number, f"The template's placeholder `{value}` is still here.")
        else:
            kept.append(line)
    return text_of(kept)


def _setting(front: FrontMatter, key: str, remarks: Remarks) -> str:
    value = front.values.get(key, "")
    if not isinstance(value, str):
        problem = f"`{key}` is not a single value"
        raise remarks.error(front.lines[key], problem, "Write it as text, in quotes if need be.")
    return value.strip()


def _draft_id(front: FrontMatter, file: PurePosixPath, title: str, remarks: Remarks) -> str:
    stated = _setting(front, "id", remarks)
    named = re.match(rf"({_ID})-(?:DRAFT|SPEC)\b", file.name, re.IGNORECASE)
    if not stated:
        found = named or re.match(rf"({_ID})(?![\w-])", title)
        return found[1] if found else file.stem
    # The id becomes part of file names.
    if not re.fullmatch(r"\w[\w.-]*", stated):
        problem = f"`{stated[:60]}` cannot be an id"
        raise remarks.error(front.lines["id"], problem, "Write it like `id: 01-01`.")
    if named and named[1] != stated:
        remarks.note(front.lines["id"], f"The id is {stated}, but the file's name says {named[1]}.")
    return stated


def _title(heading: str, id: str) -> str:
    prefix = rf"(?:{re.escape(id)}|{_ID})(?:\s*:\s*|\s+[{DASHES}]+(?:\s+|$)|\u2014|\s+|$)"
    found = re.match(prefix, heading)
    title = heading[found.end() :] if found else heading
    return re.sub(r"\\([\\<#])", r"\1", title)
