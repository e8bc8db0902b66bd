"""The base's first run, made on another core while the control runs."""

from collections.abc import Sequence

from cadence.model.record import Test
from cadence.sandbox.beside import Beside, was_unhindered
from cadence.sandbox.forks import Forks
from cadence.sandbox.limits import Limits
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import Detail, TestRun, Variant

_LEAST_SECONDS = 0.2
"""Quicker tests gain nothing that is worth a run that may have to be made again."""
_SECONDS_TO_COLLECT = 60

HeadStart = Beside[TestRun | None]
"""It waits until the forks have collected. Its result is None if the run must be made again."""


def head_start(
    sandbox: Sandbox, forks: Forks, base: Variant, tests: Sequence[Test]
) -> HeadStart | None:
    """Nobody knows yet whether the tests share anything, so this run is denied all that they might."""
    seconds = sum(test.seconds for test in tests)
    if not sandbox.spare_cores or seconds < _LEAST_SECONDS:
        return None

    def run_the_base(beside: Sandbox) -> TestRun | None:
        nodeids, limits = [test.nodeid for test in tests], Limits(10 + 5 * seconds)
        with forks.lent_to(beside):
            if not forks.wait_until_collected(Limits(_SECONDS_TO_COLLECT)):
                return None
            run = forks.run(
                base, nodeids, limits, seconds, Detail.LINES, cpu_seconds=limits.seconds
            )
        return run if run and was_unhindered(run) and not run.record.ended_early else None

    return Beside(sandbox, run_the_base)
