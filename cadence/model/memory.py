"""What project memory holds. Hooks use these for annotations only, and never load them."""

from dataclasses import dataclass
from typing import Any, TypedDict


class Tree(TypedDict):
    """The content of a checkout: a commit, and a digest of each file that differs from it."""

    head: str
    dirty: dict[str, str]


class Run(TypedDict):
    """One test, lint or build command. Paths start at the repository's root."""

    tool: str
    command: str
    folder: str
    targets: list[str]
    options: list[str]
    """Those that change what is checked, each with its value."""
    passed: bool | None
    """None if neither the output nor the exit status says."""
    complete: bool
    """It ran to its end, and `failures` names everything that failed."""
    failures: dict[str, str]
    """What the tool said of each failed test or file. The empty name stands for the whole run."""
    passes: list[str]
    counts: dict[str, int]


class Evidence(TypedDict, total=False):
    files: dict[str, str]
    """Digests. Without a tree, these files decide whether the record is stale."""
    anchor: str
    """The record holds only where this file exists."""
    until: str
    """The record is over wherever this file exists."""
    tree: Tree
    watches_tree: bool
    """A change to any code makes the record stale."""
    run: Run
    item: str
    skips: int
    """How often the failing test's file spoke of skipping."""
    digests: dict[str, str]


class Note(TypedDict):
    """A record before it is stored."""

    kind: str
    key: str
    """A later note with the same key takes this one's place."""
    capture_path: str
    source: str
    text: str
    """In our own words, or a decision's."""
    quote: str
    """In the words of a prompt, a model or a tool."""
    evidence: Evidence


class Capture(TypedDict):
    """All that one event adds. It is redacted JSON, so that it can wait in a file."""

    version: int
    id: str
    at: float
    workspace: str
    branch: str
    session: str
    event: Note | None
    artifact: str
    tree: Tree | None
    runs: list[Run]
    notes: list[Note]
    ends: list[str]
    """The keys of threads that are over."""


class Row(Note):
    id: int
    status: str
    at: float
    workspace: str
    branch: str
    session: str
    event: int | None
    ended_by: int | None


@dataclass(frozen=True)
class Record:
    id: int
    kind: str
    """`thread`, `claim`, `decision`, `fact`, `checkpoint` or `event`."""
    status: str
    """`active`, `closed`, `superseded`, or `elsewhere`: true of another branch or checkout."""
    at: str
    text: str
    quote: str
    """What a prompt, a model or a tool said. It is never verified."""
    source: str
    capture_path: str
    trusted: bool
    stale: tuple[str, ...]
    """The files that have changed since."""
    branch: str
    workspace: str
    session: str
    ended_by: int | None
    evidence: dict[str, Any]
    artifact: str | None = None
