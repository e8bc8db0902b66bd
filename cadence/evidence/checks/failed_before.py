"""`failed_before`: what today's tests do on the base's product code."""

import enum
import re
from collections.abc import Callable
from dataclasses import replace

from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.outcomes import unsupported
from cadence.evidence.python.testing.failures import (
    does_not_fit,
    is_assertion,
    is_import_failure,
    lacks_a_name,
    without_values,
)
from cadence.evidence.results.base import BaseResults, ReportedOnBase, ReportedOutcome
from cadence.evidence.results.control import ControlResults
from cadence.model.draft import Kind
from cadence.model.proof import Check
from cadence.model.record import Failure, Test


class OnBase(enum.Enum):
    """How a test ended on the base. The values are those of `how` in a report."""

    PASSED = "passed"
    ASSERTION = "assertion"
    EXCEPTION = "exception"
    IMPORT = "import"
    """It did not get as far as the code: a name is missing, say, or it was skipped."""


def decide(kind: Kind, how: OnBase, what: str, todays_schema_in: str) -> Check:
    """The rule for every test runner: a test must fail on the base, or under `keep` pass there.

    `what` says what the test did, such as "fails (KeyError)".
    """
    if kind == "keep":
        if how is OnBase.PASSED:
            return Check("n/a", "it passes on the base too, as `keep` requires")
        step = "Restore the old behaviour, or make this a criterion of kind `change`."
        return Check("no", f"a `keep` test must pass on the base, and it {what}", step, how.value)
    if how is not OnBase.PASSED:
        return Check("yes", f"on the base it {what}", how=how.value)
    if todays_schema_in:
        return doubts.migrated(todays_schema_in)
    step = "Assert on an input for which the old code gives the wrong result."
    return Check("no", "it passes without the change", step, how.value)


def check_reported(kind: Kind, found: ReportedOnBase) -> Check:
    """The check for a runner that reports only outcomes, as JUnit XML does."""
    if found.outcome is ReportedOutcome.PASSED:
        check = decide(kind, OnBase.PASSED, "passes", found.todays_schema_in)
        if check.result == "no":
            # With no `exercised` to suggest `keep` for a test of old code, this check must.
            step = f"{check.next_step} If this is old behaviour, add `- kind: keep`."
            return replace(check, next_step=step)
        return replace(check, how=OnBase.PASSED.value) if check.holds else check
    if found.obstacle:
        return doubts.explain(found.obstacle)
    if found.outcome is ReportedOutcome.ABSENT:
        why = found.detail or "it is skipped or absent there"
        step = "If its file is taken for product code, name it under `tests` in config.toml."
        return Check("unknown", f"it cannot be run on the base: {why}", step)
    if found.outcome is ReportedOutcome.NOT_LOADED:
        return decide(kind, OnBase.IMPORT, "fails (its file does not load)", "")
    how = OnBase.ASSERTION if found.outcome is ReportedOutcome.ASSERTION else OnBase.EXCEPTION
    # The reason of a success is committed, so it holds none of the failure's own text.
    detail = found.detail if kind == "keep" else f"by an {how.value}"
    return decide(kind, how, f"fails ({detail})", "")


class FailedBeforeCheck:
    """The check for tests whose lines and failures were recorded, on the control and on the base."""

    def __init__(self, analysis: Analysis, control: ControlResults, base: BaseResults) -> None:
        self._change = analysis.change
        self._control, self._base = control, base

    def check(self, test: Test, kind: Kind) -> Check:
        """The check for one test that passes today."""
        if doubt := self.why_unknown(test):
            return doubt
        # The reason of a success is committed, and needs none of the values that the base computed.
        how, what = self._what_happened(test, str if kind == "keep" else without_values)
        if kind == "keep" and how is not OnBase.PASSED and self._followed_a_rename(test):
            return Check(
                "n/a",
                "it is the base's own test, but for new names or signatures",
            )
        return decide(kind, how, what, self._base.todays_schema_in)

    def why_unknown(self, test: Test) -> Check | None:
        """The answer `unknown`, if the test's result on the base cannot be trusted."""
        if obstacle := self._control.obstacle(test.nodeid):
            return doubts.explain(obstacle)
        if self._change.base_doubt:
            return self._change.base_doubt
        if obstacle := self._base.obstacles.get(test.nodeid):
            return doubts.explain(obstacle)
        return unsupported(self._base.record) or self._why_the_base_did_not_run(test)

    def _why_the_base_did_not_run(self, test: Test) -> Check | None:
        record = self._base.record
        for path, elsewhere in record.loaded_elsewhere.items():
            if path in self._change.files:
                why = f"{path} was loaded from {elsewhere}, not from the base"
                return Check("unknown", why, "Import the code by name, not by a fixed path.")
        old, error = record.tests.get(test.nodeid), record.why_uncollected(test.nodeid)
        if old and old.outcome == "passed" and old.trace_gap:
            return Check("unknown", f"the base may not be what ran: {old.trace_gap}")
        if not old and error and "UsageError" in error.failure.kinds:
            return Check("unknown", f"pytest does not start on the base ({error.failure})")
        is_lost = old.outcome == "not-run" if old else record.ended_early
        if is_lost and not error:
            return Check("unknown", f"{record.runner} ended on the base before it ran this test")
        return None

    def _what_happened(self, test: Test, describe: Callable[[Failure], str]) -> tuple[OnBase, str]:
        """How the test ended on the base, and that in words."""
        old = self._base.record.tests.get(test.nodeid)
        if old is None:
            error = self._base.record.why_uncollected(test.nodeid)
            if error is None:
                return OnBase.IMPORT, "does not exist"
            return OnBase.IMPORT, f"cannot be imported ({describe(error.failure)})"
        if old.outcome in ("passed", "xpassed", "rerun"):
            return OnBase.PASSED, "passes"
        if old.outcome == "crashed":
            return OnBase.EXCEPTION, "hangs, or ends its process"
        if old.outcome in ("skipped", "deselected") or old.failure is None:
            return OnBase.IMPORT, f"is {old.outcome}"
        if is_import_failure(old.failure):
            # Python adds the module's path, which is in a copy that is gone by now.
            what = re.sub(r"(from '[\w.]+') \(.*", r"\1", old.failure.headline)
            return OnBase.IMPORT, f"lacks a name ({what or old.failure})"
        is_the_products = any(
            self._change.is_product(frame.path) for frame in old.failure.frames[-1:]
        )
        how = (
            OnBase.ASSERTION
            if is_assertion(old.failure) and not is_the_products
            else OnBase.EXCEPTION
        )
        return how, f"fails ({describe(old.failure)})"

    def _followed_a_rename(self, test: Test) -> bool:
        """Whether an old test fails on the base only since it now uses the work's new names."""
        record = self._base.record
        found = record.tests.get(test.nodeid) or record.why_uncollected(test.nodeid)
        failure = found.failure if found else None
        if failure is None:
            return False
        renames = self._change.language(test.path).renames
        if any(self._change.is_product(frame.path) for frame in failure.frames):
            return lacks_a_name(failure) and renames.existed(test)
        # The old function was never entered: it is missing, or the call does not fit it.
        return does_not_fit(failure) and renames.only_follows(test)
