"""Which changed statements the project does not measure, and whether the base said so."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property

from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Unit
from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.changed_units.coverage_settings import (
    SETTINGS_FILES,
    CoverageSettings,
    read_settings,
)
from cadence.evidence.python.changed_units.unit import ChangedUnit
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.workspace.repository import git


class Exclusions:
    """Applies the base's coverage settings to today's code.

    A pragma is a comment that excludes its line, such as `# pragma: no cover`. A branch cannot
    excuse itself, so a unit is exempt only if it would be excluded without the new pragmas.
    """

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._pragmas = cache(self._find_pragmas)

    @cached_property
    def _settings(self) -> CoverageSettings:
        return read_settings(git.contents_at(self._change.root, self._change.base, SETTINGS_FILES))

    def applied(self, path: str, units: list[ChangedUnit]) -> list[ChangedUnit]:
        """The file's changed units, with what is excluded in each."""
        if not any(unit.changed for unit in units):
            return units
        if not path.startswith("../") and self._settings.omits(path):
            reason = "the base's coverage settings omit its file"
            return [_exempted(unit, reason, frozenset(unit.statements)) for unit in units]
        source = self._change.now(path)
        lines = by_the_base = self._settings.excluded_lines(source.text)
        if new_pragmas := self.new_pragmas(path, units):
            text_lines = list(source.text_lines)
            for number in new_pragmas:
                text_lines[number - 1] = self._without_pragma(text_lines[number - 1])
            by_the_base = self._settings.excluded_lines("\n".join(text_lines))
        return [_with_exclusions(unit, lines, by_the_base) for unit in units]

    def new_pragmas(self, path: str, units: list[ChangedUnit]) -> list[int]:
        """The file's lines that gained a pragma. Its changed `units` say what moved from where."""
        origins = {unit.unit: unit_of(unit.before[0]) for unit in units if unit.before}
        lines = []
        for unit, pragmas in self._pragmas(self._change.now(path)).items():
            origin = origins.get(unit, unit)
            before = self._pragmas(self._change.before(origin.path)).get(origin, {})
            lines += _not_among(pragmas, list(before.values()))
        return lines

    def _find_pragmas(self, source: Source) -> dict[Unit, dict[int, str]]:
        """The text of each line with a pragma, by its unit and its number."""
        found: dict[Unit, dict[int, str]] = {}
        for number, line in enumerate(source.text_lines, 1):
            if "#" in line and self._without_pragma(line) != line:
                # An `else:` is no statement, and goes with the one after it.
                place = bisect_left(source.statements, number, key=lambda own: own.last)
                for statement in source.statements[place : place + 1]:
                    found.setdefault(unit_of(statement), {})[number] = line.strip()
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
