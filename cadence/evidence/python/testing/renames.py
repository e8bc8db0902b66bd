"""Tells a test that only followed a rename or a new signature from one whose meaning changed."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports, module_imports, patches_on_import
from cadence.evidence.python.syntax.nodes import Definition, Function, last_name, variables_in
from cadence.evidence.python.syntax.source import Source, Statement
from cadence.evidence.python.testing.expected_values import ExpectedValues
from cadence.evidence.python.testing.following import Following, names_in, only_makes_values
from cadence.evidence.python.testing.signatures import Signatures
from cadence.model.record import Test
from cadence.model.scripts import is_script
from cadence_pytest_plugin.protocol.examples import is_draft

_NAMING = ("id", "attr", "arg", "name")
"""The fields in which a node holds a name."""
_DOTTED = re.compile(r"\w+(\.\w+)+")

Part = tuple[str, ...]
"""A function, or a statement outside any, with the renamed names blanked out."""
Side = Callable[[str], Source]
"""Gives any file as it is now, or as it was on the base."""


class Renames:
    """Compares test code with the base's, after blanking out the names that the product changed.

    If the product renames `cost` to `price`, then `assert cost(2) == 6` and `assert price(2) == 6`
    both read `assert _(2) == 6`, and the test has only followed the rename.
    """

    def __init__(self, change: ChangedCode) -> None:
        self._change = change
        self._parts = cache(self._parts_of)

    def survives(self, old: Test) -> bool:
        """Whether today's tests hold this one and all its support, but for imports and names."""
        return self._is_kept(old, self._change.before, self._change.now)

    def existed(self, new: Test) -> bool:
        """Whether the base's tests hold this one and all its support, but for imports and names."""
        return self._is_kept(new, self._change.now, self._change.before)

    def only_follows(self, test: Test) -> bool:
        """Whether the base had this test, and its edits only follow renames, moves or signatures.

        Every expected value stays. `Following` says which edits to a call are allowed.
        """
        if self.existed(test):
            return True
        versions = self._earlier_versions(test)
        return any(self._follows(old, test, any_field=False) for old in versions)

    def only_supplies_more(self, old: Test, new: Test) -> bool:
        """As `only_follows`, but its input may also gain a field that no signature shows."""
        written = self._change.before(old.path).definitions.get(old.name)
        return written is not None and self._follows(written, new, any_field=True)

    def _earlier_versions(self, test: Test) -> Iterator[Statement]:
        """The base's test of that name, or else each one that has left its place."""
        change = self._change
        if same := change.before(test.path).definitions.get(test.name):
            yield same
            return
        for file in change.tests:
            if file.is_python:
                for name, old in change.before(file.path).definitions.items():
                    if _is_test(old) and name not in change.now(file.path).definitions:
                        yield old

    def _follows(self, old: Statement, test: Test, any_field: bool) -> bool:
        """Whether the test and all its support follow their old versions."""
        change = self._change
        new = change.now(test.path).definitions.get(test.name)
        if new is None or self._has_edited_data or self._pastes_what_it_imported(test.path):
            return False
        before, today = self._support(old, change.before), self._support(new, change.now)
        pairs = [(old, new)]
        for name, statements in before.items():
            followers = today.pop(name, [])
            if len(followers) != len(statements):
                return False
            pairs += zip(statements, followers, strict=True)
        old_code = [was for was, _ in pairs]
        following = Following(self._signatures, _expected_nodes(old_code), any_field)
        if not all(following.follows(was.node, now.node) for was, now in pairs):
            return False
        return _only_adds_values(today, old_code, [now for _, now in pairs])

    def _support(self, test: Statement, side: Side) -> dict[str, list[Statement]]:
        """The helpers, fixtures and tables that the test may depend on, by their names.

        In its own file, those are what it names and what pytest applies unasked. A shared file
        counts whole, since the way there may lead through files that did not change.
        """
        found = _needed_by(test, _support_in(side(test.path)))
        for file in self._change.tests:
            is_shared = file.is_python and not self._change.layout.is_test_module(file.path)
            if is_shared and file.path != test.path:
                found += _support_in(side(file.path))
        by_name: dict[str, list[Statement]] = {}
        for statement in found:
            by_name.setdefault(" ".join(sorted(statement.bound_names)), []).append(statement)
        return by_name

    @cached_property
    def _has_edited_data(self) -> bool:
        """A test's expected values may be in the data that changed."""
        edited = (file for file in self._change.tests if file.old and file.role == "test")
        return any(not (file.is_python or is_script(file.path)) for file in edited)

    def _is_kept(self, test: Test, here: Side, there: Side) -> bool:
        """Whether all that the test has `here` is also `there`, in any changed file of tests."""
        if self._has_edited_data:
            return False
        own_and_support, all_paths = {test.path}, {test.path}
        for file in self._change.tests:
            all_paths.add(file.path)
            if not self._change.layout.is_test_module(file.path):
                own_and_support.add(file.path)
        available: set[Part] = set()
        for path in all_paths:
            available.update(part for _, part in self._parts(there(path)))
        for path in own_and_support:
            for name, part in self._parts(here(path)):
                is_another_test = name != test.name and name.rpartition(".")[2].startswith("test")
                if not is_another_test and part not in available:
                    return False
        return not self._pastes_what_it_imported(test.path)

    def _pastes_what_it_imported(self, path: str) -> bool:
        """Whether the file now defines a name that it used to import, and so tests its own copy."""
        bindings = self._change.now(path).bindings
        for name in module_imports(self._change.before(path)):
            if not all(map(imports, bindings.get(name, ()))):
                return True
        return False

    @cached_property
    def _signatures(self) -> Signatures:
        return Signatures(self._change)

    def _parts_of(self, source: Source) -> list[tuple[str, Part]]:
        """Each part of the file but its imports, with its dotted name."""
        if not (source.path.endswith(".py") or is_draft(source.path)):
            return []
        groups: dict[Statement, list[str]] = {}
        for statement in source.statements:
            if not imports(statement):
                groups.setdefault(_head_of(statement), []).append(self._blanked(statement))
        return [(head.dotted, tuple(texts)) for head, texts in groups.items()]

    def _blanked(self, statement: Statement) -> str:
        """The statement as a text, without its `ac` marker and with `_` for each renamed name."""
        words = [statement.block, type(statement.node).__name__]
        for part in statement.parts:
            if isinstance(statement.node, Definition) and last_name(part) == "ac":
                continue
            for node in ast.walk(part):
                words += self._words(node)
        return " ".join(words)

    def _words(self, node: ast.AST) -> Iterator[str]:
        yield type(node).__name__
        for name in _names_in(node):
            yield "_" if name in self._signatures.renamed else name
        if isinstance(node, ast.Constant) and not _is_dotted_name(node):
            yield repr(node.value)


