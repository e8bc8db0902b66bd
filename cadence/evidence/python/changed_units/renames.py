"""Puts renamed names back, so that code which only follows a rename reads as it did."""

import ast
from collections.abc import Collection, Iterable, Mapping

from cadence.evidence.python.changed_units.annotations import has_enforced_signature
from cadence.evidence.python.changed_units.module import Module
from cadence.evidence.python.changed_units.tokens import Tokens, is_name
from cadence.evidence.python.changed_units.version import Version
from cadence.evidence.python.syntax.nodes import is_target
from cadence.evidence.python.syntax.source import Statement, nodes_of


class ProductRenames:
    """The names that the work changed: of units, of attributes of `self`, and of variables.

    A unit is renamed if `MoveFinder` paired it. An attribute or a variable is, if the old name is
    gone, the new one was not there, and one stands where the other stood.
    """

    def __init__(self, pairs: Mapping[Version, Version]) -> None:
        """`pairs` holds the base's version of each changed unit that has one."""
        self._old_names: dict[str, str] = {}
        self._variables: dict[Version, dict[str, str]] = {}
        self.moved_names: set[str] = set()
        """Module-level names that are now in another file, or were renamed."""
        self._add_units(pairs)
        self._add_attributes(pairs)
        for new, old in pairs.items():
            self._add_variables(new, old)

    def _add_units(self, pairs: Mapping[Version, Version]) -> None:
        for new, old in pairs.items():
            if new.unit != old.unit and new.unit.name.isidentifier():
                self.moved_names.update((new.name, old.name))
            if new.name != old.name:
                self._old_names[new.name] = old.name
                self._old_names[f".{new.name}"] = f".{old.name}"

    def _add_attributes(self, pairs: Mapping[Version, Version]) -> None:
        by_file: dict[tuple[Module, Module], list[tuple[Version, Version]]] = {}
        for new, old in pairs.items():
            by_file.setdefault((new.module, old.module), []).append((new, old))
        modules = {module for both in by_file for module in both}
        attributes = {module: _attributes(module) for module in modules}
        for (now, before), versions in by_file.items():
            (set_now, used_now), (set_before, used_before) = attributes[now], attributes[before]
            arrived, gone = set_now - used_before, set_before - used_now
            self._old_names.update(_replacements(versions, arrived, gone))

    def _add_variables(self, new: Version, old: Version) -> None:
        arrived, gone = _variables(new) - _all_tokens(old), _variables(old) - _all_tokens(new)
        self._variables[new] = found = _replacements([(new, old)], arrived, gone)
        for node in new.statements[0].nodes:
            if isinstance(node, ast.arg) and node.arg in found:
                self._old_names[f"{node.arg}="] = f"{found[node.arg]}="

    def undone(self, statement: Statement, version: Version) -> Tokens:
        """The statement's tokens with the old names, and no module before a name that moved."""
        variables = self._variables.get(version, {})
        tokens: list[str] = []
        for token in version.tokens[statement]:
            if token.startswith(".") and token[1:] in self.moved_names:
                start = len(tokens) - 1
                while tokens[start].startswith("."):
                    start -= 1
                if tokens[start] in version.module.imported:  # `till.rates.net` reads `net`.
                    del tokens[start:]
                    token = token[1:]
            tokens.append(token)
        return tuple(variables.get(token) or self._old_names.get(token, token) for token in tokens)


def _replacements(
    pairs: Iterable[tuple[Version, Version]], arrived: Collection[str], gone: Collection[str]
) -> dict[str, str]:
    """For each arrived name, the gone one that has its place in an otherwise equal statement."""
    found: dict[str, str] = {}
    taken: set[str] = set()
    for new, old in pairs if arrived and gone else ():
        candidates: dict[Tokens, list[Tokens]] = {}
        for tokens in reversed(old.tokens.values()):
            candidates.setdefault(_outline(tokens), []).append(tokens)
        for tokens in new.tokens.values():
            alike = candidates.get(_outline(tokens))
            for ours, theirs in zip(tokens, alike.pop() if alike else (), strict=False):
                if ours in arrived and theirs in gone and ours not in found and theirs not in taken:
                    found[ours] = theirs
                    taken.add(theirs)
    return found


def _outline(tokens: Tokens) -> Tokens:
    return tuple("_" if is_name(token) else token for token in tokens)


def _all_tokens(version: Version) -> set[str]:
    return set().union(*version.tokens.values())


def _variables(version: Version) -> set[str]:
    """A function's own names. Those of its parameters are behaviour if a framework reads them."""
    header = version.statements[0]
    inside = [statement for statement in version.statements if statement.function]
    names = {node.id for node in nodes_of(inside) if isinstance(node, ast.Name) and is_target(node)}
    for statement in inside:
        if name := getattr(statement.node, "name", None):  # An inner `def`, or `except … as`.
            names.add(name)
    for statement in inside:
        if isinstance(statement.node, ast.Global):
            names.difference_update(statement.node.names)
    parameters = {node.arg for node in nodes_of(version.statements) if isinstance(node, ast.arg)}
    is_enforced = has_enforced_signature(header, version.module)
    return names - parameters if is_enforced else names | parameters


def _attributes(module: Module) -> tuple[set[str], set[str]]:
    """The private attributes that the file sets on `self`, and all that it mentions, as tokens.

    A public one may be read by a base class or a template, so its name is behaviour.
    """
    assigned, mentioned = set(), set()
    for node in ast.walk(module.source.tree):
        if isinstance(node, ast.Attribute):
            mentioned.add(f".{node.attr}")
            is_own = isinstance(node.value, ast.Name) and node.value.id == "self"
            if is_own and is_target(node) and node.attr.startswith("_"):
                assigned.add(f".{node.attr}")
    return assigned, mentioned
