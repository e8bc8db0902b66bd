"""What one session leaves for the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Facts:
    """What a program can know about a checkout. What is not known is empty."""

    position: str = ""
    phase: str = ""
    draft: str = ""
    tier: str = ""
    branch: str = ""
    head: str = ""
    dirty: bool | None = None
    ahead: int | None = None
    behind: int | None = None
    tasks: Mapping[str, str] = field(default_factory=dict)
    verdicts: Mapping[str, str] = field(default_factory=dict)
    uncommitted: Mapping[str, str] | None = None
    """A digest of each file that differed from `head`; empty for a deleted one."""


@dataclass(frozen=True)
class Handoff:
    generated_at: datetime
    label: str
    facts: Facts
    text: str
    sections: Mapping[str, str]
    """The text under each heading."""
    unfilled: tuple[str, ...]
    """The headings that still have their FILL IN comment."""
