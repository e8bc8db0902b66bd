"""Finding the DRAFT that a command means."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import cast, get_args

from cadence.engine.state.typescript import was_begun_elsewhere
from cadence.errors import CadenceError, FormatError, NoDraftError, UsageError
from cadence.formats.text.diagnostics import nearest
from cadence.model.config import Profile
from cadence.model.draft import Draft, Note
from cadence.model.loop import STUCK, Position, TaskProgress
from cadence.model.spec import Spec
from cadence.workspace.files import read_text
from cadence.workspace.project import Phase, Project, shown
from cadence.workspace.repository import base

NEW_DRAFT = "Start one with `cadence draft new 01-my-phase 01`."
LAST_REPORT = "last-report.json"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def draft_id(phase: str, number: str) -> str:
    """`01-02` for the phase `01-slug` or `P1`, and the number `2`."""
    found = re.fullmatch(r"[Pp]?([0-9]{1,9})(?:[-_.](?:\w[\w.-]{0,99})?)?", phase)
    if not found:
        raise UsageError(
            f"`{phase}` cannot name a phase.", "Use a number and a few words: `01-login` or `P03`."
        )
    if not re.fullmatch("[0-9]{1,9}", number):
        raise UsageError(f"`{number}` cannot number a DRAFT.", "Use a number, such as `01`.")
    return f"{int(found[1]):02}-{int(number):02}"


def next_number(project: Project, elsewhere: Collection[str] = ()) -> str:
    """A folder with no document in it, as a failed write may leave, takes no number."""
    found = (re.match("[Pp]?([0-9]{1,9}).*", name) for name in (*project.folders(), *elsewhere))
    for number, name in sorted(((int(each[1]), each[0]) for each in found if each), reverse=True):
        if name in elsewhere or any((project.home / "phases" / name).glob("*.md")):
            return f"{number + 1:02}"
    return "01"


def open_phases(project: Project) -> list[Phase]:
    """The chosen DRAFT. A fresh clone or worktree has none, and gets those that are not settled."""
    if (chosen := project.chosen()) and chosen.is_open:
        return [chosen]
    if chosen:
        _complete_settle(chosen)
    unsettled = [each for each in project.unsettled() if each.is_open]
    return [each for each in unsettled if each.file("CONTRACT.json").exists()] or unsettled


def open_specs(project: Project, only_chosen: bool = False) -> list[Phase]:
    """SPECs that have no DRAFT yet."""
    if only_chosen and (chosen := project.chosen()) and chosen.awaits_draft:
        return [chosen]
    return [each for each in project.unsettled() if each.awaits_draft]


def spec_at(path: Path) -> Spec:
    """Our approval leaves a digest. Only the TypeScript tool's is the bare word."""
    from cadence.formats.plans.spec import parse_spec

    spec = parse_spec(read_text(path), shown(path))
    is_theirs = (path.parent.parent.parent / "config.json").exists()
    if spec.status != "APPROVED" or "digest" in spec.plan.front or is_theirs:
        return spec
    note = Note(1, "A typed `status: APPROVED` is no approval. Run `cadence spec approve`.")
    return replace(spec, status="PENDING", plan=replace(spec.plan, notes=(note, *spec.plan.notes)))


def staged_page(phase: Phase) -> Path:
    """Where the SUMMARY's page waits, out of git's sight, until the JSON is stored."""
    return phase.draft_path.with_name(f".{phase.id}-SUMMARY.md.tmp")


def _complete_settle(phase: Phase) -> None:
    """A settle that was killed between its two files has only this left to do."""
    if phase.settled() and not phase.file("SUMMARY.md").exists():
        with suppress(OSError):
            staged_page(phase).replace(phase.file("SUMMARY.md"))


def still_open(phase: Phase) -> None:
    if not phase.is_open:
        how = "settled already" if phase.settled() else "abandoned"
        raise CadenceError(f"{phase.id} is {how}.", "Start a new DRAFT.")


def activate(project: Project, phase: Phase, position: Position) -> None:
    """Planning ahead must not take the place of work that is being built."""
    building = project.chosen()
    if not (building and building.is_open and _is_begun(project, building)):
        project.choose(phase, position)


def _is_begun(project: Project, phase: Phase) -> bool:
    return phase.file("CONTRACT.json").exists() or was_begun_elsewhere(project, phase)


def release(project: Project, phase: Phase) -> None:
    """After a phase is closed. A state that still names it does no harm, so this cannot fail."""
    with suppress(CadenceError):
        if project.chosen() in (phase, None):
            project.choose(None, "IDLE")


def tasks_of(phase: Phase, draft: Draft) -> dict[str, TaskProgress]:
    """Every task of the DRAFT, in its order. While the whole DRAFT is stuck, its id comes first."""
    stored = phase.progress()
    whole = stored.get(phase.id)
    stuck = {phase.id: whole} if whole and whole.status in STUCK else {}
    return stuck | {task.id: stored.get(task.id, TaskProgress()) for task in draft.tasks}


def profile_of(project: Project, phase: Phase, draft: Draft) -> Profile:
    """A DRAFT may ask for more than its project does, and never for less."""
    typed = str(draft.front.get("profile") or project.config.profile).strip().lower()
    if typed not in get_args(Profile):
        step = f"Use one of: {', '.join(get_args(Profile))}."
        raise FormatError(shown(phase.draft_path), None, f"unknown profile `{typed}`", step)
    return max(cast(Profile, typed), project.config.profile, key=get_args(Profile).index)


def active_phase(project: Project) -> Phase:
    found = open_phases(project)
    if len(found) == 1:
        return found[0]
    if not found:
        step = NEW_DRAFT if project.home.is_dir() else f"Run `cadence init`. {NEW_DRAFT}"
        raise NoDraftError("No DRAFT is open.", step)
    names = ", ".join(each.arguments for each in found[:10])
    raise NoDraftError(
        f"Several DRAFTs are open, and this checkout has chosen none: {names}.",
        "Choose one with `cadence draft approve PHASE NUM`.",
    )


def matching(phases: Iterable[Phase], name: str, number: str | None) -> list[Phase]:
    """By folder, by the folder's number, or by id. Without a number, all of the folder's."""
    every = list(phases)
    found = [each for each in every if name in (each.name, each.id)]
    if not found and re.fullmatch("[Pp]?[0-9]+", name):
        prefix = draft_id(name, "0").removesuffix("00")
        found = [each for each in every if each.id.startswith(prefix)]
    ending = "" if number is None else draft_id("0", number).removeprefix("00")
    return [each for each in found if each.id.endswith(ending)]


def named_phase(project: Project, phase: str | None, number: str | None) -> Phase:
    """With no name, the active one."""
    if phase is None:
        return active_phase(project)
    every = project.phases()
    found = matching(every, phase, number)
    found = [each for each in found if each.is_open] or found
    if len(found) == 1:
        return found[0]
    names = [each.arguments for each in found or every]
    asked = f"{phase} {number or ''}".strip()
    step = f"Did you mean `{nearest(asked, names)}`?" if names else NEW_DRAFT
    raise UsageError(f"`{asked}` names {'several DRAFTs' if found else 'no DRAFT'}.", step)


def base_of(project: Project, phase: Phase, ref: str | None) -> str:
    if ref:
        return base.named(project.root, ref)
    if contract := phase.contract():
        return base.after_approval(project.root, contract, phase.file("CONTRACT.json"))
    return base.before_approval(project.root)


def phase_at(path: Path) -> Phase:
    if not path.is_file():
        raise UsageError(f"{path} is not a file.", "Give the path of a DRAFT.")
    return Phase(path.absolute())
