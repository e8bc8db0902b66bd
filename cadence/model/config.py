"""A project's settings. Each has a default that suits most projects.

A field's docstring explains its key to users: docs/reference.md is written from these classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cadence.model.proof import Floor

Profile = Literal["auto", "standard", "strict"]
Level = Literal["off", "advisory", "blocking"]
Transport = Literal["stderr", "file", "webhook", "none"]


def fault_in(declaration: str) -> str:
    """The next step, if it does not declare an input invalid in the form that a replay reads."""
    function, _, condition = declaration.partition(":")
    try:
        compile(condition.strip(), "condition", "eval")
    except (SyntaxError, ValueError):
        function = ""
    is_named = all(part.isidentifier() for part in function.strip().split("."))
    return "" if is_named else "Write a function and a condition, as in `page_count: total < 1`."


# A field's `check` gives the next step if the value is wrong.
_POSITIVE = {"check": lambda number: "" if 0 < number < 1e9 else "Write a number above 0."}
_INSIDE = {
    "check": lambda globs: (
        "" if all(glob and glob[0] != "/" for glob in globs) else "Start from the project's folder."
    )
}
# An empty path would stand for the whole project.
_NAMED = {"check": lambda paths: "" if all(map(str.strip, paths)) else "Name a folder in each."}
_DECLARED = {"check": lambda declarations: next(filter(None, map(fault_in, declarations)), "")}
_ADDRESS = {
    "check": lambda url: (
        "" if not url or url.startswith(("http://", "https://")) else "Start it with http(s)://."
    )
}


@dataclass(frozen=True)
class ReviewerSettings:
    """The table `[reviewer]`: which model reviews the work, and within what limits."""

    provider: str = ""
    """Who reviews the work: `anthropic`, `openai`, `local`, `claude`, `codex`, `host-cli`, or a
    plugin's name. If it is empty, there is no reviewer."""
    model: str = ""
    """The model to ask. `openai` and `local` need one, and the other providers have a default."""
    base_url: str = field(default="", metadata=_ADDRESS)
    """The address of the API, if it is not the provider's own. `local` needs one."""
    timeout: float = field(default=300, metadata=_POSITIVE)
    """How many seconds one question may take, including retries."""
    max_bytes: int = field(default=262_144, metadata=_POSITIVE)
    """The most data to send in one question. A larger diff is divided among several."""
    rounds: int = field(default=3, metadata=_POSITIVE)
    """How many times in a row the reviewer may refuse, before only a waiver can pass the gate."""


@dataclass(frozen=True)
class CheckSettings:
    """The table `[checks]`: the five checks that hooks make, and what they need to know."""

    lint: Level = "advisory"
    """Whether hooks lint each file that the agent writes, using `checks.lint_commands`."""
    stop: Level = "blocking"
    """Whether hooks object when the agent stops with its tasks done and a criterion unproven."""
    push: Level = "advisory"
    """Whether hooks check, before `git push`, that every criterion has up-to-date evidence and
    that `checks.push_command` succeeds."""
    docs: Level = "advisory"
    """Whether hooks object when code in `checks.docs_map` has changed and its doc has not."""
    memory: Level = "advisory"
    """Whether hooks check that the agent's standing instructions fit in `checks.memory_bytes`."""
    lint_commands: Mapping[str, str] = field(default_factory=dict)
    """The lint command for each glob of files. The file's path is appended to the command."""
    push_command: str = ""
    """A command that must succeed before the agent pushes, such as `pytest -q`."""
    docs_map: Mapping[str, str] = field(default_factory=dict)
    """For each glob of code, the doc that must change with it."""
    memory_bytes: int = field(default=40_000, metadata=_POSITIVE)
    """The most bytes that CLAUDE.md, AGENTS.md and Cadence's own briefing may hold together."""


@dataclass(frozen=True)
class JunitSettings:
    """The table `[junit]`: how to get evidence from a test runner other than pytest."""

    command: str = ""
    """A command that runs tests other than pytest's, and writes JUnit XML. In it, `{report}`
    stands for the file to write."""
    reports: tuple[str, ...] = field(default=(), metadata=_INSIDE)
    """Globs for the reports that `junit.command` writes, if it chooses their names itself."""


@dataclass(frozen=True)
class Config:
    """All of `.cadence/config.toml`."""

    name: str = ""
    """The project's name, as `cadence status` shows it. If it is empty, the folder's is used."""
    profile: Profile = "auto"
    """How closely people and reviewers watch. With a DRAFT's tier, it decides which gates run."""
    floor: Floor = "proven"
    """The lowest verdict that settles. `passing` accepts checks whose answer is `unknown`."""
    python: str = ""
    """The interpreter that runs the tests. If it is empty, Cadence finds the project's own."""
    pytest_args: tuple[str, ...] = ()
    """Arguments that Cadence adds to each of its runs of pytest."""
    sources: tuple[str, ...] = ()
    """Folders or globs that are product code, and so need tests, whatever they look like."""
    tests: tuple[str, ...] = ()
    """Folders or globs that are tests, or their helpers or data, whatever they look like."""
    docs: tuple[str, ...] = ()
    """Folders or globs that need no test, such as docs and examples."""
    sealed: tuple[str, ...] = ()
    """Gates that cannot be waived. A sealed gate also refuses if it cannot run."""
    boundaries: Literal["warn", "block"] = "warn"
    """Whether a change to a file that no task lists gets a warning or is refused, both in the
    hooks and at settle."""
    required_skills: tuple[str, ...] = ()
    """Skills that the hooks must have seen the agent use, before its work can settle."""
    notify: Transport = "stderr"
    """Where settle reports anomalies, such as waivers and amendments."""
    reviewer: ReviewerSettings = field(default_factory=ReviewerSettings)
    checks: CheckSettings = field(default_factory=CheckSettings)
    # These are kept as they were typed. `formats.settings.hook_rules` reads them.
    hooks: tuple[Any, ...] = ()
    """Your own rules for what an agent may do. Write each one as a `[[hooks]]` table."""
    junit: JunitSettings = field(default_factory=JunitSettings)
    models: Mapping[str, str] = field(default_factory=dict)
    """The model that `cadence dispatch plan` names for each class of task: `mechanical`,
    `standard` or `complex`."""
    sandbox: Literal["on", "off"] = "on"
    """Whether the base and the mutants run in the sandbox. Use `off` only on a disposable
    machine."""
    writable: tuple[str, ...] = field(default=(), metadata=_NAMED)
    """Existing folders outside the sandbox in which its runs may write. Broken code may change or
    delete anything in them."""
    reset: str = ""
    """A command that empties a service, such as a test database. It runs before each run in the
    sandbox, and after the last."""
    invalid_inputs: tuple[str, ...] = field(default=(), metadata=_DECLARED)
    """Inputs that no caller may pass, so that a refactor need not keep what they give. Write each
    as a function and a condition on its parameters: `page_count: total < 1`."""
