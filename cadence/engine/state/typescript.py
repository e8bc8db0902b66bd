"""Taking over work that the TypeScript tool began. Nothing that it wrote is lost."""

from itertools import count
from typing import Any

from cadence.formats.legacy.typescript import building
from cadence.workspace.files import read_text
from cadence.workspace.project import Phase, Project


def _their_state(project: Project, phase: Phase) -> dict[str, Any]:
    """Empty unless it has this phase in BUILD."""
    state = project.state()
    return state if building(state) == phase.id else {}


def their_name(project: Project) -> str:
    named = project.state().get("project")
    return str(named.get("name") or "") if isinstance(named, dict) else ""


def was_begun_elsewhere(project: Project, phase: Phase) -> bool:
    """Whether it is in BUILD with no contract, which our own approval would have written."""
    if phase.file("CONTRACT.json").exists():
        return False
    progress = phase.file("PROGRESS.json")
    is_theirs = progress.exists() and '"schemaVersion":' not in read_text(progress)
    return is_theirs or phase.file("SUMMARY.json").exists() or bool(_their_state(project, phase))


def first_base(project: Project, phase: Phase) -> str:
    """HEAD. For work that may be committed already, HEAD as it was when the work began."""
    from cadence.workspace.repository import base, git

    root, head = project.root, base.head(project.root)
    if not was_begun_elsewhere(project, phase):
        return head
    if approved := _their_state(project, phase).get("draftReadAt"):
        before = f"--before={approved}"
        if commit := git.ask(root, "rev-list", "-1", "--first-parent", before, head):
            return commit
    log = ("log", "--format=%H", "--diff-filter=A", "--", str(phase.draft_path))
    added = (git.ask(root, *log) or "").split()
    return (added and git.commit_of(root, f"{added[-1]}^")) or base.before_approval(root)


def set_refusal_aside(phase: Phase) -> None:
    """Keep a refused settle's SUMMARY under another name, since ours will need that one."""
    for kind in ("md", "json"):
        if (path := phase.file(f"SUMMARY.{kind}")).exists():
            names = (phase.file(f"refused-{n}-SUMMARY-snapshot.{kind}") for n in count(1))
            path.rename(next(name for name in names if not name.exists()))
