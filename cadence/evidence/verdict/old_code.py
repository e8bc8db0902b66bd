"""Finds what each test needs of the work, from the base's run or by putting the old code back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.failed_before import FailedBeforeCheck
from cadence.evidence.checks.observed.dependence import (
    Dependence,
    Need,
    calls_to_spare,
    shows_old_behaviour,
)
from cadence.evidence.language.syntax import Source, Statement, unit_of
from cadence.evidence.language.units import Unit, UnitKind
from cadence.evidence.results.base import BaseResults
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.evidence.verdict.probe import Probe
from cadence.evidence.verdict.prober import Prober
from cadence.model.record import Test
from cadence.model.scripts import COMPONENTS, blank
from cadence.sandbox.variant import Variant, VariantKind

_UNRUNNABLE = b"\n)(][}{ not valid in any language\n"
"""Around a data file's text, it stops a parser and leaves every phrase for a search to find."""


class OldCode:
    """Decides each test's `Dependence`.

    Often the base's run tells. If not, the tests meet a revert of the whole work that keeps today's
    names and signatures, on which a failure can only be for what the code does.
    """

    def __init__(
        self, analysis: Analysis, before: FailedBeforeCheck, base: BaseResults, prober: Prober
    ) -> None:
        self._analysis, self._change, self._reach = analysis, analysis.change, analysis.reach
        self._before, self._base, self._prober = before, base, prober
        self._control = prober.runner.control.record
        self._reverted_source = cache(self._parsed)
        self.needs: dict[str, Dependence] = {}
        self._unsure: set[str] = set()
        """Tests that seem to check a value on the base, and have not met the revert."""

    def find_needs(self, tests: Sequence[Test]) -> None:
        """Fill `needs` for these tests, which do not pass on the base."""
        in_doubt = []
        for test in tests:
            if found := self._without_a_run(test):
                self.needs[test.nodeid] = found
            else:
                in_doubt.append(test)
        self._revert_for(in_doubt)
        self._set_aside_followers(tests)
        self._set_aside_searches(tests)

    def complete(self, tests: Sequence[Test]) -> None:
        """Make sure of each catch of the base, now that it must decide since no mutant did.

        A test may have failed there for a missing name, after a call whose result it never checks.
        """
        if self._revert is None or not self._unsure.intersection(test.nodeid for test in tests):
            return
        # Other criteria may come to need theirs, and one run for all is cheaper.
        nodeids = sorted(self._unsure)
        self._unsure.clear()
        results = self._prober.observe(self._revert, nodeids)
        for nodeid in nodeids:
            if results[nodeid].result is not MutantResult.NOT_LOADED:
                self.needs[nodeid] = replace(
                    self.needs[nodeid], on_old_code=self._on_revert(nodeid)
                )

    def repeat(self, nodeid: str) -> None:
        """Find whether the test's failure on the old code repeats, if that is not known."""
        if self._revert and not self.needs[nodeid].on_old_code.is_repeated:
            seen = self._prober.confirm(self._revert, [nodeid])[nodeid]
            self.needs[nodeid] = replace(self.needs[nodeid], on_old_code=seen)

    def may_prove(self, test: Test, statement: Statement) -> bool:
        """Whether a fault that the test catches in this changed statement would prove the work."""
        needs = self.needs[test.nodeid]
        if needs.need in (Need.NEW_BEHAVIOUR, Need.UNKNOWN):
            return True
        if needs.need is Need.ONLY_NEW_NAMES or self._is_altered(statement):
            return False
        # A new helper is no new code to a test that reaches it only through an old function.
        is_called = statement.function and statement.first in test.lines.get(statement.path, ())
        return not is_called or needs.still_run is None or unit_of(statement) in needs.still_run

    # Without another run

    def _without_a_run(self, test: Test) -> Dependence | None:
        old = self._base.record.tests.get(test.nodeid)
        if self._before.why_unknown(test) or test.nodeid in self._base.pretended:
            return Dependence(Need.UNKNOWN)
        on_base = replace(self._prober.rule.observe(old, None, reached=True), is_repeated=True)
        if on_base.result is MutantResult.KILLED and on_base.differences:
            self._prober.note_catch_of_base(test.nodeid, self._base.record)
        if self._revert is None and self._alters_anything and old:
            return self._dependence(test, old, on_base)
        if old and shows_old_behaviour(on_base, self._has_entered(old)):
            if on_base.result is MutantResult.KILLED:
                self._unsure.add(test.nodeid)
            return self._dependence(test, old, on_base)
        ran = self._reach.executed_changes(test)
        needed = [*ran, *self._reach.import_time_changes(test)]
        runs_only_new_code = ran and not test.reads and not any(map(self._is_altered, needed))
        return (
            Dependence(Need.NEW_CODE) if runs_only_new_code or not self._alters_anything else None
        )

    def _has_entered(self, old: Test) -> bool:
        """Whether the test ran the old version of a changed function."""
        return any(
            not lines.isdisjoint(old.lines.get(path, ())) for path, lines in self._old_lines.items()
        )

    @cached_property
    def _old_lines(self) -> dict[str, set[int]]:
        lines: dict[str, set[int]] = {}
        for changed in self._change.units:
            for statement in changed.before if not changed.exempt else ():
                if statement.function:
                    lines.setdefault(statement.path, set()).update(statement.lines)
        return lines

    def _is_altered(self, statement: Statement) -> bool:
        """Whether the revert puts this changed statement back. What is new, it leaves."""
        before = self._change.old_code(statement.path)
        unit = unit_of(statement)
        if unit.kind is UnitKind.FUNCTION:
            return unit.name in before.definitions
        if statement.name:
            return statement.dotted in before.definitions
        holder = before.definitions.get(".".join(statement.scope))
        siblings = before.body(holder) if holder or not statement.scope else []
        return any(statement.bound_names & old.bound_names for old in siblings)

    # The revert

    def _reverted(self, old: Source, new: Source) -> bytes | None:
        return self._change.language(new.path).reverted(old, new)

    def _parsed(self, path: str, data: bytes | None) -> Source:
        source: Source = self._change.language(path).parsed(path, data)
        return source

    @cached_property
    def _reverted_files(self) -> dict[str, bytes | None]:
        """A new file stays, and a deleted one comes back."""
        change = self._change
        files: dict[str, bytes | None] = {}
        for path, old in change.base_product().items():
            file = change.files.get(path)
            if file and change.is_code(path) and file.new is not None and old is not None:
                files[path] = self._reverted(change.old_code(path), change.code(path)) or old
            elif old is not None:
                files[path] = old
            elif path.endswith(COMPONENTS) and change.runs_on_node(path):
                files[path] = blank(path)  # It gets no mutants, so only this can show what it does.
        return files

    @cached_property
    def _alters_anything(self) -> bool:
        """Whether the work does more than add names."""
        for path, data in self._reverted_files.items():
            today = self._change.code(path) if self._change.is_code(path) else None
            if not (today and today.data) or data != self._reverted(today, today):
                return True
        return False

    @cached_property
    def _revert(self) -> Probe | None:
        """None if the work adds no name, so that the base is the revert."""
        change = self._change
        adds_a_name = any(file.old is None for file in change.product)
        for file in change.product:
            if change.is_code(file.path) and file.old is not None and file.new is not None:
                as_it_was = self._reverted(change.old_code(file.path), change.old_code(file.path))
                # A runner's settings are never put back.
                adds_a_name |= self._reverted_files.get(file.path, as_it_was) != as_it_was
        return (
            Probe(Variant(VariantKind.REVERT, self._reverted_files), trace=True)
            if adds_a_name
            else None
        )

    def _revert_for(self, tests: Sequence[Test]) -> None:
        if self._revert is None:  # The base did not even collect them.
            self.needs.update((test.nodeid, Dependence(Need.UNKNOWN)) for test in tests)
            return
        self._prober.observe(self._revert, [test.nodeid for test in tests])
        for test in tests:
            old = self._prober.record_of(self._revert, test.nodeid).tests.get(test.nodeid)
            seen = self._on_revert(test.nodeid)
            if old is None or (old.failure and "NameError" in old.failure.kinds):
                # The old body uses a parameter that has another name today.
                self.needs[test.nodeid] = Dependence(Need.UNKNOWN)
            elif seen.result is MutantResult.SURVIVED:
                self.needs[test.nodeid] = Dependence(
                    Need.NEW_CODE, seen, still_run=self._units_run(old)
                )
            else:
                self.needs[test.nodeid] = self._dependence(test, old, seen)

    def _on_revert(self, nodeid: str) -> Observation:
        """A failure at the line where the test always fails on the base needs no more repeats."""
        assert self._revert
        seen = self._prober.observe(self._revert, [nodeid])[nodeid]
        records = (self._prober.record_of(self._revert, nodeid), self._base.record)
        here, there = (self._failure_in_test_code(record.tests.get(nodeid)) for record in records)
        return (
            replace(seen, is_repeated=True) if seen.is_noticed and here and here == there else seen
        )

    def _failure_in_test_code(self, test: Test | None) -> list[object]:
        """The exception's class and the tests' own frames, which are the same on any old code."""
        if test is None or test.failure is None:
            return []
        frames = [frame for frame in test.failure.frames if self._change.is_test_side(frame.path)]
        return [test.failure.kinds[0], *frames]

    def _units_run(self, old: Test) -> frozenset[Unit]:
        units: set[Unit] = set()
        for file in self._change.product:
            if self._change.is_code(file.path) and file.path in old.lines:
                source = self._reverted_source(
                    file.path, self._reverted_files.get(file.path, file.new)
                )
                units.update(map(unit_of, source.at(old.lines[file.path])))
        return frozenset(units)

    def _dependence(self, test: Test, old: Test, seen: Observation) -> Dependence:
        """For a test that does not pass on old code."""
        if seen.is_noticed:
            spared = calls_to_spare(self._control.tests[test.nodeid], old, seen.differences)
            return Dependence(Need.NEW_BEHAVIOUR, seen, spared)
        if seen.result is MutantResult.NOT_EXECUTED:
            return Dependence(Need.ONLY_THE_TEXT)
        return Dependence(Need.UNKNOWN, seen)

    # Tests that fail on the base for the wrong reason

    def _set_aside_followers(self, tests: Sequence[Test]) -> None:
        """No revert reaches a function that has moved or has new parameters, so it seems new.

        An old test that only follows it there would pass on its old body too.
        """
        new = {changed.unit for changed in self._change.units if not changed.before}
        for test in tests:
            may_seem_new = self.needs[test.nodeid].need in (Need.NEW_CODE, Need.UNKNOWN)
            runs_new_code = not new.isdisjoint(map(unit_of, self._reach.executed_changes(test)))
            if (
                may_seem_new
                and not runs_new_code
                and self._change.is_edited(test)
                and self._change.language(test.path).renames.only_follows(test)
            ):
                self.needs[test.nodeid] = Dependence(Need.ONLY_NEW_NAMES)

    def _set_aside_searches(self, tests: Sequence[Test]) -> None:
        """A test that opens a changed data file itself must fail when that file cannot be run."""
        by_the_product = set()
        for read in self._control.reads:
            if any(self._change.is_product(frame.path) for frame in read.stack):
                by_the_product.add(read.path)
        readers, files = [], {}
        for test in tests:
            own = self._control.tests[test.nodeid].reads - by_the_product
            if own and not self.needs[test.nodeid].differing_calls:
                readers.append(test.nodeid)
                for path in own:
                    files[path] = _UNRUNNABLE + (self._change.files[path].new or b"") + _UNRUNNABLE
        results = self._prober.observe(Probe(Variant(VariantKind.DECOY, files)), readers)
        for nodeid in readers:
            if results[nodeid].result is MutantResult.SURVIVED:
                self.needs[nodeid] = Dependence(Need.ONLY_THE_TEXT)
