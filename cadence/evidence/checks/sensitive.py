"""`sensitive`: whether a test fails when the changed code is broken or put back, and checks values."""

from collections.abc import Sequence
from dataclasses import dataclass

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.declarations import checks_a_declaration
from cadence.evidence.checks.observed.dependence import Dependence, Need
from cadence.evidence.language.mutants import Mutant
from cadence.evidence.results.differences import Gap
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.model.proof import Check
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.journal import MOCKS

NOT_RAISING = Check("yes", "the old code raises, and not raising is the whole result", how="base")
NOT_RAISING_STILL = Check("yes", "it notices when the new rule raises wrongly", how="mutant")
_COMPARE = "Compare the result with the exact value that you expect, written out."
_DIFFER = "Assert on an input for which the old code gives the wrong result."
_NO_PROOF = {
    Need.NEW_CODE: Check(
        "no",
        "it passes with the old code put back under today's names and parameters",
        _DIFFER,
    ),
    Need.ONLY_THE_TEXT: Check(
        "no",
        "it only searches the text of a changed file, which does not run it",
        "Run the code, script or query, and assert on what it does.",
    ),
    Need.ONLY_NEW_NAMES: Check(
        "no", "its edit only follows a rename, a move or a signature", _DIFFER
    ),
}


@dataclass(frozen=True)
class Attempt:
    """What one test made of one mutant."""

    mutant: Mutant
    observation: Observation
    is_changed: bool
    """The mutant is of a changed statement."""

    @property
    def is_miss(self) -> bool:
        """Whether a test that checks this code's values should have failed, and did not.

        A wrong argument or a nudged limit may make no difference for the test's input. But a lost
        effect or a wrong result does, even where no call brings that back, as with a database's row.
        """
        kind, seen = self.mutant.kind, self.observation
        if kind.optional or seen.result is not MutantResult.SURVIVED:
            return False
        return bool(seen.differences) or kind.always_matters

    @property
    def is_seen_miss(self) -> bool:
        """Whether it is a miss in which something else was seen to come back to the test."""
        return self.is_miss and bool(self.observation.differences)


class SensitiveCheck:
    """Decides whether a test would notice wrong code. It reads results, and runs nothing.

    `verdict.mutation` has the test meet mutants and the old code, and `ValueRule` says what it made
    of each. The first rule that fits decides:

    1. It checks values, on a mutant or on the old code: `yes`.
    2. It fails in a weaker way, and there is nothing more to check: `yes`.
    3. It checks a declared field, which has no behaviour to break: `n/a`.
    4. It passed on a mutant, or never needed the change: `no`.
    5. No mutant showed anything, since they crashed, were flaky or never ran: `unknown`.
       Under `keep` that is `n/a`, if they crashed or there were none.

    Say the work adds `def price(n): return n * 3`. On the base both tests below fail only for the
    missing name, which is no catch, so the mutants decide:

        mutant                             price(2) == 6    price(2) is not None
        return another_value_than(n * 3)   KILLED           SURVIVED
        return n + 3                       KILLED           SURVIVED
        sensitive                          yes (rule 1)     no (rule 4)
    """

    def __init__(self, analysis: Analysis, state: str = "") -> None:
        """`state` is a service that nothing resets, which may explain a flaky test."""
        self._analysis, self._state = analysis, state

    def check(self, test: Test, attempts: Sequence[Attempt], needs: Dependence | None) -> Check:
        """The check for one test. `needs` is None under `keep`, where the old code shows nothing."""
        for attempt in attempts:
            if attempt.observation.is_catch:
                where = f"{attempt.mutant.unit.path}:{attempt.mutant.line}"
                return Check("yes", f"an assertion catches a mutant of {where}", how="mutant")
        asserts = bool(test.examples or self._analysis.assertions(test)[0])
        by_old_code = _by_the_old_code(needs, attempts, asserts) if needs else None
        if check := by_old_code or _for_want_of_more(attempts):
            return check
        survived = [each for each in attempts if each.observation.result is MutantResult.SURVIVED]
        survived = [attempt for attempt in survived if not attempt.mutant.kind.optional]
        if not survived and checks_a_declaration(test, self._analysis):
            return Check("n/a", "it asserts on a declaration, which has no behaviour to break")
        if survived:
            return _missed(len(survived), needs)
        if needs and needs.shows_no_need and not attempts:
            return _NO_PROOF[needs.need]
        return self._without_evidence(attempts, needs)

    def _without_evidence(self, attempts: Sequence[Attempt], needs: Dependence | None) -> Check:
        """The answer for a test that neither killed nor missed any mutant."""
        seen = {attempt.observation.result for attempt in attempts}
        step = "Assert on a value that the changed code produces."
        if MutantResult.FLAKY in seen or (needs and needs.on_old_code.result is MutantResult.FLAKY):
            what = "it failed on a mutant, and not when that was repeated"
            return doubts.flaky(what, self._state)
        if seen and seen <= {MutantResult.NOT_EXECUTED, MutantResult.SURVIVED}:
            why = "no mutant took effect: its values have no variant, or another copy of it ran"
            return Check("unknown", why, step)
        if MutantResult.KILLED_BY_WEAK_CHECK in seen:
            return Check(
                "no", "it notices only that a result is missing, or that a call failed", _COMPARE
            )
        why = "every mutant merely crashed" if seen else "the lines that it runs have no mutant"
        if MutantResult.DENIED in seen:
            why += ", or was stopped by the sandbox"
        return Check("unknown", why, step) if needs else Check("n/a", why)


