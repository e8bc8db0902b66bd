"""What the work did to each test that goes by a title."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from cadence.evidence.javascript import titles
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.statement import Statement
from cadence.evidence.javascript.versions import Versions
from cadence.model.record import Test

Side = Callable[[str], Source]
"""Gives a file as it is, or as it was."""
_SNAPSHOT = re.compile(r"^exports\[`(.*?) \d+`\] = `(.*?)`;$", re.MULTILINE | re.DOTALL)


class EditedTests:
    """Compares the two versions of a test by their code.

    A test is its own statements, the suites and loops around it, the tables that those read, and
    its snapshots. Its support is the rest that it may depend on: helpers, hooks and mocks.
    """

    def __init__(self, versions: Versions) -> None:
        self._versions, self._change = versions, versions.change
        self._changed_snapshots = cache(self._find_changed_snapshots)

    def is_edited(self, test: Test) -> bool:
        if test.path not in self._change.files:
            return self._has_new_snapshot(test)
        was, now = (
            self._own_code(test, self._versions.before),
            self._own_code(test, self._versions.now),
        )
        return _meanings(was) != _meanings(now) or self._has_new_snapshot(test)

    def has_new_body(self, test: Test) -> bool:
        was, now = (_body(side(test.path), test.name) for side in self._sides)
        return _meanings(was) != _meanings(now) or self._has_new_snapshot(test)

    def uses_changed_helper(self, test: Test) -> bool:
        if test.path not in self._change.files and not self._changed_shared_names:
            return False
        was, now = (self._support(test, side(test.path)) for side in self._sides)
        if _meanings(was) != _meanings(now):
            return True
        mentioned = (
            each.variables for each in (*now, *_body(self._versions.now(test.path), test.name))
        )
        return any(not self._changed_shared_names.isdisjoint(names) for names in mentioned)

    def has_shrunk(self, old: Test, current: Test) -> bool:
        before, today = self._versions.before(old.path), self._versions.now(current.path)
        was = [*_body(before, old.name), *filter(_is_in_a_function, self._support(old, before))]
        now = [*_body(today, current.name), *self._support(current, today)]
        has_new_return = _count_returns(now) > _count_returns([*was, *self._support(old, before)])
        return has_new_return or not set(_meanings(was)) <= set(_meanings(now))

    def only_adds(self, path: str) -> bool:
        file = self._change.files[path]
        if file.old is None:
            return "__mocks__" not in path  # Jest reads that folder unasked.
        before, today = self._versions.before(path), self._versions.now(path)
        if file.new is None or before.error or today.error:
            return False
        edits = self._versions.edits(path)
        if path.endswith(".snap"):
            return not edits.removed
        # An import may be rewritten to take one more name.
        imports = [set(each.tokens) for each in edits.changed if each.is_import]
        for removed in edits.removed:
            if not (removed.is_import and any(set(removed.tokens) <= new for new in imports)):
                return False
        added = set(edits.changed)
        return all(_is_harmless(each, before) for each in added if each.parent not in added)

    # As `RenamedTests`

    def survives(self, old: Test) -> bool:
        return self.existed(old)

    def only_follows(self, test: Test) -> bool:
        return self.existed(test)

    def existed(self, new: Test) -> bool:
        outlines = []
        for side in self._sides:
            statements = [*self._own_code(new, side), *self._support(new, side(new.path))]
            tokens = (token for statement in statements for token in statement.tokens)
            outlines.append(["_" if token in self._renamed else token for token in tokens])
        return bool(outlines[0]) and outlines[0] == outlines[1] and not self._has_new_snapshot(new)

    @cached_property
    def _renamed(self) -> set[str]:
        """The names that the product has gained or lost, if it has done both."""
        was, now = set[str](), set[str]()
        for path in self._versions.product:
            for names, side in zip((was, now), self._sides, strict=True):
                for statement in side(path).statements:
                    names |= set() if statement.function else statement.bound_names
        return was ^ now if was - now and now - was else set()

    # The parts of a test

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self._versions.before, self._versions.now

    def _own_code(self, test: Test, side: Side) -> list[Statement]:
        source = side(test.path)
        own = source.definitions.get(test.name)
        if own is None:
            # A library or a helper defines it, from whatever the file passes on.
            is_written = test.name in self._versions.now(test.path).definitions
            return [] if is_written else list(filter(_is_outside_tests, source.statements))
        headers = [own, *own.ancestors()]
        return [*_body(source, test.name), *headers, *_named_by(headers, source)]

    def _support(self, test: Test, source: Source) -> list[Statement]:
        own = source.definitions.get(test.name)
        if own is None:
            return []
        unasked: list[Statement] = []
        for depth in range(len(own.scope) + 1):
            for statement in source.in_scope(own.scope[:depth]):
                is_a_call = statement.drops_its_result and not statement.function
                if is_a_call and not _defines_tests(statement, source):
                    unasked += statement.descendants()
        return [*unasked, *_named_by([*own.descendants(), *unasked], source)]

    @cached_property
    def _changed_shared_names(self) -> set[str]:
        """The old names that changed in files of test code which hold no tests."""
        names: set[str] = set()
        for file in self._change.tests:
            if self._change.is_script(file.path) and not self._versions.now(file.path).tests:
                edits = self._versions.edits(file.path)
                for statement in (*edits.changed, *edits.removed):
                    top = [statement, *statement.ancestors()][-1]
                    if not top.is_import:
                        names |= top.bound_names & self._versions.before(file.path).bindings.keys()
        return names

    def _has_new_snapshot(self, test: Test) -> bool:
        title = " ".join(" > ".join(test.titles).replace(" > ", " ").split())
        changed = self._changed_snapshots(test.path)
        return any(name == title or name.startswith(f"{title}: ") for name in changed)

    def _find_changed_snapshots(self, path: str) -> set[str]:
        """The titles of the file's snapshots that are new or altered."""
        folder, name = posixpath.split(path)
        file = self._change.files.get(posixpath.join(folder, "__snapshots__", f"{name}.snap"))
        if file is None:
            return set()
        old, new = (_snapshots_in(data) for data in (file.old, file.new))
        return {
            " ".join(title.replace("\\", "").replace(" > ", " ").split()) for title, _ in new - old
        }


