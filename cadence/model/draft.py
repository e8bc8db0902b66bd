"""A DRAFT: the plan that a phase is held to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cadence.model.stated import Stated

Kind = Literal["change", "keep", "manual"]
Tier = Literal["quick-fix", "standard", "complex"]

VERSION = 2
"""Of the rules by which a DRAFT is read. Its contract keeps the version that it was approved by.

In version 1, an `- example:` or `- values:` line is plain text, and no value is stated.
"""


@dataclass(frozen=True)
class Example:
    """A test that a criterion carries in its DRAFT."""

    code: str
    """Without the fence, its margin, and spaces at the ends of lines."""
    line: int
    """The DRAFT's line that the code starts on."""

    def holds(self, line: int) -> bool:
        """The fence's own line counts, since the test of a doctest or of statements starts there."""
        return self.line - 1 <= line <= self.line + self.code.count("\n")


@dataclass(frozen=True)
class Criterion:
    id: str
    """Always spelled `AC-3`, however it was typed."""
    title: str
    line: int = 0
    text: str = ""
    """The whole body as typed (steps, prose, illustrations), without the options below."""
    given: str = ""
    when: str = ""
    then: str = ""
    kind: Kind = "change"
    run: str = ""
    tests: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    source: tuple[str, int] | None = None
    """The file and line that it was imported from. They are no part of its meaning."""
    examples: tuple[Example, ...] = ()
    values: tuple[Stated, ...] = ()
    """Those that it states, and that its tests must use."""
    values_line: str = ""
    """What its `- values:` line lists, if it has one. Else the values come from its steps."""


@dataclass(frozen=True)
class Task:
    id: str
    """Always spelled `T3`, however it was typed."""
    title: str
    line: int = 0
    files: tuple[str, ...] = ()
    action: str = ""
    verify: str = ""
    done: tuple[str, ...] = ()
    depends: tuple[str, ...] = ()
    task_class: str = ""
    stop: str = ""


@dataclass(frozen=True)
class Note:
    """Something in a document that deserves a look but does not stop the work."""

    line: int
    message: str


@dataclass(frozen=True)
class Draft:
    id: str
    phase: str
    title: str
    tier: Tier = "standard"
    objective: str = ""
    criteria: tuple[Criterion, ...] = ()
    tasks: tuple[Task, ...] = ()
    boundaries: tuple[str, ...] = ()
    front: Mapping[str, Any] = field(default_factory=dict)
    """The front matter: strings, and lists and mappings of strings."""
    notes: tuple[Note, ...] = ()
    sections: Mapping[str, str] = field(default_factory=dict)
    """Each section's text without comments, by its lower-case name (`open questions`)."""