def _is_test(statement: Statement) -> bool:
    return isinstance(statement.node, Function) and statement.name.startswith("test")


def _support_in(source: Source) -> list[Statement]:
    """The functions and statements of a module and of its classes, but for tests and imports."""
    found = []
    for statement in source.statements:
        is_whole = all(isinstance(outer.node, ast.ClassDef) for outer in statement.ancestors())
        is_class = isinstance(statement.node, ast.ClassDef)
        if is_whole and not (is_class or imports(statement) or _is_test(statement)):
            found.append(statement)
    return found


def _applies_unasked(statement: Statement) -> bool:
    """Whether it is an autouse fixture, a hook, a `setUp`, a module's mark, or a patch."""
    prefixes = ("pytest", "setup", "teardown", "asyncsetup", "__")
    if any(name.lower().startswith(prefixes) for name in statement.bound_names):
        return True
    if isinstance(statement.node, Function):
        return any(getattr(node, "arg", "") == "autouse" for node in statement.nodes)
    return not statement.bound_names or patches_on_import(statement)


def _needed_by(test: Statement, support: list[Statement]) -> list[Statement]:
    """Those that apply unasked, and those that the test or one of these names, or their class."""
    needed = set(filter(_applies_unasked, support))
    while True:
        names = names_in(statement.node for statement in (test, *needed))
        more = {each for each in support if not names.isdisjoint({*each.bound_names, *each.scope})}
        if more <= needed:
            return [statement for statement in support if statement in needed]
        needed |= more


def _expected_nodes(code: list[Statement]) -> set[ast.AST]:
    """The expected values in this code, with the module's tables that hold some."""
    expected: set[ast.AST] = set()
    for statement in code:
        expected |= ExpectedValues(statement).nodes
        if _is_test(statement):
            expected.update(statement.nodes)  # Its rows hold results too.
    names = set(variables_in(expected))
    for statement in code:
        if not isinstance(statement.node, Function) and not names.isdisjoint(statement.bound_names):
            expected.update(statement.nodes)
    return expected


def _only_adds_values(
    added: Mapping[str, list[Statement]], old: list[Statement], new: list[Statement]
) -> bool:
    """Whether the support that the base lacked is unused, or only makes values under new names."""
    old_names = names_in(statement.node for statement in old)
    used = names_in(statement.node for statement in new)
    for statements in added.values():
        for statement in statements:
            if _applies_unasked(statement) or not old_names.isdisjoint(statement.bound_names):
                return False
            if not (used.isdisjoint(statement.bound_names) or only_makes_values(statement.node)):
                return False
    return True


def _head_of(statement: Statement) -> Statement:
    """The outermost function that holds the statement, or else the statement itself."""
    head = statement
    while head.function:
        head = head.function
    return head


def _is_dotted_name(node: ast.Constant) -> bool:
    """Whether it is a text such as `"shop.cost"`, the target of a `mock.patch`."""
    return isinstance(node.value, str) and bool(_DOTTED.fullmatch(node.value))


def _names_in(node: ast.AST) -> list[str]:
    """The names that this node holds itself, and not in its children."""
    if isinstance(node, ast.Constant):
        return str(node.value).split(".") if _is_dotted_name(node) else []
    names = []
    for field in _NAMING:
        value = getattr(node, field, None)
        if isinstance(value, str):
            names.append(value)
    return names
