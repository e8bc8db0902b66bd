"""The reason for a miss, after a test's failure on the old code did not repeat."""

from cadence.evidence.checks.observed.dependence import Dependence, Need
from cadence.evidence.checks.sensitive import _missed
from cadence.evidence.results.matrix import MutantResult, Observation


def test_no_call_is_named_once_its_difference_is_gone():
    needs = Dependence(Need.NEW_BEHAVIOUR, Observation(MutantResult.FLAKY), ("t.py:3 fee 1",))
    check = _missed(2, needs)
    assert (check.result, check.reason) == (
        "no",
        "no assertion on a value catches any of 2 mutants",
    )