def _snapshots_in(data: bytes | None) -> set[tuple[str, str]]:
    return set(_SNAPSHOT.findall((data or b"").decode(errors="replace").replace("\r\n", "\n")))


def _body(source: Source, name: str) -> list[Statement]:
    own = source.definitions.get(name)
    return list(own.descendants())[1:] if own else []


def _named_by(readers: list[Statement], source: Source) -> list[Statement]:
    """The file's tables and helpers that these statements name, and those that they do in turn."""
    found: dict[Statement, None] = {}
    waiting = list(readers)
    for reader in waiting:  # The list grows as they are met.
        for name in sorted(reader.variables):
            for statement in source.visible_from(reader, name):
                inner = [] if statement in found else list(statement.descendants())
                if not statement.is_import and not any(each.titled for each in inner):
                    found.update(dict.fromkeys(inner))
                    waiting += inner
    return list(found)


def _defines_tests(statement: Statement, source: Source) -> bool:
    """Itself, or through a function of its file."""
    called = (each for name in statement.variables for each in source.visible_from(statement, name))
    return any(inner.titled for each in (statement, *called) for inner in each.descendants())


def _meanings(statements: Iterable[Statement]) -> list[str]:
    return [statement.meaning for statement in statements]


def _is_in_a_function(statement: Statement) -> bool:
    return statement.function is not None


def _is_outside_tests(statement: Statement) -> bool:
    in_a_test = statement.function and statement.function.titled
    return not (statement.titled or in_a_test or statement.is_import)


def _count_returns(statements: Iterable[Statement]) -> int:
    return sum(statement.node.type == "return_statement" for statement in set(statements))


def _is_harmless(added: Statement, before: Source) -> bool:
    """Whether a new statement leaves the old tests of its file alone, as a hook or a mock may not."""
    if added.function:
        return False
    if any(each.titled for each in added.descendants()):
        return not any(titles.FOCUSED & each.marks for each in added.descendants())
    is_a_declaration = added.is_import or added.node.type.endswith("declaration")
    is_unknown = all(name not in before.text for name in added.bound_names)
    return is_a_declaration and (added.is_import or is_unknown)
