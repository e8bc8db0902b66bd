"""Approved DRAFTs that have no SUMMARY. A branch may not bring one, work on one, or drop one."""

from collections.abc import Iterator

from cadence.engine.recheck.history import History
from cadence.formats.text.globs import matches_any
from cadence.model.proof import Problem
from cadence.model.recheck import PhaseResult
from cadence.workspace.project import Phase, Project

_CONTRACT = "CONTRACT.json"


def unsettled(project: Project, history: History) -> Iterator[PhaseResult]:
    here = [project.root / path for path in history.paths if path.endswith(f"-{_CONTRACT}")]
    for path in sorted({*here, *project.home.glob(f"phases/*/*-{_CONTRACT}")}):
        phase = project.phase(path.parent.name, path.name.removesuffix(f"-{_CONTRACT}"))
        if phase.file("SUMMARY.json").exists() or history.old_text_of(phase, "SUMMARY.json"):
            continue
        problems, warnings = _findings(phase, history)
        if problems or warnings:
            draft = history.path_of(phase, "DRAFT.md")
            yield PhaseResult(phase.name, phase.id, draft, draft, (), problems, warnings)


def _findings(phase: Phase, history: History) -> tuple[tuple[Problem, ...], tuple[str, ...]]:
    prefix = history.path_of(phase, "")
    is_touched = any(path.startswith(prefix) for path in history.paths)
    if phase.file("ABANDONED.md").exists() and not phase.draft_path.exists():
        said = f"{phase.id} was abandoned. Whatever was built for it is not checked."
        return (), ((said,) if is_touched else ())
    abandon = f"`cadence draft abandon {phase.arguments} --reason TEXT`"
    contract = phase.contract()
    if not (contract and phase.draft_path.exists()):
        was_approved = history.old_contract(phase) is not None
        if not is_touched or not (contract or (was_approved and not history.has_moved(phase))):
            return (), ()
        step = f"Restore its files from git. Then settle it, or close it with {abandon}."
        return (Problem(f"{phase.id} was approved, and its files were deleted.", step),), ()
    if is_touched or any(matches_any(path, list(contract.files)) for path in history.change.files):
        step = f"Build it, run `cadence settle`, and commit the result. Or close it with {abandon}."
        return (Problem(f"{phase.id} was approved, and never settled.", step),), ()
    return (), (f"{phase.id} is approved and still open, so it is not checked.",)
