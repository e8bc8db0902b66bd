"""What an import did, as lines and as JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cadence.model.planning.imports import Revision
from cadence.views.envelope import HEAD
from cadence.views.text import counted, indented, table
from cadence.workspace.project import shown

if TYPE_CHECKING:
    from cadence.engine.loop.import_spec import Imported

_NAMES = {"speckit": "Spec Kit", "openspec": "OpenSpec", "kiro": "Kiro", "gherkin": "Gherkin"}


def import_lines(done: "Imported") -> Iterator[str]:
    verbs = ("Would create", "Would update") if done.dry_run else ("Created", "Updated")
    criteria = counted(len(done.spec.items), "criterion", "criteria")
    sizes = f"{criteria}, {counted(len(done.spec.steps), 'task')}"
    path, format = shown(done.phase.draft_path), _NAMES[done.spec.format]
    yield f"{verbs[not done.is_new]} {path} from {format}: {sizes}."
    if done.is_new:
        rows = [(r.entry.id, _place(done, r), r.entry.title) for r in done.criteria if r.new]
    else:
        fates = Counter(each.fate for each in done.criteria)
        yield f"Criteria: {', '.join(f'{count} {fate}' for fate, count in fates.items())}."
        changes = (each for each in [*done.criteria, *done.tasks] if each.fate != "kept")
        rows = [(each.entry.id, each.fate, each.entry.title) for each in changes]
    yield from indented(table(rows))
    for each in done.spec.remarks:
        yield f"{shown((done.root / each.path).resolve())}:{each.line}: note: {each.message}"
    yield from _notices(done)
    yield f"Next: {_next_step(done)}"


def _place(done: "Imported", revision: Revision) -> str:
    is_one_file = done.spec.items[0].path == done.spec.items[-1].path
    entry = revision.entry
    return f"line {entry.line}" if is_one_file else f"{entry.path}:{entry.line}"


def _notices(done: "Imported") -> Iterator[str]:
    if done.left_out:
        yield f"--only left out {counted(done.left_out, 'criterion', 'criteria')}."
    if done.ticked:
        yield f"Marked done, as the source ticks them: {counted(len(done.ticked), 'task')}."
    if done.merged.restored:
        yield f"Missing from the DRAFT, and brought back: {', '.join(done.merged.restored)}."


def _next_step(done: "Imported") -> str:
    if done.dry_run:
        return "run it again without --dry-run."
    approve = f"`cadence draft approve {done.phase.arguments}`"
    if not done.phase.file("CONTRACT.json").exists():
        return f"add `- kind: keep` to criteria that the code meets already, then run {approve}."
    is_same = all(each.fate == "kept" for each in done.criteria) and not done.merged.restored
    return "`cadence status`." if is_same else f"criteria changed, so run {approve} again."


def import_data(done: "Imported") -> dict[str, Any]:
    remarks = done.spec.remarks
    return {
        **HEAD,
        "format": done.spec.format,
        "draft": done.phase.id,
        "path": done.phase.draft_path.relative_to(done.root).as_posix(),
        "dryRun": done.dry_run,
        "criteria": [_entry(each) for each in done.criteria if each.new],
        "tasks": [_entry(each) for each in done.tasks if each.new],
        "removed": [_entry(each) for each in [*done.criteria, *done.tasks] if not each.new],
        "leftOut": done.left_out,
        "ticked": list(done.ticked),
        "restored": done.merged.restored,
        "overwritten": {},  # An import that would overwrite is refused.
        "notes": [{"path": r.path, "line": r.line, "message": r.message} for r in remarks],
    }


def _entry(revision: Revision) -> dict[str, Any]:
    entry = revision.entry
    return {
        "id": entry.id,
        "title": entry.title,
        "text": entry.text,
        "group": entry.group,
        "source": {"path": entry.path, "line": entry.line},
        "status": revision.fate,
    }
