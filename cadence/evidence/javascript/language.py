"""JavaScript and TypeScript as a `Language`."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property

from cadence.evidence.javascript import assertions, nodes
from cadence.evidence.javascript.changed_code import ChangedScripts
from cadence.evidence.javascript.edited_tests import EditedTests
from cadence.evidence.javascript.imports import Imports
from cadence.evidence.javascript.mutants import ScriptMutant, mutants_of
from cadence.evidence.javascript.reliance import ScriptReliance
from cadence.evidence.javascript.reverts import reverted
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.statement import Statement
from cadence.evidence.javascript.units import ScriptUnits
from cadence.evidence.javascript.versions import Versions
from cadence.evidence.language.protocol import DefinedTest
from cadence.model.record import Test
from cadence.model.scripts import is_named_as_tests, may_hold_tests
from cadence.model.stated import Role, Sighting
from cadence_pytest_plugin.protocol import claims


class JavaScriptLanguage:
    """Reads the scripts of a change that Vitest or Jest can run."""

    reverted = staticmethod(reverted)

    def __init__(self, change: ChangedScripts) -> None:
        self._versions = versions = Versions(change)
        self.now, self.before, self.edits = versions.now, versions.before, versions.edits
        self.parsed = versions.parsed
        self.imports = Imports(change)
        self.renames = edited = EditedTests(versions)
        self.is_edited, self.has_new_body = edited.is_edited, edited.has_new_body
        self.uses_changed_helper, self.has_shrunk = edited.uses_changed_helper, edited.has_shrunk
        self.only_adds = edited.only_adds

    @cached_property
    def units(self) -> ScriptUnits:
        return ScriptUnits(self._versions)

    def test_files_affected_by(self, path: str) -> set[str]:
        """For a changed file of test code. A setup file or a setting may affect all its package's."""
        change, home = self._versions.change, self._versions.change.node.home_of(path)
        if path.endswith(".snap"):
            return {path.removesuffix(".snap").replace("__snapshots__/", "")}
        if home is None or not change.node.has_its_runner(home):
            return set()
        changed = (each for each in change.files if may_hold_tests(each) and home.holds(each))
        files = {*change.node.test_files(home), *changed}
        if may_hold_tests(path) and (self.before(path).tests or is_named_as_tests(path)):
            return {path}
        return self.imports.users_of([path], files - {path}) if self.is_imported(path) else files

    def is_imported(self, path: str) -> bool:
        """Whether some file of tests imports it, directly or through others."""
        return path in self._imported

    @cached_property
    def _imported(self) -> set[str]:
        node, imports = self._versions.change.node, self.imports
        tests = [path for package in node.packages for path in node.test_files(package)]
        return {imported for path in imports.reached_from(tests) for imported in imports.of(path)}

    def mutants(self, statement: Statement) -> list[ScriptMutant]:
        return mutants_of(statement, self.now(statement.path))

    def reliance(
        self, changed: Collection[Statement], gone: Collection[Statement]
    ) -> ScriptReliance:
        return ScriptReliance(self._versions, self.imports, changed, gone)

    def written_in(self, statement: Statement, role: Role) -> Sighting:
        texts, numbers, lengths = [], [], []
        for part in statement.parts:
            if part.type in nodes.STRINGS:
                texts.append(nodes.string_value(part))
            elif part.type in ("jsx_text", "regex_pattern"):
                texts.append(" ".join(nodes.text_of(part).split()))
            elif part.type == "array":
                lengths.append(len(nodes.operands(part)))
            elif part.type in ("number", "unary_expression", "binary_expression"):
                numbers += _number_in(nodes.text_of(part))
        place, names = f"{statement.path}:{statement.first}", sorted(statement.names_mentioned)
        return Sighting(role, place, tuple(texts), tuple(numbers), tuple(lengths), tuple(names))

    def defined_tests(self, source: Source) -> Iterator[DefinedTest]:
        for test in source.tests:
            names = (*test.scope, test.name)
            claimed = tuple(claims.in_text(" ".join(names)))
            yield DefinedTest("::".join((source.path, *names)), test, claimed)

    def assertions_run(self, test: Test) -> tuple[list[Statement], str]:
        return assertions.assertions_run(test, self._versions)

    def plainly_asserts(self, test: Test) -> bool:
        return assertions.plainly_asserts(self.now(test.path).definitions[test.name])

    def why_always_skipped(self, test: Test) -> str:
        own = self.now(test.path).definitions.get(test.name)
        if test.skip_reason == "todo":
            return "is only a todo"
        return "is always skipped" if own and own.is_switched_off else ""


def _number_in(code: str) -> list[Decimal]:
    """The value of a number such as `-1_000`, or of a product such as `5 * 60`. Else nothing."""
    with suppress(ArithmeticError):
        value = Decimal(1)
        for factor in code.split("*"):
            value *= Decimal(factor.strip().removesuffix("n"))
        return [value] if value.is_finite() else []
    return []
