"""The units that the work changed, each with its statements as they are and as they were."""

from dataclasses import dataclass

from cadence.evidence.language import Unit, UnitKind
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.units import unit_of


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


def changed_units(change: ChangedCode) -> list[ChangedUnit]:
    """File by file, in the order of their lines."""
    found = []
    for file in change.product:
        if file.new is None:
            continue
        if not file.is_python:
            found.append(ChangedUnit(Unit(UnitKind.DATA_FILE, file.path)))
            continue
        edits = change.edits(file.path)
        changed = {*edits.changed, *edits.beside_deletions}
        now, before = (
            _by_unit(change.now(file.path).statements),
            _by_unit(change.before(file.path).statements),
        )
        touched = set(map(unit_of, (*changed, *edits.removed)))
        for unit, statements in now.items():
            if unit in touched:
                own = tuple(statement for statement in statements if statement in changed)
                was = tuple(before.get(unit, ()))
                found.append(ChangedUnit(unit, statements[0].first, tuple(statements), own, was))
    return found


def _by_unit(statements: list[Statement]) -> dict[Unit, list[Statement]]:
    groups: dict[Unit, list[Statement]] = {}
    for statement in statements:
        groups.setdefault(unit_of(statement), []).append(statement)
    return groups
