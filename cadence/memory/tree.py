"""The content of a checkout when something was observed, and how today's differs from it."""

from __future__ import annotations

import os
from hashlib import sha256

from cadence.memory.repository import Repository, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Tree

UNKNOWN = "other files"
"""Stands for changed files that cannot be named."""

# Tools write here while they run, whether or not the project ignores these folders.
_NOISE = frozenset(
    (".cadence", ".claude", ".codex", ".memory", "__pycache__", "node_modules", ".coverage")
)
_MOST_DIRTY = 200
_MOST_BYTES = 1_000_000
_MOST_COMMITS = 500
_MOST_DIFFS = 5


def digest_of(path: str) -> str:
    """Empty if there is no such file."""
    try:
        if not os.path.isfile(path):
            return _stamp(path) if os.path.isdir(path) else ""
        with open(path, "rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError:
        return _stamp(path)
    return _stamp(path) if len(content) > _MOST_BYTES else sha256(content).hexdigest()[:16]


def digests(repository: Repository, names: list[str]) -> dict[str, str]:
    return {name: digest_of(repository.path(name)) for name in names}


def measure(repository: Repository) -> Tree:
    flags = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "-z")
    head, names = "", []
    for row in (repository.git("status", *flags) or "").split("\0"):
        if row.startswith("# branch.oid ") and not row.endswith("(initial)"):
            head = row.rpartition(" ")[2]
        elif fields := {"1": 8, "u": 10, "?": 1}.get(row[:1]):
            names.append(row.split(" ", fields)[-1])
    names = [name for name in names if _is_work(name)]
    dirty = digests(repository, names[:_MOST_DIRTY])
    if rest := names[_MOST_DIRTY:]:
        dirty[UNKNOWN] = digest(str([_stamp(repository.path(name)) for name in rest]))[:16]
    return {"head": head, "dirty": dirty}


def fingerprint(tree: Tree) -> str:
    return digest(ascii([tree["head"], sorted(tree["dirty"].items())]))[:16]


class Present:
    """The checkout as it is. However much is remembered, it asks git a few questions at most."""

    def __init__(self, repository: Repository, most_diffs: int = _MOST_DIFFS) -> None:
        self.repository = repository
        self.tree = measure(repository)
        self._most_diffs = most_diffs
        self._diffs: dict[tuple[str, str], set[str] | None] = {}
        self._ages: dict[str, int] | None = None
        self._digests = dict(self.tree["dirty"])

    def differing(self, files: dict[str, str]) -> list[str]:
        for name in files.keys() - self._digests.keys():
            self._digests[name] = digest_of(self.repository.path(name))
        return [name for name, then in files.items() if self._digests[name] != then]

    def changed_since(self, then: Tree) -> list[str]:
        committed = self._between(then["head"], self.tree["head"])
        if committed is None:
            return self.differing(then["dirty"]) or [UNKNOWN]
        others = (committed | self.tree["dirty"].keys()) - then["dirty"].keys()
        return sorted([*self.differing(then["dirty"]), *others])

    def continues(self, earlier: Tree, later: Tree) -> bool:
        """Whether the later tree grew from the earlier one, uncommitted work included."""
        if earlier["head"] != later["head"] and self._age(earlier) <= max(self._age(later), -1):
            return False
        if not (missing := earlier["dirty"].keys() - later["dirty"].keys()):
            return True
        return missing <= (self._between(earlier["head"], later["head"]) or set())

    def _age(self, tree: Tree) -> int:
        """How many commits back its head lies, or -1 if that is not in our history."""
        if self._ages is None:
            commits = self.repository.git("rev-list", f"-{_MOST_COMMITS}", "HEAD", "--") or ""
            self._ages = {commit: age for age, commit in enumerate(commits.split())}
        return self._ages.get(tree["head"], -1)

    def _between(self, older: str, newer: str) -> set[str] | None:
        if older == newer:
            return set()
        if (older, newer) not in self._diffs and len(self._diffs) < self._most_diffs:
            # Before the first commit, everything that a commit holds is new.
            command = ("diff-tree", older) if older else ("ls-tree",)
            names = self.repository.git(
                command[0], "-r", "-z", "--name-only", *command[1:], newer, "--"
            )
            found = None if names is None else set(filter(_is_work, names.split("\0")))
            self._diffs[older, newer] = found
        return self._diffs.get((older, newer))


def _is_work(name: str) -> bool:
    return bool(name) and _NOISE.isdisjoint(name.split("/"))


def _stamp(path: str) -> str:
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_size}@{stat.st_mtime_ns}"
