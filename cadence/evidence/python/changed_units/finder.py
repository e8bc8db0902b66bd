"""Lists the changed units of the product."""

from dataclasses import replace

from cadence.evidence.language.protocol import FileVersions
from cadence.evidence.language.units import Unit, UnitKind
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.changed_units.comparison import Comparison
from cadence.evidence.python.changed_units.exclusions import Exclusions
from cadence.evidence.python.changed_units.files import why_file_is_exempt, why_file_is_unknown
from cadence.evidence.python.changed_units.module import Tree
from cadence.evidence.python.changed_units.moves import MoveFinder
from cadence.evidence.python.changed_units.renames import ProductRenames
from cadence.evidence.python.changed_units.unit import ChangedUnit
from cadence.evidence.python.changed_units.version import Version, versions_in
from cadence.evidence.python.syntax.source import Statement


def changed_units(change: ChangedCode) -> list[ChangedUnit]:
    """File by file, in the order of their lines."""
    in_python = _python_units(change)
    exclusions = Exclusions(change)
    deleted = {file.old for file in change.product if file.new is None}
    found = []
    for file in change.product:
        if file.new is None:
            continue
        exempt = why_file_is_exempt(file, change)
        units = in_python.get(file.path, [])
        if not file.is_python or change.now(file.path).error:
            if file.old is None and file.new in deleted:
                exempt = "it only moved"
            found.append(_whole_file(file, change, exempt))
        elif exempt:
            found += (replace(unit, exempt=exempt) for unit in units)
        else:
            found += exclusions.applied(file.path, units)
    return found


def _whole_file(file: FileVersions, change: ChangedCode, exempt: str) -> ChangedUnit:
    unit = Unit(UnitKind.DATA_FILE, file.path)
    if file.is_python:
        return ChangedUnit(unit, unknown=change.now(file.path).error)
    return ChangedUnit(unit, exempt=exempt, unknown="" if exempt else why_file_is_unknown(file))


def removed_versions(change: ChangedCode) -> list[Version]:
    """The base's units that are gone, and that were neither moved nor renamed."""
    now, before = _both_sides(change)
    survivors = set(_origins(change, now, before).values())
    return [old for old in before.values() if old not in survivors]


def _parsed_paths(change: ChangedCode) -> list[str]:
    return [f.path for f in change.product if f.is_python and not change.now(f.path).error]


def _both_sides(change: ChangedCode) -> tuple[dict[Unit, Version], dict[Unit, Version]]:
    """All the units of the changed Python files, as they are and as they were."""
    today, base = Tree(change, change.now), Tree(change, change.before)
    now: dict[Unit, Version] = {}
    before: dict[Unit, Version] = {}
    for path in _parsed_paths(change):
        now |= versions_in(today.module(path))
        before |= versions_in(base.module(path))
    return now, before


def _python_units(change: ChangedCode) -> dict[str, list[ChangedUnit]]:
    """The changed units of each Python file that parses, by what their code does."""
    now, before = _both_sides(change)
    edited: set[Statement] = set()
    for edits in map(change.edits, _parsed_paths(change)):
        edited.update(edits.changed, edits.removed)

    origins = _origins(change, now, before)
    touched = []
    for new in now.values():
        old_statements = origins[new].statements if new in origins else []
        if not edited.isdisjoint([*new.statements, *old_statements]):
            touched.append(new)
    renames = ProductRenames({new: origins[new] for new in touched if new in origins})

    found: dict[str, list[ChangedUnit]] = {}
    for new in touched:
        old = origins.get(new)
        comparison = Comparison(new, old, edited, renames)
        unit = ChangedUnit(
            new.unit,
            new.statements[0].first,
            tuple(new.statements),
            tuple(comparison.changed),
            tuple(old.statements) if old else (),
            exempt="" if comparison.changed else comparison.why_unchanged(),
            moved=comparison.moved(),
            removed=tuple(comparison.removed),
        )
        found.setdefault(new.unit.path, []).append(unit)
    return found


def _origins(
    change: ChangedCode, now: dict[Unit, Version], before: dict[Unit, Version]
) -> dict[Version, Version]:
    """The base's version of each of today's units that has one."""
    origins = {new: before[unit] for unit, new in now.items() if unit in before}
    arrived = [new for unit, new in now.items() if unit not in before]
    gone = [old for unit, old in before.items() if unit not in now]
    if arrived and gone:
        files = (file for file in (*change.product, *change.tests) if file.is_python)
        text = "\n".join(change.now(file.path).text for file in files)
        origins |= MoveFinder(arrived, gone, text).pairs()
    return origins
