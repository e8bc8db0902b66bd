"""`failed_before`: what today's tests do on the base's product code."""

import ast
from collections.abc import Callable, Iterable
from typing import Literal

from cadence.evidence.change.diff import Change
from cadence.evidence.checks import doubts
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.outcomes import unsupported
from cadence.evidence.python.assertions.sites import AssertionSite
from cadence.evidence.python.syntax.source import last_name
from cadence.evidence.python.testing.failures import (
    is_import_failure,
    lacks_a_name,
    missing_attribute,
    shows_no_behaviour,
    without_values,
)
from cadence.evidence.python.testing.renames import Renames
from cadence.evidence.runs.base_run import BaseRun
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.model.draft import Kind
from cadence.model.proof import Check
from cadence.model.record import Failure, Test
from cadence_pytest_plugin.protocol.nodeid import file_of

BaseFailure = Literal["assertion", "presence", "crash", "exception"]
"""How a test caught the base after running the code in question. An `exception` is its own."""


def base_files(change: Change, tests: Iterable[Test]) -> dict[str, bytes | None]:
    """The base's product code. A doctest is a test, so the base gets today's docstring."""
    files = change.base_product()
    for test in tests:
        path = file_of(test.nodeid)
        if test.kind == "doctest" and path.endswith(".py") and (old := files.get(path)):
            files[path] = old + b"\n" + _graft(test, change).encode("ascii", "backslashreplace")
    return files


def _graft(test: Test, change: Change) -> str:
    path, _, dotted = test.nodeid.partition("::")
    parts = dotted.split(".")
    names = (".".join(parts[start:]) for start in range(1, len(parts)))
    name = next((each for each in names if each in change.now(path).definitions), None)
    if name is None:
        return f"__doc__ = {test.docstring!a}"
    if name not in change.before(path).definitions:
        return ""
    return f"getattr({name}, '__func__', {name}).__doc__ = {test.docstring!a}"