def _by_the_old_code(needs: Dependence, attempts: Sequence[Attempt], asserts: bool) -> Check | None:
    """`yes` if the test's failure on the old code shows all that there is to show."""
    old = needs.on_old_code
    if needs.need is not Need.NEW_BEHAVIOUR or not old.is_repeated:
        return None
    if old.result is MutantResult.KILLED:
        return Check("yes", "it catches the old code, by an assertion on a value", how="base")
    of_the_change = [attempt for attempt in attempts if attempt.is_changed]
    calls = [difference.call for difference in needs.differing_calls or old.differences]
    if old.result is MutantResult.CRASHED and calls and all(call.gives_nothing for call in calls):
        # A validator that now accepts more has other branches, which this test need not check.
        is_whole = not any(each.is_seen_miss for each in of_the_change)
        return NOT_RAISING if is_whole else None
    if any(call.result.holds_a_success for call in calls):
        # A request that was refused and is now allowed gets a body that old code computes.
        attempts = of_the_change
    checks_nothing = old.result is MutantResult.CRASHED and not asserts
    if checks_nothing or any(attempt.is_miss for attempt in attempts):
        return None
    return Check("yes", "it catches the old code, and misses no wrong value", how="base")


def _for_want_of_more(attempts: Sequence[Attempt]) -> Check | None:
    """`yes` if a weaker check caught a mutant, and the code computes nothing that the test missed."""
    if any(attempt.is_miss for attempt in attempts):
        return None
    for attempt in attempts:
        if may_be_enough(attempt.observation) and attempt.observation.is_repeated:
            where = f"{attempt.mutant.unit.path}:{attempt.mutant.line}"
            return Check(
                "yes", f"it misses no wrong value, and catches a mutant of {where}", how="mutant"
            )
    return None


def may_be_enough(observation: Observation) -> bool:
    """Whether a check failed where only a status or a call on a mock was seen to be lost."""
    gaps = [each.gap for each in observation.differences if each.place != MOCKS]
    is_weak = observation.result is MutantResult.KILLED_BY_WEAK_CHECK
    return is_weak and max(gaps, default=Gap.STATUS) in (Gap.STATUS, Gap.VALUE)


def _missed(count: int, needs: Dependence | None) -> Check:
    mutants = "1 mutant" if count == 1 else f"{count} mutants"
    reason = f"no assertion on a value catches any of {mutants}"
    # A failure on the old code that did not repeat leaves its spared calls, and no difference.
    if needs and needs.spared and needs.differing_calls:
        # Its name alone, since a reason may be committed and the arguments may be secret.
        reason += f" in the call of `{needs.differing_calls[0].call.name}` that the work changes"
    return Check("no", reason, _COMPARE)
