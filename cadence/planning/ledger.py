"""A project's recommendations, evidence and milestones: read whole, and changed under one lock."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cadence.errors import UsageError
from cadence.formats.state.ledgers import E, dump_rows, parse_rows
from cadence.formats.text.diagnostics import nearest
from cadence.formats.text.versioned_json import timestamp
from cadence.model.planning.recommendations import Entry, Evidence, Milestone, Recommendation
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Project, shown

# In the order of writing: after a crash, no entry names one that is not there.
FILES: dict[str, tuple[type[Entry], tuple[str, ...]]] = {
    "evidence.json": (Evidence, ("evidence",)),
    "recommendations.json": (Recommendation, ("recommendations", "archived")),
    "milestones.json": (Milestone, ("milestones",)),
}


@dataclass
class Ledger:
    evidence: list[Evidence]
    recommendations: list[Recommendation]
    archived: list[Recommendation]
    milestones: list[Milestone]

    @property
    def every_recommendation(self) -> list[Recommendation]:
        return self.recommendations + self.archived

    def evidence_for(self, item: Recommendation) -> list[Evidence]:
        return [each for each in self.evidence if each.id in item.evidence_ids]

    def live(self, name: str) -> Recommendation:
        item = find(self.every_recommendation, name, "recommendation")
        if item not in self.recommendations:
            raise UsageError(
                f"{item.id} is archived.", "Add it anew: `cadence recommendation add`."
            )
        return item

    def update(self, item: Recommendation, **changes: Any) -> Recommendation:
        if replace(item, **changes) == item:
            return item
        changed = replace(item, **changes, updated_at=timestamp())
        self.recommendations[self.recommendations.index(item)] = changed
        return changed

    def note(self, recommendation: str, text: str) -> str:
        """Store a piece of evidence, and give its id."""
        taken = [each.id for each in self.evidence]
        taken += [name for item in self.every_recommendation for name in item.evidence_ids]
        made = Evidence(next_id(_today("ev"), taken), recommendation, "note", text, timestamp())
        self.evidence.append(made)
        return made.id

    def add(self, title: str, evidence: Iterable[str] = (), **values: Any) -> Recommendation:
        name = next_id(_today("rec"), (each.id for each in self.every_recommendation))
        notes = tuple(self.note(name, text) for text in evidence)
        at = timestamp()
        values.setdefault("confidence", 0.7 if notes else 0.4)
        item = Recommendation(
            name, title, evidence_ids=notes, created_at=at, updated_at=at, **values
        )
        self.recommendations.append(item)
        return item


def find(entries: list[E], name: str, noun: str) -> E:
    for entry in entries:
        if entry.id.lower() == name.strip().lower():
            return entry
    near = nearest(name, (each.id for each in entries))
    step = f"`cadence {noun} list` shows them."
    raise UsageError(
        f"There is no {noun} {name}.", f"Did you mean {near}? {step}" if near else step
    )


def next_id(prefix: str, taken: Iterable[str]) -> str:
    found = (re.fullmatch(rf"{re.escape(prefix)}-([0-9]{{1,9}})", name) for name in taken)
    return f"{prefix}-{max((int(each[1]) for each in found if each), default=0) + 1:03}"


def _today(prefix: str) -> str:
    return f"{prefix}-{timestamp()[:10].replace('-', '')}"


def path_of(project: Project, name: str) -> Path:
    return project.home / "intelligence" / name


def texts_of(project: Project) -> dict[str, str]:
    return {name: read_text(path) for name in FILES if (path := path_of(project, name)).exists()}


def parse(project: Project, texts: dict[str, str]) -> Ledger:
    lists: dict[str, list[Any]] = {key: [] for _, keys in FILES.values() for key in keys}
    for name, text in texts.items():
        kind, keys = FILES[name]
        lists |= zip(
            keys, parse_rows(text, shown(path_of(project, name)), kind, *keys), strict=True
        )
    return Ledger(**lists)


def read(project: Project) -> Ledger:
    return parse(project, texts_of(project))


def write(project: Project, ledger: Ledger, name: str, before: str | None) -> None:
    lists = {key: getattr(ledger, key) for key in FILES[name][1]}
    write_text(path_of(project, name), dump_rows(before, lists))


@contextmanager
def changing(project: Project) -> Iterator[Ledger]:
    """Yield the ledger, then write the files that changed. After an error nothing is written."""
    with project.lock("ledger"):
        texts = texts_of(project)
        ledger = parse(project, texts)
        before = {key: list(rows) for key, rows in vars(ledger).items()}
        yield ledger
        for name, (_, keys) in FILES.items():
            if any(getattr(ledger, key) != before[key] for key in keys):
                write(project, ledger, name, texts.get(name))
