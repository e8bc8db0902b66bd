"""Reads what `workspace/node/runtime.cjs` wrote during one job: each test's lines and calls."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cadence.evidence.runs.node.failures import Failures
from cadence.evidence.runs.node.probes import Probes
from cadence.formats.results.journal import Event, calls_in, sightings_in
from cadence.model.record import Lines, Test


def key_of(test: Test) -> str:
    """What the runtime knows a test by."""
    return f"{test.path} {' '.join(test.titles).strip()}"


class Journal:
    """Tests with the same titles get their facts in the order in which they ran."""

    def __init__(self, folder: Path, probes: Probes, failures: Failures) -> None:
        self._probes, self._failures = probes, failures
        self._runs: defaultdict[str, list[Event]] = defaultdict(list)
        self._of_children: list[Event] = []
        self.reached = False
        """The mutant's own code ran."""
        self.stale: set[str] = set()
        """The files of which a version ran that is not this variant's."""
        for path in sorted(folder.glob("*.jsonl")):
            # A line without its end was cut short when its process was killed.
            self._read(map(json.loads, path.read_bytes().split(b"\n")[:-1]))

    def _read(self, events: Iterable[Event]) -> None:
        running: Event = {}
        for event in events:
            if event["event"] == "start":
                running = {"start": event["at"]}
                self._runs[event["test"]].append(running)
            elif event["event"] == "end":
                running |= event
            elif event["event"] == "line":
                self._of_children.append(event)
            self.reached |= event["event"] == "reached"

    def has_ended(self, test: Test) -> bool | None:
        """None if it never started."""
        runs = self._runs.get(key_of(test))
        return "own" in runs[0] if runs else None

    def added_to(self, test: Test) -> tuple[Test, list[str]]:
        """The test with its facts, and the messages of what its calls of the product raised."""
        runs = self._runs.get(key_of(test))
        if not runs or test.outcome == "skipped":
            return test, []
        run = runs.pop(0)
        if "own" not in run:
            return replace(test, started=run["start"], seconds=0), []
        own, shared = run["own"], run["shared"]
        children = [
            {event["version"]: [event["line"]]}
            for event in self._of_children
            if run["start"] <= event["at"] <= run["at"]
        ]
        calls = [*shared["calls"], *own["calls"]]
        raised = [
            call["raised"][1] for call in calls if call.get("raised") and call["runs_product"]
        ]
        with_facts = replace(
            test,
            lines=self._lines([shared["lines"], own["lines"], *children]),
            own_lines=self._lines([own["lines"], *children]),
            calls=calls_in([{"calls": list(map(self._as_recorded_in_python, calls))}]),
            sightings=tuple(sightings_in([shared, own])),
            started=run["start"],
            seconds=run["at"] - run["start"],
        )
        return with_facts, list(map(self._failures.plain, raised))

    def _lines(self, parts: Iterable[Mapping[str, list[int]]]) -> Lines:
        lines: defaultdict[str, set[int]] = defaultdict(set)
        for part in parts:
            for version, numbers in part.items():
                path = self._probes.paths_by_version[version]
                lines[path].update(numbers)
                if version not in self._probes.current:
                    self.stale.add(path)
        return {path: frozenset(numbers) for path, numbers in lines.items()}

    def _as_recorded_in_python(self, call: Event) -> Event:
        facts: dict[str, Any] = dict(call)
        if shown := call.get("shown"):
            facts["inputs"] = zlib.crc32(ascii(shown).encode())
        if raised := call.get("raised"):
            facts["raised"] = self._failures.kinds(*raised)
        if place := call.get("at"):
            facts["at"] = self._probes.paths_by_version[place[0]], place[1]
        return facts
