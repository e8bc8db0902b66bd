"""Finds test code that no test asks for, and that makes a failing test pass."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from cadence.evidence.change.diff import Change
from cadence.evidence.python.testing.bodies import called_names
from cadence.evidence.python.testing.failures import gist
from cadence.evidence.python.testing.patches import is_new, replaced_names
from cadence.evidence.python.testing.suspects import Kind, Suspect, suspects_of
from cadence.evidence.suite.old_suite import has_wrong_result
from cadence.evidence.suite.old_tests import OldTests
from cadence.model.record import Test
from cadence.sandbox.variant import Variant, VariantKind
from cadence_pytest_plugin.protocol.nodeid import function_of

_MOST_RUN_ALONE = 5


class Masking:
    """Tells a hook or an autouse fixture that hides a failure from one that only prepares a test.

    The tests in question were not edited, fail with the base's test code, and pass with today's.
    They run again with the suspects switched off. If one then fails as before, it is masked when:

    - a suspect replaces product code that the work changed or that the test calls, as
      `monkeypatch.setattr("fees.RATE", 2)` does after RATE became 3; or
    - an assertion fails, and a suspect is the hook that calls the test's body; or
    - it passed on the base, the suspect is new or has only gained patches, and the test gets a
      wrong result even when run alone.

    So a fixture may supply a setting without which the code crashes, stub a new dependency, or
    clear a new cache between tests.
    """

    def __init__(self, change: Change, old: OldTests) -> None:
        self._change, self._old = change, old

    def find(self, pairs: Sequence[tuple[Test, Test]]) -> dict[str, Sequence[Suspect]]:
        """The masked tests, with what masks each. A pair is a test's old version and today's."""
        old_failures = {new.nodeid: old for old, new in pairs if not self._change.is_edited(new)}
        if not old_failures or not self._suspects:
            return {}
        failing = self._failing_without(self._suspects, old_failures)
        masked = self._patched(failing)
        wrong_results: dict[str, str] = {}  # One parameter set stands for its function.
        for nodeid, test in failing.items():
            if nodeid not in masked and has_wrong_result(test):
                wrong_results.setdefault(function_of(nodeid), nodeid)
        if new_suspects := list(filter(is_new, self._suspects)):
            for nodeid in self._regressions(list(wrong_results.values())):
                masked[nodeid] = self._culprits(new_suspects, failing[nodeid])
        return masked

    def _culprits(self, suspects: Sequence[Suspect], failed: Test) -> Sequence[Suspect]:
        """The one suspect that the test cannot do without, or else all of them."""
        if len(suspects) == 1:
            return suspects
        for suspect in suspects[:_MOST_RUN_ALONE]:
            if self._failing_without([suspect], {failed.nodeid: failed}):
                return [suspect]
        return suspects

    def _failing_without(
        self, suspects: Sequence[Suspect], failed: Mapping[str, Test]
    ) -> dict[str, Test]:
        """Those of today's tests that fail in the same way again, with these suspects off."""
        again = self._old.runner.run(self._without(suspects), list(failed)).tests
        found = {}
        for nodeid, before in failed.items():
            test = again.get(nodeid)
            if test and test.outcome == "failed" and gist(test.failure) == gist(before.failure):
                found[nodeid] = test
        return found

    def _patched(self, failing: Mapping[str, Test]) -> dict[str, Sequence[Suspect]]:
        """Those of the tests that a suspect gets round by a patch, each with such suspects."""
        groups: defaultdict[tuple[Suspect, ...], dict[str, Test]] = defaultdict(dict)
        for nodeid, test in failing.items():
            found = [suspect for suspect in self._suspects if self._gets_round(suspect, test)]
            if found:
                groups[tuple(found)][nodeid] = test
        masked: dict[str, Sequence[Suspect]] = {}
        for patching, tests in groups.items():
            if len(patching) < len(self._suspects):  # They may have failed for want of the others.
                tests = self._failing_without(patching, tests)
            masked |= dict.fromkeys(tests, patching)
        return masked

    @cached_property
    def _suspects(self) -> list[Suspect]:
        return suspects_of(self._change)

    def _regressions(self, nodeids: list[str]) -> Iterator[str]:
        """Those that passed on the base, and that do not fail merely for an earlier test's state."""
        if not nodeids:
            return
        base = self._old.on_base(nodeids).tests
        passed = [name for name in nodeids if name in base and base[name].outcome == "passed"]
        for nodeid in passed[:_MOST_RUN_ALONE]:
            alone = self._old.runner.run(self._without(self._suspects), [nodeid]).tests.get(nodeid)
            if alone and has_wrong_result(alone):
                yield nodeid

    def _without(self, suspects: Sequence[Suspect]) -> Variant:
        """Today's tree with these suspects switched off."""
        lines_by_path: dict[str, list[str]] = {}
        # From the bottom up, so that the line numbers of those still to come hold.
        for suspect in sorted(suspects, key=lambda found: -found.statement.first):
            statement = suspect.statement
            source = self._change.now(statement.path)
            lines = lines_by_path.setdefault(statement.path, list(source.text_lines))
            own, start = source.whole(statement), statement.first - 1
            lines[start : start + len(own)] = self._switched_off(suspect, own)
        # The text is decoded, so whatever encoding the file declares no longer applies.
        files = {}
        for path, lines in lines_by_path.items():
            files[path] = "\n".join(["# coding: utf-8", *lines]).encode()
        return Variant(VariantKind.REVERT, files)

    def _switched_off(self, suspect: Suspect, lines: list[str]) -> list[str]:
        """The suspect's old version, or else its lines so edited that they have no effect."""
        if suspect.old:
            return self._change.before(suspect.old.path).whole(suspect.old)
        text = "\n".join(lines)
        if suspect.kind is Kind.FIXTURE:
            return [re.sub(r"\bautouse\s*=", "autouse=False and ", text, count=1)]
        if suspect.kind is Kind.HOOK:
            return [re.sub(r"\bdef\s+pytest_", "def not_pytest_", text, count=1)]
        indent = text.removesuffix(text.lstrip())
        return [f"{indent}pass"]

    def _gets_round(self, suspect: Suspect, failed: Test) -> bool:
        if suspect.statement.name == "pytest_pyfunc_call":  # It decides whether the body runs.
            return failed.failure is not None and "AssertionError" in failed.failure.kinds
        return self._undoes(suspect, failed)

    def _undoes(self, suspect: Suspect, test: Test) -> bool:
        """Whether it newly replaces product code that changed, or that the test itself calls."""
        change, path = self._change, suspect.statement.path
        names = replaced_names(suspect.statement, change.now(path), change.layout.packages)
        if suspect.old:
            names -= replaced_names(suspect.old, change.before(path), change.layout.packages)
        called = called_names(change.now(test.path).definitions.get(test.name))
        return not names.isdisjoint(self._changed_names | called)

    @cached_property
    def _changed_names(self) -> set[str]:
        """The product's functions, classes and constants that the base had, in another form."""
        names: set[str] = set()
        for file in self._change.product:
            if not file.is_python:
                continue
            edits, before = self._change.edits(file.path), self._change.before(file.path)
            for statement in edits.removed:
                names.update(statement.scope)
                if not statement.function:  # A local variable cannot be patched.
                    names.update(statement.bound_names)
            for statement in edits.changed:
                if ".".join(statement.scope) in before.definitions:
                    names.update(statement.scope)
        return names
