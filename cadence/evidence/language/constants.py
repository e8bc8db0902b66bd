"""New constants that changed code reads. Each asks no more of a test than a literal there would."""

from collections.abc import Sequence

from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.units import Unit, UnitKind


def new_constants(units: Sequence[ChangedUnit]) -> set[Unit]:
    """The module-level names and classes in which only such constants are new.

    With `OPEN = "open"`, a test rightly asserts `status == OPEN`, and notices no other value. A
    declared field is no constant, since a framework acts on it.
    """
    read: set[str] = set()
    for changed in units:
        for statement in changed.changed:
            read |= statement.names_mentioned - statement.bound_names
    return {changed.unit for changed in units if _only_adds(changed, read)}


def _only_adds(changed: ChangedUnit, read: set[str]) -> bool:
    if changed.unit.kind is not UnitKind.NAME:
        return False
    old_names = set().union(*(statement.bound_names for statement in changed.before))
    # A new class's header only holds its members.
    values = [each for each in changed.changed if changed.before or not each.name]
    for statement in values:
        names = statement.bound_names
        if not names or names & old_names or not names <= read or statement.declares_a_member:
            return False
    has_lost_some = len(changed.statements) - len(changed.changed) < len(changed.before)
    return bool(values) and not has_lost_some
