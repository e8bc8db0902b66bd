"""Remembers why settle refused, for as long as nothing has changed. It is advice, never evidence."""

import hashlib
from contextlib import suppress
from pathlib import Path

from cadence.errors import CadenceError
from cadence.formats.state.refusal import dump_refusal, parse_refusal
from cadence.model.loop import GateResult, Summary
from cadence.model.refusal import Objection, Refusal
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Phase, Project, shown
from cadence.workspace.repository import git
from cadence.workspace.repository.checkout import read_blob
from cadence.workspace.watch import Watch


def remember_outcome(project: Project, phase: Phase, summary: Summary) -> None:
    """Keeps a refusal, or forgets the last one. A failure to do so must not hide the verdict."""
    with suppress(CadenceError, OSError):
        _path(project).unlink(missing_ok=True)
        if objections := tuple(_objection(gate, summary) for gate in summary.refusals):
            base = summary.report.base
            refusal = Refusal(base, _tree_digest(project, phase, base), objections)
            write_text(_path(project), dump_refusal(refusal))


def standing_objections(project: Project, phase: Phase) -> tuple[Objection, ...]:
    """What settle last refused, if it judged this very tree.

    A note that is missing or damaged gives none, since settling again finds the same.
    """
    path = _path(project)
    with suppress(CadenceError):
        refusal = parse_refusal(read_text(path), shown(path))
        if refusal.tree == _tree_digest(project, phase, refusal.base):
            return refusal.objections
    return ()


def _path(project: Project) -> Path:
    return project.local / "last-refusal.json"


def _objection(gate: GateResult, summary: Summary) -> Objection:
    first, *others = gate.problems
    subject = first.message.partition(" ")[0]
    is_criterion = any(proof.criterion.id == subject for proof in summary.report.criteria)
    return Objection(gate.gate, first, len(others), subject if is_criterion else "")


def _tree_digest(project: Project, phase: Phase, base: str) -> str:
    """Of our own files, only the settings and this phase's count: a handoff mends nothing."""
    top, home = git.top_level(project.root), project.home.resolve()
    work = Watch(top, lambda path: (top / path).is_relative_to(home)).differences_from(base)
    ours = [project.home / "config.toml", *sorted(phase.draft_path.parent.glob(f"{phase.id}-*"))]
    plan = [(path.name, read_blob(path)) for path in ours]
    return hashlib.sha256(ascii([sorted(work.items()), plan]).encode()).hexdigest()
