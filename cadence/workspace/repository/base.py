"""The commit that work is measured against."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cadence.errors import CadenceError, UsageError
from cadence.model.loop import Contract
from cadence.workspace.repository import git

_DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."
# A fixed author and date, so that the same merge is always the same commit.
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "cadence"), ("EMAIL", "cadence"), ("DATE", "946684800 +0000"))
}


def head(root: Path) -> str:
    git.top_level(root)
    if commit := git.commit_of(root, "HEAD"):
        return commit
    raise CadenceError(
        "The repository has no commit to measure work against.",
        "Commit the project as it was before this work (`git commit --allow-empty` will do).",
    )


def named(root: Path, ref: str) -> str:
    """Where HEAD's history leaves `ref`, so that a branch's newer commits are not ours."""
    current, commit = head(root), git.commit_of(root, ref)
    shallow = git.is_shallow(root)
    if commit is None:
        name = ref.removeprefix("origin/")
        refspec = shlex.quote(f"{name}:refs/remotes/origin/{name}")
        fetch = f"git fetch {'--unshallow ' * shallow}origin {refspec}"
        if git.commit_of(root, f"origin/{ref}"):
            step = f"Use `origin/{ref}` as the base."
        elif (
            name in ("main", "master") and not shallow and (defaults := git.default_branches(root))
        ):
            step = f"Use `{defaults[0].split('/', 2)[2]}`, the default branch here."
        elif shallow and (not name or set(name) & set("~^") or len(name) == 40):
            step = _DEEPEN
        else:
            step = f"Check the name with `git branch -a`, or run `{fetch}` and use `origin/{name}`."
        where = "this shallow clone" if shallow else "this repository"
        raise (CadenceError if shallow else UsageError)(
            f"`{ref}` is not a commit in {where}.", step
        )
    if fork := git.merge_base(root, current, commit):
        return fork
    if shallow:
        raise CadenceError(f"This shallow clone lacks the history that leads to `{ref}`.", _DEEPEN)
    raise UsageError(
        f"`{ref}` shares no history with HEAD.", "Name the branch that you started from."
    )


def with_files(root: Path, commit: str, paths: Sequence[str]) -> str:
    """A commit, on no branch, that also holds these files as they are now."""
    with tempfile.TemporaryDirectory() as folder:
        index = str(Path(folder, "index"))
        git.run(root, "read-tree", commit, GIT_INDEX_FILE=index)
        names, flags = b"\0".join(map(os.fsencode, paths)), ("--add", "--remove", "-z", "--stdin")
        git.run(root, "update-index", *flags, stdin=names, GIT_INDEX_FILE=index)
        return _commit(root, git.run(root, "write-tree", GIT_INDEX_FILE=index).decode(), commit)


def _commit(root: Path, tree: str, *parents: str) -> str:
    lineage = (word for parent in parents for word in ("-p", parent))
    args = ("commit-tree", "--no-gpg-sign", *lineage, "-m", "Base", tree.strip())
    return git.run(root, *args, stdin=b"", **_IDENTITY).decode().strip()


def before_approval(root: Path) -> str:
    """The merge base with the default branch, or else HEAD: too late a base proves nothing."""
    current, defaults = head(root), git.default_branches(root)
    return (git.merge_base(root, current, *defaults) if defaults else None) or current


@dataclass(frozen=True)
class BranchBase:
    """Where the work of a branch began."""

    commit: str
    unless_unchanged: CadenceError | None = None
    """Set if it is HEAD for want of any history, which serves only for uncommitted work."""


def of_branch(root: Path, ref: str | None = None) -> BranchBase:
    """The fork from the default branch. On that branch, the fork from its upstream."""
    if ref:
        return BranchBase(named(root, ref))
    current, own = head(root), f"refs/heads/{git.branch(root)}"
    pushed_onto = _pushed_onto(root, current)
    defaults = git.default_branches(root)
    is_on_default = own in defaults or _is_the_only_branch(root, own)
    others = [name for name in defaults if name != own]
    if not git.branch(root) and others[1:] and others[0].startswith("refs/heads/"):
        # Detached at the default branch's tip, it is the commits that no remote has that count.
        others = others[1:] if git.commit_of(root, others[0]) == current else others
    # What a fork has pulled from the project that it was made of is no work of its own.
    forked_from = [name for name in defaults if name.startswith("refs/remotes/upstream/")]
    if is_on_default and git.commit_of(root, "@{upstream}"):
        others = ["@{upstream}", *forked_from]
    if pushed_onto and (is_on_default or not others):
        others = [pushed_onto, *forked_from]
    fork = git.merge_base(root, current, *others) if others else None
    if git.is_shallow(root) and fork in (None, current):
        step = f"{_DEEPEN} Then fetch the branch that you started from, and name it with `--base`."
        missing = CadenceError("This shallow clone holds no base to compare with.", step)
        if fork or (is_on_default and not others):
            return BranchBase(current, missing)
        raise missing
    if fork:
        return BranchBase(fork)
    if is_on_default and not others:
        message = f"{git.branch(root)} has no upstream to compare with, and nothing is uncommitted."
        step = "Name the commit before your work, as in `--base HEAD~1`."
        return BranchBase(current, CadenceError(message, step))
    raise CadenceError(
        "No default branch was found that shares history with HEAD, so there is no base.",
        "Name the branch that you started from with `--base REF`, or once for all with "
        "`git remote set-head origin BRANCH`.",
    )


def _is_the_only_branch(root: Path, own: str) -> bool:
    """A repository that was never cloned, pushed or branched has its trunk, whatever its name."""
    refs = git.ask(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    return refs == own


def _pushed_onto(root: Path, current: str) -> str | None:
    """In a push hook of pre-commit, the commit that the remote has so far."""
    old, new = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    pushed = git.commit_of(root, new) if new else None
    if pushed and pushed != current:
        raise CadenceError(
            f"{pushed[:8]} is being pushed, and the tests would run on {current[:8]}.",
            "Check out the branch that you push, and push again.",
        )
    return git.commit_of(root, old) if old else None


def after_approval(root: Path, contract: Contract, contract_path: Path) -> str:
    """The approved base, with whatever has since come in from the default branch."""
    base = git.commit_of(root, contract.base) or _before_the_contract(root, contract_path)
    if base is None:
        raise CadenceError(
            f"The approved base, {contract.base[:12]}, is not in this clone.",
            _DEEPEN if git.is_shallow(root) else "Fetch it, or name another with `--base REF`.",
        )
    for ref in git.default_branches(root):
        if ref == f"refs/heads/{contract.branch}":
            continue
        theirs = git.merge_base(root, "HEAD", ref)
        if theirs and theirs != base and not git.is_ancestor(root, theirs, base):
            theirs = _before_our_work(root, base, theirs, contract, contract_path)
            base = joined(root, base, theirs)
    return base


def _before_the_contract(root: Path, path: Path) -> str | None:
    """A rebase replaced the base, and only the first checkout still holds the old commit."""
    added = git.ask(root, "log", "-1", "--diff-filter=A", "--format=%H", "--", str(path))
    return git.commit_of(root, f"{added}^") if added else None


def _before_our_work(root: Path, base: str, tip: str, contract: Contract, path: Path) -> str:
    """Step back from the tip to before our own commits, in case those have landed there."""
    # A rebase keeps a commit's author date and subject, so those identify it.
    shape = "%at %s"
    log = git.ask(root, "log", "-g", f"--format=%gs%x00{shape}", f"refs/heads/{contract.branch}")
    entries = (row.partition("\0") for row in (log or "").splitlines())
    made_here = {identity for action, _, identity in entries if action.startswith("commit")}
    arrived = (git.ask(root, "log", f"--format=%H {shape}", f"{base}..{tip}") or "").splitlines()
    ours = [row[: row.index(" ")] for row in arrived if row.partition(" ")[2] in made_here]
    ours += (git.ask(root, "log", "--format=%H", f"{base}..{tip}", "--", str(path)) or "").split()
    if contract.head:
        ours += (git.ask(root, "rev-list", f"{base}..{contract.head}") or "").split()
    if not ours:
        return tip
    line = (git.ask(root, "rev-list", "--first-parent", f"{base}..{tip}") or "").split()
    clean = (c for c in line if not any(git.is_ancestor(root, each, c) for each in reversed(ours)))
    return next(clean, base)


def joined(root: Path, ours: str, theirs: str) -> str:
    if git.is_ancestor(root, ours, theirs):
        return theirs
    # Earlier work on this branch is not ours to prove either, so the base holds both.
    tree = git.ask(root, "merge-tree", "--write-tree", ours, theirs)
    if tree is None:
        return theirs  # They conflict, or git is older than 2.38.
    return _commit(root, tree, ours, theirs)
