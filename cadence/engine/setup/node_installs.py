"""What a CI job must do before it can run a project's JavaScript tests."""

import posixpath
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cadence.workspace.node.packages import NodePackage, NodePackages
from cadence.workspace.project import folders_up
from cadence.workspace.repository import git

ANY_NODE = "lts/*"
# Corepack takes the version that `packageManager` names. Newer versions of Node come without it.
_COREPACK = ("npm install --global --force corepack", "corepack enable")
_MANAGERS = {"pnpm": _COREPACK, "yarn": _COREPACK, "bun": ("npm install --global bun",)}
"""How to get each package manager that Node does not bring."""


def install_commands(root: Path, packages: Iterable[NodePackage]) -> list[str]:
    """Shell commands for the project's folder. The packages of one workspace share theirs."""
    top = git.top_level(root)
    project = root.resolve().relative_to(top)
    # The workspace's lock file may lie above the project.
    repository = NodePackages(top, git.files(top))
    managers, installs = list[str](), list[str]()
    for package in packages:
        from_top = "/".join((project / package.folder).parts)
        install = repository.install_for(replace(package, folder=from_top))
        command, manager = install.command, install.command.split()[0]
        if manager in _MANAGERS:
            managers += _MANAGERS[manager]
            command += " --frozen-lockfile"
        folder = posixpath.relpath(f"/{install.folder}", f"/{project.as_posix()}")
        installs.append(
            command if folder == "." else f"(cd {shlex.quote(f'./{folder}')} && {command})"
        )
    return list(dict.fromkeys([*managers, *installs]))


def version_file(root: Path, packages: Iterable[NodePackage]) -> Path | None:
    """The nearest file that pins Node for the first package that has one."""
    for package in packages:
        for folder in folders_up(root / package.folder):
            for name in (".nvmrc", ".node-version"):
                if (folder / name).is_file():
                    return folder / name
    return None
