"""A project's settings. Each has a default that suits most projects."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cadence.model.proof import Floor

Profile = Literal["auto", "standard", "strict"]
Level = Literal["off", "advisory", "blocking"]
Transport = Literal["stderr", "file", "webhook", "none"]

# A field's `check` gives the next step if the value is wrong.
_POSITIVE = {"check": lambda number: "" if 0 < number < 1e9 else "Write a number above 0."}
_INSIDE = {
    "check": lambda globs: (
        "" if all(each and each[0] != "/" for each in globs) else "Start from the project's folder."
    )
}
# An empty path would stand for the whole project.
_NAMED = {"check": lambda paths: "" if all(map(str.strip, paths)) else "Name a folder in each."}
_ADDRESS = {
    "check": lambda url: (
        "" if not url or url.startswith(("http://", "https://")) else "Start it with http(s)://."
    )
}


@dataclass(frozen=True)
class ReviewerSettings:
    provider: str = ""
    """`anthropic`, `openai`, `local`, `claude`, `codex`, `host-cli` or a plugin's name."""
    model: str = ""
    base_url: str = field(default="", metadata=_ADDRESS)
    timeout: float = field(default=300, metadata=_POSITIVE)
    """Seconds for one question, retries included."""
    max_bytes: int = field(default=262_144, metadata=_POSITIVE)
    """The most data in one question. A larger diff is split by file."""
    rounds: int = field(default=3, metadata=_POSITIVE)


@dataclass(frozen=True)
class CheckSettings:
    """The five checks that hooks make, and what they need to know."""

    lint: Level = "advisory"
    stop: Level = "blocking"
    push: Level = "advisory"
    docs: Level = "advisory"
    memory: Level = "advisory"
    lint_commands: Mapping[str, str] = field(default_factory=dict)
    """A command for each glob. The file's path is appended to it."""
    push_command: str = ""
    docs_map: Mapping[str, str] = field(default_factory=dict)
    """For each glob of code, the doc that must change with it."""
    memory_bytes: int = field(default=40_000, metadata=_POSITIVE)


@dataclass(frozen=True)
class JunitSettings:
    command: str = ""
    """Runs the tests that pytest does not. `{report}` stands for the file to write."""
    reports: tuple[str, ...] = field(default=(), metadata=_INSIDE)
    """Globs for the files that it writes, if it chooses their names itself."""


@dataclass(frozen=True)
class Config:
    name: str = ""
    """The project's, if it is not its folder's."""
    profile: Profile = "auto"
    floor: Floor = "proven"
    python: str = ""
    """The interpreter that runs the tests, if it cannot be found."""
    pytest_args: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Folders or globs that are product code, whatever they look like."""
    tests: tuple[str, ...] = ()
    docs: tuple[str, ...] = ()
    sealed: tuple[str, ...] = ()
    """Gates that cannot be waived."""
    boundaries: Literal["warn", "block"] = "warn"
    """What a change outside the tasks' files does at settle."""
    required_skills: tuple[str, ...] = ()
    notify: Transport = "stderr"
    reviewer: ReviewerSettings = field(default_factory=ReviewerSettings)
    checks: CheckSettings = field(default_factory=CheckSettings)
    hooks: tuple[Any, ...] = ()
    """Rules as they were typed. `formats.hooks` reads them."""
    junit: JunitSettings = field(default_factory=JunitSettings)
    models: Mapping[str, str] = field(default_factory=dict)
    """The model that `dispatch plan` names for each class of task."""
    sandbox: Literal["on", "off"] = "on"
    """`off` lets the base and mutants run unconfined. It is for disposable machines."""
    writable: tuple[str, ...] = field(default=(), metadata=_NAMED)
    """Paths outside the sandbox that its runs may write all the same."""
    reset: str = ""
    """A command that empties a service, such as a database, before each run and after the last."""
