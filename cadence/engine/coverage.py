"""`cadence verify coverage`: how far each criterion of the active DRAFT is proven."""

from dataclasses import dataclass, replace
from pathlib import Path

from cadence.engine.phases import active_phase
from cadence.engine.proving import base_of, judge_draft, project_lab, remember
from cadence.engine.shards import merge_shards
from cadence.errors import UsageError
from cadence.evidence.change import Change
from cadence.evidence.outcomes import Scope
from cadence.evidence.plans import plan_for
from cadence.formats.config import nearest
from cadence.formats.ids import criterion_id
from cadence.model.draft import Draft
from cadence.model.proof import Report
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project


@dataclass(frozen=True)
class Verified:
    report: Report
    ok: bool


def criterion_named(draft: Draft, name: str) -> str:
    known = [each.id for each in draft.criteria]
    found = criterion_id(name.removeprefix(f"{draft.id}/")) or name
    if found not in known:
        step = f"Did you mean {nearest(found, known)}?"
        raise UsageError(f"{draft.id} has no criterion `{name}`.", step)
    return found


def verify_coverage(
    project: Project,
    full: bool = False,
    only: str | None = None,
    base_ref: str | None = None,
    progress: Progress = silent,
    shards: Path | None = None,
) -> Verified:
    """`only` names the one criterion to report."""
    phase = active_phase(project)
    draft = phase.draft()
    wanted = criterion_named(draft, only) if only else None
    merged = merge_shards(project, shards) if shards else None
    change = Change(project, base_of(project, phase, base_ref), merged.paths if merged else ())
    with project_lab(project, change, plan_for(change, draft), progress, full) as lab:
        if merged:
            record = merged.record_of(draft.id, change.base)
        else:
            lab.runner.announce("Running the linked tests")
            record = lab.runner.pytest({**lab.plan, "only": True}).record
        report = judge_draft(project, draft, record, Scope(), lab)
    remember(project, report, report.meets(project.config.floor))
    if wanted:
        chosen = tuple(each for each in report.criteria if each.criterion.id == wanted)
        report = replace(report, criteria=chosen)
    return Verified(report, report.meets(project.config.floor))
