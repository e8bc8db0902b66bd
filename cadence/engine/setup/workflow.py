"""`cadence init --ci`: a workflow that installs this project the way its files suggest."""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cadence.base.roots import HOME
from cadence.engine.setup.node_installs import ANY_NODE, install_commands, version_file
from cadence.engine.state.runners import ProjectRunners
from cadence.errors import CadenceError, FormatError
from cadence.formats.external.workflow import Job, Toolchain, render_workflow, workflow_name
from cadence.formats.text.decoding import toml_table
from cadence.workspace import own_wheel
from cadence.workspace.files import read_text, write_bytes, write_text
from cadence.workspace.interpreter import find_python
from cadence.workspace.node.packages import MANIFEST, NodePackage
from cadence.workspace.project import Project, folders_up
from cadence.workspace.repository import git

_PIP = "python -m pip install"
_EXTRAS = "optional-dependencies"
_FOR_TESTS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(r"((test|dev)[-_])?requirements([-_/](base|dev|tests?|testing))?\.txt")


@dataclass(frozen=True)
class Workflow:
    path: Path
    wheel: Path | None = None
    """What it installs Cadence from, if it was written just now."""


def write_workflow(root: Path) -> Workflow:
    """One that exists is the user's, and is left alone."""
    top = git.top_level(root)
    folder = root.resolve().relative_to(top).as_posix()
    path = top / ".github" / "workflows" / workflow_name(folder)
    for existing in (path, path.with_suffix(".yaml")):
        if existing.exists():
            return Workflow(existing)
    found = ProjectRunners(Project(root))
    job = Job(
        branch=_default_branch(root),
        folder=folder,
        wheel=f"{HOME}/{own_wheel.NAME}",
        python=_python(root, top) if found.of_project.has_pytest else None,
        node=_node(root, top, found),
        has_submodules=(top / ".gitmodules").exists(),
        has_lfs=_uses_lfs(top),
    )
    # We are on no index, where whoever took our name would run code in the user's CI.
    write_bytes(wheel := root / HOME / own_wheel.NAME, own_wheel.packed())
    write_text(path, render_workflow(job))
    return Workflow(path, wheel)


def _python(root: Path, top: Path) -> Toolchain:
    python, installs = find_python(Project(root)), list(_installs(root))
    if file := _python_file(root, has_own_python=python != sys.executable):
        return Toolchain(file.relative_to(top).as_posix(), "", installs)
    return Toolchain("", _version_of(python), installs)


def _node(root: Path, top: Path, found: ProjectRunners) -> Toolchain | None:
    packages = found.node.packages
    if not packages and found.of_project.has_titles and (root / MANIFEST).exists():
        packages = [NodePackage("", "jest")]  # Any other runner is installed in the same way.
    if not packages:
        return None
    file = version_file(root, packages)
    name = file.relative_to(top).as_posix() if file else ""
    return Toolchain(name, ANY_NODE, install_commands(root, packages))


def _python_file(root: Path, has_own_python: bool) -> Path | None:
    """A pin comes first. The interpreter that the tests run on here says more than a range."""
    for folder in folders_up(root):
        if (folder / ".python-version").is_file():
            return folder / ".python-version"
    settings = _pyproject(root)
    poetrys = settings.get("tool", {}).get("poetry", {}).get("dependencies", {})
    has_range = "requires-python" in settings.get("project", {}) or "python" in poetrys
    return root.resolve() / "pyproject.toml" if has_range and not has_own_python else None


def _version_of(python: str) -> str:
    code = "import sys; print(*sys.version_info[:2], sep='.')"
    answer = subprocess.run([python, "-I", "-c", code], capture_output=True, text=True)
    if not re.fullmatch(r"\d+\.\d+", version := answer.stdout.strip()):
        step = "Fix that environment, or name the version in a file `.python-version`."
        raise CadenceError(f"{python} does not say which version it is.", step)
    return version


def _uses_lfs(top: Path) -> bool:
    search = ("grep", "-q", "--untracked", "-E", "^[^#]*filter=lfs")
    return git.ask(top, *search, "--", ":(glob)**/.gitattributes") is not None


def _default_branch(root: Path) -> str:
    refs = git.default_branches(root)
    name = re.sub(r"^refs/(heads|remotes/[^/]+)/", "", refs[0]) if refs else git.branch(root)
    return name or "main"


def _installs(root: Path) -> Iterator[str]:
    settings = _pyproject(root)
    extras = [n for n in _FOR_TESTS if n in settings.get("project", {}).get(_EXTRAS, ())]
    groups = [name for name in _FOR_TESTS if name in settings.get("dependency-groups", ())]
    group_flags = "".join(f" --group {name}" for name in groups)
    if any((folder / "uv.lock").exists() for folder in folders_up(root)):
        yield f"{_PIP} uv"
        yield "uv sync --locked" + "".join(f" --extra {name}" for name in extras) + group_flags
    elif (root / "poetry.lock").exists():
        yield "pipx install poetry"
        yield "poetry env use python"
        yield "poetry install" + "".join(f" --extras {name}" for name in extras)
    else:
        files = (*root.glob("*.txt"), *root.glob("requirements/*.txt"))
        names = sorted(path.relative_to(root).as_posix() for path in files)
        yield from (f"{_PIP} -r {name}" for name in names if _REQUIREMENTS.fullmatch(name))
        if settings.keys() & {"project", "build-system"} or (root / "setup.py").exists():
            yield f"{_PIP} -e " + (f"'.[{','.join(extras)}]'" if extras else ".")
        if groups:
            yield from (f"{_PIP} 'pip>=25.1'", _PIP + group_flags)
        yield f"{_PIP} pytest"  # This leaves alone a version that the project has pinned.


def _pyproject(root: Path) -> dict[str, Any]:
    path = root / "pyproject.toml"
    try:
        return toml_table(read_text(path)) if path.exists() else {}
    except ValueError as error:
        raise FormatError(path, None, f"cannot be parsed ({error})", "Fix it.") from error
