"""A changed unit, with the statements that only Python has."""

from dataclasses import dataclass

from cadence.evidence.language import changed_unit
from cadence.evidence.python.syntax.source import Statement


@dataclass(frozen=True)
class ChangedUnit(changed_unit.ChangedUnit):
    """A Python function or name, or a file that is no code."""

    statements: tuple[Statement, ...] = ()
    changed: tuple[Statement, ...] = ()
    before: tuple[Statement, ...] = ()
    removed: tuple[Statement, ...] = ()
