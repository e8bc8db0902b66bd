"""`cadence init`: it adds what is missing, and resets nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cadence.engine.state.runners import OTHER_MANIFESTS, ProjectRunners
from cadence.errors import FormatError
from cadence.evidence.change.roles import pytest_settings
from cadence.formats.external import pytest_config
from cadence.formats.legacy.typescript_config import Migration
from cadence.formats.settings.config import with_value
from cadence.model.config import Profile
from cadence.model.scripts import COMPONENTS, SCRIPTS
from cadence.workspace.attributes import missing_attributes
from cadence.workspace.files import read_text, with_line_ends_of, write_text
from cadence.workspace.interpreter import find_python
from cadence.workspace.node.packages import Install
from cadence.workspace.project import Project, likely_project, shown
from cadence.workspace.repository import git

IGNORED = "# What belongs to one checkout.\n/state.json\n/mcp-trust.json\n/local/\n.*.tmp\n"


@dataclass(frozen=True)
class Initialised:
    """What `init` wrote, and what it found out about the project."""

    root: Path
    written: tuple[Path, ...]
    profile: Profile
    runners: tuple[str, ...]
    """Such as "pytest" and "Vitest in web/"."""
    installs: tuple[Install, ...]
    """What must be run first, for the runners that are not installed."""
    python: str
    """Empty if nothing runs on pytest."""
    sources: tuple[str, ...]
    tests: tuple[str, ...]
    migration: Migration | None
    needs_junit: bool
    """It is in another language, and has no command to run its tests yet."""


def init(start: Path, profile: Profile | None = None, dry_run: bool = False) -> Initialised:
    git.top_level(start)
    project = likely_project(start, OTHER_MANIFESTS)
    migration = project.migration()
    config, text = project.home / "config.toml", project.config_text()
    files = {project.home / ".gitignore": IGNORED, config: text}
    files = {path: text for path, text in files.items() if not path.exists()}
    if profile and profile != project.config.profile:
        files[config] = with_line_ends_of(
            config, with_value(text, shown(config), "profile", profile)
        )
    files |= missing_attributes(project) | missing_marker(project)
    for path, text in () if dry_run else files.items():
        write_text(path, text)
    project = Project(project.root)
    found = ProjectRunners(project)
    layout, node, has_pytest = found.layout, found.node, found.of_project.has_pytest
    suffixes = (".py", *SCRIPTS, *COMPONENTS) if node.packages else (".py",)
    modules = [path for path in layout.files if path.endswith(suffixes)] or layout.files
    runners = ["pytest"] * has_pytest + [package.title for package in node.packages]
    runners += ["`junit.command`"] * bool(project.config.junit.command)
    missing = (package for package in node.packages if not node.has_its_runner(package))
    sources = [path for path in modules if layout.role(path) == "product"]
    tests = [path for path in modules if layout.role(path) == "test"]
    return Initialised(
        project.root,
        tuple(files),
        profile or project.config.profile,
        tuple(runners),
        tuple(dict.fromkeys(map(node.install_for, missing))),
        find_python(project) if has_pytest else "",
        _tops(sources, apart_from=tests),
        _tops(tests, apart_from=sources),
        migration,
        found.needs_junit,
    )


def _tops(paths: Iterable[str], apart_from: Iterable[str]) -> tuple[str, ...]:
    """The highest folders that hold none of the others, or else the files' own."""
    mixed = {folder for path in apart_from for folder in _folders(path)}
    tops = set()
    for path in paths:
        places = _folders(path) or [path]
        unmixed = [place for place in places if place not in mixed]
        tops.add(unmixed[0] if unmixed else places[-1])
    return tuple(sorted(top for top in tops if tops.isdisjoint(_folders(top.rstrip("/")))))


def _folders(path: str) -> list[str]:
    return [path[: at + 1] for at, letter in enumerate(path) if letter == "/"]


def missing_marker(project: Project) -> dict[Path, str]:
    """What to write for plain pytest to know the marker where our plugin is not installed."""
    if not ProjectRunners(project).of_project.has_pytest:
        return {}
    root, (path, _) = project.root, pytest_settings(project)
    if path is None:
        path = root / ("pyproject.toml" if (root / "pyproject.toml").exists() else "pytest.ini")
    text = read_text(path) if path.exists() else ""
    try:
        marked = pytest_config.with_marker(path.name, text)
    except ValueError as error:
        raise FormatError(path, None, f"cannot be parsed ({error})", "Fix it.") from error
    if marked == text:
        return {}
    return {path: with_line_ends_of(path, marked)}
