"""Joining two branches' ledgers entry by entry, where git's merge of their lines gave up."""

import re
from dataclasses import fields, replace
from typing import Any

from cadence.base.encoding import decoded
from cadence.formats.state.ledgers import E
from cadence.planning import ledger
from cadence.planning.ledger import FILES, Ledger
from cadence.workspace.files import read_text
from cadence.workspace.project import Project
from cadence.workspace.repository import git

_INCOMING = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


def conflicted(project: Project) -> list[str]:
    """The ledgers that hold the conflict markers of a merge or rebase that is under way."""
    paths = (ledger.path_of(project, name) for name in FILES)
    marked = [path.name for path in paths if path.exists() and _CONFLICT.search(read_text(path))]
    return marked if marked and _commits(project) else []


def resolve(project: Project) -> dict[str, str]:
    """Write the joined ledgers. Gives the new id of each incoming entry whose id was taken."""
    with project.lock("ledger"):
        base, ours, theirs = (_texts_at(project, commit) for commit in _commits(project))
        old, mine = ledger.parse(project, base), ledger.parse(project, ours)
        renamed = _collisions(old, mine, ledger.parse(project, theirs))
        theirs = {name: _renaming(text, renamed) for name, text in theirs.items()}
        joined = join(old, mine, ledger.parse(project, theirs))
        for name, text in (theirs | ours).items():
            ledger.write(project, joined, name, text)
    return renamed


def join(base: Ledger, ours: Ledger, theirs: Ledger) -> Ledger:
    sides = (base, ours, theirs)
    items = _rows(*(side.every_recommendation for side in sides))
    archived = {item.id for side in (ours, theirs) for item in side.archived}
    return Ledger(
        evidence=_rows(*(side.evidence for side in sides)),
        recommendations=[item for item in items if item.id not in archived],
        archived=[item for item in items if item.id in archived],
        milestones=_rows(*(side.milestones for side in sides)),
    )


def _commits(project: Project) -> list[str]:
    """The base, our side and the incoming one."""
    for name in _INCOMING:
        if incoming := git.commit_of(project.root, name):
            is_merge = name == "MERGE_HEAD"
            base = git.merge_base(project.root, "HEAD", incoming) if is_merge else f"{incoming}^"
            return [base, "HEAD", incoming] if base else []
    return []


def _texts_at(project: Project, commit: str) -> dict[str, str]:
    names = {
        ledger.path_of(project, name).relative_to(project.root).as_posix(): name for name in FILES
    }
    found = git.contents_at(project.root, commit, names)
    return {names[path]: decoded(data) for path, data in found.items()}


def _collisions(base: Ledger, ours: Ledger, theirs: Ledger) -> dict[str, str]:
    """Both sides number the day's new entries from the same point."""
    old, mine, incoming = (
        {entry.id: entry for entry in (*side.every_recommendation, *side.evidence)}
        for side in (base, ours, theirs)
    )
    renamed: dict[str, str] = {}
    for name, entry in incoming.items():
        if name not in old and mine.get(name, entry) != entry:
            taken = [*mine, *incoming, *renamed.values()]
            renamed[name] = ledger.next_id(name.rpartition("-")[0], taken)
    return renamed


def _renaming(text: str, renamed: dict[str, str]) -> str:
    return re.sub(
        r"(?:rec|ev)-[0-9]{8}-[0-9]+", lambda found: renamed.get(found[0], found[0]), text
    )


def _rows(base: list[E], ours: list[E], theirs: list[E]) -> list[E]:
    old, mine, incoming = ({row.id: row for row in side} for side in (base, ours, theirs))
    rows = []
    for name, row in (mine | incoming).items():
        if name in mine and name in incoming:
            rows.append(_row(old.get(name), mine[name], row))
        elif old.get(name) != row:  # Else one side removed it, and the other left it alone.
            rows.append(row)
    return rows


def _row(base: E | None, ours: E, theirs: E) -> E:
    """Each side's changes. Lists keep the additions of both; elsewhere the later change wins."""
    older, newer = sorted((ours, theirs), key=lambda row: getattr(row, "updated_at", ""))
    kept: dict[str, Any] = {}
    for field in fields(newer):
        was, early, late = (getattr(row, field.name, None) for row in (base, older, newer))
        if late == was:
            kept[field.name] = early
        elif isinstance(late, tuple) and early:
            added = (each for each in early if each not in (*(was or ()), *late))
            kept[field.name] = (*late, *added)
    return replace(newer, **kept)
