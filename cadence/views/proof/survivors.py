"""Breakages that no test noticed."""

from collections.abc import Iterator

from cadence.formats.results.report import observed_text
from cadence.model.proof import Survivor
from cadence.views.text import indented

MOST_SURVIVORS = 3
"""Shown for one criterion or unit. One more assertion usually catches the rest too."""


def survivor_lines(survivor: Survivor) -> Iterator[str]:
    yield f"{survivor.path}:{survivor.line}  {survivor.hint}"
    yield from indented([shown_fault(survivor)])


def shown_fault(survivor: Survivor) -> str:
    """The diff, and under it what was observed, if anything was."""
    return f"{survivor.diff}\n{observed_text(survivor)}".rstrip("\n")
