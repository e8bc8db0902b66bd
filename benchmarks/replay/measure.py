"""Runs one command in a project, and keeps its output and its cost."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from project import Project

TIMEOUT = 300


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    wall: float
    cpu: float
    peak_mb: float

    def report(self) -> dict[str, Any]:
        try:
            report = json.loads(self.stdout)
        except ValueError:
            return {}
        return report if isinstance(report, dict) else {}

    def verdict(self) -> str:
        """A verdict counts only when the exit status and the JSON agree on it."""
        match self.status, self.report().get("ok"):
            case 0, True:
                return "accepted"
            case 1, False:
                return "refused"
        return "crash"


def find_command(command: str, option: str) -> list[str]:
    """With its program's full path, because the runs have another working directory and PATH."""
    program, *arguments = shlex.split(command)
    if not (found := shutil.which(program)):
        raise SystemExit(f"Cannot find {program}. Name the command with {option}.")
    return [str(Path(found).absolute()), *arguments]


def measure(
    project: Project, command: list[str], log: Path, suffix: str = "json", cwd: Path | None = None
) -> Run:
    """CPU is summed over the processes that were waited for; memory is the largest one's."""
    output = Path(f"{log}.{suffix}")
    with output.open("wb") as stdout, Path(f"{log}.stderr").open("wb") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(
            command,
            cwd=cwd or project.repo,
            env=project.environment(),
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        timer = threading.Timer(TIMEOUT, os.killpg, [child.pid, signal.SIGKILL])
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        timer.cancel()
        wall = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    cpu = usage.ru_utime + usage.ru_stime
    text = output.read_text("utf-8", errors="replace")
    return Run(child.returncode, text, wall, cpu, usage.ru_maxrss / 1024)
