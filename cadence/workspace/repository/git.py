"""Every question that we ask git. None of them changes the tree, the index or the stash."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cadence.errors import CadenceError, NoProjectError

# Inside a git hook these describe the command that fired it, relative to where that started.
_HOOK_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "INDEX_FILE", "PREFIX", "COMMON_DIR", "NAMESPACE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
    )
)
# A user's own value for any of these would change what we read.
_SETTINGS = (
    *("log.showSignature=false", "log.follow=false", "log.showRoot=true"),
    *("i18n.logOutputEncoding=UTF-8", "color.grep=never", "grep.fullName=false"),
    "submodule.recurse=false",
)
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")
_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")


def environment() -> dict[str, str]:
    """Our environment, without the variables that would point git at another repository."""
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def call(
    folder: Path,
    args: Iterable[str],
    stdin: bytes = b"",
    settings: Iterable[str] = (),
    /,
    **variables: str,
) -> subprocess.CompletedProcess[bytes]:
    """A git command that may fail."""
    env = environment() | {"GIT_OPTIONAL_LOCKS": "0"} | variables
    command = ["git", *(word for pair in (*_SETTINGS, *settings) for word in ("-c", pair)), *args]
    try:
        return subprocess.run(command, cwd=folder, env=env, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise CadenceError(
            f"git cannot be run in {folder}.", "Check that the folder exists and git is on PATH."
        ) from error


def run(folder: Path, *args: str, stdin: bytes = b"", **variables: str) -> bytes:
    """The output of a git command that must succeed."""
    return output_of(call(folder, args, stdin, **variables), args[0])


def output_of(done: subprocess.CompletedProcess[bytes], command: str) -> bytes:
    if done.returncode:
        detail = done.stderr.decode(errors="replace").strip()
        raise CadenceError(f"git {command} failed: {detail}", "Fix the repository and try again.")
    return done.stdout


def ask(folder: Path, *args: str) -> str | None:
    """The answer to a question that may have none."""
    done = call(folder, args)
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")


def names(folder: Path, *args: str) -> list[str]:
    """The names that a command prints under `-z`."""
    return [os.fsdecode(name) for name in run(folder, *args).split(b"\0") if name]


def top_level(folder: Path) -> Path:
    done = call(folder, ["rev-parse", "--show-toplevel"])
    if b"safe.directory" in done.stderr:
        raise CadenceError(
            f"git refuses the repository at {folder}, since another user owns it.",
            "If you trust it, run the command that `git status` suggests.",
        )
    if not (top := os.fsdecode(done.stdout).rstrip("\n")):
        raise NoProjectError(
            f"{folder} is not in a git repository, and Cadence measures work against a commit.",
            "Run `git init` and commit the project.",
        )
    return Path(top).resolve()


def commit_of(folder: Path, ref: str) -> str | None:
    if ref.startswith("-"):  # `--end-of-options` would need git 2.30.
        return None
    return ask(folder, "rev-parse", "--verify", "-q", f"{ref}^{{commit}}")


def branch(folder: Path) -> str:
    """The current branch, or nothing on a detached HEAD."""
    # `--short` says `heads/v1` if there is also a tag `v1`.
    return (ask(folder, "symbolic-ref", "-q", "HEAD") or "").removeprefix("refs/heads/")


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


class IndexEntry(NamedTuple):
    """A path in a commit or in the index."""

    mode: str
    object: str
    tag: str = "H"
    """As `git ls-files -v` prints it."""

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"

    @property
    def is_sparse(self) -> bool:
        """It is marked `skip-worktree`, and so need not be on the disk."""
        return self.tag in "Ss"

    @property
    def is_unwatched(self) -> bool:
        """git reports no edit to it: it is marked `skip-worktree` or `assume-unchanged`."""
        return (self.is_sparse or self.tag.islower()) and not self.is_submodule


def tree(folder: Path, commit: str, /, **variables: str) -> dict[str, IndexEntry]:
    """All that the commit holds, by its path from the top of the repository."""
    done = call(folder, ["ls-tree", "-r", "-z", "--full-tree", commit], **variables)
    entries = {}
    for row in os.fsdecode(output_of(done, "ls-tree")).split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        mode, _, name = facts.split()
        entries[path] = IndexEntry(mode, name)
    return entries


def index(folder: Path) -> dict[str, IndexEntry]:
    """All that is tracked below the folder, by its path from there."""
    entries = {}
    for row in names(folder, "ls-files", "-z", "--stage", "-v"):
        facts, _, path = row.partition("\t")
        tag, mode, name, _ = facts.split()
        entries[path] = IndexEntry(mode, name, tag)
    return entries


def files(folder: Path) -> list[str]:
    """Tracked files, and untracked ones that are not ignored, relative to the folder."""
    return names(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")


def ignored(folder: Path) -> list[str]:
    """Ignored paths. A wholly ignored folder is listed once, with a closing slash."""
    flags = ("--others", "--ignored", "--exclude-standard", "--directory")
    return names(folder, "ls-files", "-z", *flags)


def touched_since(folder: Path, commit: str) -> list[str]:
    """Paths that may differ from the commit: committed, staged, unstaged or untracked.

    A change that was staged and then undone is among them, so compare the contents.
    Submodules and other repositories inside this one are not.
    """
    # One `diff` with the tree would either rewrite the index, or list every new timestamp.
    flags = ("--cached", "--name-only", "--no-renames", "--relative", "--ignore-submodules")
    staged = names(folder, "diff", "-z", *flags, commit, "--")
    unstaged = names(folder, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
    submodules = (name for name in unstaged if os.path.exists(f"{folder}/{name}/.git"))
    return sorted({*staged, *unstaged}.difference(submodules))


def contents_at(folder: Path, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Those paths that are files in the commit, to be read. To run them, use `checkout`."""
    wanted = [path for path in paths if "\n" not in path]
    found = _stored(folder, commit, wanted) if wanted else {}
    for path in _converted(folder, found) if found else ():
        done = call(folder, ["cat-file", "--filters", f"{commit}:./{path}"])
        if not done.returncode:
            found[path] = done.stdout
    return found


def _converted(folder: Path, paths: Iterable[str]) -> set[str]:
    """Those that git stores in another form, as with Git LFS."""
    request = b"\0".join(map(os.fsencode, paths))
    words = run(folder, "check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=request).split(b"\0")
    rows = zip(words[::3], words[2::3], strict=False)
    return {os.fsdecode(path) for path, value in rows if value not in (b"unspecified", b"unset")}


def _stored(folder: Path, commit: str, wanted: list[str]) -> dict[str, bytes]:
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
