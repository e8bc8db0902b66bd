"""Another tool's spec, and what a DRAFT took from it."""

from dataclasses import dataclass
from typing import Literal

Format = Literal["speckit", "openspec", "kiro", "gherkin"]
Fate = Literal["added", "changed", "kept", "removed"]


@dataclass(frozen=True)
class Group:
    """A user story, a requirement or a rule."""

    number: str
    name: str


@dataclass(frozen=True)
class Item:
    """An acceptance scenario or criterion, as its source words it."""

    path: str
    line: int
    group: Group
    title: str
    text: str
    number: str = ""
    """Its place in its group, which tasks may cite."""
    is_named: bool = False
    """The source gives the title, which otherwise is cut from the text."""


@dataclass(frozen=True)
class Step:
    """A task, as its source words it."""

    path: str
    line: int
    number: str
    text: str
    details: str
    files: tuple[str, ...]
    serves: tuple[str, ...]
    """Groups (`2`) and their items (`2.1`)."""
    is_ticked: bool


@dataclass(frozen=True)
class Remark:
    path: str
    line: int
    message: str


@dataclass(frozen=True)
class Spec:
    format: Format
    title: str
    summary: str
    items: tuple[Item, ...]
    remarks: tuple[Remark, ...] = ()
    steps: tuple[Step, ...] = ()
    digest: str = ""


@dataclass(frozen=True)
class Entry:
    """A criterion or a task, as an import writes it into a DRAFT."""

    id: str
    title: str
    text: str
    path: str
    line: int
    group: str = ""
    is_named: bool = False


@dataclass(frozen=True)
class Origin:
    """What the last import wrote, so that the next can tell the source's edits from the user's."""

    source: str
    only: tuple[str, ...] = ()
    digest: str = ""
    criteria: tuple[Entry, ...] = ()
    tasks: tuple[Entry, ...] = ()
    retired: tuple[str, ...] = ()
    """Ids that are never given out again, since tests and progress may still name them."""


@dataclass(frozen=True)
class Revision:
    """One entry, before and after an import."""

    old: Entry | None
    new: Entry | None

    @property
    def entry(self) -> Entry:
        found = self.new or self.old
        assert found
        return found

    @property
    def fate(self) -> Fate:
        if not (self.old and self.new):
            return "added" if self.new else "removed"
        old, new = (f"{each.title}\n{each.text}".split() for each in (self.old, self.new))
        return "kept" if old == new else "changed"
