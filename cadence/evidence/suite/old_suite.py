"""What a runner can tell the suite check about the base's tests."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from cadence.evidence.checks.wording import Wording
from cadence.evidence.runs.protocol import TestRunner
from cadence.model.proof import Check
from cadence.model.record import Failure, Record, Test

PASSING = ("passed", "rerun")
FAILING = ("failed", "crashed", "rewritten", "not-run")
_WRONG_RESULTS = frozenset({"AssertionError", "Failed"})


def has_wrong_result(test: Test) -> bool:
    """Whether it failed an assertion, and did not crash for want of a setting or a service."""
    if test.outcome != "failed" or test.failure is None or test.failed_in_setup:
        return False
    return not _WRONG_RESULTS.isdisjoint(test.failure.kinds)


@dataclass(frozen=True)
class AllowedChanges:
    """What the work may do to the base's tests."""

    linked: Collection[str] = ()
    """Test functions whose expectations may change."""
    replaced: Collection[str] = ()
    """Selectors of tests that are retired."""
    uncommitted: Mapping[str, str] = field(default_factory=dict)
    """Tests that approval saw and no commit holds, with the digests of their bodies."""
    without_draft: bool = False
    """Nothing can retire a test, so one may go if it would still pass."""


@dataclass(frozen=True)
class MaskedTest:
    """A test that passes only because something in the test code hides its failure."""

    nodeid: str
    failure: Failure | None
    culprit: str


class OldSuite(Protocol):
    """One runner's suite as it is today, beside what it was on the base.

    The runs behind an answer are made when it is first asked for. A method with a body gives the
    answer of a runner that cannot tell. Subclass this, and override what your runner knows.
    """

    wording: Wording
    runner: TestRunner
    allowed: AllowedChanges
    now: Record
    """Today's tests on today's code, in the user's tree."""

    @property
    def base(self) -> Record:
        """The base's tests on the base's code: at least those that are failing, lost or edited."""
        raise NotImplementedError

    @property
    def old_tests(self) -> Mapping[str, Test]:
        """The base's tests that the work may have lost or edited, by their ids there."""
        raise NotImplementedError

    @property
    def current(self) -> Mapping[str, Test]:
        """The test that each of those is today. One that is gone is left out."""
        raise NotImplementedError

    @property
    def moved(self) -> Mapping[str, str]:
        """Today's name of each test function that was renamed or moved."""
        raise NotImplementedError

    # How tests are named.

    def function_of(self, nodeid: str) -> str:
        """The id that all the parameter sets of one test share."""
        return nodeid

    def is_replaced(self, nodeid: str) -> bool:
        """Whether a selector of `allowed.replaced` names the test."""
        raise NotImplementedError

    # Tests that fail today.

    def gist(self, failure: Failure | None) -> str:
        """A text that is equal for two failures if they are the same one."""
        raise NotImplementedError

    def was_edited(self, old: Test, current: Test) -> bool:
        """Whether the work is known to have changed what the test does."""
        return False

    def may_have_failed_in_setup(self, test: Test) -> bool:
        """Whether it may never have reached its checks, although the record does not say so."""
        return False

    # The base's tests.

    def passed_on_base(self, old: Test) -> bool:
        """Whether it counts as passed, and so is not free to go or to change."""
        raise NotImplementedError

    def failure_on_new_code(self, old: Test, current: Test) -> str:
        """How the old version of a test that passes today fails on today's code, or else ""."""
        raise NotImplementedError

    def describe_edit(self, old: Test, current: Test, failure: str) -> str:
        """What a reviewer is shown of a test whose expectation changed."""
        raise NotImplementedError

    def only_gained_input(self, old: Test) -> bool:
        """Whether it was edited only to supply what the new code requires, and expects the same."""
        return False

    def is_lost_row(self, old: Test) -> bool:
        """Whether it is a parameter set that is gone from a test which is still there."""
        return False

    def is_taken_over(self, old: Test) -> bool:
        """Whether it is a lost parameter set whose input another new or edited test has."""
        return False

    def passes_on_new_code(self, old: Test) -> bool:
        """Whether its old version is known not to fail on today's code."""
        return False

    def tested_dead_code(self, old: Test) -> bool:
        """Whether it used a function or a class that the work removed, and that was dead."""
        return False

    def only_awaited_errors(self, old: Test) -> bool:
        """Whether its old version checked nothing but whether an error was raised."""
        return False

    def is_no_longer_supplied(self, old: Test) -> bool:
        """Whether it is a parameter set that the product's code supplied, and no longer does."""
        return False

    def is_accounted_for(self, old: Test) -> bool:
        """Whether a new or edited test speaks of such a parameter set."""
        return False

    def masked_tests(self) -> list[MaskedTest]:
        """The tests whose failure a hook or a fixture hides."""
        return []

    def lost_since_approval(self) -> list[str]:
        """Those of `allowed.uncommitted` that are gone."""
        return []

    def unsupported(self) -> list[Check]:
        """An answer for each run that the recorder could not follow."""
        return []
