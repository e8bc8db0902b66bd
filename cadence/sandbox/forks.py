"""A confined pytest process that has collected its tests, and runs each job in a fork of itself."""

import json
import os
import select
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from cadence.formats.results.journal import read_journal
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.copying import stamps
from cadence.sandbox.copying.selection import CACHES
from cadence.sandbox.copying.stamps import Stamp
from cadence.sandbox.limits import HUNG, Limits, Watch
from cadence.sandbox.process import Activity
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import Detail, TestRun, Variant, services_among
from cadence.workspace import processes
from cadence_pytest_plugin.protocol.request import PLUGINS_OWN, READY_IN_A_FORK, START_AGAIN

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import Job, RunRequest

_SECONDS_TO_END_A_JOB = 10


class Forks:
    """Forks share whatever collection did, so that must be nothing that a job can change."""

    def __init__(
        self, sandbox: Sandbox, plan: "RunRequest", variant: Variant, conditions: Conditions
    ) -> None:
        """The server starts to collect at once. Leaving `stack` ends it."""
        self._sandbox, self._variant, self.conditions = sandbox, variant, conditions
        self._count = 0
        self.is_usable = False
        """If not, the caller starts a new process for each run instead."""
        sandbox.prepare(variant, conditions, reset=False)
        self._before = self._scan_copy()
        (their_jobs, self._jobs), (self._answers, their_answers) = os.pipe(), os.pipe()
        with ExitStack() as theirs, ExitStack() as ours:
            for descriptor in (their_jobs, their_answers):
                theirs.callback(os.close, descriptor)
            for descriptor in (self._jobs, self._answers):
                ours.callback(os.close, descriptor)
            self._their_pipes = [their_jobs, their_answers]
            serving: RunRequest = {**plan, "serve": self._their_pipes}
            self._server = ours.enter_context(sandbox.launch_pytest(serving, variant, conditions))
            self.stack = ours.pop_all()

    def collect_again(self, plan: "RunRequest", variant: Variant) -> bool:
        """Have the server's template start another in its place, which saves importing pytest.

        False if it cannot, and the caller must start anew.
        """
        sandbox = self._sandbox
        # The template's import finder has been told which files are absent.
        has_same_files = sandbox.absent_from(variant) == sandbox.absent_from(self._variant)
        if not (self.is_usable and self._has_template and has_same_files):
            return False
        self._variant, self.is_usable = variant, False
        sandbox.prepare(variant, self.conditions, reset=False)
        self._before = self._scan_copy()
        sandbox.launch_again(self._server, {**plan, "serve": self._their_pipes}, variant)
        with suppress(BrokenPipeError):
            os.write(self._jobs, START_AGAIN)
        return True

    def wait_until_collected(self, limits: Limits) -> bool:
        """Whether it can be used. If not, it is ended."""
        answer, _ = self._answer(limits)
        process = self._server.process
        self._collecting = self._sandbox.activity_of(process, self._variant)
        self._collected = read_journal(self._server.folder)
        self._home = stamps.scan(self._server.home.folder) if answer else {}
        self._is_reached_on_import = self._server.reached_flag.exists()
        self._has_template = answer == READY_IN_A_FORK
        members = process.members()
        self._servers = {member.pid for member in members}
        own: dict[str, Any] = {"threads": 0, "sockets": []}
        if answer:
            own = json.loads((self._server.folder / PLUGINS_OWN).read_bytes())
        self._has_native_threads = any(_has_threads(each, own["threads"]) for each in members)
        folders = [self._sandbox.copy_for(self._variant).folder, self._server.home.folder]
        # Plugins and settings often make an empty folder, which each job can be given anew.
        found = self._scan_copy()
        self._new_folders = [n for n in found if n not in self._before and found[n].is_folder]
        for name in self._new_folders:
            del found[name]
        self.is_usable = bool(
            answer
            and found == self._before
            and not services_among(self._collecting.addresses)
            and not any(denial.action == "reach" for denial in self._collecting.denials)
            and len(members) == (2 if self._has_template else 1)
            and not any(_holds_what_runs_need(each, folders, own["sockets"]) for each in members)
        )
        if not self.is_usable:
            self.close()
        return self.is_usable

    def failed_start(self) -> TestRun | None:
        """The server's own run, if it ended since a conftest cannot be loaded, as any other would."""
        collected = self._collected
        if collected.tests or not any(error.nodeid == "" for error in collected.errors):
            return None
        return TestRun(collected, 0.0, self._collecting.denials)

    @contextmanager
    def lent_to(self, sandbox: Sandbox) -> Iterator[None]:
        """Meanwhile its jobs follow the rules of that sandbox, which must have the same copy."""
        own, self._sandbox = self._sandbox, sandbox
        try:
            yield
        finally:
            self._sandbox = own

    def close(self) -> None:
        self.is_usable = False
        self.stack.close()

    def _scan_copy(self) -> dict[str, Stamp]:
        found = stamps.scan(self._sandbox.copy_for(self._variant).folder)
        return {name: stamp for name, stamp in found.items() if CACHES.isdisjoint(name.split("/"))}

    def run(
        self,
        variant: Variant,
        tests: Sequence[str],
        limits: Limits,
        usual_seconds: float,
        detail: Detail,
        *,
        swap: str = "",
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
        sandbox.prepare(variant, self.conditions)
        for name in self._new_folders:
            (sandbox.copy_for(variant).folder / name).mkdir(exist_ok=True)
        sandbox.set_policy(process, variant, self.conditions)
        if self._is_reached_on_import:
            self._server.reached_flag.touch()
        self._count += 1
        journal, start = self._server.folder / f"job{self._count}", time.monotonic()
        journal.mkdir()
        job: Job = {
            "journal": str(journal),
            "tests": list(tests),
            "swap": swap,
            "replay": variant.replay,
            "spared": {nodeid: list(keys) for nodeid, keys in variant.spared.items()},
            "trace": detail is Detail.LINES,
            # A mutant is put to sleep by what records the calls.
            "calls": detail >= Detail.CALLS or bool(variant.spared),
            "cpu_seconds": cpu_seconds,
        }
        with suppress(BrokenPipeError), open(self._jobs, "w", closefd=False) as jobs:
            print(json.dumps(job), file=jobs)
        done, exceeded = self._answer(limits)
        process.end_processes(but=self._servers)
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
        self._sandbox.has_met_chance = True
        return b"", exceeded

    def _restore_home(self) -> bool:
        """Remove what a job added to HOME and the temp folder. False if it changed what was there."""
        home = self._server.home.folder
        found = stamps.scan(home, self._home) if home.is_dir() and not home.is_symlink() else {}
        for name in found.keys() - self._home.keys():
            processes.remove(home / name)
        return all(found.get(name) == stamp for name, stamp in self._home.items())


def _has_threads(process: psutil.Process, plugins_threads: int) -> bool:
    try:
        return process.num_threads() > 1 + plugins_threads
    except psutil.Error:
        return False


def _holds_what_runs_need(
    process: psutil.Process, folders: Sequence[Path], plugins_sockets: Collection[int]
) -> bool:
    """A port would be taken for other runs. An open file would not be the one that we put back."""
    try:
        opened = (Path(file.path) for file in process.open_files())
        has_file = any(path.is_relative_to(folder) for path in opened for folder in folders)
        sockets = process.net_connections("inet")
        return has_file or any(each.fd not in plugins_sockets for each in sockets)
    except psutil.Error:
        return True


def start_forks(
    sandbox: Sandbox, plan: "RunRequest", variant: Variant, conditions: Conditions, stack: ExitStack
) -> Forks | None:
    """None where there is no `fork`. The server ends with the stack."""
    if not hasattr(os, "fork"):
        return None
    forks = Forks(sandbox, plan, variant, conditions)
    stack.enter_context(forks.stack)
    return forks
