"""What the engine asks of one pytest run. Paths are relative to `root` unless said otherwise."""

from __future__ import annotations

import json

from cadence_pytest_plugin.protocol.nodeid import prefixes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set
    from typing import NotRequired, TypedDict

    from cadence_pytest_plugin.protocol.examples import Examples
    from cadence_pytest_plugin.protocol.replay import Plan

    class RunRequest(TypedDict):
        """What to run and to record. To trace a test is to record the lines that it runs."""

        journal: str
        """The absolute folder that every process writes its events to."""
        root: str
        """The absolute folder that holds the code under test: the project, or a scratch copy."""
        other_checkouts: list[str]
        """Absolute folders with other copies of the project. The real one comes first."""
        packages: dict[str, str]
        """Each top-level import name, and the folder that holds it."""
        redirect: bool
        """Import from `root` whatever would have come from another checkout or an installed copy."""
        absent: list[str]
        """Files that must not be imported from anywhere, since `root` is older than they are."""
        draft: str
        """Trace the tests that claim this DRAFT's ids. `*` stands for any DRAFT."""
        edited: list[str]
        """Files whose tests may be linked by a bare id."""
        selectors: list[str]
        """Node ids, their beginnings, or feature files, of tests to trace whatever they claim."""
        data: list[str]
        """Changed files, whose readers matter."""
        test_files: list[str]
        """The tests' own Python files. If there are any, the calls that they make are recorded."""
        lists_values: bool
        """Also list every plain value in the calls of the traced tests."""
        replay_targets: dict[str, dict[str, list[int]]]
        """By file and name, the first and last line of each function whose callers are noted."""
        replay: NotRequired[Plan]
        """Calls to make again."""
        spared: dict[str, list[str]]
        """For each test, the keys of the calls during which a mutant leaves the code as it is."""
        only_lines_of: list[str]
        """If there are any, record the lines of no other files, which is far quicker."""
        trace_imports: bool
        """Also record the lines of functions that run before any test does."""
        all_lines: NotRequired[bool]
        """Also record every other line that runs, apart from those of the traced tests."""
        files: list[str]
        """If there are any, collect no other files."""
        suite: bool
        """Record the outcome of every test, not just of those that are traced."""
        only: bool
        """Run nothing but the tests that are traced, or named in `run_untraced`."""
        run_untraced: list[str]
        """Like `selectors`, but for tests whose lines do not matter."""
        scratch: bool
        """A short run in a scratch copy, with no workers, reruns or shuffling."""
        aliases: dict[str, str]
        """The sandbox's own absolute folders, and those that they stand for in a test's id."""
        rows: NotRequired[dict[str, list[str]]]
        """For test functions whose parameter sets get new ids at each collection, the ids to use."""
        examples: NotRequired[Examples]
        """The DRAFTs to collect tests from, if there are any."""
        stub_missing_names: bool
        """Let test modules and warning filters use names that do not exist."""
        cpu_seconds: float
        """If not zero, the run is of a mutant, and its time and memory are limited."""
        serve: list[int]
        """Descriptors to take jobs from and to answer on, instead of running the tests once."""
        template: NotRequired[bool]
        """Serve from a fork of a process that has only imported pytest, and can fork again."""

    class Job(TypedDict):
        """One run in a fork of a process that serves."""

        journal: str
        tests: list[str]
        swap: str
        """A file whose functions get the code that it now holds, if any."""
        spared: dict[str, list[str]]
        trace: bool
        replay: Plan | None
        calls: bool
        """Record the tests' calls."""
        cpu_seconds: float


READY, READY_IN_A_FORK = b"!", b"+"
"""What a server answers once it has collected the tests. With the second, it has a template."""
START_AGAIN = b"again\n"
"""In place of a job, it has the template start another server."""
PLUGINS_OWN = "plugins-own.json"
"""Beside its journal, a server lists the `threads` and `sockets` that pytest's plugins keep."""


def load(path: str) -> RunRequest:
    with open(path, "rb") as file:
        request: RunRequest = json.load(file)
    return request


def drafts_of(request: RunRequest) -> list[str]:
    """The paths of the DRAFTs whose examples are tests in this run."""
    return [file["path"] for file in request["examples"]["files"]] if "examples" in request else []


def is_among(path: str, files: Set[str]) -> bool:
    """Whether a request's `files` take in this one, by its own name or by a folder's."""
    return not files or not files.isdisjoint(prefixes(path))
