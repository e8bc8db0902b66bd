"""Finding the DRAFT that a command means."""

import re
from datetime import UTC, datetime

from cadence.errors import NoDraftError, UsageError
from cadence.formats.config import nearest
from cadence.workspace.project import Phase, Project

NEW_DRAFT = "Start one with `cadence draft new 01-my-phase 01`."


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


def open_phases(project: Project) -> list[Phase]:
    """The chosen DRAFT. A fresh clone or worktree has none, and gets those that are not settled."""
    if (chosen := project.chosen()) and chosen.is_open:
        return [chosen]
    unsettled = [each for each in project.phases() if each.is_open]
    return [each for each in unsettled if each.file("CONTRACT.json").exists()] or unsettled


def active_phase(project: Project) -> Phase:
    found = open_phases(project)
    if len(found) == 1:
        return found[0]
    if not found:
        step = NEW_DRAFT if project.home.is_dir() else f"Run `cadence init`. {NEW_DRAFT}"
        raise NoDraftError("No DRAFT is open.", step)
    names = ", ".join(f"{each.name} {each.id.rpartition('-')[2]}" for each in found[:10])
    raise NoDraftError(
        f"Several DRAFTs are open, and this checkout has chosen none: {names}.",
        "Choose one with `cadence draft approve PHASE NUM`.",
    )


def named_phase(project: Project, phase: str | None, number: str | None) -> Phase:
    """By its folder or just that folder's number. With no name, the active one."""
    if phase is None:
        return active_phase(project)
    every = project.phases()
    found = [each for each in every if each.name == phase]
    if not found:
        prefix = draft_id(phase, "0").removesuffix("00")
        is_bare = re.fullmatch("[Pp]?[0-9]+", phase)
        found = [each for each in every if is_bare and each.id.startswith(prefix)]
        found = found or [each for each in every if each.id == phase]
    if number is not None:
        ending = draft_id("0", number).removeprefix("00")
        found = [each for each in found if each.id.endswith(ending)]
    found = [each for each in found if each.is_open] or found
    if len(found) == 1:
        return found[0]
    names = [f"{each.name} {each.id.rpartition('-')[2]}" for each in found or every]
    asked = f"{phase} {number or ''}".strip()
    step = f"Did you mean `{nearest(asked, names)}`?" if names else NEW_DRAFT
    raise UsageError(f"`{asked}` names {'several DRAFTs' if found else 'no DRAFT'}.", step)
