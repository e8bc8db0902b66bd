"""Starting, checking, approving and abandoning a DRAFT."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.base.redact import redacted_sparingly
from cadence.base.secret_files import WITHHELD
from cadence.engine.extensions.gating import keep_results, pass_gates, work_on
from cadence.engine.loop.examples import ExamplesOnBase, examples_on_base, with_examples_checked
from cadence.engine.planning.recommendations import starting_from
from cadence.engine.state.numbering import claim, default_title
from cadence.engine.state.phases import (
    activate,
    active_phase,
    named_phase,
    now,
    phase_at,
    release,
    spec_at,
    still_open,
)
from cadence.engine.state.runners import ProjectRunners
from cadence.engine.state.typescript import first_base, set_refusal_aside
from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.contract import differences, terms_of, uncommitted_tests
from cadence.evidence.links.replaces import check_replaces
from cadence.formats.plans.spec import seeded_draft
from cadence.formats.plans.templates import render_draft
from cadence.formats.state.contract import dump_contract
from cadence.formats.text.escaping import escaped
from cadence.model.confirmation import Confirmation
from cadence.model.draft import Draft, Tier
from cadence.model.loop import Contract, Difference, GateResult, Waiver
from cadence.model.runners import Runners
from cadence.workspace.attributes import mark_generated_files
from cadence.workspace.files import read_text, write_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project, find_project, shown
from cadence.workspace.repository import base, git


@dataclass(frozen=True)
class Checked:
    """A DRAFT that could be read. Its `notes` hold what is doubtful in it."""

    path: Path
    draft: Draft


@dataclass(frozen=True)
class Approved:
    """An approval. If it is not the first, `differences` say how it changed the contract."""

    draft: Draft
    contract: Contract
    is_first: bool
    differences: tuple[Difference, ...]
    runners: Runners
    gates: tuple[GateResult, ...] = ()
    examples: tuple[ExamplesOnBase, ...] = ()


def new_draft(
    project: Project,
    phase: str | None,
    number: str,
    title: str = "",
    tier: Tier = "standard",
    template: str | None = None,
    from_rec: str | None = None,
) -> Phase:
    """An approved SPEC of the same id seeds it."""
    with starting_from(project, from_rec, phase, title) as start, project.lock():
        created, title = claim(project, start.phase, number, "DRAFT.md"), start.title
        head = {"draft_id": created.id, "phase": created.name, "tier": tier}
        if (spec := created.file("SPEC.md")).exists():
            text = seeded_draft(_approved_spec(created), shown(spec), title=title, **head)
        else:
            title, runners = title or default_title(created), ProjectRunners(project).of_project
            text = render_draft(title=title, template=template, runners=runners, **head)
        activate(project, created, "DRAFT")
        write_text(created.draft_path, start.filled(text))
    return created


def _approved_spec(phase: Phase) -> str:
    path = phase.file("SPEC.md")
    if (state := spec_at(path).status) != "APPROVED":
        why = "changed after its approval" if state == "EDITED" else "is not approved"
        raise CadenceError(
            f"{shown(path)} {why}.", f"Run `cadence spec approve {phase.arguments}`."
        )
    return read_text(path)


def check_draft(start: Path, path: Path | None = None) -> Checked:
    phase = phase_at(path) if path else active_phase(find_project(start))
    draft = with_examples_checked(phase, phase.draft())
    if phase.file("IMPORT.json").exists():
        from cadence.engine.loop.import_spec import source_notes

        draft = replace(draft, notes=(*draft.notes, *source_notes(phase, draft)))
    return Checked(phase.draft_path, draft)


def approve(
    project: Project,
    name: str | None = None,
    number: str | None = None,
    base_ref: str | None = None,
    confirmed_by: Confirmation = Confirmation.NOBODY,
    *,
    waivers: Sequence[Waiver] = (),
    progress: Progress = silent,
) -> Approved:
    phase = named_phase(project, name, number)
    still_open(phase)
    draft = with_examples_checked(phase, phase.draft(to_approve=True))
    check_replaces(project, draft)
    terminal = confirmed_by is Confirmation.TERMINAL
    work = work_on(project, phase, draft, waivers, terminal, progress)
    results = pass_gates("approve", work, f"{phase.id} is not approved")
    with project.lock():
        still_open(phase)
        project.chosen()  # A damaged state is named, not overwritten.
        first = phase.contract()
        contract = _frozen(project, phase, draft, base_ref, terminal)
        changes: tuple[Difference, ...] = ()
        if first:
            changes = _amended(first, contract, moves_base=base_ref is not None)
            contract = replace(
                first.amended(now(), confirmed_by, changes),
                base=contract.base if base_ref else first.base,
                head=contract.head if base_ref else first.head,
                terms=contract.terms,
                files=contract.files,
                hooks=contract.hooks,
                version=contract.version,
                values=contract.values,
            )
        keep_results(phase, "approve", results, work)
        set_refusal_aside(phase)
        mark_generated_files(project)
        project.choose(phase, "BUILD")
        write_text(phase.file("CONTRACT.json"), dump_contract(contract))
    examples = examples_on_base(project, phase, draft, contract.base, progress)
    runners = ProjectRunners(project).of_tasks(draft.tasks)
    return Approved(draft, contract, first is None, changes, runners, results, examples)


def would_amend(project: Project, phase: Phase) -> bool:
    """Whether approving it now would change a contract that stands."""
    first = phase.contract() if phase.is_open else None
    if not first:
        return False
    today = _frozen(project, phase, phase.draft(to_approve=True), None, terminal=False)
    return bool(_amended(first, today, moves_base=False))


def abandon(
    project: Project, name: str | None = None, number: str | None = None, reason: str = ""
) -> Path:
    """Close a DRAFT that will not settle. Its text is kept, and its id is never used again."""
    with project.lock():
        phase = named_phase(project, name, number)
        still_open(phase)
        project.chosen()
        kept = phase.file("ABANDONED.md")
        note = f"> Abandoned {now()}. {escaped(redacted_sparingly(reason))}".strip()
        write_text(kept, f"{read_text(phase.draft_path).rstrip()}\n\n{note}\n")
        phase.draft_path.unlink()
        release(project, phase)
    return kept


def _frozen(
    project: Project, phase: Phase, draft: Draft, base_ref: str | None, terminal: bool
) -> Contract:
    commit = base.named(project.root, base_ref) if base_ref else first_base(project, phase)
    head = base.head(project.root)
    earlier = commit != head
    commit = commit if base_ref else _with_settled_work(project, commit)
    hooks = draft.front.get("hooks")
    return Contract(
        draft=draft.id,
        base=commit,
        branch=git.branch(project.root),
        approved_at=now(),
        terminal=terminal,
        terms=terms_of(project, draft),
        files=tuple(dict.fromkeys(path for task in draft.tasks for path in task.files)),
        hooks=tuple(hooks) if isinstance(hooks, list) else (hooks,) if hooks else (),
        uncommitted_tests=uncommitted_tests(Change(project, commit)),
        head=head if earlier else "",
        values={each.id: each.values for each in draft.criteria if each.values},
    )


def _with_settled_work(project: Project, commit: str) -> str:
    """A phase that is settled and not yet committed must not prove the next one."""
    touched = {project.root / path for path in git.touched_since(project.root, commit)}
    theirs: set[tuple[str, str | None]] = set()
    for phase in project.phases():
        if phase.file("SUMMARY.json") not in touched:
            continue
        if settled := phase.settled():
            theirs.update(settled.files.items())
    standing = Change(project, commit).digests().items() if theirs else ()
    # A secret file has no digest to tell by, so it counts as theirs and proves nothing more.
    paths = [path for path, digest in standing if {(path, digest), (path, WITHHELD)} & theirs]
    return base.with_files(project.root, commit, paths) if paths else commit


def _amended(old: Contract, new: Contract, moves_base: bool) -> tuple[Difference, ...]:
    others = [Difference("files", ", ".join(sorted(old.files)), ", ".join(sorted(new.files)))]
    others += [Difference("base", old.base, new.base)] if moves_base else []
    return (
        *differences(old.terms, new.terms),
        *(other for other in others if other.before != other.after),
    )
