"""Finds the packages of a project whose tests run on Vitest or Jest."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from cadence.base.encoding import decoded
from cadence.model.scripts import may_hold_tests
from cadence.workspace.node.scripts import RunnerName, TestCommand, test_command

MANIFEST = "package.json"
_RUNNERS: tuple[RunnerName, ...] = ("vitest", "jest")
_RUNNER_SETTINGS = re.compile(r"(vitest|jest)\.([\w.-]+\.)?(config|workspace|projects)\.\w+")
_TOOL_SETTINGS = re.compile(r"package\.json|[jt]sconfig.*\.json|\.(babel|swc)rc.*|.+\.config\.\w+")
_INSTALL_BY_LOCK_FILE = {
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm ci",
}


@dataclass(frozen=True)
class NodePackage:
    """A folder in which a runner is started."""

    folder: str
    """From the project's root, and empty for the root itself."""
    runner: RunnerName

    @property
    def title(self) -> str:
        """Such as "Vitest", or "Jest in web/"."""
        return self.runner.capitalize() + (f" in {self.folder}/" if self.folder else "")

    def holds(self, path: str) -> bool:
        return not self.folder or f"{path}/".startswith(f"{self.folder}/")

    def command(self, manifest: bytes | None) -> TestCommand:
        """How this version of its `package.json` starts the runner."""
        found = test_command(_table(_parsed(manifest), "scripts"))
        return found if found and found.runner == self.runner else TestCommand(self.runner)


@dataclass(frozen=True)
class Install:
    """The command that installs a package's dependencies, and the folder to run it in."""

    command: str
    folder: str

    def __str__(self) -> str:
        return f"`{self.command}`" + (f" in {self.folder}/" if self.folder else "")


def is_tool_settings(path: str) -> bool:
    """Whether a runner or its compiler may read the file as it starts."""
    name = posixpath.basename(path)
    return bool(_TOOL_SETTINGS.fullmatch(name) or _RUNNER_SETTINGS.fullmatch(name))


def test_settings_in(path: str, data: bytes | None) -> object:
    """The part of a file that says which tests run. None if it has none."""
    name = posixpath.basename(path)
    if name == MANIFEST:
        manifest = _parsed(data)
        return (manifest.get("jest"), test_command(_table(manifest, "scripts"))) if data else None
    is_shared = name.startswith("vite.config.") and re.search(rb"\btest\s*:", data or b"")
    return (
        b"".join((data or b"").split()) if is_shared or _RUNNER_SETTINGS.fullmatch(name) else None
    )


