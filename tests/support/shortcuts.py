"""Ways to leave out runs whose results a test never looks at."""

from unittest import mock


def skipping_units():
    """A context in which no changed unit gets a verdict. The criteria and the suite still do.

    A unit that no linked test vouches for costs another run of the suite, and several of pytest.
    """
    return mock.patch("cadence.evidence.verdict.full.UnitJudge", return_value=None)


def skipping_replay():
    """A context in which no call is made again, which saves a fifth of a small run."""
    return mock.patch("cadence.evidence.verdict.full.targets_of", return_value=[])


def skipping_survivors():
    """A context in which the budget for survivors is spent, as it soon is in a large change."""
    return mock.patch("cadence.evidence.verdict.mutation._EFFORT_FOR_SURVIVORS", 0)
