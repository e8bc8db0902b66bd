"""What hooks know of a project. It is plain JSON, because a hook cannot afford dataclasses."""

from typing import NotRequired, TypedDict

from cadence.model.config import Level


class Rule(TypedDict):
    name: str
    """Where it was declared, such as `config.toml rule 2`."""
    event: str
    tool: list[str]
    path: list[str]
    command: list[str]
    prompt: list[str]
    decision: str
    message: str
    mend: str
    """Set on the stand-in for a rule that cannot be read: the file to correct."""


class Checks(TypedDict):
    """`CheckSettings`, with globs that are ready to match."""

    lint: Level
    stop: Level
    push: Level
    docs: Level
    memory: Level
    lint_commands: dict[str, str]
    push_command: str
    docs_map: dict[str, str]
    memory_bytes: int


class CriterionStatus(TypedDict):
    """A criterion, as the latest run left it."""

    id: str
    title: str
    lack: str
    """What keeps it from being proven; empty if nothing does."""
    by_tests: bool
    """If not, only settle can judge it."""
    claimed: bool
    """The tasks that serve it are marked done."""


class Snapshot(TypedDict):
    sources: dict[str, list[int]]
    """The stamp of each file that it was compiled from."""
    problems: list[str]
    rules: list[Rule]
    checks: Checks
    position: str
    next_step: str
    draft: str
    title: str
    draft_path: str
    contract_path: str
    """Empty until the DRAFT is approved."""
    base: str
    amended: list[str]
    """Terms of the contract that the DRAFT now states otherwise."""
    files: list[str]
    forbidden: list[str]
    ignored: list[str]
    blocks_strays: bool
    kinds: list[tuple[str, list[str]]]
    """Patterns for each role that a file may have. The first that matches decides."""
    replaces: list[str]
    tasks: dict[str, str]
    criteria: list[CriterionStatus]
    link: NotRequired[str]
    """How a test is linked, in the languages of the work."""
    has_hard_coded: NotRequired[bool]
    """Some of the next are hard-coded, and so need more than a test."""
    untested: NotRequired[list[str]]
    """The changed functions that the latest run refused. Only a full run judges them."""
    evidence: dict[str, str | None] | None
    """The SHA-256 of each changed file when the tests last ran; None if they never did."""
    evidence_at: int
    """When that run ended, in nanoseconds."""


def blank_snapshot(checks: Checks) -> Snapshot:
    return Snapshot(
        sources={},
        problems=[],
        rules=[],
        checks=checks,
        position="IDLE",
        next_step="",
        draft="",
        title="",
        draft_path="",
        contract_path="",
        base="",
        amended=[],
        files=[],
        forbidden=[],
        ignored=[],
        blocks_strays=False,
        kinds=[],
        replaces=[],
        tasks={},
        criteria=[],
        evidence=None,
        evidence_at=0,
    )