class NodePackages:
    """Reads every `package.json` of a project.

    A package has a runner if it depends on one, has its settings, or starts it in its `test` script.
    One in a workspace is left to a runner above it, if that lists `projects` or it has no settings.
    """

    def __init__(self, root: Path, files: Sequence[str]) -> None:
        self.root, self.files = root, files
        self._manifests: dict[str, dict[str, Any]] = {}
        for path in files:
            if posixpath.basename(path) == MANIFEST and "node_modules/" not in path:
                self._manifests[posixpath.dirname(path)] = _parsed(self._contents(path))
        self._running_in = cache(self._running)

    @cached_property
    def packages(self) -> list[NodePackage]:
        """Those with a runner, outermost first."""
        found: list[NodePackage] = []
        for folder in sorted(self._manifests):
            above = [package for package in found if package.holds(folder)]
            runner = self._runner_in(folder, may_be_inherited=bool(above))
            if runner and not any(
                self._lists_projects(each) for each in above if each.runner == runner
            ):
                found.append(NodePackage(folder, runner))
        return found

    @cached_property
    def folders_by_name(self) -> dict[str, str]:
        named = self._manifests.items()
        return {str(manifest["name"]): folder for folder, manifest in named if "name" in manifest}

    def scripts_in(self, folder: str) -> dict[str, Any]:
        return _table(self._manifests.get(folder, {}), "scripts")

    def home_of(self, path: str) -> NodePackage | None:
        """The package whose runner would collect this file."""
        return next((each for each in reversed(self.packages) if each.holds(path)), None)

    def test_files(self, package: NodePackage) -> list[str]:
        return [
            path for path in self.files if may_hold_tests(path) and self.home_of(path) == package
        ]

    def reaching(self, path: str) -> list[NodePackage]:
        """The packages whose tests may run this file: its own, and those that depend on that."""
        is_inside = self.packages and not path.startswith("../")
        return self._running_in(posixpath.dirname(path)) if is_inside else []

    def lost_runner(self, path: str, old: bytes | None) -> RunnerName | None:
        """The runner that a `package.json` named, if the tests beside it are now left with none."""
        if posixpath.basename(path) != MANIFEST or self.home_of(path):
            return None
        was = _parsed(old)
        command = test_command(_table(was, "scripts"))
        named = [command.runner] if command else [r for r in _RUNNERS if r in _dependencies_in(was)]
        inside = (each for each in self.files if each.startswith(path.removesuffix(MANIFEST)))
        is_left = any(may_hold_tests(each) and not self.home_of(each) for each in inside)
        return named[0] if named and is_left else None

    def is_installed(self, module: str, importer: str) -> bool:
        """Whether Node would find that package from this file."""
        name = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        folders = (self.root / importer).parents
        return any((folder / "node_modules" / name / MANIFEST).exists() for folder in folders)

    def has_its_runner(self, package: NodePackage) -> bool:
        return self.is_installed(package.runner, posixpath.join(package.folder, MANIFEST))

    def install_for(self, package: NodePackage) -> Install:
        """By the nearest lock file, which in a workspace lies above the package."""
        for folder in _upwards(package.folder):
            for name, command in _INSTALL_BY_LOCK_FILE.items():
                if (self.root / folder / name).exists():
                    return Install(command, folder)
        is_workspace = (
            f for f in _upwards(package.folder) if "workspaces" in self._manifests.get(f, ())
        )
        return Install("npm install", next(is_workspace, package.folder))

    def _running(self, folder: str) -> list[NodePackage]:
        own = next((each for each in _upwards(folder) if each in self._manifests), None)
        users = [] if own is None else [own]
        for used in users:  # The list grows as dependents are met.
            name = self._manifests[used].get("name")
            users += (
                f for f in self._manifests if f not in users and name in self._dependencies(f)
            )
        homes = map(self.home_of, users)
        return list(dict.fromkeys(home for home in homes if home))

    def _runner_in(self, folder: str, may_be_inherited: bool) -> RunnerName | None:
        manifest = self._manifests[folder]
        if command := test_command(_table(manifest, "scripts")):
            return command.runner
        settings = " ".join(map(posixpath.basename, self._settings_in(folder)))
        for runner in _RUNNERS:
            if runner in manifest or f"{runner}." in settings:
                return runner
        wanted = () if may_be_inherited else self._dependencies(folder)
        return next((runner for runner in _RUNNERS if runner in wanted), None)

    def _lists_projects(self, package: NodePackage) -> bool:
        texts = [json.dumps(self._manifests[package.folder].get("jest")).encode()]
        for path in self._settings_in(package.folder):
            texts += (path.encode(), self._contents(path) or b"")
        return any(
            re.search(rb'\.workspace\.|\b(projects|workspace)"?\s*:', text) for text in texts
        )

    def _settings_in(self, folder: str) -> list[str]:
        near = (path for path in self._settings if posixpath.dirname(path) == folder)
        return [path for path in near if test_settings_in(path, self._contents(path))]

    @cached_property
    def _settings(self) -> list[str]:
        return [path for path in self.files if re.search(r"(^|/)(vite|vitest|jest)\.[^/]+$", path)]

    def _dependencies(self, folder: str) -> set[str]:
        return _dependencies_in(self._manifests[folder])

    def _contents(self, path: str) -> bytes | None:
        with suppress(OSError):
            return (self.root / path).read_bytes()
        return None


def _upwards(folder: str) -> Iterable[str]:
    place = PurePosixPath(folder)
    return ("" if str(each) == "." else str(each) for each in (place, *place.parents))


def _parsed(manifest: bytes | None) -> dict[str, Any]:
    """One that is no JSON, as a template may be, counts as empty."""
    with suppress(ValueError):
        if isinstance(value := json.loads(decoded(manifest or b"")), dict):
            return value
    return {}


def _dependencies_in(manifest: dict[str, Any]) -> set[str]:
    tables = ("dependencies", "devDependencies", "peerDependencies")
    return {name for table in tables for name in _table(manifest, table)}


def _table(manifest: dict[str, Any], key: str) -> dict[str, Any]:
    return manifest[key] if isinstance(manifest.get(key), dict) else {}
