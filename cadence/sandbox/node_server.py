"""A confined process that keeps Vitest or Jest started, and runs one job after another.

Both runners load the project's modules anew for each run, so any variant can be a job. Before each,
the copy, HOME and the temp folder are put back, and what the last tests left running is ended.
"""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from cadence.model.record import Denial
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.confinement import Confinement
from cadence.sandbox.copying.working_copy import Files, WorkingCopy
from cadence.sandbox.home import Home
from cadence.sandbox.limits import Limits, Watch
from cadence.sandbox.process import ConfinedProcess
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import CONTROL, Variant, services_among
from cadence.workspace import processes
from cadence.workspace.node.launch import Job, Mailbox, hooks_of, is_done, results_in
from cadence.workspace.node.packages import NodePackage, is_tool_settings
from cadence.workspace.node.scripts import TestCommand

_POLL_SECONDS = 0.004
_SECONDS_TO_START = 60


@dataclass(frozen=True)
class JobRun:
    """Where a job left its results, and what the sandbox saw of it."""

    journal: Path | None
    """None if it could not be confined, and so never ran."""
    seconds: float = 0
    denials: Sequence[Denial] = ()
    services: frozenset[str] = frozenset()
    exceeded: str = ""
    output: str = ""


@dataclass(frozen=True)
class _Started:
    process: ConfinedProcess
    mailbox: Mailbox
    settings: object
    """All that it read as it started. A job with other settings needs another process."""


class NodeServer:
    """Runs the jobs of one package. It has a copy of its own, and starts again whenever it must."""

    def __init__(self, sandbox: Sandbox, package: NodePackage, stack: ExitStack) -> None:
        self._sandbox, self._package = sandbox, package
        self._copy = WorkingCopy(sandbox.snapshot, sandbox.runner.new_folder() / "copy")
        self.root = self._copy.root
        self._stack = stack.enter_context(ExitStack())
        self._started: _Started | None = None
        self._files: Files = {}
        """What lay over the copy in the last job."""
        self._is_warm = False

    def start(self, command: TestCommand) -> None:
        """Starts it ahead of its first job, while the caller does something else."""
        if not self._started and self._sandbox.confinement is not Confinement.GUARD:
            self._prepare({}, command, Conditions())

    def run(
        self,
        job: Job,
        variant: Variant,
        command: TestCommand,
        conditions: Conditions,
        limits: Limits,
    ) -> JobRun:
        """The variant's files must be instrumented already."""
        sandbox = self._sandbox
        if sandbox.confinement is Confinement.GUARD:
            return JobRun(None, denials=(Denial("start", "node"),))
        sandbox.reset.before(variant)
        before, start = self._files, time.monotonic()
        started = self._prepare(variant.files, command, conditions)
        sandbox.set_policy(started.process, variant, conditions)
        paths = before.keys() | self._files.keys()
        changed = [path for path in paths if before.get(path, b"") != self._files.get(path, b"")]
        journal = started.mailbox.post(replace(job, changed=changed))
        exceeded = self._wait(started.process, journal, limits)
        self._is_warm = True
        activity = sandbox.activity_of(started.process, variant)
        if variant.is_control:
            sandbox.written |= self._copy.altered() - {self._from_top(path) for path in self._files}
        output = processes.tail(started.process.log)
        results = results_in(journal)
        if results is None or results.get("is_spent") or not self._tidy(started.process):
            self._stop()
        services = services_among(activity.addresses)
        return JobRun(
            journal, time.monotonic() - start, activity.denials, services, exceeded, output
        )

    def _from_top(self, path: str) -> str:
        snapshot = self._sandbox.snapshot
        return (snapshot.real_root / path).relative_to(snapshot.real_top).as_posix()

    def _prepare(self, files: Files, command: TestCommand, conditions: Conditions) -> _Started:
        # A runner remembers which file each import leads to, so none may come or go.
        real_root = self._sandbox.snapshot.real_root
        settings = {
            path: contents if is_tool_settings(path) else contents is None
            for path, contents in files.items()
            if is_tool_settings(path) or (contents is None) == (real_root / path).exists()
        }
        if self._started and self._started.settings != settings:
            self._stop()
        hooks, text = hooks_of(self._package)
        self._files = {**files, hooks: text}
        self._copy.prepare(self._files, conditions)
        if self._started:
            self._new_home(self._started.mailbox.folder, conditions)
        else:
            self._started = self._start(command, conditions, settings)
        return self._started

    def _start(self, command: TestCommand, conditions: Conditions, settings: object) -> _Started:
        folder = self._sandbox.runner.new_folder()
        mailbox = Mailbox(folder, self.root, self._package, command)
        process = self._sandbox.new_process(folder, self._copy)
        self._sandbox.set_policy(process, CONTROL, conditions)
        env = self._new_home(folder, conditions).environment(mailbox.environment(is_copy=True))
        words = mailbox.command_line(is_copy=True)
        self._stack.enter_context(process.started(words, mailbox.working_folder, env, ()))
        self._is_warm = False
        return _Started(process, mailbox, settings)

    def _new_home(self, folder: Path, conditions: Conditions) -> Home:
        processes.remove(folder / "own")
        return Home(folder / "own", conditions)

    def _stop(self) -> None:
        self._started = None
        self._stack.close()

    def _wait(self, process: ConfinedProcess, journal: Path, limits: Limits) -> str:
        """Until the job is done or its process has ended. Returns what it did to pass a limit."""
        if not self._is_warm:
            limits = replace(limits, seconds=limits.seconds + _SECONDS_TO_START)
        watch = Watch(limits, process.members)
        while not is_done(journal) and not process.has_ended:
            if exceeded := watch.exceeded():
                return exceeded
            self._sandbox.runner.tick()
            time.sleep(_POLL_SECONDS)
        return ""

    def _tidy(self, process: ConfinedProcess) -> bool:
        """Ends what the tests left running. False if the server itself holds a port of theirs."""
        with suppress(psutil.Error):
            server = psutil.Process(process.pid)
            # Vitest's children are its workers and its compiler. Jest runs the tests itself.
            own = server.children() if self._package.runner == "vitest" else []
            process.end_processes(but={server.pid, *(child.pid for child in own)})
            sockets = server.net_connections("tcp") if self._package.runner == "jest" else []
            return not any(socket.status == psutil.CONN_LISTEN for socket in sockets)
        return False
