"""Carries out a plan of calls, in forks, so that the process that lends them is left as it was."""

from __future__ import annotations

import json
import os
import select
import signal
import sys
import threading
from contextlib import contextmanager

from cadence_pytest_plugin.runtime import frames
from cadence_pytest_plugin.runtime.forking import fork
from cadence_pytest_plugin.runtime.replay.calling import WAITING, Caller
from cadence_pytest_plugin.runtime.replay.functions import call_key, is_entry, is_starting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from types import FrameType
    from typing import Any

    from cadence_pytest_plugin.protocol.journal import Journal
    from cadence_pytest_plugin.protocol.replay import Batch, Plan, Trial
    from cadence_pytest_plugin.protocol.request import RunRequest
    from cadence_pytest_plugin.runtime.paths import PathMapper

_MOST_ENDLESS = 4
"""After that many calls of one batch have run out of time, the rest of it is left."""
_SECONDS_OF_GRACE = 2
_SECONDS_FOR_A_BATCH = 0.5
"""Of CPU time. The tests' own calls come first, and then the nearest, so the least is lost."""


class Replayer:
    """A call with only plain arguments needs no test, and is made at once.

    Any other needs objects that only its test can build. So the test runs, and when it makes the
    call that the batch came from, a fork of it makes the batch's calls with those objects. The old
    code thus gets objects that the old code built, and nothing has to be copied between versions.
    """

    def __init__(
        self, plan: Plan, request: RunRequest, paths: PathMapper, journal: Journal
    ) -> None:
        self._plan, self._aliases = plan, request["aliases"]
        self._paths, self._journal = paths, journal
        self._sides = frames.Sides(paths, request["test_files"])
        self._counts: dict[str, int] = {}
        self._test = ""

    def run_plain_calls(self) -> None:
        self._run([batch for batch in self._plan["batches"] if not batch["key"]], {})

    @contextmanager
    def during(self, nodeid: str) -> Iterator[None]:
        """Wait for the calls of this test that batches came from."""
        waiting: dict[str, list[Batch]] = {}
        for batch in self._plan["batches"]:
            if batch["key"] and batch["test"] == nodeid:
                waiting.setdefault(batch["key"], []).append(batch)
        names = {batch["name"] for batches in waiting.values() for batch in batches}
        if nodeid != self._test:
            self._test, self._counts = nodeid, {}

        def on_event(frame: FrameType, event: str, arg: Any) -> None:
            if event != "call" or frame.f_code.co_name not in names or not is_starting(frame):
                return
            if self._sides.of(frame) == frames.PRODUCT and is_entry(frame, self._sides):
                key = call_key(frame, self._sides)
                self._counts[key] = self._counts.get(key, 0) + 1
                if batches := waiting.pop(f"{key} {self._counts[key]}", None):
                    self._run(batches, frames.arguments_of(frame))

        sys.setprofile(on_event)
        threading.setprofile(on_event)
        try:
            yield
        finally:
            sys.setprofile(None)
            threading.setprofile(None)

    def _run(self, batches: Sequence[Batch], kept: Mapping[str, Any]) -> None:
        waiting = [(batch, trial) for batch in batches for trial in batch["trials"]]
        answers: list[dict[str, Any]] = []
        endless: dict[int, int] = {}
        while waiting:
            found = self._in_a_fork(waiting[:1] if self._plan["apart"] else waiting, kept)
            answers += found
            batch, waiting = waiting[len(found) - 1][0], waiting[len(found) :]
            endless[id(batch)] = endless.get(id(batch), 0) + (found[-1]["status"] == "endless")
            if endless[id(batch)] >= _MOST_ENDLESS:
                waiting = [call for call in waiting if call[0] is not batch]
        if answers:
            self._journal.write("replayed", answers=answers)

    def _in_a_fork(
        self, calls: Sequence[tuple[Batch, Trial]], kept: Mapping[str, Any]
    ) -> list[dict[str, Any]]:
        """The answers to the first of the calls, up to one that runs out of time or kills the fork."""
        reading, writing = os.pipe()
        pid = fork()
        if pid == 0:
            try:
                sys.setprofile(None)
                # Nothing is traced inside a profile function, unless it is called like this.
                sys.call_tracing(self._make_calls, (calls, kept, writing))
            finally:
                os._exit(0)
        os.close(writing)
        data = b""
        # Native code does not heed the call's own timer.
        patience = self._plan["seconds"] * WAITING + _SECONDS_OF_GRACE
        while select.select([reading], [], [], patience)[0]:
            if not (chunk := os.read(reading, 1 << 16)):
                break
            data += chunk
        os.close(reading)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        answers = [json.loads(line) for line in data.split(b"\n")[:-1]]
        if len(answers) < len(calls) and not (answers and answers[-1]["status"] == "endless"):
            answers.append({"id": calls[len(answers)][1]["id"], "status": "endless"})
        return answers

    def _make_calls(
        self, calls: Sequence[tuple[Batch, Trial]], kept: Mapping[str, Any], pipe: int
    ) -> None:
        with open(pipe, "wb") as output:
            caller = Caller(self._plan, self._paths, self._aliases)
            deadlines: dict[int, float] = {}
            for batch, trial in calls:
                now = _cpu_seconds()
                has_time = now <= deadlines.setdefault(id(batch), now + _SECONDS_FOR_A_BATCH)
                answer: dict[str, Any] = {"status": "unfit"}
                if has_time:
                    answer = caller.call(batch, trial, kept)
                answer["id"] = trial["id"]
                output.write(json.dumps(answer).encode() + b"\n")
                output.flush()
                if answer["status"] == "endless":
                    return  # It was broken off anywhere, and may hold a lock.


def _cpu_seconds() -> float:
    """Not from `time`, which a test may have frozen."""
    used = os.times()
    return used.user + used.system
