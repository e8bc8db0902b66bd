"""Starting, checking and approving a DRAFT."""

from dataclasses import dataclass, replace
from pathlib import Path

from cadence.engine.phases import active_phase, draft_id, named_phase, now
from cadence.errors import CadenceError, UsageError
from cadence.evidence.change import Change
from cadence.evidence.terms import differences, terms_of, uncommitted_tests
from cadence.formats.contract import dump_contract
from cadence.formats.templates import render_draft
from cadence.model.draft import Draft, Tier
from cadence.model.loop import Contract, Difference
from cadence.workspace import base, git
from cadence.workspace.files import write_text
from cadence.workspace.project import Phase, Project, find_project, shown


@dataclass(frozen=True)
class Checked:
    path: Path
    draft: Draft


@dataclass(frozen=True)
class Approved:
    draft: Draft
    contract: Contract
    is_first: bool
    differences: tuple[Difference, ...]


def new_draft(
    project: Project,
    phase: str,
    number: str,
    title: str = "",
    tier: Tier = "standard",
    template: str | None = None,
) -> Phase:
    created = project.phase(phase, draft_id(phase, number))
    with project.lock():
        for other in project.phases():
            if other.id == created.id:
                raise CadenceError(
                    f"{shown(other.draft_path)} already has the id {other.id}.",
                    "Edit that one, or choose another number.",
                )
        building = project.chosen()
        title = title or phase.partition("-")[2].replace("-", " ").capitalize()
        text = render_draft(
            draft_id=created.id, phase=phase, title=title, tier=tier, template=template
        )
        write_text(created.draft_path, text)
        # Planning ahead must not take the place of work that is being built.
        if not (building and building.is_open and building.file("CONTRACT.json").exists()):
            project.choose(created, "DRAFT")
    return created


def phase_at(path: Path) -> Phase:
    if not path.is_file():
        raise UsageError(f"{path} is not a file.", "Give the path of a DRAFT.")
    return Phase(path.absolute())


def check_draft(start: Path, path: Path | None = None) -> Checked:
    phase = phase_at(path) if path else active_phase(find_project(start))
    return Checked(phase.draft_path, phase.draft())


def approve(
    project: Project,
    name: str | None = None,
    number: str | None = None,
    base_ref: str | None = None,
    terminal: bool = False,
) -> Approved:
    with project.lock():
        phase = named_phase(project, name, number)
        if not phase.is_open:
            raise CadenceError(f"{phase.id} is settled already.", "Start a new DRAFT.")
        draft, first = phase.draft(), phase.contract()
        contract = _frozen(project, draft, base_ref, terminal)
        changes: tuple[Difference, ...] = ()
        if first:
            changes = _amended(first, contract, moves_base=base_ref is not None)
            contract = replace(
                first.amended(now(), terminal, changes),
                base=contract.base if base_ref else first.base,
                terms=contract.terms,
                files=contract.files,
                hooks=contract.hooks,
            )
        write_text(phase.file("CONTRACT.json"), dump_contract(contract))
        project.choose(phase, "BUILD")
    return Approved(draft, contract, first is None, changes)


def _frozen(project: Project, draft: Draft, base_ref: str | None, terminal: bool) -> Contract:
    commit = base.named(project.root, base_ref) if base_ref else base.head(project.root)
    hooks = draft.front.get("hooks")
    return Contract(
        draft=draft.id,
        base=commit,
        branch=git.branch(project.root),
        approved_at=now(),
        terminal=terminal,
        terms=terms_of(project, draft),
        files=tuple(dict.fromkeys(path for task in draft.tasks for path in task.files)),
        hooks=tuple(hooks) if isinstance(hooks, list) else (),
        uncommitted_tests=uncommitted_tests(Change(project, commit)),
    )


def _amended(old: Contract, new: Contract, moves_base: bool) -> tuple[Difference, ...]:
    others = [Difference("files", ", ".join(sorted(old.files)), ", ".join(sorted(new.files)))]
    others += [Difference("base", old.base, new.base)] if moves_base else []
    return (*differences(old.terms, new.terms), *(d for d in others if d.before != d.after))
