"""Finding the Python that runs a project's tests, which need not be our own."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from cadence.errors import CadenceError
from cadence.workspace.project import Project, folders_up
from cadence.workspace.repository import git

_TOOL_MARKS = ("pipx_metadata.json", "uv-receipt.toml")


def find_python(project: Project) -> str:
    if configured := project.config.python:
        path = project.root / Path(configured).expanduser()
        if found := shutil.which(path) or shutil.which(configured):
            return os.path.abspath(found)
        raise CadenceError(
            f"`python` in .cadence/config.toml names {configured}, which cannot be run.",
            "Correct the key, or remove it so that the interpreter is found.",
        )
    for environment in _environments(project.root):
        if project.config.junit.command and not _has_pytest(environment):
            continue  # Its tests are not pytest's, and ours will find that there are none.
        for name in ("bin/python", "Scripts/python.exe", "python.exe"):
            if (environment / name).exists():
                return str(environment / name)
    return _python_beside_pytest() or sys.executable


def _environments(root: Path) -> Iterator[Path]:
    """The likeliest first."""
    folders = folders_up(root)
    yield from _inside(folders)
    if (folders[-1] / ".git").is_file() and (trees := git.worktrees(root)):
        yield from _inside([trees[0] / folder.relative_to(folders[-1]) for folder in folders])
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (active := os.environ.get(variable)) and _has_pytest(Path(active)):
            yield Path(active)
    if (root / "poetry.lock").exists() and shutil.which("poetry"):
        answer = subprocess.run(["poetry", "env", "info", "--path"], cwd=root, capture_output=True)
        if answer.stdout.strip():
            yield Path(os.fsdecode(answer.stdout.strip()))


def _inside(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        for name in (".venv", "venv", "env", ".env"):
            if (folder / name / "pyvenv.cfg").exists() or (folder / name / "conda-meta").exists():
                yield folder / name


def _has_pytest(environment: Path) -> bool:
    places = ("lib/*/site-packages/pytest", "Lib/site-packages/pytest")
    return any(any(environment.glob(place)) for place in places)


def _python_beside_pytest() -> str | None:
    """The interpreter of the `pytest` on PATH, if ours is a tool's and so lacks the project."""
    prefix = Path(sys.prefix)
    is_tool = any((prefix / mark).exists() for mark in _TOOL_MARKS) or "archive-v0" in prefix.parts
    pytest = shutil.which("pytest") if is_tool else None
    if not pytest:
        return None
    return shutil.which("python3", path=Path(pytest).parent) or shutil.which("python3")
