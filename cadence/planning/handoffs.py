"""Finding handoffs, and what has changed since one was written."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.base.roots import HOME
from cadence.base.secret_files import WITHHELD, with_secrets_withheld
from cadence.errors import FormatError
from cadence.formats.state.handoff import parse_handoff
from cadence.model.planning.handoff import Facts, Handoff
from cadence.workspace.files import read_text
from cadence.workspace.project import Project, shown
from cadence.workspace.repository import git

_MOST_NAMED = 8
_BOOKKEEPING = (f"{HOME}/handoff/", f"{HOME}/local/")


@dataclass(frozen=True)
class Found:
    path: Path
    project: Project
    """The checkout that holds it."""
    handoff: Handoff


def load(path: Path, project: Project) -> Found:
    return Found(path, project, parse_handoff(read_text(path), shown(path)))


def search(project: Project, everywhere: bool) -> tuple[list[Found], list[FormatError]]:
    """The handoffs, freshest first, and the files that could not be read as one."""
    found: dict[str, Found] = {}
    damaged = []
    for checkout in [project, *(_other_checkouts(project) if everywhere else ())]:
        for path in sorted((checkout.home / "handoff").glob("SESSION-*.md")):
            try:
                each = load(path, checkout)
            except FormatError as error:
                damaged.append(error)
                continue
            # A committed handoff is in every worktree; ours is the copy that counts.
            found.setdefault(each.handoff.text, each)
    ordered = sorted(found.values(), key=lambda each: each.handoff.generated_at, reverse=True)
    return ordered, damaged


def _other_checkouts(project: Project) -> Iterator[Project]:
    trees = git.worktrees(project.root)
    if len(trees) > 1:
        top = git.top_level(project.root)
        inside = project.root.resolve().relative_to(top)
        yield from (Project(tree / inside) for tree in trees if tree != top)


def with_git(facts: Facts, root: Path) -> Facts:
    """The facts and what git knows. Nothing is fetched, so the remote is as it was last seen."""
    head = git.commit_of(root, "HEAD")
    if not head:
        return facts
    counts = git.ask(root, "rev-list", "--left-right", "--count", "HEAD...@{upstream}")
    ahead, behind = map(int, counts.split()) if counts else (None, None)
    uncommitted = _digests_since(root, head)
    return replace(
        facts,
        branch=git.branch(root),
        head=head,
        dirty=bool(uncommitted),
        ahead=ahead,
        behind=behind,
        uncommitted=with_secrets_withheld(uncommitted),
    )


def changes(then: Facts, now: Facts, root: Path) -> list[str]:
    found = []
    for noun, before, after in (
        ("The loop's position", then.position, now.position),
        ("The active DRAFT", then.draft, now.draft),
        ("The branch", then.branch, now.branch if then.head else ""),
    ):
        if before != after:
            found.append(f"{noun} was {before or 'none'}, and is {after or 'none'}.")
    if then.draft == now.draft:
        found += _moves(then.tasks, now.tasks) + _moves(then.verdicts, now.verdicts)
    if now.behind and now.behind != then.behind:
        found.append(f"The branch is {now.behind} behind its upstream, as last fetched.")
    return found + _git_changes(then, root)


def _moves(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    moved = defaultdict(list)
    for name, old in before.items():
        if after.get(name, old) != old:
            moved[old, after[name]].append(name)
    return [f"{_listed(names)} went from {old} to {new}." for (old, new), names in moved.items()]


def _git_changes(then: Facts, root: Path) -> list[str]:
    if not then.head:
        return ["Commits and files were not compared: the handoff names no commit."]
    if not (head := git.commit_of(root, then.head)):
        return [f"Commits and files were not compared: {then.head[:12]} is not in this repository."]
    found = []
    if not git.is_ancestor(root, head, "HEAD"):
        found.append(f"HEAD no longer descends from {head[:12]}, the handoff's commit.")
    if commits := git.ask(
        root, "log", "--no-show-signature", "--format=%h %s", f"{head}..HEAD", "--"
    ):
        found.append(f"New commits: {_listed(commits.splitlines(), '; ')}.")
    before, after = then.uncommitted or {}, _digests_since(root, head)
    withheld = {path for path in after if before.get(path) == WITHHELD and after[path]}
    if paths := {path for path, _ in before.items() ^ after.items()} - withheld:
        is_exact = then.uncommitted is not None or not then.dirty
        lead = "Changed files" if is_exact else "Files that differ from the handoff's commit"
        found.append(f"{lead}: {listed_paths(paths)}.")
    if withheld:
        found.append(f"Not compared, as they hold secrets: {listed_paths(withheld)}.")
    return found


def listed_paths(paths: Iterable[str]) -> str:
    """The user's files come before ours."""
    return _listed(sorted(paths, key=lambda path: (path.startswith(f"{HOME}/"), path)))


def _listed(items: list[str], separator: str = ", ") -> str:
    more = f", and {len(items) - _MOST_NAMED} more" if items[_MOST_NAMED:] else ""
    return separator.join(items[:_MOST_NAMED]) + more


def _digests_since(root: Path, commit: str) -> dict[str, str]:
    """A digest of each file that differs from the commit."""
    paths = [path for path in git.touched_since(root, commit) if not path.startswith(_BOOKKEEPING)]
    old = git.contents_at(root, commit, paths)
    digests = {path: _digest(_content(root / path)) for path in paths}
    return {path: each for path, each in digests.items() if each != _digest(old.get(path))}


def _content(path: Path) -> bytes | None:
    if path.is_symlink():
        return os.fsencode(path.readlink())
    return path.read_bytes() if path.is_file() else None


def _digest(content: bytes | None) -> str:
    if content is None:
        return ""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:12]
