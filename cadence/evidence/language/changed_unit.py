"""One changed unit, with its statements as they are and as they were."""

from dataclasses import dataclass

from cadence.evidence.language.syntax import Statement
from cadence.evidence.language.units import Unit


@dataclass(frozen=True)
class ChangedUnit:
    """A unit that is new or altered. One that was removed has nothing left to test."""

    unit: Unit
    line: int = 1
    statements: tuple[Statement, ...] = ()
    """All of today's, with its header. A data file has none."""
    changed: tuple[Statement, ...] = ()
    """Those that are new, altered or beside a deletion, and that can change what the code does."""
    before: tuple[Statement, ...] = ()
    """The base's, wherever the unit stood then and whatever its name was. Empty if it is new."""
    exempt: str = ""
    """Why there is nothing to test, if there is nothing."""
    unknown: str = ""
    """Why it cannot be measured, if that is known before any run."""
    excluded: frozenset[Statement] = frozenset()
    """Those that no test need run, by the base's coverage settings or by a pragma."""
    moved: frozenset[Statement] = frozenset()
    """Those that are new to their place, and only moved there or follow a rename."""
    removed: tuple[Statement, ...] = ()
    """Those of `before` that are gone or altered, and that could change what the code did."""
    new_inner_functions: tuple[tuple[str, Statement], ...] = ()
    """The name and the first statement of each. In JavaScript, one function often makes an API."""
