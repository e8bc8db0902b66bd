"""Every question that we ask git. None of them changes the tree, the index or the stash."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from cadence.errors import CadenceError, NoProjectError

# Inside a git hook these name the repository relative to where git started, not to our folder.
_REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "INDEX_FILE", "PREFIX", "COMMON_DIR", "NAMESPACE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
    )
)
_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")


def environment() -> dict[str, str]:
    """Our environment, without the variables that would point git at another repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def _call(
    folder: Path, args: Iterable[str], stdin: bytes = b"", **variables: str
) -> subprocess.CompletedProcess[bytes]:
    env = environment() | {"GIT_OPTIONAL_LOCKS": "0"} | variables
    # Without this, `git diff` rewrites the index when only timestamps differ.
    command = ["git", "-c", "diff.autoRefreshIndex=false", *args]
    try:
        return subprocess.run(command, cwd=folder, env=env, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise CadenceError(
            f"git cannot be run in {folder}.", "Check that the folder exists and git is on PATH."
        ) from error


def run(folder: Path, *args: str, stdin: bytes = b"", **variables: str) -> bytes:
    """The output of a git command that must succeed."""
    done = _call(folder, args, stdin, **variables)
    if done.returncode:
        detail = done.stderr.decode(errors="replace").strip()
        raise CadenceError(f"git {args[0]} failed: {detail}", "Mend the repository and try again.")
    return done.stdout


def ask(folder: Path, *args: str) -> str | None:
    """The answer to a question that may have none."""
    done = _call(folder, args)
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")


def names(folder: Path, *args: str) -> list[str]:
    """The names that a command prints under `-z`."""
    return [os.fsdecode(name) for name in run(folder, *args).split(b"\0") if name]


def top_level(folder: Path) -> Path:
    top = ask(folder, "rev-parse", "--show-toplevel")
    if not top:
        raise NoProjectError(
            f"{folder} is not in a git repository, and Cadence measures work against a commit.",
            "Run `git init` and commit the project.",
        )
    return Path(top).resolve()


def commit_of(folder: Path, ref: str) -> str | None:
    return ask(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")


def branch(folder: Path) -> str:
    """The current branch, or nothing on a detached HEAD."""
    return ask(folder, "symbolic-ref", "-q", "--short", "HEAD") or ""


def default_branches(folder: Path) -> list[str]:
    """The full refs of the default branch: the local one, then its copies from remotes."""
    listing = ask(folder, "for-each-ref", "--format=%(refname) %(symref)") or ""
    refs = {ref: target for ref, _, target in (row.partition(" ") for row in listing.splitlines())}
    declared = refs.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
    for name in (declared, *_DEFAULT_BRANCHES):
        places = ("heads", "remotes/origin", "remotes/upstream")
        if found := [ref for place in places if (ref := f"refs/{place}/{name}") in refs]:
            return found
    return []


def merge_base(folder: Path, *commits: str) -> str | None:
    return ask(folder, "merge-base", *commits)


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    return ask(folder, "merge-base", "--is-ancestor", older, newer) is not None


def is_shallow(folder: Path) -> bool:
    return ask(folder, "rev-parse", "--is-shallow-repository") == "true"


def worktrees(folder: Path) -> list[Path]:
    rows = (ask(folder, "worktree", "list", "--porcelain") or "").splitlines()
    return [Path(row.partition(" ")[2]).resolve() for row in rows if row.startswith("worktree ")]


def files(folder: Path) -> list[str]:
    """Tracked files, and untracked ones that are not ignored, relative to the folder."""
    return names(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")


def ignored(folder: Path) -> list[str]:
    """Ignored paths. A wholly ignored folder is listed once, with a closing slash."""
    flags = ("--others", "--ignored", "--exclude-standard", "--directory")
    return names(folder, "ls-files", "-z", *flags)


def touched_since(folder: Path, commit: str) -> list[str]:
    """Paths that may differ from the commit: committed, staged, unstaged or untracked.

    A file with nothing but a new timestamp may be among them, so compare the contents.
    """
    flags = ("--name-only", "--no-renames", "--relative", "--ignore-submodules")
    tracked = names(folder, "diff", "-z", *flags, commit, "--")
    untracked = names(folder, "ls-files", "-z", "--others", "--exclude-standard")
    return sorted({*tracked, *untracked})


def contents_at(folder: Path, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
    """The stored bytes of those paths that are files in the commit."""
    wanted = [path for path in paths if "\n" not in path]
    if not wanted:
        return {}
    request = b"".join(os.fsencode(f"{commit}:./{path}\n") for path in wanted)
    output = run(folder, "cat-file", "--batch", stdin=request)
    found, at = {}, 0
    for path in wanted:
        end = output.index(b"\n", at)
        header, at = output[at:end].split(), end + 1
        if header[-1].isdigit():
            size = int(header[-1])
            if header[-2] == b"blob":
                found[path] = output[at : at + size]
            at += size + 1
    return found
