"""Runs the project's pytest with our recorder in it, or a command, and reads what happened."""

import itertools
import json
import os
import re
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING

from cadence.errors import CadenceError
from cadence.formats.journal import read_journal
from cadence.model.record import Record
from cadence.workspace import git, processes
from cadence.workspace.processes import Progress
from cadence_pytest_plugin import RECORD_VARIABLE, child

if TYPE_CHECKING:
    from cadence_pytest_plugin.plan import Plan


@dataclass(frozen=True)
class Run:
    record: Record
    seconds: float
    reached: bool = False
    """The mutant's own code ran."""


class Runner:
    def __init__(self, python: str, args: Sequence[str], folder: Path, progress: Progress) -> None:
        self._python, self._args, self._folder = python, args, folder
        self._progress, self._doing = progress, ""
        self._numbers = itertools.count()

    def announce(self, doing: str) -> None:
        self._doing = doing
        self.tick()

    def tick(self) -> None:
        self._progress(self._doing)

    def new_folder(self) -> Path:
        folder = self._folder / f"run{next(self._numbers)}"
        folder.mkdir()
        return folder

    def _environment(self, plan: "Plan", folder: Path) -> dict[str, str]:
        env = git.environment()
        # PYTEST_ADDOPTS is no part of the project, and could leave tests out.
        for name in list(env):
            if name.startswith(("PYTEST_ADDOPTS", "PYTEST_XDIST_", "COV_CORE_", child.OWNER)):
                del env[name]
        env.setdefault("PYTHONHASHSEED", "0")
        if plan["scratch"]:
            env.pop("PYTHONPYCACHEPREFIX", None)  # We could not clear a mutant's bytecode there.
        else:
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        return env | {
            child.PLAN: str(write_plan(plan, folder)),
            child.REDIRECT: "1",
            "PYTHONPATH": child.with_boot(env.get("PYTHONPATH")),
            "PATH": os.pathsep.join([os.path.dirname(self._python), env.get("PATH", "")]),
            "PWD": plan["root"],
        }

    def start(
        self, plan: "Plan", folder: Path, args: Sequence[str] = ()
    ) -> AbstractContextManager[Popen[bytes]]:
        env = self._environment(plan, folder)
        env[RECORD_VARIABLE] = env[child.PLAN]
        command = [self._python, "-m", "pytest", "-p", "cadence_pytest_plugin"]
        command += [arg for arg in self._args if arg != "--"]  # It would make paths of the rest.
        command += ["--maxfail=0", "--continue-on-collection-errors", "--color=no", "--tb=no"]
        command += ["-o", f"cache_dir={folder / 'cache'}", *args]
        if plan["scratch"]:
            command += [f"--basetemp={folder / 'tmp'}"]
        root = Path(plan["root"])
        return processes.started(command, root, env, folder / "log", plan["serve"])

    def pytest(self, plan: "Plan", seconds: float | None = None, args: Sequence[str] = ()) -> Run:
        folder, start = self.new_folder(), time.monotonic()
        with self.start(plan, folder, args) as process:
            processes.wait(process, seconds, lambda: self._progress(self._doing + _so_far(folder)))
        record = _finish(folder, processes.tail(folder / "log"))
        if record.status is None and "No module named pytest" in record.output:
            raise CadenceError(
                f"pytest is not installed for {self._python}.",
                "Install it there, or set `python` to another interpreter in .cadence/config.toml.",
            )
        return Run(record, time.monotonic() - start, _take_flag(folder))

    def command(self, command: str, plan: "Plan", seconds: float | None) -> tuple[int | None, str]:
        """A shell command's exit status (None if it ran out of time) and its last output."""
        folder = self.new_folder()
        env = self._environment(plan, folder)
        with processes.started(command, Path(plan["root"]), env, folder / "log") as process:
            status = processes.wait(process, seconds, self.tick)
        return status, processes.tail(folder / "log", lines=3)


class Forks:
    """A pytest process that has collected its tests, and runs each job in a fork of itself."""

    def __init__(self, runner: Runner, folder: Path, jobs: int, answers: int) -> None:
        self._runner, self._folder, self._jobs, self._answers = runner, folder, jobs, answers

    def answer(self, seconds: float | None) -> bytes:
        """The next line, or nothing if the process has ended or the time has run out."""
        start, line = time.monotonic(), b""
        while not line.endswith(b"\n"):
            self._runner.tick()
            if seconds is not None and time.monotonic() - start > seconds:
                return b""
            if select.select([self._answers], [], [], processes.TICK)[0]:
                if not (byte := os.read(self._answers, 1)):
                    return b""
                line += byte
        return line.strip()

    def run(self, tests: Sequence[str], mutant: str, cpu_seconds: float, seconds: float) -> Run:
        folder, start = self._runner.new_folder(), time.monotonic()
        job = {"journal": str(folder), "tests": tests, "mutant": mutant, "cpu_seconds": cpu_seconds}
        with suppress(BrokenPipeError), open(self._jobs, "w", closefd=False) as jobs:
            print(json.dumps(job), file=jobs)
        if pid := self.answer(None):
            with processes.owning_group(int(pid)):
                done = self.answer(seconds)
            if not done:
                self.answer(None)
        return Run(_finish(folder, ""), time.monotonic() - start, _take_flag(self._folder))

    def collection(self) -> Record:
        return read_journal(self._folder)


@contextmanager
def forks(runner: Runner, plan: "Plan") -> Iterator[Forks | None]:
    """None where there is no `fork`, or the collected process cannot be forked."""
    if not hasattr(os, "fork"):
        yield None
        return
    folder = runner.new_folder()
    (their_jobs, jobs), (answers, their_answers) = os.pipe(), os.pipe()
    with ExitStack() as stack:
        for descriptor in (jobs, answers):
            stack.callback(os.close, descriptor)
        try:
            serving: Plan = {**plan, "serve": [their_jobs, their_answers]}
            stack.enter_context(runner.start(serving, folder))
        finally:
            os.close(their_jobs)
            os.close(their_answers)
        server = Forks(runner, folder, jobs, answers)
        yield server if server.answer(None) else None


def write_plan(plan: "Plan", folder: Path) -> Path:
    path = folder / "plan.json"
    path.write_text(json.dumps({**plan, "journal": str(folder)}))
    return path


def _so_far(folder: Path) -> str:
    """pytest's own percentage, in tens."""
    found = re.findall(r"\[ ([1-9])\d%\]", processes.tail(folder / "log"))
    return f", {found[-1]}0%" if found else ""


def _finish(folder: Path, output: str) -> Record:
    record = read_journal(folder)
    if record.status is None:
        for group in record.process_groups:
            processes.kill_group(group)
    return replace(record, output=output)


def _take_flag(folder: Path) -> bool:
    try:
        (folder / "plan.json.reached").unlink()
    except FileNotFoundError:
        return False
    return True
