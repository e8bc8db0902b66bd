"""`cadence init`: it adds what is missing, and resets nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cadence.errors import FormatError
from cadence.evidence.change.roles import FileRoles, pytest_settings
from cadence.formats.external import pytest_config
from cadence.formats.legacy.typescript_config import Migration
from cadence.formats.settings.config import with_value
from cadence.model.config import Profile
from cadence.workspace.attributes import missing_attributes
from cadence.workspace.files import read_text, with_line_ends_of, write_text
from cadence.workspace.interpreter import find_python
from cadence.workspace.project import Project, likely_project, shown
from cadence.workspace.repository import git

_MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "Gemfile")
IGNORED = "# What belongs to one checkout.\n/state.json\n/mcp-trust.json\n/local/\n.*.tmp\n"


@dataclass(frozen=True)
class Initialised:
    """What `init` wrote, and what it found out about the project."""

    root: Path
    written: tuple[Path, ...]
    profile: Profile
    python: str
    sources: tuple[str, ...]
    tests: tuple[str, ...]
    migration: Migration | None
    needs_junit: bool
    """It is in another language, and has no command to run its tests yet."""


def init(start: Path, profile: Profile | None = None, dry_run: bool = False) -> Initialised:
    git.top_level(start)
    project = likely_project(start, _MANIFESTS)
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
    layout = FileRoles(project)
    modules = [path for path in layout.files if path.endswith(".py")] or layout.files
    sources = [path for path in modules if layout.role(path) == "product"]
    tests = [path for path in modules if layout.role(path) == "test"]
    return Initialised(
        project.root,
        tuple(files),
        profile or project.config.profile,
        find_python(project),
        _tops(sources, apart_from=tests),
        _tops(tests, apart_from=sources),
        migration,
        not project.config.junit.command and _is_in_another_language(project.root),
    )


def _is_in_another_language(root: Path) -> bool:
    has_manifest = any((root / name).exists() for name in _MANIFESTS)
    return has_manifest and not any(path.endswith(".py") for path in git.files(root))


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
    if _is_in_another_language(project.root):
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
