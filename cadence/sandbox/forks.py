"""A confined pytest process that has collected its tests, and runs each job in a fork of itself."""

import json
import os
import select
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import psutil

from cadence.formats.journal import read_journal
from cadence.sandbox import stamps
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.limits import HUNG, Limits, Watch
from cadence.sandbox.process import Activity
from cadence.sandbox.sandbox import Launched, Sandbox
from cadence.sandbox.selection import CACHES
from cadence.sandbox.stamps import Stamp
from cadence.sandbox.variant import TestRun, Variant, services_among
from cadence.workspace import processes

if TYPE_CHECKING:
    from cadence_pytest_plugin.plan import Job, Plan

_SECONDS_TO_END_A_JOB = 10


class Forks:
    """Forks share whatever collection did, so that must be nothing that a job can change."""

    def __init__(
        self, sandbox: Sandbox, server: Launched, conditions: Conditions, jobs: int, answers: int
    ) -> None:
        self._sandbox, self._server, self._conditions = sandbox, server, conditions
        self._jobs, self._answers, self._count = jobs, answers, 0
        self.is_usable = False
        """If not, the caller starts a new process for each run instead."""

    def wait_until_collected(
        self, variant: Variant, before: Mapping[str, Stamp], limits: Limits
    ) -> None:
        """`before` is the copy as the server found it."""
        answer, _ = self._answer(limits)
        process = self._server.process
        self._collecting = self._sandbox.activity_of(process, variant)
        self._collected = read_journal(self._server.folder)
        self._home = stamps.scan(self._server.home.folder) if answer else {}
        members = process.members()
        self._has_native_threads = any(map(_has_threads, members))
        self.is_usable = bool(
            answer
            and _lasting(stamps.scan(self._sandbox.copy.folder)) == _lasting(before)
            and not services_among(self._collecting.addresses)
            and len(members) == 1
        )

    def run(
        self,
        variant: Variant,
        tests: Sequence[str],
        limits: Limits,
        usual_seconds: float,
        *,
        swap: str = "",
        trace: bool = False,
        cpu_seconds: float = 0,
    ) -> TestRun | None:
        """None if the forks have failed, and a new process must make this run.

        `usual_seconds` is how long a test may be expected to wait. `swap` names the one file
        that differs from what the server loaded.
        """
        if self._has_native_threads:
            # A fork lacks the threads of a compiled library, and may wait for them for ever.
            limits = replace(limits, idle_seconds=2 + 2 * usual_seconds)
        sandbox, process = self._sandbox, self._server.process
        sandbox.prepare(variant, self._conditions)
        sandbox.allow_network(process, variant)
        self._count += 1
        journal, start = self._server.folder / f"job{self._count}", time.monotonic()
        journal.mkdir()
        job: Job = {
            "journal": str(journal),
            "tests": list(tests),
            "swap": swap,
            "trace": trace,
            "cpu_seconds": cpu_seconds,
        }
        with suppress(BrokenPipeError), open(self._jobs, "w", closefd=False) as jobs:
            print(json.dumps(job), file=jobs)
        done, exceeded = self._answer(limits)
        process.end_processes(but=process.pid)
        if exceeded:
            done, _ = self._answer(Limits(_SECONDS_TO_END_A_JOB))
        processes.check_space(self._server.folder.parent)
        found = sandbox.activity_of(process, variant)
        if not done or (self._has_native_threads and exceeded.startswith(HUNG)):
            self.is_usable = False
            return None
        self.is_usable = self._restore_home()
        activity = Activity((*self._collecting.denials, *found.denials), found.addresses)
        run = sandbox.test_run(self._server, journal, activity, start)
        reads = (*run.record.reads, *self._collected.reads)
        record = replace(run.record, reads=reads, uncollected=self._collected.uncollected)
        return replace(run, record=record, exceeded=exceeded)

    def _answer(self, limits: Limits) -> tuple[bytes, str]:
        """The server's next byte, or nothing if it has ended; and any limit that was passed first."""
        watch = Watch(limits, self._server.process.members)
        while not (exceeded := watch.exceeded()):
            self._sandbox.runner.tick()
            if select.select([self._answers], [], [], processes.TICK)[0]:
                return os.read(self._answers, 1), ""
        return b"", exceeded

    def _restore_home(self) -> bool:
        """Remove what a job added to HOME and the temp folder. False if it changed what was there."""
        home = self._server.home.folder
        found = stamps.scan(home, self._home) if home.is_dir() and not home.is_symlink() else {}
        for name in found.keys() - self._home.keys():
            processes.remove(home / name)
        return all(found.get(name) == stamp for name, stamp in self._home.items())


def _has_threads(process: psutil.Process) -> bool:
    try:
        return process.num_threads() > 1
    except psutil.Error:
        return False


def _lasting(found: Mapping[str, Stamp]) -> dict[str, Stamp]:
    return {name: stamp for name, stamp in found.items() if CACHES.isdisjoint(name.split("/"))}


@contextmanager
def open_forks(
    sandbox: Sandbox, plan: "Plan", variant: Variant, conditions: Conditions, limits: Limits
) -> Iterator[Forks | None]:
    """None where there is no `fork`, or forks of the collected process would not start clean."""
    with ExitStack() as stack:
        forks = None
        if hasattr(os, "fork"):
            sandbox.prepare(variant, conditions, reset=False)
            before = stamps.scan(sandbox.copy.folder)
            (their_jobs, jobs), (answers, their_answers) = os.pipe(), os.pipe()
            for descriptor in (jobs, answers):
                stack.callback(os.close, descriptor)
            try:
                serving: Plan = {**plan, "serve": [their_jobs, their_answers]}
                server = stack.enter_context(sandbox.launch_pytest(serving, variant, conditions))
            finally:
                os.close(their_jobs)
                os.close(their_answers)
            forks = Forks(sandbox, server, conditions, jobs, answers)
            forks.wait_until_collected(variant, before, limits)
        if forks and not forks.is_usable:
            stack.close()
            forks = None
        yield forks
