"""How many runs this machine can make at once."""

import os
from contextlib import suppress
from pathlib import Path

from cadence.errors import UsageError
from cadence.sandbox.limits import memory_limit

CORES = "CADENCE_CORES"
_MOST_BY_DEFAULT = 4
"""Each takes a copy of the project, and the search for a catch seldom sees further ahead."""
_BYTES_FOR_A_RUN = 1 << 30
"""A mutant may grow by this much."""


def cores() -> int:
    """The user's number, or else as many as this process may use and has the memory for."""
    if chosen := os.environ.get(CORES, "").strip():
        if not (chosen.isdecimal() and int(chosen) > 0):
            raise UsageError(f"{CORES} is `{chosen}`.", "Set it to 1 or more, or unset it.")
        return int(chosen)
    counts = [_MOST_BY_DEFAULT, len(os.sched_getaffinity(0)), memory_limit() // _BYTES_FOR_A_RUN]
    with suppress(OSError, ValueError):  # There is no container, or its quota is "max".
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_bytes().split()
        counts.append(round(int(quota) / int(period)))
    return max(1, min(counts))
