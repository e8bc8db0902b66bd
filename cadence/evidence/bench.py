"""Runs a set of tests in the copy: as they are, on the base, and against mutants."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from cadence.evidence.lab import Files, Lab
from cadence.evidence.plans import narrowed
from cadence.model.record import Record, file_of, function_of
from cadence.workspace.runner import Forks, Run

_MOST_HANGS = 3
_FORK_SECONDS = 60
"""Some libraries hang after a fork. Tests that are merely slower get a new process too."""


class _Way(NamedTuple):
    control: Run
    forks: Forks | None = None
    with_neighbours: bool = False


class Bench:
    """A failure in the copy means something only if the test passes there unchanged: `control`."""

    def __init__(self, lab: Lab, tests: Sequence[str], forks: Forks | None, startup: float) -> None:
        self._lab, self._tests, self._startup = lab, tests, startup
        tried = []
        for way in self._ways(forks):
            tried.append(way)
            if self._passes(way) == len(tests):
                break
        self._control, self._forks, self._with_neighbours = max(tried, key=self._passes)
        self.control = self._control.record

    @property
    def can_fork(self) -> bool:
        return self._forks is not None

    def _neighbours(self, tests: Sequence[str]) -> list[str]:
        return [file_of(each) for each in tests] if self._with_neighbours else []

    def _passes(self, way: _Way) -> int:
        found = (way.control.record.tests.get(nodeid) for nodeid in self._tests)
        return sum(test is not None and test.outcome == "passed" for test in found)

    def _ways(self, forks: Forks | None) -> Iterator[_Way]:
        """In a fork if that works, else in a new process, else after the tests of their files."""
        lab, tests = self._lab, self._tests
        if forks:
            run = forks.run(tests, "", 0, _FORK_SECONDS + len(tests))
            reads = (*run.record.reads, *forks.collection().reads)
            yield _Way(replace(run, record=replace(run.record, reads=reads)), forks)
        yield _Way(lab.pytest(narrowed(lab.plan, tests), {}, None))
        whole_files = narrowed(lab.plan, tests, map(file_of, tests))
        yield _Way(lab.pytest(whole_files, {}, None), with_neighbours=True)

    def _cpu_limit(self, cold: bool) -> float:
        return 0.5 + 3 * self.control.cpu_seconds + cold * (2 + 3 * self._startup)

    def _time_limit(self, cold: bool) -> float:
        return 5 + 5 * self._control.seconds + cold * 5 * self._startup

    def on_base(self, files: Files) -> Record:
        """A test that hangs or kills its process must not hide those after it."""
        records: list[Record] = []
        waiting = list(self._tests)
        while waiting and len(records) <= _MOST_HANGS:
            plan = narrowed(self._lab.plan, waiting, self._neighbours(waiting))
            plan["lenient"] = True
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
        plan = narrowed(self._lab.plan, (), self._neighbours(rows) or rows)
        plan["cpu_seconds"] = self._cpu_limit(True)
        return self._lab.pytest(plan, {path: code}, self._time_limit(True))


@contextmanager
def open_bench(lab: Lab, tests: Sequence[str]) -> Iterator[Bench]:
    start = time.monotonic()
    with lab.forks(narrowed(lab.plan, tests)) as forks:
        yield Bench(lab, tests, forks, time.monotonic() - start)
