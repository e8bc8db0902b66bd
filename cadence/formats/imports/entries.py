"""A spec's criteria and tasks as blocks of a DRAFT, in which its words can only be text."""

import re
import textwrap
from collections.abc import Sequence

from cadence.errors import FormatError
from cadence.formats.imports.page import plain, squeezed
from cadence.formats.imports.reading import serves
from cadence.formats.plans.draft import parse_draft
from cadence.formats.text.diagnostics import is_placeholder
from cadence.formats.text.escaping import code, fenced
from cadence.formats.text.ids import task_id
from cadence.model.planning.imports import Entry, Format, Item, Step

_TASK_TITLE_WIDTH = 80


def inline(text: str) -> str:
    """One line that opens no comment, and is no template's placeholder."""
    line = squeezed(text).replace("<!--", "\\<!--")
    return line.strip("_*.") if is_placeholder(line) else line


def _title(text: str) -> str:
    """What a heading's reader would strip is left out, so that it reads back the same."""
    return inline(re.sub(r"^(?:[\s:.)\u2010-\u2015-]|[*_]+(?=\s|$))+", "", text).rstrip("# \t"))


def criterion_entry(item: Item, format: Format) -> Entry:
    text = fenced(item.text, "gherkin") if format == "gherkin" else _as_text(item.text)
    title = _title(item.title) or "Untitled"
    return Entry("", title, text, item.path, item.line, item.group.name, item.is_named)


def _as_text(text: str) -> str:
    """As it is, unless a DRAFT would take part of it for an option, a heading or a comment."""
    trial = f"### AC-1: x\n{text}\n\n- source: `x:1`\n\n### AC-2: x\nThen x\n\n## Tasks\n"
    try:
        draft = parse_draft(f"## Acceptance Criteria\n{trial}", "")
    except FormatError:
        return fenced(text, "text")
    first = draft.criteria[0]
    is_whole = len(draft.criteria) == 2 and (first.text, first.source) == (text, ("x", 1))
    return text if is_whole and not draft.notes else fenced(text, "text")


def task_entry(step: Step, items: Sequence[tuple[Item, str]]) -> Entry:
    """`items` pairs each criterion with its id."""
    label = f" (task {step.number})" if step.number else ""
    fields = {
        "files": ", ".join(map(code, step.files)),
        "action": inline(f"{step.text}{label} {step.details}"),
        "verify": "cadence verify coverage",
        "done": ", ".join(id for item, id in items if serves(step, item)),
    }
    text = "\n".join(f"- {key}: {value}" for key, value in fields.items() if value)
    title = plain(step.text)
    if len(title) > _TASK_TITLE_WIDTH:
        title = f"{textwrap.wrap(title[:200], _TASK_TITLE_WIDTH)[0]}…"
    return Entry(task_id(step.number) or "", _title(title), text, step.path, step.line)


def source_line(entry: Entry) -> str:
    group = f" ({inline(entry.group.replace('`', ''))})" if entry.group else ""
    return f"- source: {code(f'{entry.path}:{entry.line}')}{group}"


def block(entry: Entry) -> list[str]:
    return [f"### {entry.id}: {entry.title}", *entry.text.split("\n")]
