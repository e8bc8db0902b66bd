"""Proposing and accepting milestones."""

from dataclasses import replace

from cadence.errors import CadenceError
from cadence.formats.text.versioned_json import timestamp
from cadence.model.planning.recommendations import Milestone
from cadence.planning import ledger, milestones
from cadence.workspace.project import Project


def listing(project: Project) -> list[Milestone]:
    return ledger.read(project).milestones


def propose(project: Project) -> list[Milestone]:
    """Rebuild the proposed milestones. Gives all, whatever their status."""
    with ledger.changing(project) as book:
        book.milestones = milestones.propose(book.milestones, book.recommendations, timestamp())
        return book.milestones


def accept(project: Project, name: str) -> Milestone:
    with ledger.changing(project) as book:
        found = ledger.find(book.milestones, name, "milestone")
        if found.status == "accepted":
            return found
        if found.status not in ("proposed", "deferred"):
            raise CadenceError(f"{found.id} is {found.status} already.", "Accept a proposed one.")
        accepted = replace(found, status="accepted", updated_at=timestamp())
        book.milestones[book.milestones.index(found)] = accepted
        return accepted
