"""Runs a set of tests in the copy: as they are, on the base, and against mutants."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from cadence.evidence.lab import Files, Lab
from cadence.evidence.plans import narrowed
from cadence.model.record import Record, file_of, function_of
from cadence.workspace.runner import Forks, Run

if TYPE_CHECKING:
    from cadence_pytest_plugin.plan import Plan

_MOST_HANGS = 3
_FORK_SECONDS = 60
"""Some libraries hang after a fork. Tests that are merely slower get a new process too."""


class Bench:
    """A failure in the copy means something only if the test passes there unchanged: `control`."""

    def __init__(self, lab: Lab, tests: Sequence[str], forks: Forks | None, startup: float) -> None:
        self._lab, self._tests, self._forks, self._startup = lab, tests, forks, startup
        self._with_neighbours = False
        self._control = self._run_control()
        self.control = self._control.record

    @property
    def can_fork(self) -> bool:
        return self._forks is not None

    def _plan(self, tests: Sequence[str], followed: bool = True) -> "Plan":
        others = [file_of(each) for each in tests] if self._with_neighbours else []
        if followed:
            return narrowed(self._lab.plan, tests, others)
        return narrowed(self._lab.plan, (), others or tests)

    def _passes(self, run: Run) -> int:
        found = (run.record.tests.get(nodeid) for nodeid in self._tests)
        return sum(test is not None and test.outcome == "passed" for test in found)

    def _run_control(self) -> Run:
        """In a fork if that works, else in a new process, else after the tests of their files."""
        forks, self._forks, best = self._forks, None, None
        if forks:
            best = forks.run(self._tests, "", 0, _FORK_SECONDS + len(self._tests))
            reads = (*best.record.reads, *forks.collection().reads)
            best = replace(best, record=replace(best.record, reads=reads))
        mode = (forks, False)
        for self._with_neighbours in (False, True):
            if best and self._passes(best) == len(self._tests):
                break
            run = self._lab.pytest(self._plan(self._tests), {}, None)
            if not best or self._passes(run) > self._passes(best):
                best, mode = run, (None, self._with_neighbours)
        self._forks, self._with_neighbours = mode
        assert best
        return best

    def _cpu_limit(self, cold: bool) -> float:
        return 0.5 + 3 * self.control.cpu_seconds + cold * (2 + 3 * self._startup)

    def _time_limit(self, cold: bool) -> float:
        return 5 + 5 * self._control.seconds + cold * 5 * self._startup

    def on_base(self, files: Files) -> Record:
        """A test that hangs or kills its process must not hide those after it."""
        records: list[Record] = []
        waiting = list(self._tests)
        while waiting and len(records) <= _MOST_HANGS:
            plan: Plan = {**self._plan(waiting), "lenient": True}
            # The base may be far slower, if the work was to speed it up.
            plan["cpu_seconds"] = 3 * self._cpu_limit(cold=True)
            record = self._lab.pytest(plan, files, 3 * self._time_limit(cold=True)).record
            records.append(record)
            known = (record.tests[each] for each in waiting if each in record.tests)
            waiting = [test.nodeid for test in known if test.outcome == "not-run"]
        tests = {name: test for record in records for name, test in record.tests.items()}
        return replace(records[0], tests=tests)

    def against(self, path: str, code: bytes, tests: Sequence[str], on_import: bool) -> Run:
        if self._forks and not on_import:
            with self._lab.holding({path: code}):
                return self._forks.run(tests, path, self._cpu_limit(False), self._time_limit(False))
        rows = [function_of(each) for each in tests]  # A mutant may change a row's id.
        plan: Plan = {**self._plan(rows, followed=False), "cpu_seconds": self._cpu_limit(True)}
        return self._lab.pytest(plan, {path: code}, self._time_limit(True))


@contextmanager
def open_bench(lab: Lab, tests: Sequence[str]) -> Iterator[Bench]:
    start = time.monotonic()
    with lab.forks(narrowed(lab.plan, tests)) as forks:
        yield Bench(lab, tests, forks, time.monotonic() - start)
