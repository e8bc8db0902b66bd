"""How long a run may take and how much memory it may hold, and the watch that is kept on both."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cadence.workspace.processes import TICK

HUNG = "hung, doing nothing"
_IDLE_SHARE = 0.02
"""A run that uses less than this share of a core is only waiting."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    idle_seconds: float | None = None
    """A run that only waits for this long has hung."""


def memory_limit() -> int:
    """For all the processes of one run: half of what the machine, or its container, has."""
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # There is no container, or its limit is "max".
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return total // 2


class Watch:
    def __init__(self, limits: Limits, members: Callable[[], list[psutil.Process]]) -> None:
        self._limits, self._members = limits, members
        self._start = self._last_look = self._last_work = time.monotonic()
        self._cpu_seconds: dict[int, float] = {}

    def exceeded(self) -> str:
        """What the run has done to pass a limit, or nothing while it may go on."""
        now, limits = time.monotonic(), self._limits
        if now - self._start > limits.seconds:
            return f"ran for more than {limits.seconds:.0f} s"
        if now - self._last_look < TICK:
            return ""
        memory, worked = self._measure()
        if worked > _IDLE_SHARE * (now - self._last_look):
            self._last_work = now
        self._last_look = now
        most = memory_limit()
        if memory > most and self._memory_without_repeats() > most:
            return f"took more than {most >> 20:,} MiB of memory"
        if limits.idle_seconds is not None and now - self._last_work > limits.idle_seconds:
            return f"{HUNG} for {limits.idle_seconds:.0f} s"
        return ""

    def _memory_without_repeats(self) -> int:
        """Forks share most of their pages. It is slow to count those once, so that comes second."""
        total = 0
        for process in self._members():
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
        return total

    def _measure(self) -> tuple[int, float]:
        """The bytes in use, and the CPU seconds spent since the last look."""
        memory, worked = 0, 0.0
        for process in self._members():
            with suppress(psutil.Error), process.oneshot():
                memory += process.memory_info().rss
                spent = sum(process.cpu_times()[:4])
                worked += spent - self._cpu_seconds.get(process.pid, 0.0)
                self._cpu_seconds[process.pid] = spent
        return memory, worked
