"""Runs the project's pytest with our recorder in it, or a command, in the user's own tree."""

import copy
import itertools
import json
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.errors import CadenceError
from cadence.formats.results.journal import read_journal
from cadence.model.record import Record
from cadence.workspace import processes
from cadence.workspace.processes import Progress
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol import environment
from cadence_pytest_plugin.protocol.environment import RECORD_VARIABLE

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

# By default, jest-junit names a file's suite after its first `describe`, which would link every
# test of the file to that one's id. It also leaves out a file that does not load.
_JEST_JUNIT_SETTINGS = {
    "JEST_JUNIT_SUITE_NAME": "{filepath}",
    "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
    "JEST_JUNIT_TEST_CASE_PROPERTIES_DIR": str(Path(__file__).parent),
    "JEST_JUNIT_TEST_CASE_PROPERTIES_JSON_FILE": "jest_properties.cjs",
}


@dataclass(frozen=True)
class SuiteRun:
    """A run of pytest in the user's tree, and how long it took by the clock."""

    record: Record
    seconds: float


class Runner:
    """Starts processes in the user's tree, and tells the user what is going on.

    The sandbox borrows its command lines and environments, so that all runs are alike.
    """

    def __init__(self, python: str, args: Sequence[str], folder: Path, progress: Progress) -> None:
        self.python, self._args, self._folder = python, args, folder
        self._progress, self._doing = progress, ""
        self._numbers = itertools.count()

    def announce(self, doing: str) -> None:
        """Shows a new step of the work, such as "Running the suite"."""
        self._doing = doing
        self.tick()

    def tick(self) -> None:
        """Shows the step again. It raises if the caller has cancelled the work."""
        self._progress(self._doing)

    def stop_announcing(self) -> None:
        """For clearing up, which a caller that has cancelled the work must not cancel too."""
        self._progress = processes.silent

    def telling(self, progress: Progress) -> "Runner":
        """The same runner for another thread, whose ticks go elsewhere."""
        other = copy.copy(self)
        other._progress = progress
        return other

    def new_folder(self) -> Path:
        """An empty folder for the request, the journal and the log of one run."""
        folder = self._folder / f"run{next(self._numbers)}"
        folder.mkdir()
        return folder

    def environment(self, request: "RunRequest", folder: Path) -> dict[str, str]:
        """The variables for any run. They name the request, which this writes into the folder."""
        env = git.environment() | _JEST_JUNIT_SETTINGS
        # PYTEST_ADDOPTS is no part of the project, and could leave tests out.
        for name in list(env):
            if name.startswith(("PYTEST_ADDOPTS", "PYTEST_XDIST_", "COV_CORE_", environment.OWNER)):
                del env[name]
        env.pop("GITHUB_TOKEN", None)  # It is given to us, to comment on a pull request.
        env.setdefault("PYTHONHASHSEED", "0")
        if request["scratch"]:
            env.pop("PYTHONPYCACHEPREFIX", None)  # We could not clear a mutant's bytecode there.
        else:
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        return env | {
            environment.REQUEST: str(write_request(request, folder)),
            environment.REDIRECT: "1",
            "PYTHONPATH": environment.with_boot(env.get("PYTHONPATH")),
            "PATH": os.pathsep.join([os.path.dirname(self.python), env.get("PATH", "")]),
            "PWD": request["root"],
        }

    def pytest_environment(self, request: "RunRequest", folder: Path) -> dict[str, str]:
        """Those of `environment`, and the one that switches the recorder on."""
        env = self.environment(request, folder)
        return env | {RECORD_VARIABLE: env[environment.REQUEST]}

    def pytest_command(self, folder: Path) -> list[str]:
        """The command line of a run that goes on past every failure. `folder` takes its cache."""
        command = [self.python, "-m", "pytest", "-p", "cadence_pytest_plugin"]
        command += [arg for arg in self._args if arg != "--"]  # It would make paths of the rest.
        command += ["--maxfail=0", "--continue-on-collection-errors", "--color=no", "--tb=no"]
        return [*command, "-o", f"cache_dir={folder / 'cache'}"]

    def pytest(
        self,
        request: "RunRequest",
        seconds: float | None = None,
        meanwhile: Callable[[], None] | None = None,
    ) -> SuiteRun:
        """Runs pytest, and returns its record. `meanwhile` is work of ours to do while it runs."""
        folder, start = self.new_folder(), time.monotonic()
        command, env = self.pytest_command(folder), self.pytest_environment(request, folder)
        with processes.started(command, Path(request["root"]), env, folder / "log") as process:
            if meanwhile:
                meanwhile()
            processes.wait(process, seconds, lambda: self._progress(self._doing + _so_far(folder)))
        processes.check_space(self._folder)
        record = replace(read_journal(folder), output=processes.tail(folder / "log"))
        if record.status is None:
            for group in record.process_groups:
                processes.kill_group(group)
            if "No module named pytest" in record.output:
                raise CadenceError(
                    f"pytest is not installed for {self.python}.",
                    "Install it there, or set `python` to another interpreter in "
                    ".cadence/config.toml.",
                )
        return SuiteRun(record, time.monotonic() - start)

    def command(
        self, command: str, request: "RunRequest", seconds: float | None
    ) -> tuple[int | None, str]:
        """A shell command's exit status (None if it ran out of time) and its last output."""
        folder = self.new_folder()
        env = self.environment(request, folder)
        with processes.started(command, Path(request["root"]), env, folder / "log") as process:
            status = processes.wait(process, seconds, self.tick)
        return status, processes.tail(folder / "log", lines=3)


def write_request(request: "RunRequest", folder: Path) -> Path:
    """Writes the request for the recorder, whose journal goes into the same folder."""
    path = folder / "plan.json"
    path.write_text(json.dumps({**request, "journal": str(folder)}))
    return path


def _so_far(folder: Path) -> str:
    """pytest's own percentage, in tens."""
    found = re.findall(r"\[ ([1-9])\d%\]", processes.tail(folder / "log"))
    return f", {found[-1]}0%" if found else ""
