"""Doctor's checks of our own files. A damaged one is set aside, never overwritten."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cadence.base.roots import HOME
from cadence.engine.planning import recommendations
from cadence.engine.setup import trust
from cadence.engine.setup.init import IGNORED
from cadence.engine.state.status import status
from cadence.errors import FormatError
from cadence.formats.text.versioned_json import timestamp
from cadence.model.finding import Finding
from cadence.planning import ledger, merging
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Phase, Project, shown
from cadence.workspace.repository import git

_FIX = "Run `cadence doctor --fix`."
_LOCAL = (f"{HOME}/state.json", f"{HOME}/mcp-trust.json", f"{HOME}/local/")


def ignored(project: Project) -> Iterator[Finding]:
    tracked = git.names(project.root, "ls-files", "-z", "--", *_LOCAL)
    unignored = [
        name
        for name in _LOCAL
        if git.ask(project.root, "check-ignore", "-q", "--no-index", name) is None
    ]
    if unignored:
        message = f"git does not ignore {', '.join(unignored)}."
        yield Finding("warning", message, _FIX, partial(_ignore, project))
    if tracked:
        message = f"{tracked[0]} belongs to one checkout, and is in git."
        step = f"Run `git rm -r --cached {shlex.quote(tracked[0])}`, and commit."
        yield Finding("warning", message, step)
    if not (unignored or tracked):
        yield Finding("ok", "git ignores what belongs to this checkout.")


def _ignore(project: Project) -> str:
    path = project.home / ".gitignore"
    lines = read_text(path).splitlines() if path.exists() else []
    missing = [line for line in IGNORED.splitlines() if line not in lines]
    write_text(path, "\n".join([*lines, *missing, ""]))
    return f"Completed {shown(path)}."


def state(project: Project) -> Iterator[Finding]:
    try:
        project.chosen()
    except FormatError as error:
        yield Finding("failed", error.message, _FIX, partial(_rebuild_state, project))
        return
    found = status(project)
    if found.phase and found.position != "SPEC":
        found.phase.progress()
    if found.position != "IDLE" and not found.phase:
        fix = partial(_rebuild_state, project) if _being_built(project) else None
        yield Finding("warning", found.reason, _FIX if fix else f"Run `{found.command}`.", fix)
    elif found.moves[0].name.endswith("-check"):
        yield Finding("failed" if found.position == "BUILD" else "warning", found.reason)
    else:
        yield Finding("ok", f"{found.position} {found.phase.id if found.phase else ''}".strip())


def _being_built(project: Project) -> Phase | None:
    """The one open DRAFT that is approved, or else the one that was approved on this branch."""
    contracts = {e: each for e in project.unsettled() if e.is_open and (each := e.contract())}
    branch = git.branch(project.root)
    ours = [phase for phase, each in contracts.items() if each.branch == branch] or list(contracts)
    return ours[0] if len(ours) == 1 else None


def _rebuild_state(project: Project) -> str:
    with project.lock():
        phase, kept = _being_built(project), _set_aside(project, project.home / "state.json")
        project.choose(phase, "BUILD" if phase else "IDLE")
    return f"Rebuilt state.json from the committed files. {kept}".strip()


def _set_aside(project: Project, path: Path) -> str:
    if not path.exists():
        return ""
    project.local.mkdir(exist_ok=True)
    kept = path.rename(project.local / f"{path.name}.{timestamp().replace(':', '')}.damaged")
    return f"The old {path.name} is kept as {shown(kept)}."


def ledgers(project: Project) -> Iterator[Finding]:
    if names := merging.conflicted(project):
        message = f"There is a merge conflict in {', '.join(names)}."
        yield Finding("failed", message, _FIX, partial(_join, project))
        return
    book = ledger.read(project)
    if behind := recommendations.overtaken(project, book):
        message = f"The phase of {', '.join(each.id for each in behind)} is settled."
        yield Finding("warning", message, _FIX, partial(_move_on, project))
    else:
        counts = len(book.recommendations), len(book.milestones)
        yield Finding("ok", "Recommendations: {}. Milestones: {}.".format(*counts))


def _join(project: Project) -> str:
    renamed = "".join(f" The incoming {a} is now {b}." for a, b in merging.resolve(project).items())
    return f"Joined both sides' entries.{renamed} Now `git add {HOME}/intelligence`."


def _move_on(project: Project) -> str:
    return " ".join(f"{each.id} is {each.status}." for each in recommendations.move_on(project))


def grants(project: Project) -> Iterator[Finding]:
    try:
        held = trust.grants(project)
    except FormatError as error:
        fix = partial(_set_aside, project, trust.grants_path(project))
        yield Finding("failed", error.message, error.next_step, fix)
    else:
        yield Finding("ok", f"Stored: {len(held)}. `cadence mcp trust list` says which hold.")
