"""Work in the sandbox that goes on in another thread, beside the command's own runs."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Generic, TypeVar

from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import TestRun
from cadence.workspace import processes

T = TypeVar("T")


class Stopped(Exception):
    """Raised in the other thread, at its run's next tick, once its work is not wanted."""


class Beside(Generic[T]):
    """Calls `work` in a thread, with a sandbox whose runs can disturb no other."""

    def __init__(self, sandbox: Sandbox, work: Callable[[Sandbox], T]) -> None:
        self._tick, self._is_stopped = sandbox.runner.tick, threading.Event()
        pool = ThreadPoolExecutor(1)
        self._future = pool.submit(work, sandbox.beside(self._raise_if_stopped))
        pool.shutdown(wait=False)

    def _raise_if_stopped(self, doing: str) -> None:
        if self._is_stopped.is_set():
            raise Stopped

    def result(self) -> T:
        """Waits for the work to end."""
        while not wait([self._future], processes.TICK).done:
            self._tick()
        return self._future.result()

    def stop(self) -> None:
        """Returns when the work has ended."""
        self._is_stopped.set()
        with suppress(Stopped):
            self._future.result()


def was_unhindered(run: TestRun) -> bool:
    """Whether a run beside others went as it would have gone alone.

    If it was denied a server or a port, it might have been allowed them. If it passed a limit,
    the other runs may have slowed it.
    """
    return not run.exceeded and not any(denial.action == "reach" for denial in run.denials)
