"""Approved DRAFTs that have no SUMMARY. A branch may not bring one, work on one, or drop one."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.engine.recheck.history import History
from cadence.formats.text.globs import matches_any
from cadence.model.proof import Problem
from cadence.model.recheck import PhaseResult
from cadence.workspace.project import Phase, Project

_CONTRACT = "CONTRACT.json"


def unsettled(project: Project, history: History) -> Iterator[PhaseResult]:
    """A result for each such DRAFT, here or on the base, of which there is something to say."""
    contracts = set(project.home.glob(f"phases/*/*-{_CONTRACT}"))
    for touched in history.paths:  # These include the files that the branch deleted.
        if touched.endswith(f"-{_CONTRACT}"):
            contracts.add(project.root / touched)
    for path in sorted(contracts):
        phase = project.phase(path.parent.name, path.name.removesuffix(f"-{_CONTRACT}"))
        if phase.file("SUMMARY.json").exists() or history.old_text_of(phase, "SUMMARY.json"):
            continue
        if result := _result(phase, history):
            yield result


def _result(phase: Phase, history: History) -> PhaseResult | None:
    """A failure if the branch worked on the phase or deleted it, and otherwise at most a warning."""
    draft = history.path_of(phase, "DRAFT.md")
    blank = PhaseResult(phase.name, phase.id, draft, draft)
    prefix = history.path_of(phase, "")
    is_touched = any(path.startswith(prefix) for path in history.paths)
    if phase.file("ABANDONED.md").exists() and not phase.draft_path.exists():
        warning = f"{phase.id} was abandoned. Whatever was built for it is not checked."
        return replace(blank, warnings=(warning,)) if is_touched else None
    abandon = f"`cadence draft abandon {phase.arguments} --reason TEXT`"
    contract = phase.contract()
    if not (contract and phase.draft_path.exists()):
        was_approved = history.old_contract(phase) is not None
        is_deleted = is_touched and (contract or (was_approved and not history.has_moved(phase)))
        if not is_deleted:
            return None
        step = f"Restore its files from git. Then settle it, or close it with {abandon}."
        problem = Problem(f"{phase.id} was approved, and its files were deleted.", step)
        return replace(blank, problems=(problem,))
    if is_touched or any(matches_any(path, list(contract.files)) for path in history.change.files):
        step = f"Build it, run `cadence settle`, and commit the result. Or close it with {abandon}."
        problem = Problem(f"{phase.id} was approved, and never settled.", step)
        return replace(blank, problems=(problem,))
    warning = f"{phase.id} is approved and still open, so it is not checked."
    return replace(blank, warnings=(warning,))
