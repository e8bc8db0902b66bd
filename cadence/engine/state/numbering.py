"""Ids for new phases: which are taken, here and where this branch will be merged."""

import os
import re
from collections.abc import Iterator

from cadence.base.roots import HOME
from cadence.engine.state.phases import draft_id, next_number
from cadence.errors import CadenceError, UsageError
from cadence.workspace.project import Phase, Project, shown
from cadence.workspace.repository import git


def name_for(project: Project, title: str) -> str:
    """The next free number, and the title's words."""
    if not (slug := "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].rstrip("-")):
        raise UsageError("The phase has no name.", "Give PHASE and NUM, or --title.")
    return f"{next_number(project, dict(_elsewhere(project)))}-{slug}"


def claim(project: Project, name: str, number: str, suffix: str) -> Phase:
    """The place for a new DRAFT or SPEC."""
    phase = project.phase(name, draft_id(name, number))
    for path in project.home.glob(f"phases/*/{phase.id}-*.md"):
        # A DRAFT may join its own SPEC.
        if path != phase.file("SPEC.md") or suffix == "SPEC.md":
            step = "Edit that one, or choose another number."
            raise CadenceError(f"{shown(path)} already has the id {phase.id}.", step)
    return phase


def default_title(phase: Phase) -> str:
    return phase.name.partition("-")[2].replace("-", " ").capitalize()


def collisions(project: Project, phase: Phase) -> list[str]:
    """Such phases merge cleanly, but a link such as `01-01/AC-1` could then mean either."""
    number = phase.id.partition("-")[0].lstrip("0")
    return [
        f"{where} has the phase {name}, with the same number."
        for name, where in dict(_elsewhere(project)).items()
        if re.match(rf"[Pp]?0*{number}(?![0-9])", name)
        and not (phase.draft_path.parents[1] / name).exists()
    ]


def _elsewhere(project: Project) -> Iterator[tuple[str, str]]:
    for ref in git.default_branches(project.root):
        listing = git.ask(project.root, "ls-tree", "-z", "--name-only", ref, f"{HOME}/phases/")
        branch = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
        yield from ((os.path.basename(row), branch) for row in (listing or "").split("\0") if row)
    inner = git.ask(project.root, "rev-parse", "--show-prefix") or ""
    for top in git.worktrees(project.root):
        yield from ((name, f"The worktree {top}") for name in Project(top / inner).folders())
