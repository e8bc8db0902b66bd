"""Writes an import into a DRAFT, and leaves the user's own lines as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cadence.errors import CadenceError
from cadence.formats.imports.entries import block, inline, source_line
from cadence.formats.plans.draft import outline_of
from cadence.formats.plans.examples import split_examples
from cadence.formats.plans.fields import CRITERION_KEYS, Field, split_fields
from cadence.formats.plans.outline import CRITERIA, TASKS, Outline, Part
from cadence.formats.plans.templates import document_head
from cadence.formats.text.diagnostics import Remarks
from cadence.formats.text.markdown import Line, split_lines
from cadence.model.planning.imports import Entry, Revision


@dataclass
class Merged:
    """A DRAFT with an import written into it."""

    text: str = ""
    restored: list[str] = field(default_factory=list)
    """Entries that the last import wrote, and that the DRAFT had lost."""


def empty_draft(draft_id: str, phase: str, title: str, objective: str) -> str:
    head = document_head({"phase": phase, "id": draft_id, "tier": "standard"}, draft_id, title)
    return f"{head}\n\n## Objective\n\n{inline(objective)}\n\n## Acceptance Criteria\n"


def ids_in(text: str, path: str) -> set[str]:
    outline = outline_of(text, path)
    return {part.id for role in ("criterion", "task") for part in outline.of(role)}


def merge(text: str, path: str, criteria: Sequence[Revision], tasks: Sequence[Revision]) -> Merged:
    """Refuses if that would erase words of the user's."""
    _refuse_conflicts(text, path, [*criteria, *tasks])
    merged = Merged(text)
    for role, section, revisions in (("criterion", CRITERIA, criteria), ("task", TASKS, tasks)):
        _merge(merged, path, role, section, revisions)
    return merged


def _refuse_conflicts(text: str, path: str, revisions: Sequence[Revision]) -> None:
    lines, outline = split_lines(text, path), outline_of(text, path)
    parts = {part.id: part for role in ("criterion", "task") for part in outline.of(role)}
    conflicts = {}
    for revision in revisions:
        part = parts.get(revision.entry.id)
        if part and revision.fate != "kept" and _has_own_words(revision, part, lines):
            where = f"{path}:{part.heading.number}"
            how = f"{revision.fate} in {revision.entry.path}"
            conflicts[part.id] = f"{where}: {part.id} was edited here, and {how} too."
    if conflicts:
        step = (
            f"Cut {', '.join(conflicts)} out of the DRAFT, and import again. "
            "Then put back what you want of your own lines."
        )
        raise CadenceError("\n".join([*conflicts.values(), "Nothing was imported."]), step)


def _has_own_words(revision: Revision, part: Part, lines: list[str]) -> bool:
    """Whether its heading or its text is neither the last import's nor the new one's."""
    _, body = _split_options(part)
    heading = lines[part.heading.number - 1].split()
    words = " ".join(lines[line.number - 1] for line in body).split()
    imported = [entry for entry in (revision.old, revision.new) if entry]
    is_heading_known = any(heading == block(entry)[0].split() for entry in imported)
    return not (is_heading_known and any(words == entry.text.split() for entry in imported))


def _split_options(part: Part) -> tuple[list[Field], list[Line]]:
    """Its option lines, and its text. An import brings no example, so each is the user's own."""
    if part.role != "criterion":
        return [], part.body
    _, body = split_examples(part.body, Remarks(""))
    return split_fields(body, CRITERION_KEYS, Remarks(""))


def _merge(merged: Merged, path: str, role: str, name: str, revisions: Sequence[Revision]) -> None:
    lines, outline = split_lines(merged.text, path), outline_of(merged.text, path)
    parts = {part.id: part for part in outline.of(role)}
    missing = [each for each in revisions if each.new and each.entry.id not in parts]
    merged.restored += [each.entry.id for each in missing if each.old]
    added = [line for each in missing for line in ["", *_whole(each.entry, role)]]
    end = _end_of(outline, role, name, lines)
    if end is None and added:
        end, added = _filled_to(len(lines), lines), ["", f"## {name.title()}", *added]
    edits = [(end, end, added)] if end else []
    for each in revisions:
        if part := parts.get(each.entry.id):
            last = _filled_to(_last_line(part), lines)
            start = part.heading.number - 1
            revised = _revised(each, part, lines[start:last])
            is_spaced = not revised and start and not lines[start - 1]
            edits.append((start - 1 if is_spaced else start, last, revised))
    for start, stop, new in sorted(edits, reverse=True):
        lines[start:stop] = new
    merged.text = "\n".join(lines).rstrip("\n") + "\n"


def _whole(entry: Entry, role: str, options: Sequence[str] = ()) -> list[str]:
    return [*block(entry), "", source_line(entry), *options] if role != "task" else block(entry)


def _last_line(part: Part) -> int:
    return (part.body or [part.heading])[-1].number


def _filled_to(last: int, lines: list[str]) -> int:
    while last and not lines[last - 1]:
        last -= 1
    return last


def _end_of(outline: Outline, role: str, name: str, lines: list[str]) -> int | None:
    """The line after which new entries go."""
    parts = outline.of(role) or [part for part in outline.of("section") if part.id == name]
    return _filled_to(_last_line(parts[-1]), lines) if parts else None


def _revised(revision: Revision, part: Part, lines: list[str]) -> list[str]:
    fields, rest = _split_options(part)
    first = part.heading.number
    options = {line.number for line in part.body} - {line.number for line in rest}
    sources = {each.line for each in fields if each.key == "source"}
    numbered = list(enumerate(lines, first))
    if revision.fate == "kept":
        return [source_line(revision.entry) if n in sources else line for n, line in numbered]
    kept = [line for n, line in numbered if n in options - sources]
    return _whole(revision.new, part.role, kept) if revision.new else []
