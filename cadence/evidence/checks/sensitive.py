"""`sensitive`: whether tests notice when the code that they run is broken."""

import re
from collections.abc import Sequence

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.declarations import checks_a_declaration
from cadence.evidence.checks.failed_before import BaseFailure, FailedBeforeCheck
from cadence.evidence.language import Mutant, MutantKind
from cadence.evidence.python.assertions.strength import Strength
from cadence.evidence.results.matrix import Matrix, MutantResult
from cadence.model.draft import Kind
from cadence.model.proof import Check, Survivor
from cadence.model.record import Test

_MISSES = (MutantResult.SURVIVED, MutantResult.KILLED_BY_WEAK_CHECK)
_NOT_AN_EFFECT = re.compile(r"_Unusable|\b(Type|Attribute|Name)Error\b")
"""The test looked at a skipped call's result, or awaited what any code raises on a wrong call."""


class SensitiveCheck:
    """Decides whether a test would notice wrong code. It reads results, and runs nothing.

    `verdict.mutation` breaks the statements that a criterion's tests run, one at a time. It asks
    `result_on_mutant` what each test made of each mutant, and keeps the answers in a `Matrix`.
    `check` then reads one test's results, and the first rule that fits decides:

    1. It killed a mutant, by an assertion on a value: `yes`.
    2. It caught the base, which is wrong code too (not under `keep`): `yes`.
    3. It checks a declared field, which has no behaviour to break: `n/a`.
    4. It passed on a mutant, or failed only at a check such as `is not None`: `no`.
    5. No mutant showed anything, since they crashed, were flaky or never ran: `unknown`.
       Under `keep` that is `n/a`, if they crashed or there were none.

    Say the work adds `def price(n): return n * 3`. On the base both tests below fail only for the
    missing name, which is no catch, so the mutants decide:

        mutant                             price(2) == 6    price(2) is not None
        return another_value_than(n * 3)   KILLED           SURVIVED
        return n + 3                       KILLED           SURVIVED
        return n * 4                       KILLED           SURVIVED
        sensitive                          yes (rule 1)     no (rule 4)

    If that leaves a criterion with no sensitive test, the changed data files that its tests read are
    put back one at a time, and `check_on_old_data` counts a test that notices.
    """

    def __init__(
        self, analysis: Analysis, before: FailedBeforeCheck, matrix: Matrix, state: str = ""
    ) -> None:
        """`state` is a service that nothing resets, which may explain a flaky test."""
        self._analysis, self._before, self._matrix, self._state = analysis, before, matrix, state

    # One test on one variant

    def result_on_mutant(self, kind: MutantKind, test: Test | None, reached: bool) -> MutantResult:
        """What a test made of a mutant. `reached` says whether the mutated code ran."""
        if _was_denied(test):
            return MutantResult.DENIED
        if not reached:
            return MutantResult.NOT_EXECUTED
        if test and test.outcome == "passed":
            return MutantResult.SURVIVED_OPTIONAL if kind.optional else MutantResult.SURVIVED
        if not test or test.outcome != "failed" or not test.failure:
            return MutantResult.ERROR
        strength = self._analysis.assertions.strength_of_failure(test.failure)
        if kind.skips_call:
            if strength is Strength.VALUE and not _NOT_AN_EFFECT.search(test.failure.message):
                return MutantResult.KILLED
            return MutantResult.SURVIVED_OPTIONAL
        if strength is Strength.VALUE or (strength is Strength.CATCH_ALL and kind.removes_error):
            return MutantResult.KILLED
        return MutantResult.KILLED_BY_WEAK_CHECK if strength else MutantResult.ERROR

    def result_on_old_data(self, test: Test | None) -> MutantResult:
        """What a test made of a data file's old version. Only a kill counts."""
        if _was_denied(test):
            return MutantResult.DENIED
        failure = test.failure if test else None
        if failure and self._analysis.assertions.strength_of_failure(failure) is Strength.VALUE:
            return MutantResult.KILLED
        return MutantResult.SURVIVED_OPTIONAL

    # One test on all the variants

    def check(self, test: Test, kind: Kind, tried: Sequence[Mutant]) -> Check:
        """The check for one test, from its results on the mutants that its criterion tried."""
        seen: set[MutantResult] = set()
        misses = 0
        for mutant in tried:
            result = self._matrix.result(mutant.id, test.nodeid)
            if result is MutantResult.KILLED:
                where = f"{mutant.unit.path}:{mutant.line}"
                return Check("yes", f"an assertion catches a mutant of {where}", how="mutant")
            if result:
                seen.add(result)
            if result in _MISSES:
                misses += 1
        means = "" if kind == "keep" else self.how_it_catches_the_base(test, missed_none=not misses)
        if means:
            return Check("yes", f"it catches the base, by {means}", how="base")
        is_measured = not self._before.why_unknown(test)
        if is_measured and checks_a_declaration(test, self._analysis, has_survivors=misses > 0):
            return Check("n/a", "it asserts on a declaration, which has no behaviour to break")
        if misses:
            count = "1 mutant" if misses == 1 else f"{misses} mutants"
            step = "Compare the result with the exact value that you expect, written out."
            return Check("no", f"no assertion on a value catches any of {count}", step)
        return self._without_evidence(seen, kind)

    def _without_evidence(self, seen: set[MutantResult], kind: Kind) -> Check:
        """The answer for a test that neither killed nor missed any mutant."""
        step = "Assert on a value that the changed code produces."
        if seen == {MutantResult.NOT_EXECUTED}:
            why = "no mutant took effect: its values have no variant, or another copy of it ran"
            return Check("unknown", why, step)
        if MutantResult.FLAKY in seen:
            what = "it failed on a mutant, and not when that was repeated"
            return doubts.flaky(what, self._state)
        why = "every mutant merely crashed" if seen else "the lines that it runs have no mutant"
        if MutantResult.DENIED in seen:
            why += ", or was stopped by the sandbox"
        return Check("n/a", why) if kind == "keep" else Check("unknown", why, step)

    def how_it_catches_the_base(self, test: Test, missed_none: bool) -> str:
        """The means by which the test's failure on the base counts as a catch, or an empty string.

        A failed assertion on a value always counts. But a test that checks nothing meets a crash or
        a None on the base too. So those count only if the test also compares a value, or if the
        mutants have been tried and it has `missed_none`.
        """
        failure = self._before.base_failure(test)
        if failure is None:
            return ""
        if failure is BaseFailure.ASSERTION:
            return "an assertion"
        strengths = self._own_strengths(test)
        compares_a_value = Strength.VALUE in strengths
        if failure is BaseFailure.CRASH:
            counts = compares_a_value or (Strength.TRUTH in strengths and missed_none)
            return "a crash in the code" if counts else ""
        if failure is BaseFailure.PRESENCE:
            return "an assertion" if compares_a_value or missed_none else ""
        return "an exception" if compares_a_value and missed_none else ""

    def _own_strengths(self, test: Test) -> set[Strength]:
        """Those of the assertions that the test ran, but for any that only built its input."""
        if test.kind == "doctest":
            return {Strength.VALUE}
        sites, _ = self._analysis.assertions.ran(test)
        own = [site for site in sites if not self._before.only_built_the_input(test, site)]
        return {site.strength for site in own}

    def check_on_old_data(self, test: Test, path: str, variant_id: str) -> Check | None:
        """`yes` if the test failed when just this data file was put back, and else None."""
        if self._matrix.result(variant_id, test.nodeid) is MutantResult.KILLED:
            return Check("yes", f"an assertion catches the base's {path}", how="mutant")
        return None

    # All the tests of a criterion

    def survivors(
        self, tried: Sequence[Mutant], nodeids: Sequence[str], is_proven: bool
    ) -> list[Survivor]:
        """The mutants on which all the criterion's tests that met them passed.

        Once a criterion is proven, a mutant that another criterion's test notices is no news.
        """
        survivors = []
        for mutant in tried:
            results = self._matrix.results_of(mutant.id)
            if is_proven:
                seen = set(results.values())
            else:
                seen = {results[nodeid] for nodeid in nodeids if nodeid in results}
            if seen == {MutantResult.SURVIVED}:
                survivors.append(mutant.as_survivor())
        return survivors


def _was_denied(test: Test | None) -> bool:
    """Whether the test may have failed for the sandbox, and not for the variant."""
    return test is not None and bool(test.denials) and test.outcome != "passed"
