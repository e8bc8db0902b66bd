"""Which changed statements the project does not measure, and whether the base said so."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.changed_units.coverage_settings import SETTINGS_FILES, read_settings
from cadence.evidence.python.changed_units.unit import ChangedUnit
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.evidence.python.units import unit_of
from cadence.workspace.repository import git


class Exclusions:
    """Applies the base's coverage settings to today's code.

    A pragma is a comment that excludes its line, such as `# pragma: no cover`. A branch cannot
    excuse itself, so a unit is exempt only if it would be excluded without the new pragmas.
    """

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._settings = read_settings(git.contents_at(change.root, change.base, SETTINGS_FILES))
        self._pragmas = cache(self._find_pragmas)

    def applied(self, path: str, units: list[ChangedUnit]) -> list[ChangedUnit]:
        """The file's changed units, with what is excluded in each."""
        if not path.startswith("../") and self._settings.omits(path):
            reason = "the base's coverage settings omit its file"
            return [_exempted(unit, reason, frozenset(unit.statements)) for unit in units]
        source = self._change.now(path)
        units = [replace(unit, new_pragmas=self._new_pragmas(unit)) for unit in units]
        if not any(unit.changed for unit in units):
            return units
        lines = by_the_base = self._settings.excluded_lines(source.text)
        if unearned := self._lines_of_new_pragmas(source, units):
            text_lines = list(source.text_lines)
            for number in unearned:
                text_lines[number - 1] = self._without_pragma(text_lines[number - 1])
            by_the_base = self._settings.excluded_lines("\n".join(text_lines))
        return [_with_exclusions(unit, lines, by_the_base) for unit in units]

    def _lines_of_new_pragmas(self, source: Source, units: list[ChangedUnit]) -> list[int]:
        """Also those in units whose code is unchanged, such as the class around a new method."""
        changed = {unit.unit: unit for unit in units}
        before = self._change.before(source.path)
        old_pragmas: dict[object, list[str]] = {}
        for statement, pragmas in self._pragmas(before).items():
            old_pragmas.setdefault(unit_of(statement), []).extend(pragmas.values())
        found = [line for unit in units for line in unit.new_pragmas]
        for statement, pragmas in self._pragmas(source).items():
            if unit_of(statement) not in changed:
                found += _not_among(pragmas, old_pragmas.get(unit_of(statement), []))
        return found

    def _new_pragmas(self, unit: ChangedUnit) -> tuple[int, ...]:
        now: dict[int, str] = {}
        for statement in unit.statements:
            now.update(self._pragmas(self._change.now(statement.path)).get(statement, {}))
        before: list[str] = []
        for statement in unit.before:
            before += self._pragmas(self._change.before(statement.path)).get(statement, {}).values()
        return tuple(_not_among(now, before))

    def _find_pragmas(self, source: Source) -> dict[Statement, dict[int, str]]:
        """The text of each line with a pragma, by its statement. An `else:` goes with the next."""
        found: dict[Statement, dict[int, str]] = {}
        for number, line in enumerate(source.text_lines, 1):
            if "#" in line and self._without_pragma(line) != line:
                place = bisect_left(source.statements, number, key=lambda own: own.last)
                for statement in source.statements[place : place + 1]:
                    found.setdefault(statement, {})[number] = line.strip()
        return found

    def _without_pragma(self, line: str) -> str:
        """The line, with the letters of any pragma crossed out."""
        comment = line.find("#")
        for pattern in self._settings.patterns:
            for match in pattern.finditer(line):
                start, end = max(match.start(), comment), max(match.end(), comment)
                line = line[:start] + re.sub(r"\w", "x", line[start:end]) + line[end:]
        return line


def _not_among(now: Mapping[int, str], before: list[str]) -> list[int]:
    """The lines whose pragma is new. One on an edited line is old, if the line starts as it did."""
    unclaimed = Counter(before)
    edited = []
    for number, text in now.items():
        if unclaimed[text]:
            unclaimed[text] -= 1
        else:
            edited.append(number)
    starts = Counter(text.split()[0] for text in unclaimed.elements())
    new = []
    for number in edited:
        start = now[number].split()[0]
        starts[start] -= 1
        if starts[start] < 0:
            new.append(number)
    return new


def _with_exclusions(
    unit: ChangedUnit, lines: frozenset[int], by_the_base: frozenset[int]
) -> ChangedUnit:
    excluded = _on_lines(unit, lines)
    earned = _on_lines(unit, by_the_base)
    if unit.changed and earned.issuperset(unit.changed):
        return _exempted(unit, "the base excludes it from coverage", excluded)
    if excluded.issuperset(unit.statements[1:] or unit.statements):
        excluded = earned  # New pragmas cover the whole unit, and so count for nothing.
    return replace(unit, excluded=excluded)


def _on_lines(unit: ChangedUnit, lines: frozenset[int]) -> frozenset[Statement]:
    return frozenset(own for own in unit.statements if not lines.isdisjoint(own.lines))


def _exempted(unit: ChangedUnit, reason: str, excluded: frozenset[Statement]) -> ChangedUnit:
    return replace(unit, exempt=unit.exempt or reason, excluded=excluded)
