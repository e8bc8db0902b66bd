"""Which of a project's files a rule such as "DO NOT edit `api/`" is about."""

from collections.abc import Iterable
from pathlib import Path

from cadence.evidence.change.roles import FileRoles
from cadence.formats.plans.boundaries import bare_names, forbidden_paths
from cadence.workspace.project import Project
from cadence.workspace.repository import git


def off_limits(root: Path, texts: Iterable[str], base: str = "HEAD") -> list[str]:
    """Patterns for `globs.matches`.

    A bare name means what its author saw under that name: `api/`, or else `src/api/`, and not
    `tests/api/` as well. The base is asked, so that the work cannot move the boundary.
    """
    texts = list(texts)
    patterns, names = forbidden_paths(texts), bare_names(texts)
    if not names:
        return patterns
    # A rebase may have taken the base away, and a new repository has no commit.
    commit = git.commit_of(root, base) or git.commit_of(root, "HEAD")
    if not commit:
        return patterns
    files = git.names(root, "ls-tree", "-rz", "--name-only", commit)
    roles = FileRoles(Project(root))
    found = []
    for pattern in patterns:
        places = _places(names[pattern], files, roles) if pattern in names else []
        found += places or [pattern]
    return found


def _places(name: str, files: list[str], roles: FileRoles) -> list[str]:
    """The file or folder of that name at the top, or else each one outside the tests."""
    places = set()
    for path in files:
        parts = path.split("/") if name in path else []  # Most paths need no splitting.
        if name not in parts:
            continue
        if parts[0] == name:
            return [name]
        if roles.role(path) != "test":
            places.add("/".join(parts[: parts.index(name) + 1]))
    return sorted(places)
