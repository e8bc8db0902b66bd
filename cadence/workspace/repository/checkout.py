"""Files of a commit as git would check them out: filtered, with their line ends and their modes."""

import hashlib
import os
import shlex
import stat
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path, PurePosixPath

from cadence.model.proof import Problem
from cadence.workspace.repository import git

_ATTRIBUTES = ".gitattributes"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# The index that we write is our own, and whole. Nobody is there to answer a filter's questions.
_PLAIN_INDEX = ("core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false")
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


class Mode(Enum):
    """What git records of a file beside its contents."""

    PLAIN = "plain"
    EXECUTABLE = "executable"
    LINK = "link"


class Blob(bytes):
    """A file's contents, with its mode. As in git, a link's contents are its target's name."""

    mode: Mode

    def __new__(cls, contents: bytes, mode: Mode = Mode.PLAIN) -> "Blob":
        blob = super().__new__(cls, contents)
        blob.mode = mode
        return blob


def read_blob(path: Path, most_bytes: int | None = None) -> Blob | None:
    """None if no file or link can be read there. A file above the limit is read as its digest."""
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return Blob(os.fsencode(os.readlink(path)), Mode.LINK)
        if not stat.S_ISREG(status.st_mode):
            return None
        mode = Mode.EXECUTABLE if status.st_mode & stat.S_IXUSR else Mode.PLAIN
        with path.open("rb") as file:
            if most_bytes is not None and status.st_size > most_bytes:
                return Blob(hashlib.file_digest(file, "sha256").digest(), mode)
            return Blob(file.read(), mode)
    except OSError:
        return None


def differ(old: Blob | None, new: Blob | None) -> bool:
    return old != new or (old is not None and new is not None and old.mode is not new.mode)


@dataclass
class Checkout:
    """Some of a commit's files, by their paths from the top of the repository."""

    files: dict[str, Blob] = field(default_factory=dict)
    faults: dict[str, Problem] = field(default_factory=dict)
    """Files that git cannot check out. For these, `files` has only what git stores."""


def check_out(top: Path, commit: str, paths: Collection[str], bare: bool = False) -> Checkout:
    """Those of the paths that are files or links in the commit. `bare`: `top` is a git folder."""
    checkout = Checkout()
    if not paths:
        return checkout
    with tempfile.TemporaryDirectory() as folder:
        writer = _Writer(top, commit, Path(folder), bare)
        wanted = writer.stage(paths)
        if wanted and writer.write(wanted):
            # git stops at the first filter that fails, so each file is asked for by itself.
            for path in wanted:
                if complaint := writer.write([path]):
                    checkout.faults[path] = _filter_fault(path, commit, complaint, writer)
        for path in wanted:
            blob = None if path in checkout.faults else read_blob(writer.target / path)
            checkout.files[path] = writer.stored(path) if blob is None else blob
            _match_todays_file(path, commit, checkout, writer)
    return checkout


def _match_todays_file(path: str, commit: str, checkout: Checkout, writer: "_Writer") -> None:
    """The two versions must differ by the work alone, and not by how they reached the disk."""
    old: bytes = checkout.files[path]
    if old.startswith(_LFS_POINTER):
        if not (read_blob(writer.top / path) or b"").startswith(_LFS_POINTER):
            checkout.faults[path] = _lfs_fault(path, commit)
    elif b"\r\n" in old and writer.has_todays_attributes:
        # An editor saved today's file with LF, and git will convert it only at its next checkout.
        today: bytes = read_blob(writer.top / path) or b""
        unix = old.replace(b"\r\n", b"\n")
        if b"\n" in today and b"\r\n" not in today and writer.stored(path) == unix:
            checkout.files[path] = Blob(unix, checkout.files[path].mode)


def _lfs_fault(path: str, commit: str) -> Problem:
    return Problem(
        f"Git LFS does not supply {path} as it was in {commit[:8]}",
        f"Run `git lfs install` and `git lfs fetch origin {commit}`; unset GIT_LFS_SKIP_SMUDGE.",
    )


def _filter_fault(path: str, commit: str, complaint: str, writer: "_Writer") -> Problem:
    if writer.stored(path).startswith(_LFS_POINTER):
        return _lfs_fault(path, commit)
    command = shlex.join(["git", "cat-file", "--filters", f"{commit[:12]}:{path}"])
    return Problem(
        f"git cannot check out {path} as it was in {commit[:8]} ({complaint})",
        f"Fix its filter, so that `{command}` succeeds.",
    )


class _Writer:
    """Has git write files of a commit into a temporary folder, from an index of their own."""

    def __init__(self, top: Path, commit: str, folder: Path, bare: bool) -> None:
        self.top, self._commit, self._bare = top, commit, bare
        self.target, self._empty = folder / "files", folder / "empty"
        self._empty.mkdir()
        self._variables = {**_UNATTENDED, "GIT_INDEX_FILE": str(folder / "index")}
        self._folder = top
        self._entries: Mapping[str, git.IndexEntry] = {}
        self.has_todays_attributes = False

    def stage(self, paths: Collection[str]) -> list[str]:
        """Put the paths in the index, with the attributes that govern them. Returns those found."""
        if self._bare:
            self._leave_work_tree(str(self.top))
        self._entries = git.tree(self._folder, self._commit, **self._variables)
        wanted = [p for p in paths if p in self._entries and not self._entries[p].is_submodule]
        rules = _attribute_files(wanted)
        self.has_todays_attributes = not self._bare and all(map(self._is_unchanged, rules))
        if not (self._bare or self.has_todays_attributes):
            # git prefers the work tree's attributes to the index's. Filters otherwise run there,
            # since they may name a script of the project.
            self._leave_work_tree(git.ask(self.top, "rev-parse", "--absolute-git-dir") or "")
        staged = [path for path in (*wanted, *rules) if path in self._entries]
        rows = [f"{self._entries[p].mode} {self._entries[p].object}\t{p}" for p in staged]
        if wanted:
            done = self._git("update-index", "-z", "--index-info", rows=rows)
            git.output_of(done, "update-index")
        return wanted

    def _git(self, *args: str, rows: Iterable[str] = ()) -> subprocess.CompletedProcess[bytes]:
        request = b"".join(os.fsencode(row) + b"\0" for row in rows)
        return git.call(self._folder, args, request, _PLAIN_INDEX, **self._variables)

    def _leave_work_tree(self, git_folder: str) -> None:
        self._folder = self._empty
        self._variables |= {"GIT_DIR": git_folder, "GIT_WORK_TREE": str(self._empty)}

    def _is_unchanged(self, path: str) -> bool:
        old = self.stored(path) if path in self._entries else b""
        return old.splitlines() == (read_blob(self.top / path) or b"").splitlines()

    def write(self, paths: Iterable[str]) -> str:
        """Returns git's complaint, if any. A filter that is not `required` fails with status 0."""
        done = self._git("checkout-index", "-fz", "--stdin", f"--prefix={self.target}/", rows=paths)
        said = done.stderr.decode(errors="replace").splitlines()
        errors = [line for line in said if line.startswith(("error:", "fatal:"))]
        return errors[-1] if errors else f"status {done.returncode}" if done.returncode else ""

    def stored(self, path: str) -> Blob:
        done = self._git("cat-file", "blob", self._entries[path].object)
        return Blob(git.output_of(done, "cat-file"))


def _attribute_files(paths: Iterable[str]) -> set[str]:
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    return {str(folder / _ATTRIBUTES) for folder in folders}
