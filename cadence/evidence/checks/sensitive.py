"""`sensitive`: whether tests notice when the code that they run is broken."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.declarations import checks_a_declaration
from cadence.evidence.checks.failed_before import FailedBeforeCheck
from cadence.evidence.python.mutants import RAISE, SKIP, Mutant, mutants_of
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.runs.repeats import Cause, Repeats, StartedWrongly
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.model.draft import Kind
from cadence.model.proof import Check, Survivor
from cadence.model.record import Record, Test
from cadence.workspace.processes import Progress

MOST_TESTS = 20
_BUDGET, _BUDGET_ONCE_CAUGHT, _COST_OF_A_PROCESS = 48, 8, 4
_SECONDS_ONCE_CAUGHT = 20
"""Slow tests get a shorter list of survivors. No verdict depends on this."""
_MOST_STATEMENTS, _MOST_RIDERS, _MOST_DATA_FILES = 300, 60, 3
_NOT_AN_EFFECT = re.compile(r"_Unusable|\b(Type|Attribute|Name)Error\b")
"""The test looked at a skipped call's result, or awaited what any code raises on a wrong call."""

Fate = Literal[
    "caught", "survived", "glimpsed", "excused", "crashed", "unreached", "flaky", "denied"
]
"""`glimpsed`: only a check of presence or type noticed. Those after it show nothing."""
_FATES: dict[Cause, Fate] = {Cause.VARIANT: "caught", Cause.CHANCE: "flaky", Cause.STATE: "crashed"}
FateOf = Callable[[Test | None, bool], Fate]
"""From what a test did, and whether a mutant's own code ran."""
Targets = Mapping[Statement, bool]
"""Statements to break, and whether each runs on import."""


@dataclass
class Sensitivity:
    checks: dict[str, Check] = field(default_factory=dict)
    survivors: list[Survivor] = field(default_factory=list)
    tried: int = 0


