"""`cadence draft import`: another tool's spec as a DRAFT, and keeping the two in step."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.engine.state.numbering import claim, default_title, name_for
from cadence.engine.state.phases import activate, draft_id, now, profile_of
from cadence.errors import CadenceError, UsageError
from cadence.formats.imports.entries import criterion_entry, task_entry
from cadence.formats.imports.matching import revisions
from cadence.formats.imports.merging import Merged, empty_draft, ids_in, merge
from cadence.formats.imports.origin import dump_origin, parse_origin
from cadence.formats.imports.reading import only_these
from cadence.formats.plans.draft import parse_draft
from cadence.formats.state.progress import dump_progress
from cadence.gates.matrix import applies
from cadence.model.draft import Draft, Note
from cadence.model.loop import TaskProgress
from cadence.model.planning.imports import Origin, Revision, Spec
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Phase, Project, find_project, likely_project, shown
from cadence.workspace.specs import SpecFiles, from_root, spec_files

_ORIGIN = "IMPORT.json"


@dataclass(frozen=True)
class Imported:
    """What an import did to its DRAFT, or would do in a dry run."""

    root: Path
    phase: Phase
    spec: Spec
    criteria: list[Revision]
    tasks: list[Revision]
    merged: Merged
    left_out: int
    """Criteria of the stories or requirements that were not asked for."""
    is_new: bool
    dry_run: bool
    ticked: tuple[str, ...]
    """Tasks that are recorded as done, because the source ticks them."""


def import_spec(
    start: Path,
    path: Path,
    phase: str | None = None,
    number: str | None = None,
    only: Sequence[str] = (),
    dry_run: bool = False,
) -> Imported:
    project = likely_project(start) if dry_run else find_project(start)
    files = spec_files(start / path)
    whole = files.read(project.root)
    spec, source = only_these(whole, only), from_root(files.source, project.root)
    with nullcontext() if dry_run else project.lock():
        earlier = _earlier(project, source, whole, spec)
        target = _target(project, files, earlier, phase, number)
        is_new, where = not target.draft_path.exists(), shown(target.draft_path)
        # After a settled import, the next DRAFT of the same spec still has the same ids.
        last = _origin(earlier if is_new else target) or Origin(source)
        text = _empty(target, spec, source) if is_new else read_text(target.draft_path)
        criteria, tasks = _revisions(last, spec, ids_in(text, where))
        merged = merge(text, where, criteria, tasks)
        draft = parse_draft(merged.text, where)
        # Where each task is reviewed as it is marked done, a tick must not skip that.
        is_reviewed = applies("per-task-verify", profile_of(project, target, draft), draft.tier)
        ticked = () if is_reviewed else _newly_ticked(target, spec, tasks)
        if not dry_run:
            if is_new:
                activate(project, target, "DRAFT")
            write_text(target.draft_path, merged.text)
            origin = Origin(source, tuple(only), spec.digest, retired=last.retired)
            _record(target, origin, criteria, tasks, ticked)
    merged = replace(merged, restored=[]) if is_new else merged
    left_out = len(whole.items) - len(spec.items)
    return Imported(
        project.root, target, spec, criteria, tasks, merged, left_out, is_new, dry_run, ticked
    )


def _origin(phase: Phase | None) -> Origin | None:
    path = phase.file(_ORIGIN) if phase else None
    return parse_origin(read_text(path), shown(path)) if path and path.exists() else None


def _earlier(project: Project, source: str, whole: Spec, spec: Spec) -> Phase | None:
    """The DRAFT that took the same part of the same spec: an open one, or else the last."""
    found, paths = [], {item.path for item in spec.items}
    for phase in project.phases():
        origin = _origin(phase)
        if origin and (
            origin.source == source or paths == {entry.path for entry in origin.criteria}
        ):
            try:
                found += [phase] if only_these(whole, origin.only).items == spec.items else []
            except UsageError:  # Its story is gone, so it is not the one that is asked for.
                continue
    return max(found, key=lambda phase: (phase.is_open, phase.id), default=None)


def _target(
    project: Project, files: SpecFiles, earlier: Phase | None, name: str | None, number: str | None
) -> Phase:
    if name is None and earlier and earlier.is_open:
        return earlier
    name = name or name_for(project, re.sub(r"^[\W\d_]+", "", files.name) or "import")
    id = draft_id(name, number or "1")
    for phase in project.phases():
        if phase.id == id and phase.is_open and _origin(phase):
            return phase
    return claim(project, name, number or "1", "DRAFT.md")


def _empty(phase: Phase, spec: Spec, source: str) -> str:
    objective = f"Meet the criteria of {source}. {spec.summary}"
    return empty_draft(phase.id, phase.name, spec.title or default_title(phase), objective)


def _revisions(last: Origin, spec: Spec, used: set[str]) -> tuple[list[Revision], list[Revision]]:
    used = {*used, *last.retired}
    entries = [criterion_entry(item, spec.format) for item in spec.items]
    criteria = revisions(last.criteria, entries, "AC-", used)
    items = [
        (item, revision.entry.id) for item, revision in zip(spec.items, criteria, strict=False)
    ]
    tasks = [task_entry(step, items) for step in spec.steps]
    return criteria, revisions(last.tasks, tasks, "T", used)


def _newly_ticked(phase: Phase, spec: Spec, tasks: list[Revision]) -> tuple[str, ...]:
    known, pairs = phase.progress(), zip(spec.steps, tasks, strict=False)
    return tuple(
        task.entry.id for step, task in pairs if step.is_ticked and task.entry.id not in known
    )


def _record(
    phase: Phase,
    origin: Origin,
    criteria: list[Revision],
    tasks: list[Revision],
    ticked: Sequence[str],
) -> None:
    origin = replace(
        origin,
        criteria=tuple(revision.new for revision in criteria if revision.new),
        tasks=tuple(revision.new for revision in tasks if revision.new),
        retired=(
            *origin.retired,
            *(revision.entry.id for revision in [*criteria, *tasks] if not revision.new),
        ),
    )
    write_text(phase.file(_ORIGIN), dump_origin(origin))
    if ticked:
        done = dict.fromkeys(ticked, TaskProgress("DONE", "ticked in the source", now()))
        write_text(phase.file("PROGRESS.json"), dump_progress(phase.id, phase.progress() | done))


def source_notes(phase: Phase, draft: Draft) -> Iterator[Note]:
    """How an imported DRAFT and its source have parted."""
    origin = _origin(phase)
    if origin is None or not phase.is_open:
        return
    root = likely_project(phase.draft_path.parent).root
    path = (root / origin.source).resolve()
    lines = {criterion.id: criterion.line for criterion in draft.criteria}
    options = [word for name in origin.only for word in ("--only", name)]
    command = f"`cadence draft import {shlex.join([shown(path), *options])}`"
    try:
        spec = only_these(spec_files(path).read(root), origin.only)
    except CadenceError as error:
        step = f"If it moved, run `cadence draft import NEW_PATH {phase.arguments}`."
        yield Note(1, f"The source has changed, and cannot be imported: {error.message} {step}")
        return
    criteria, tasks = _revisions(origin, spec, {*lines, *(task.id for task in draft.tasks)})
    changes = [revision for revision in [*criteria, *tasks] if revision.fate != "kept"]
    if changes:
        yield Note(1, f"The source, {shown(path)}, has changed since its import. Run {command}.")
    elif spec.digest != origin.digest:
        message = f"The source, {shown(path)}, has changed, though no imported criterion has."
        yield Note(1, f"{message} To update their line numbers, run {command}.")
    for revision in criteria:
        if message := _parting(revision, revision.entry.id in lines):
            yield Note(lines.get(revision.entry.id, 1), message)
    if changed := [revision.entry.id for revision in tasks if revision.fate != "kept"]:
        yield Note(1, f"Tasks changed in the source: {', '.join(changed)}.")


def _parting(revision: Revision, is_in_draft: bool) -> str:
    entry = revision.entry
    where = f"{entry.path}:{entry.line}"
    return {
        "added": f"{where} is a new criterion: {entry.title}",
        "changed": f"{entry.id} has changed at {where}.",
        "removed": f"{entry.id} is no longer in {entry.path}.",
        "kept": "" if is_in_draft else f"{entry.id} ({where}) is missing from this DRAFT.",
    }[revision.fate]
