"""How `serve.cjs` is started and given its jobs. The two talk through files in one folder."""

import json
import os
import posixpath
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cadence.errors import CadenceError
from cadence.workspace.node.packages import NodePackage
from cadence.workspace.node.scripts import TestCommand
from cadence.workspace.repository import git

_HERE = Path(__file__).parent
_FOLDER = "CADENCE_NODE"
_RESULTS = "results.json"
_HOOKS = {"vitest": "vitest_hooks.mjs", "jest": "jest_hooks.cjs"}


@dataclass(frozen=True)
class Job:
    """One run of a package's tests. `protocol.d.ts` has the same fields. Paths are from the root."""

    files: Sequence[str] | None
    """Files and folders to run. None runs all that the project's own command would."""
    excluded: Sequence[str]
    """Folders that have a runner of their own."""
    pattern: str = ""
    """If there is one, only tests whose titles match it run."""
    records_calls: bool = False
    lists_values: bool = False
    spared: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By a test's file and titles, the calls during which a mutant leaves the code as it is."""
    seconds: float = 0
    """If not zero, a test that keeps running instrumented code for so long is stopped."""
    changed: Sequence[str] = ()
    """The files that differ from those of the job before."""


def hooks_of(package: NodePackage) -> tuple[str, bytes]:
    """A file that tells the runtime where each test starts and ends, and its path in the copy."""
    name = _HOOKS[package.runner]
    return posixpath.join(package.folder, f".cadence_{name}"), (_HERE / name).read_bytes()


class Mailbox:
    """The folder of one process of `serve.cjs`."""

    def __init__(
        self, folder: Path, root: Path, package: NodePackage, command: TestCommand
    ) -> None:
        """`root` holds the code under test: the project, or a copy."""
        self.folder, self._root, self._package, self._command = folder, root, package, command
        self.working_folder = root / package.folder
        self._jobs = 0

    def command_line(self, is_copy: bool) -> list[str]:
        """In a copy it keeps running for further jobs, and its tests have the runtime."""
        node = shutil.which("node")
        if node is None:
            step = "Install Node.js, or put it on PATH."
            raise CadenceError(f"The tests of {self._package.title} need `node`.", step)
        words = self._command.words
        settings = {
            "runner": self._package.runner,
            "root": str(self._root),
            "options": self._command.options,
            "filters": [word for word in words if (self.working_folder / word).exists()],
            "hooks": str(self._root / hooks_of(self._package)[0]) if is_copy else "",
        }
        (self.folder / "settings.json").write_text(json.dumps(settings))
        return [node, str(_HERE / "serve.cjs")]

    def environment(self, is_copy: bool) -> dict[str, str]:
        env = git.environment()
        env.pop("GITHUB_TOKEN", None)  # It is given to us, to comment on a pull request.
        env |= self._command.variables
        if is_copy:
            # Every process needs it, since any may load instrumented code.
            preload = f"--require {json.dumps(str(_HERE / 'runtime.cjs'), ensure_ascii=False)}"
            env["NODE_OPTIONS"] = f"{env.get('NODE_OPTIONS', '')} {preload}"
        folders = (self.working_folder, *self.working_folder.parents)
        programs = [str(folder / "node_modules/.bin") for folder in folders]  # As `npm test` has.
        env["PATH"] = os.pathsep.join([*filter(os.path.isdir, programs), env.get("PATH", "")])
        return env | {_FOLDER: str(self.folder), "PWD": str(self.working_folder)}

    def post(self, job: Job) -> Path:
        """Hands the job over, and returns the folder that takes its results and its journal."""
        self._jobs += 1
        journal = self.folder / f"job{self._jobs}"
        journal.mkdir()
        (journal / "job.json").write_text(json.dumps({**asdict(job), "journal": str(journal)}))
        os.replace(journal / "job.json", self.folder / "job.json")
        return journal


def is_done(journal: Path) -> bool:
    return (journal / _RESULTS).exists()


def results_in(journal: Path) -> dict[str, Any] | None:
    """None if the process ended first."""
    return dict(json.loads((journal / _RESULTS).read_bytes())) if is_done(journal) else None