class SensitiveCheck:
    """Each mutant runs once for all the criteria whose tests reach it."""

    def __init__(
        self,
        analysis: Analysis,
        before: FailedBeforeCheck,
        variant_runner: VariantRunner,
        repeats: Repeats,
        tell: Progress,
    ) -> None:
        self._repeats = repeats
        self._has_caught: set[str] = set()
        """Tests with a catch that was repeated. Their later ones decide nothing."""
        self._analysis, self._before, self._variant_runner, self._tell = (
            analysis,
            before,
            variant_runner,
            tell,
        )
        self._targets: dict[tuple[str, Kind], Targets] = {}
        self._users: defaultdict[tuple[Statement, bool], list[str]] = defaultdict(list)
        self._fates: defaultdict[Mutant, dict[str, Fate]] = defaultdict(dict)
        self._mutants = cache(mutants_of)

    def enrol(self, tests: Sequence[Test], kind: Kind) -> list[Test]:
        """Those to try: first the ones that caught the base, and that take paths of their own."""
        paths: dict[object, list[Test]] = {}
        for test in sorted(tests, key=lambda test: self._before.catch(test) != "assertion"):
            paths.setdefault(frozenset(test.lines.items()), []).append(test)
        turns = [(turn, test) for group in paths.values() for turn, test in enumerate(group)]
        chosen = [test for _, test in sorted(turns, key=lambda each: each[0])][:MOST_TESTS]
        for test in chosen:
            self._targets[test.nodeid, kind] = targets = self._targets_of(test, kind)
            for statement in targets:
                self._users[statement, targets[statement]].append(test.nodeid)
        return chosen

    def _targets_of(self, test: Test, kind: Kind) -> Targets:
        reach = self._analysis.reach
        ran, loaded = reach.executed_changes(test), reach.import_time_changes(test)
        if kind == "keep":
            ran += reach.product_statements(test)
            loaded += [] if ran else reach.product_relied_on(test)
        # A fork inherits what its module computed, so the unbroken code would supply that.
        return dict.fromkeys(loaded, True) | dict.fromkeys(ran, reach.computes_on_import(test))

    def judge(self, name: str, tests: Sequence[Test], kind: Kind) -> Sensitivity:
        targets = {test.nodeid: self._targets[test.nodeid, kind] for test in tests}
        merged = {s: False for each in targets.values() for s in each}
        merged |= {s: True for each in targets.values() for s in each if each[s]}
        is_caught = kind != "keep" and any(self._caught_base(test, []) for test in tests)
        tried, spent, deadline = [], 0, time.monotonic() + _SECONDS_ONCE_CAUGHT
        for mutant in self._in_order(merged):
            if all(map(self._variant_runner.is_spoiled, targets)):
                break
            if is_caught and mutant.is_optional:
                continue  # It could only be excused.
            on_import = merged[mutant.statement]
            spent += 1 if self._variant_runner.can_fork and not on_import else _COST_OF_A_PROCESS
            is_enough = spent > _BUDGET_ONCE_CAUGHT or time.monotonic() > deadline
            is_enough |= not self._analysis.change.files  # Old work needs no list of survivors.
            if spent > _BUDGET or (is_caught and is_enough):
                break
            tried.append(mutant)
            self._tell(f"Trying mutant {len(tried)} on {name}")
            own = [nodeid for nodeid in targets if mutant.statement in targets[nodeid]]
            self._try(mutant, own, on_import)
            is_caught |= any(self._fates[mutant][nodeid] == "caught" for nodeid in own)
        checks = {test.nodeid: self._check(test, tried, kind) for test in tests}
        if kind != "keep" and not any(check.holds for check in checks.values()):
            checks |= self._on_old_data(tests)
        holds = any(check.holds for check in checks.values())
        return Sensitivity(checks, self._survivors(tried, list(targets), holds), len(tried))

    def _in_order(self, targets: Targets) -> list[Mutant]:
        """Changed lines before old ones, cheap before dear, then the likeliest to be noticed."""
        changed = self._analysis.reach.changed
        places = sorted(targets, key=lambda s: (s not in changed, targets[s], s.path, s.first))
        turns = [
            ((s not in changed, mutant.rank + 3 * targets[s]), mutant)
            for s in places[:_MOST_STATEMENTS]
            for mutant in self._mutants(s)
            if not self._is_on_old_rows(mutant)
        ]
        return [mutant for _, mutant in sorted(turns, key=lambda each: each[0])]

    def _is_on_old_rows(self, mutant: Mutant) -> bool:
        """One new row changes a long table or signature, and leaves its other rows as they were."""
        change, node, statement = self._analysis.change, mutant.node, mutant.statement
        if (
            statement.first == statement.last
            or statement not in change.edits(statement.path).changed
        ):
            return False
        old, removed = change.before(statement.path), change.edits(statement.path).removed
        was = {
            old.rows[n - 1].strip() for s in removed if s.scope == statement.scope for n in s.lines
        }
        rows = change.now(statement.path).rows[node.lineno - 1 : node.end_lineno]
        return node.lineno > statement.first and all(row.strip() in was for row in rows)

    def _try(self, mutant: Mutant, own: list[str], on_import: bool) -> None:
        fates = self._fates[mutant]
        if all(nodeid in fates for nodeid in own):
            return
        riders = self._users[mutant.statement, on_import][:_MOST_RIDERS]
        tests = [nodeid for nodeid in dict.fromkeys([*own, *riders]) if nodeid not in fates]
        source = self._analysis.change.now(mutant.statement.path)
        code = mutant.applied_to(source)
        fates |= self._fates_on(source.path, code, tests, on_import, partial(self._fate, mutant))

    def _fates_on(
        self, path: str, code: bytes, tests: list[str], on_import: bool, fate_of: FateOf
    ) -> dict[str, Fate]:
        """What each test makes of the file with these contents. A first catch must repeat."""
        variant_runner = self._variant_runner

        def rerun(chosen: Sequence[str]) -> Record:
            return variant_runner.against(path, code, chosen, on_import).record

        while True:
            run = variant_runner.against(path, code, tests, on_import)
            fates: dict[str, Fate] = {}
            for nodeid in tests:
                test = run.record.tests.get(nodeid)
                is_denied = test and test.denials and test.outcome != "passed"
                fates[nodeid] = "denied" if is_denied else fate_of(test, run.reached)
            caught = {nodeid for nodeid in tests if fates[nodeid] == "caught"} - self._has_caught
            with suppress(StartedWrongly):
                causes = self._repeats.causes(rerun, run.record, tests, caught)
                self._has_caught |= {each for each in causes if causes[each] is Cause.VARIANT}
                for nodeid, cause in causes.items():
                    alone = Test(nodeid, "passed")
                    fates[nodeid] = (
                        fate_of(alone, True) if cause is Cause.NEIGHBOUR else _FATES[cause]
                    )
                return fates

    def _fate(self, mutant: Mutant, test: Test | None, reached: bool) -> Fate:
        if not reached:
            return "unreached"
        if test and test.outcome == "passed":
            return "excused" if mutant.is_optional else "survived"
        if not test or test.outcome != "failed" or not test.failure:
            return "crashed"
        strength = self._analysis.assertions.strength_of_failure(test.failure)
        if mutant.rank == SKIP:
            is_missed = strength == "value" and not _NOT_AN_EFFECT.search(test.failure.message)
            return "caught" if is_missed else "excused"
        if strength == "value" or (strength == "catch-all" and mutant.rank == RAISE):
            return "caught"
        return "glimpsed" if strength else "crashed"

    def _check(self, test: Test, tried: list[Mutant], kind: Kind) -> Check:
        fates = [(mutant, self._fates[mutant].get(test.nodeid)) for mutant in tried]
        for mutant, fate in fates:
            if fate == "caught":
                where = f"{mutant.statement.path}:{mutant.node.lineno}"
                return Check("yes", f"an assertion catches a mutant of {where}", how="mutant")
        missed = [mutant for mutant, fate in fates if fate in ("survived", "glimpsed")]
        if kind != "keep" and (how := self._caught_base(test, missed, is_final=True)):
            return Check("yes", f"it catches the base, by {how}", how="base")
        if not self._before.doubt(test) and checks_a_declaration(
            test, self._analysis, bool(missed)
        ):
            return Check("n/a", "it asserts on a declaration, which has no behaviour to break")
        if missed:
            count = f"{len(missed)} mutant{'s' * (len(missed) > 1)}"
            step = "Compare the result with the exact value that you expect, written out."
            return Check("no", f"no assertion on a value catches any of {count}", step)
        seen = {fate for _, fate in fates if fate}
        if seen == {"unreached"}:
            why = "no mutant took effect: its values have no variant, or another copy of it ran"
            return Check("unknown", why, "Assert on a value that the changed code produces.")
        if "flaky" in seen:
            return doubts.flaky(
                "it failed on a mutant, and not when that was repeated", self._variant_runner.state
            )
        why = "every mutant merely crashed" if seen else "the lines that it runs have no mutant"
        why += ", or was stopped by the sandbox" if "denied" in seen else ""
        step = "Assert on a value that the changed code produces."
        return Check("n/a", why) if kind == "keep" else Check("unknown", why, step)

    def _on_old_data(self, tests: Sequence[Test]) -> dict[str, Check]:
        """A changed template or data file has no statements, so its mutant is its old self."""
        change, nodeids = self._analysis.change, [test.nodeid for test in tests]
        if change.base_doubt:
            return {}
        is_mixed = len(change.product) > 1  # Or the base has shown all that this could.
        paths = sorted({path for test in tests for path in test.reads}) if is_mixed else []
        # A new file has none, and almost any assertion would notice an empty one.
        olds = [(path, old) for path in paths if (old := change.files[path].old)]
        found: dict[str, Check] = {}
        for path, old in olds[:_MOST_DATA_FILES]:
            fates = self._fates_on(path, old, nodeids, True, self._fate_on_data)
            caught = Check("yes", f"an assertion catches the base's {path}", how="mutant")
            found |= {nodeid: caught for nodeid in nodeids if fates[nodeid] == "caught"}
        return found

    def _fate_on_data(self, test: Test | None, reached: bool) -> Fate:
        failure = test.failure if test else None
        is_caught = failure and self._analysis.assertions.strength_of_failure(failure) == "value"
        return "caught" if is_caught else "excused"

    def _caught_base(self, test: Test, missed: list[Mutant], is_final: bool = False) -> str:
        """A hollow test meets a crash or a None too, so those need a real assertion beside them."""
        catch = self._before.catch(test)
        if catch == "assertion":
            return "an assertion"
        ran, _ = self._analysis.assertions.ran(test)
        sites = [each for each in ran if not self._before.only_built_the_input(test, each)]
        strengths = {"value"} if test.kind == "doctest" else {each.strength for each in sites}
        leaves_nothing = is_final and not missed
        if catch == "crash" and ("value" in strengths or ("truth" in strengths and leaves_nothing)):
            return "a crash in the code"
        if catch == "presence" and ("value" in strengths or leaves_nothing):
            return "an assertion"
        is_sound = "value" in strengths and leaves_nothing
        return "an exception" if catch == "exception" and is_sound else ""

    def _survivors(self, tried: list[Mutant], own: list[str], holds: bool) -> list[Survivor]:
        """Once a criterion is proven, a mutant that any other's test notices is no news."""
        found = []
        for mutant in tried:
            fates = self._fates[mutant]
            seen = set(fates.values() if holds else map(fates.get, own)) - {None}
            if seen == {"survived"}:
                found.append(mutant.as_survivor(self._analysis.change.now(mutant.statement.path)))
        return found
