"""A recommendation's way from an idea to a settled phase."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from cadence.engine.state.numbering import name_for
from cadence.engine.state.phases import named_phase, open_phases
from cadence.errors import CadenceError, UsageError
from cadence.formats.results.summary_weak_spots import leads_in
from cadence.formats.text.diagnostics import nearest
from cadence.formats.text.escaping import escaped
from cadence.formats.text.versioned_json import timestamp
from cadence.model.planning.recommendations import (
    OPEN,
    TOP_OF_SCALE,
    Evidence,
    Ranked,
    Ranking,
    Recommendation,
)
from cadence.planning import ledger, ranking
from cadence.planning.ledger import Ledger
from cadence.workspace.files import read_text
from cadence.workspace.project import Phase, Project, shown

_EMPTY_OBJECTIVE = re.compile(r"(?<=^## Objective\n\n)_\(.*\)_$", re.MULTILINE)


@dataclass(frozen=True)
class Advice:
    ranking: Ranking
    top: tuple[Ranked, ...]
    open_draft: str
    """Work in flight, which comes before any new idea."""


@dataclass(frozen=True)
class Detail:
    ranked: Ranked
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Start:
    phase: str
    title: str
    objective: str = ""

    def filled(self, document: str) -> str:
        """A new document with the objective in it, unless a SPEC has given it one."""
        text = escaped(self.objective)
        return _EMPTY_OBJECTIVE.sub(lambda _: text, document, count=1) if text else document


def recommend(project: Project, top: int | None = None, scout_id: str | None = None) -> Advice:
    book = ledger.read(project)
    items = [each for each in book.recommendations if scout_id in (None, each.scout_id)]
    found = ranking.rank(items, book.evidence)
    return Advice(found, found.ranked[:top], next((each.id for each in open_phases(project)), ""))


def listing(project: Project, archived: bool = False) -> list[Recommendation]:
    book = ledger.read(project)
    return book.archived if archived else book.recommendations


def detail(project: Project, name: str) -> Detail:
    book = ledger.read(project)
    item = ledger.find(book.every_recommendation, name, "recommendation")
    evidence = book.evidence_for(item)
    frictions = sum(each.summary.startswith(ranking.FRICTION) for each in evidence)
    return Detail(ranking.score(item, frictions), tuple(evidence))


def add(
    project: Project, title: str, evidence: Sequence[str] = (), **values: Any
) -> Recommendation:
    """`values` are fields of a Recommendation. One that is None keeps its default."""
    if not title.strip():
        raise UsageError("A recommendation needs a title.", "Say in a few words what to do.")
    with ledger.changing(project) as book:
        return book.add(" ".join(title.split()), filter(str.strip, evidence), **_given(values))


def promote(
    project: Project, name: str, evidence: Sequence[str] = (), **values: Any
) -> Recommendation:
    """Change the fields that are given, and add evidence."""
    changes = _given(values)
    if not changes and not evidence:
        raise UsageError(f"Nothing is to change in {name}.", "Give a status or a readiness.")
    with ledger.changing(project) as book:
        item = book.live(name)
        if changes.get("shipped_ref") and changes.get("status", item.status) != "shipped":
            raise UsageError("A ref says where work was shipped.", "Set the status `shipped` too.")
        if changes.get("status") not in (None, "shipped"):
            changes["converted_to_phase_id"] = None
        notes = [book.note(item.id, text) for text in evidence if text.strip()]
        return book.update(item, **changes, evidence_ids=(*item.evidence_ids, *notes))


def _given(values: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in values.items() if value not in (None, ())}
    for name, top in TOP_OF_SCALE.items():
        if name in given and not 0 <= given[name] <= top:
            noun = name.removesuffix("_score")
            raise UsageError(f"The {noun} cannot be {given[name]:g}.", f"Give 0 to {top}.")
    return given


def archive(project: Project, name: str) -> Recommendation:
    with ledger.changing(project) as book:
        item = book.live(name)
        book.recommendations.remove(item)
        at = timestamp()
        book.archived.append(replace(item, archived_at=at, archive_reason="manual", updated_at=at))
        return book.archived[-1]


def convert(project: Project, name: str, phase: str) -> Recommendation:
    folders = project.folders()
    if phase not in folders:
        step = f"Did you mean {nearest(phase, folders)}? If not, start" if folders else "Start"
        step += f" one with `cadence draft new --from-rec {shlex.quote(name)}`."
        raise UsageError(f"There is no phase `{phase}`.", step)
    with ledger.changing(project) as book:
        _check_convertible(item := book.live(name), phase)
        return _converted(book, item, phase)


@contextmanager
def starting_from(
    project: Project, name: str | None, phase: str | None, title: str
) -> Iterator[Start]:
    """Around the making of a SPEC or DRAFT: if that works, the recommendation is converted."""
    if not name:
        yield Start(phase or name_for(project, title), title)
        return
    with ledger.changing(project) as book:
        item = book.live(name)
        title = title or item.title
        phase = phase or item.converted_to_phase_id or name_for(project, title)
        _check_convertible(item, phase)
        yield Start(phase, title, item.summary or item.title)
        _converted(book, item, phase)


def _check_convertible(item: Recommendation, phase: str) -> None:
    if item.status in OPEN or item.converted_to_phase_id == phase:
        return
    where = f" (phase {item.converted_to_phase_id})" if item.converted_to_phase_id else ""
    raise CadenceError(
        f"{item.id} is {item.status}{where}, so it cannot be converted.",
        "To take it up anew: "
        f"`cadence recommendation promote {shlex.quote(item.id)} --status accepted`.",
    )


def _converted(book: Ledger, item: Recommendation, phase: str) -> Recommendation:
    return book.update(item, status="converted", converted_to_phase_id=phase)


def overtaken(project: Project, book: Ledger) -> list[Recommendation]:
    """Those that are still `converted`, though every DRAFT of their phase is settled."""
    converted = [each for each in book.recommendations if each.status == "converted"]
    names = {each.converted_to_phase_id for each in converted}
    phases = [each for each in project.phases() if each.name in names] if names else []
    settled = {each.name for each in phases} - {each.name for each in phases if each.is_open}
    return [each for each in converted if each.converted_to_phase_id in settled]


def move_on(project: Project, phase: str = "", ship_ref: str | None = None) -> list[Recommendation]:
    """Move on the recommendations of a settled phase, or of all. They keep their place in the
    file, so that two branches which each settle a phase still merge."""
    status = "shipped" if ship_ref else "settle-pending"
    with ledger.changing(project) as book:
        due = [e for e in overtaken(project, book) if phase in ("", e.converted_to_phase_id)]
        return [book.update(each, status=status, shipped_ref=ship_ref) for each in due]


def after_settle(project: Project, phase: Phase, ship_ref: str | None) -> tuple[str, ...]:
    """What to tell the user. The phase is settled whatever is wrong with the ledger."""
    try:
        moved = move_on(project, phase.name, ship_ref)
    except CadenceError as error:
        return (f"No recommendation was moved on: {error.message}. Run `cadence doctor --fix`.",)
    return tuple(f"{each.id} is {each.status}." for each in moved)


def harvest(project: Project, phase: str | None, number: str | None) -> list[Recommendation]:
    """Add what a settled DRAFT, or every one, left weak. What was ever added is not added again."""
    phases = [named_phase(project, phase, number)] if phase else project.phases()
    settled = [each for each in phases if each.file("SUMMARY.json").exists()]
    if phase and not settled:
        raise CadenceError(f"{phases[0].id} is not settled.", "Run `cadence settle` first.")
    added = []
    with ledger.changing(project) as book:
        known = {each.source_finding_id for each in book.every_recommendation}
        for each in settled:
            path = each.file("SUMMARY.json")
            for lead in leads_in(read_text(path), shown(path)):
                if lead.key not in known:
                    known.add(lead.key)
                    note = f"Recorded in {path.relative_to(project.root).as_posix()}."
                    item = book.add(
                        lead.title,
                        [note],
                        summary=lead.summary,
                        source="cadence",
                        readiness="needs-decision",
                        priority=lead.priority,
                        affected_files=lead.files,
                        source_finding_id=lead.key,
                    )
                    added.append(item)
    return added
