"""Doctor's check of Node, and of each package's Vitest or Jest."""

import json
import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cadence.engine.setup.junit_command import NEEDLESS, is_needless
from cadence.engine.state.runners import ProjectRunners
from cadence.model.finding import Finding
from cadence.workspace import processes
from cadence.workspace.node.packages import NodePackage, NodePackages
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project
from cadence.workspace.repository import git

_SECONDS = 60
_OLDEST = {"node": 20, "vitest": 1, "jest": 27}


def node(project: Project, progress: Progress) -> Iterator[Finding]:
    """Nothing for a project with neither runner."""
    found = ProjectRunners(project).node
    if not found.packages:
        return
    program = shutil.which("node")
    if program is None:
        yield Finding("failed", "`node` is not on PATH.", "Install Node.js, or put it on PATH.")
        return
    version = _answer([program, "--version"], project.root, progress)
    yield _by_version("node", program, version.removeprefix("v"))
    for package in found.packages:
        yield _runner(found, package, program, progress)
    if is_needless(project.config.junit.command, found):
        floor = ', and `floor = "passing"`,' if project.config.floor == "passing" else ""
        yield Finding("warning", NEEDLESS, f"Remove it{floor} from .cadence/config.toml.")


def _runner(found: NodePackages, package: NodePackage, program: str, progress: Progress) -> Finding:
    if not found.has_its_runner(package):
        step = f"Run {found.install_for(package)}."
        return Finding("failed", f"{package.title} is not installed.", step)
    code = f"require({json.dumps(f'{package.runner}/package.json')}).version"
    version = _answer([program, "--print", code], found.root / package.folder, progress)
    return _by_version(package.runner, package.title, version)


def _by_version(name: str, title: str, version: str) -> Finding:
    major = re.match(r"(\d+)\.\d", version)
    if not major:
        return Finding("failed", f"{title} does not say which version it is.", "Install it again.")
    message = f"{title} is version {version}."
    if int(major[1]) < _OLDEST[name]:
        return Finding("failed", f"{message} We need {_OLDEST[name]} or later.", "Upgrade it.")
    return Finding("ok", message)


def _answer(command: list[str], folder: Path, progress: Progress) -> str:
    """The last line that it prints. Empty if it fails."""
    with processes.temporary_folder() as scratch:
        log = scratch / "log"
        with processes.started(command, folder, git.environment(), log) as process:
            status = processes.wait(process, _SECONDS, partial(progress, "Starting node"))
        return processes.tail(log, 1) if status == 0 else ""
