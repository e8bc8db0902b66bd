"""Compares the two versions of a unit by what their statements do."""

import ast
from difflib import SequenceMatcher

from cadence.evidence.language.units import UnitKind
from cadence.evidence.python.changed_units.annotations import Fields, fields_of
from cadence.evidence.python.changed_units.inert import EMPTY, TYPES
from cadence.evidence.python.changed_units.renames import ProductRenames
from cadence.evidence.python.changed_units.tokens import Tokens
from cadence.evidence.python.changed_units.version import Version
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import Statement

_MOST_COMPARED_EXACTLY = 1000
"""In a longer list of statements, difflib may ignore those that repeat, or it would be too slow."""


class Comparison:
    """Sorts the edited statements of a unit into those that `changed` and those that `moved`.

    Any other edited statement is inert, or differs only in its annotations.
    """

    def __init__(
        self, new: Version, old: Version | None, edited: set[Statement], renames: ProductRenames
    ) -> None:
        """`edited` are the statements, of either side, in which the files' two texts differ."""
        self._new, self._old, self._edited, self._renames = new, old, edited, renames
        self._now = {own: renames.undone(own, new) for own in new.statements}
        self._before: dict[Statement, Tokens] = {}
        if old:
            self._before = {own: renames.undone(own, old) for own in old.statements}
        self.removed: list[Statement] = []
        """The base's statements that are gone or altered."""
        self.changed = self._find_changed(old) if old else self._find_new()

    def _find_new(self) -> list[Statement]:
        active = [statement for statement in self._new.active if statement in self._edited]
        return [] if all(map(self._is_bare_class, active)) else active

    def _is_bare_class(self, statement: Statement) -> bool:
        """Whether it is a class's header that registers nothing, as a decorator might."""
        node = statement.node
        if not isinstance(node, ast.ClassDef):
            return False
        return all(map(self._new.module.is_standard, node.decorator_list))

    def _find_changed(self, old: Version) -> list[Statement]:
        active = self._new.active
        was = [self._before[statement] for statement in old.active]
        now = [self._now[statement] for statement in active]
        if was == now:
            return []
        if not active:
            self.removed += old.active
            return self._left_after_emptying()
        changed: set[Statement] = set()
        matcher = SequenceMatcher(None, was, now, autojunk=len(now) > _MOST_COMPARED_EXACTLY)
        for tag, old_start, old_end, start, end in matcher.get_opcodes():
            if tag != "equal":
                self.removed += old.active[old_start:old_end]
            if tag == "delete":
                changed.update(self._beside_deletion(start))
            elif tag != "equal":
                changed.update(active[start:end])
        if was[-1:] != now[-1:] and self._ends_in_a_new_return():
            changed.add(self._new.statements[-1])
        return [statement for statement in self._new.statements if statement in changed]

    def _ends_in_a_new_return(self) -> bool:
        """A last `return None` is inert, except where it takes the place of a real result."""
        last = self._new.statements[-1]
        return isinstance(last.node, ast.Return) and last in self._edited

    def _left_after_emptying(self) -> list[Statement]:
        """A function whose checks gave way to `pass` has changed, although it is inert now."""
        if self._new.unit.kind is not UnitKind.FUNCTION:
            return []
        return self._new.statements[1:] or self._new.statements

    def _beside_deletion(self, place: int) -> list[Statement]:
        """A deleted line cannot run, so a test reaches the deletion through its neighbours."""
        new = self._new
        if new.is_class and not self._inherits_or_has_fields():
            return []  # Like a removed function, a removed constant has nothing left to test.
        neighbours = new.active[max(place - 1, 0) : place + 1]
        return [statement for statement in neighbours if not statement.name] or neighbours

    def _inherits_or_has_fields(self) -> bool:
        """Whether losing a member changes the class, as a view's `permission_classes` would."""
        header = self._new.statements[0]
        has_fields = fields_of(header, self._new.module) is not Fields.IGNORED
        return has_fields or bool(getattr(header.node, "bases", None))

    def moved(self) -> frozenset[Statement]:
        """The edited statements that the base had too, in another place or with other names."""
        known, changed = set(self._before.values()), set(self.changed)
        found = []
        for statement in self._new.statements:
            if statement in self._edited and statement not in changed:
                names = {origin.name for origin in imports(statement).values()}
                if self._now[statement] in known or names & self._renames.moved_names:
                    found.append(statement)
        return frozenset(found)

    def why_unchanged(self) -> str:
        """What the edit was, for a unit in which no statement `changed`."""
        new, old = self._new, self._old
        if old and old.unit != new.unit and new.name.isidentifier():
            return "it only moved" if old.name == new.name else "it was only renamed"
        if old is None and new.is_class and new.active:
            return "its class header has nothing to break"
        reasons = self._reasons_of_edited(new) + (self._reasons_of_edited(old) if old else [])
        if reasons:
            return next((reason for reason in reasons if reason != EMPTY), EMPTY)
        if old is None or len(old.active) > len(new.active):
            return "it only lost a member"
        if list(old.tokens.values()) != list(new.tokens.values()):
            return "it only follows a rename"
        meanings = [[own.meaning for own in version.statements] for version in (old, new)]
        return "it only moved" if meanings[0] == meanings[1] else TYPES

    def _reasons_of_edited(self, version: Version) -> list[str]:
        edited = (statement for statement in version.statements if statement in self._edited)
        return list(filter(None, map(version.inert.reason, edited)))
