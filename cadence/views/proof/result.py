"""What a verification tells a reviewer. The terminal, GitHub's pages and the HTML page show it.

Texts are whole here. Each renderer shortens them, after they have been redacted.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from cadence.model.proof import Problem
from cadence.views.text import MOST_LISTED, counted

Place = tuple[str, int]
Row = tuple[str, ...]
Level = Literal["error", "warning", "notice"]
"""An error refuses the work, a warning was not shown to be right, and a notice is advice."""


@dataclass(frozen=True)
class Entry:
    """One finding."""

    text: str
    quoted: tuple[str, ...] = ()
    """Code and recorded calls, whose lines and spaces must be kept."""
    next_step: str = ""
    place: Place | None = None
    is_code: bool = False
    """The text is code and values, and no sentence."""

    @classmethod
    def of(cls, problem: Problem, place: Place | None = None) -> "Entry":
        return cls(problem.message, next_step=problem.next_step, place=place)


@dataclass(frozen=True)
class Section:
    """Findings of one kind, or a table, or both. An empty one is not shown."""

    title: str
    entries: tuple[Entry, ...] = ()
    level: Level | None = None
    """None for what only informs."""
    rows: tuple[Row, ...] = ()
    header: Row = ()
    most: int = MOST_LISTED
    """How many entries, and how many rows, are shown."""

    @property
    def left_out(self) -> int:
        return max(len(self.entries[self.most :]), len(self.rows[self.most :]))

    def shown_entries(self) -> list[tuple[Entry, str]]:
        """Each with its next step. One that neighbours share is given after the last of them."""
        shown = self.entries[: self.most]
        pairs = []
        for entry, following in zip(shown, [*shown[1:], None], strict=False):
            is_shared = following is not None and following.next_step == entry.next_step
            pairs.append((entry, "" if is_shared else entry.next_step))
        return pairs


def section(title: str, texts: Iterable[str], level: Level | None = None) -> Section:
    """A section whose entries are plain sentences or names."""
    return Section(title, tuple(map(Entry, texts)), level)


@dataclass(frozen=True)
class Result:
    """In the order in which it is read: the verdict, what to fix, and then the rest."""

    ok: bool
    verdict: str
    """One line with the counts. It ends the terminal's output, where scripts read it."""
    fixes: tuple[Entry, ...] = ()
    """What refuses the work."""
    details: tuple[Section, ...] = ()
    override: str = ""
    """The label by which a person lets the work pass without those fixes."""

    @property
    def sections(self) -> list[Section]:
        fixes = Section("To fix", self.fixes, "error", most=2 * MOST_LISTED)
        if self.override:
            fixes = replace(fixes, title=f"Overridden by {self.override}", level="warning")
        return [each for each in (fixes, *self.details) if each.entries or each.rows]

    @property
    def headline(self) -> str:
        """Such as `Refused, with 2 things to fix`."""
        things = counted(len(self.fixes), "thing")
        if self.override:
            return f"Overridden by the label {self.override}, with {things} not fixed"
        if not self.ok:
            return f"Refused, with {things} to fix"
        doubts = sum(len(each.entries[: each.most]) for each in self.details if each.level)
        if doubts:
            return f"OK, with {counted(doubts, 'thing')} worth a look"
        return "OK, with nothing to fix"