class FailedBeforeCheck:
    def __init__(self, analysis: Analysis, variant_runner: VariantRunner, run: BaseRun) -> None:
        self._analysis, self._change = analysis, analysis.change
        self._variant_runner, self._run, self._base = variant_runner, run, run.record
        self._renames = Renames(analysis.change)
        self._catches: dict[str, BaseFailure | None] = {}

    def check(self, test: Test, kind: Kind) -> Check:
        if doubt := self.doubt(test):
            return doubt
        # The reason of a success is committed, and needs none of the values that the base computed.
        how, what = self._what_happened(test, str if kind == "keep" else without_values)
        if kind == "keep" and how == "passed":
            return Check("n/a", "it passes on the base too, as `keep` requires")
        if kind == "keep" and self._followed_a_rename(test):
            return Check("n/a", "it is the base's own test, but for names that the work changed")
        if kind == "keep":
            step = "Restore the old behaviour, or make this a criterion of kind `change`."
            return Check("no", f"a `keep` test must pass on the base, and it {what}", step, how)
        if how == "passed" and self._run.may_meet_todays_schema:
            return doubts.migrated(self._variant_runner.state)
        if how == "passed":
            step = "Assert on an input for which the old code gives the wrong result."
            return Check("no", "it passes without the change", step, how)
        return Check("yes", f"on the base it {what}", how=how)

    def _followed_a_rename(self, test: Test) -> bool:
        found = self._base.tests.get(test.nodeid) or self._base.why_uncollected(test.nodeid)
        return found is not None and lacks_a_name(found.failure) and self._renames.existed(test)

    def doubt(self, test: Test) -> Check | None:
        if doubt := self._variant_runner.doubt(test.nodeid) or self._run.doubt(test.nodeid):
            return doubt
        if doubt := unsupported(self._base):
            return doubt
        foreign = (path for path in self._base.loaded_elsewhere if path in self._change.files)
        if path := next(foreign, None):
            why = f"{path} was loaded from {self._base.loaded_elsewhere[path]}, not from the base"
            return Check("unknown", why, "Import the code by name, not by a fixed path.")
        old = self._base.tests.get(test.nodeid)
        if old and old.outcome == "passed" and old.trace_gap:
            return Check("unknown", f"the base may not be what ran: {old.trace_gap}")
        error = None if old else self._base.why_uncollected(test.nodeid)
        if error and "UsageError" in error.failure.kinds:
            return Check("unknown", f"pytest does not start on the base ({error.failure})")
        is_lost = old.outcome == "not-run" if old else self._base.ended_early
        if is_lost and not self._base.why_uncollected(test.nodeid):
            return Check("unknown", "pytest ended on the base before it ran this test")
        return None

    def _what_happened(self, test: Test, describe: Callable[[Failure], str]) -> tuple[str, str]:
        old = self._base.tests.get(test.nodeid)
        if old is None:
            error = self._base.why_uncollected(test.nodeid)
            if error is None:
                return "import", "does not exist"
            return "import", f"cannot be imported ({describe(error.failure)})"
        if old.outcome in ("passed", "xpassed", "rerun"):
            return "passed", "passes"
        if old.outcome == "crashed":
            return "exception", "hangs, or ends its process"
        if old.outcome in ("skipped", "deselected") or old.failure is None:
            return "import", f"is {old.outcome}"
        if is_import_failure(old.failure):
            return "import", f"lacks a name ({old.failure.headline or old.failure})"
        is_assertion = self._analysis.assertions.strength_of_failure(old.failure)
        return "assertion" if is_assertion else "exception", f"fails ({describe(old.failure)})"

    def catch(self, test: Test) -> BaseFailure | None:
        if test.nodeid not in self._catches:
            self._catches[test.nodeid] = self._catch(test)
        return self._catches[test.nodeid]

    def _catch(self, test: Test) -> BaseFailure | None:
        old = self._base.tests.get(test.nodeid)
        if self.doubt(test) or old is None or old.outcome not in ("failed", "crashed"):
            return None
        if test.nodeid in self._run.pretended:
            return None
        ran_product = any(map(self._change.is_product, old.lines)) or bool(old.reads)
        if old.failure is None:
            return "crash" if ran_product else None
        if strength := self._analysis.assertions.strength_of_failure(old.failure):
            if not (ran_product or self._only_reads_the_change(test)):
                return None
            return (
                "assertion" if strength in ("value", "catch-all", "type-mismatch") else "presence"
            )
        if ran_product and self._analysis.assertions.misses_the_item(old.failure):
            return "assertion"
        if self._is_missing_name(old.failure):
            return None
        # A program that rejects a new flag has not crashed.
        is_crash = "SystemExit" not in old.failure.kinds
        if is_crash and any(self._change.is_product(frame.path) for frame in old.failure.frames):
            return "crash"
        return "exception" if ran_product or self._only_reads_the_change(test) else None

    def sees_the_product_differ(self, test: Test) -> bool:
        return bool(self._change.product) and self.catch(test) == "assertion"

    def _only_reads_the_change(self, test: Test) -> bool:
        """A constant, a table or a data file, as opposed to a new function."""
        reach = self._analysis.reach
        reads = reach.import_time_changes(test) or reach.uses_what_was_removed(test)
        return not reach.executed_changes(test) and bool(reads or reach.reads_changed_data(test))

    def _is_missing_name(self, failure: Failure) -> bool:
        if shows_no_behaviour(failure):
            return not self._is_the_bases_own(failure)
        name = missing_attribute(failure)
        return name is not None and self._change.introduces(name)

    def _is_the_bases_own(self, failure: Failure) -> bool:
        """A slip in its code, or a TypeError that it raises itself, is a real crash."""
        frame = failure.frames[-1] if failure.frames else None
        if frame is None or not self._change.is_product(frame.path):
            return False
        there = self._change.before(frame.path).by_line.get(frame.line, [])
        is_raised = any(isinstance(each.node, ast.Raise) for each in there)
        return "NameError" in failure.kinds or ("TypeError" in failure.kinds and is_raised)

    def only_built_the_input(self, test: Test, site: AssertionSite) -> bool:
        """Whether the check is a helper's own, which had held by the time that the base failed."""
        old, helper = self._base.tests.get(test.nodeid), site.statement.function
        own = self._change.now(test.path).definitions.get(test.name)
        if not (old and old.failure and helper and own) or helper is own:
            return False
        steps = (each.node for each in self._change.now(test.path).body(own))
        checkers = {last_name(node.value) for node in steps if isinstance(node, ast.Expr)}
        checkers |= {frame.function for frame in old.failure.frames}
        has_run = not old.lines.get(helper.path, frozenset()).isdisjoint(site.trigger.lines)
        return has_run and helper.name not in checkers
