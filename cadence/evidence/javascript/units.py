"""The changed and the removed units of the product's scripts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from cadence.evidence.javascript import nodes
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.statement import Statement
from cadence.evidence.javascript.versions import Versions
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.syntax import unit_of
from cadence.evidence.language.units import Removal, Unit, UnitKind
from cadence.workspace.repository import git

_ONLY_TYPES = "only its types, comments or layout changed"
_FOR_TOOLS = re.compile(r"[\w.]+\.(displayName|propTypes)\s*=")
_ENTRY = re.compile(r"(^|/)index\.\w+$")
_Units = dict[Unit, list[Statement]]


class ScriptUnits:
    """Compares the two versions of each changed script, unit by unit."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._now: _Units = {}
        self._before: _Units = {}
        for path in versions.product:
            self._now |= _units_in(versions.now(path))
            self._before |= _units_in(versions.before(path))

    def changed_in(self, path: str) -> list[ChangedUnit]:
        """In the order of their lines. A file with none is one unit, so that the report names it."""
        found = []
        for unit, statements in self._now.items():
            if unit.path == path and (changed := self._compared(unit, statements)):
                found.append(changed)
        now = self._versions.now(path)
        if now.error and now.unreadable != self._versions.before(path).unreadable:
            found.insert(0, ChangedUnit(Unit(UnitKind.DATA_FILE, path), unknown=now.error))
        has_lost_some = self._versions.edits(path).removed
        reason = "it only lost code" if has_lost_some else _ONLY_TYPES
        return found or [ChangedUnit(Unit(UnitKind.DATA_FILE, path), exempt=reason)]

    def _compared(self, unit: Unit, statements: list[Statement]) -> ChangedUnit | None:
        edits, before = self._versions.edits(unit.path), self._before.get(unit, [])
        line, own = statements[0].first, tuple(statements)
        if origin := self._origins.get(unit):
            how = "it only moved" if origin.name == unit.name else "it was only renamed"
            was = tuple(self._before[origin])
            return ChangedUnit(unit, line, own, before=was, exempt=how, moved=frozenset(own))
        edited = [each for each in statements if each in edits.changed]
        removed = [each for each in before if each in edits.removed]
        if not edited and not removed:
            return None
        active = [each for each in edited if not _why_inert(each, is_new=not before)]
        lost = [each for each in removed if not _why_inert(each, is_new=False)]
        if lost:
            # A deleted line cannot run, so a test reaches the deletion through its neighbours.
            beside = [each for each in statements if each in edits.beside_deletions]
            active = [each for each in statements if each in active or each in beside]
            active = active or [each for each in edited if each.function]
        reasons = [_why_inert(each, is_new=not before) for each in (*edited, *removed)]
        exempt = "" if active else next(filter(None, reversed(reasons)), "it only lost a member")
        changed = ChangedUnit(unit, line, own, tuple(active), tuple(before), exempt)
        known = {each.opens for each in before}
        inner = {each.opens: each for each in active if each.opens not in ("", *known)}
        return replace(changed, removed=tuple(lost), new_inner_functions=tuple(inner.items()))

    @cached_property
    def _origins(self) -> dict[Unit, Unit]:
        """For each unit that only has a new place or name, the one that it was."""
        gone = {}
        for unit, statements in self._before.items():
            if unit not in self._now:
                gone[_without_its_name(statements)] = unit
        origins = {}
        for unit, statements in self._now.items():
            if gone and unit not in self._before and _without_its_name(statements) in gone:
                origins[unit] = gone.pop(_without_its_name(statements))
        return origins

    def removals(self) -> Iterator[Removal]:
        """A method goes with its class."""
        gone = self._before.keys() - self._now.keys() - set(self._origins.values())
        for unit, (first, *_) in self._before.items():
            is_outermost = not (first.parent and unit_of(first.parent) in gone)
            is_replaced = unit.name in self._versions.now(unit.path).bindings
            if unit in gone and is_outermost and not first.is_import and not is_replaced:
                yield self._removal_of(unit, first)

    def _removal_of(self, unit: Unit, first: Statement) -> Removal:
        """Only code with no sign of use is dead. Tests are no users: dead code often has some."""
        versions, name = self._versions, unit.name.rpartition(".")[2]
        if first.drops_its_result and not name.isidentifier():
            is_a_route = first.is_function
            return Removal(unit, "" if first.is_logging else "it ran on import", is_a_route)
        for path in filter(_ENTRY.search, versions.product):
            is_offered = any(_exports(each, name) for each in versions.before(path).statements)
            if is_offered:
                return Removal(unit, f"{path} exported it", was_offered=True)
        change = versions.change
        flags = ("-z", "-lwFI", "--untracked", "--no-color")
        for path in (git.ask(change.root, "grep", *flags, "-e", name) or "").split("\0"):
            is_code = path and change.is_script(path) and change.is_product(path)
            if is_code and any(name in s.names_mentioned for s in versions.now(path).statements):
                return Removal(unit, f"{path} still names it")
        is_public = first.parent and not name.startswith(("_", "#")) and not _is_private(first)
        return Removal(unit, "it was a public member" if is_public else "")


def _units_in(source: Source) -> _Units:
    units: _Units = {}
    for statement in source.statements:
        units.setdefault(unit_of(statement), []).append(statement)
    return units


def _without_its_name(statements: Sequence[Statement]) -> str:
    text = "\n".join(statement.meaning for statement in statements)
    for name in statements[0].bound_names:
        text = text.replace(f" {name} ", " _ ")
    return text


def _why_inert(statement: Statement, is_new: bool) -> str:
    """Why no test is expected to notice the statement. Empty if one is."""
    if statement.is_import:
        return "it only imports or exports names"
    if statement.is_logging:
        return "it only logs"
    if statement.is_placeholder:
        return "it has an empty body"
    if _FOR_TOOLS.match(nodes.text_of(statement.node)[:200]):
        return "only development tools read it"
    if statement.function or not is_new:
        return ""
    if statement.is_function:
        has_work = any(not _why_inert(each, is_new) for each in statement.inner)
        return "" if has_work else "it has an empty body"
    has_values = any(part.type in nodes.LITERALS for part in statement.parts)
    if statement.name or (statement.inner and not has_values):
        return "its functions are judged by themselves"
    return ""


def _exports(statement: Statement, name: str) -> bool:
    parent = statement.node.parent
    is_exported = parent is not None and parent.type == "export_statement"
    if statement.is_import:
        return "export" in nodes.text_of(statement.node)[:20] and name in statement.names_mentioned
    return is_exported and name in statement.bound_names


def _is_private(member: Statement) -> bool:
    return nodes.text_of(member.node).startswith("private ")
