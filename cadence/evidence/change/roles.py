"""Which of a project's files are product code, tests, docs or none of those."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase, translate
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from cadence.formats.external import pytest_config
from cadence.formats.text.globs import at_any_depth, matches_any
from cadence.workspace.files import read_text
from cadence.workspace.project import HOME, Project, folders_up
from cadence.workspace.repository import git

Role = Literal["product", "test", "config", "docs", "ignored"]

_IGNORED = (
    *(HOME, ".git", "__pycache__", ".*_cache", ".hypothesis", ".tox", ".nox", "node_modules"),
    *("*.pyc", "*.egg-info", ".coverage", ".coverage.*", "htmlcov", "coverage.xml", ".DS_Store"),
    *(".*.swp", ".*.swo", "*~", ".#*", "#*#"),  # What editors keep beside an open file.
)
_TEST_FOLDERS = frozenset({"tests", "test", "testdata", "test_data", "__snapshots__"})
_TEST_MODULES = ("test_*.py", "*_test.py", "tests.py")
_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_OTHER_TESTS = (
    *(f"{name}.{kind}" for name in ("test", "*.test", "*_test", "*.spec") for kind in _SCRIPTS),
    *("*-test.js", "test-*.js", "__tests__", "__mocks__", "*_spec.rb", "spec_helper.rb"),
    *(f"*_test.{kind}" for kind in ("go", "rb", "exs", "dart", "cc", "cpp")),
    *(f"*Test{s}.{kind}" for s in ("", "s") for kind in ("java", "kt", "cs", "php", "swift")),
)
_OTHER_TEST = re.compile("|".join(map(translate, _OTHER_TESTS)))
"""A file or folder in which another language's runner finds tests."""
_TESTING = re.compile(rb"def test|class Test|unittest|pytest")
_PROSE = (".md", ".rst", ".adoc")
_PROSE_THAT_SHIPS = frozenset({"src", "templates", "prompts", "data"})
_PAPERWORK = (
    *("readme*", "change*", "history*", "news*", "release*", "licen[cs]e*", "copying*"),
    *("notice*", "authors*", "contribut*", "codeowners", "claude.md", "agents.md", "mkdocs.yml"),
)
_HOUSEKEEPING = (
    *("docs", "doc", "changelog.d", "newsfragments", ".git*", ".ci", ".circleci", ".editorconfig"),
    *(".pre-commit-*", ".readthedocs.*", ".vscode", ".idea", ".claude", ".codex", ".agents"),
    *(".cursor", ".memory", ".mcp.json", ".coveragerc", ".flake8", "ruff.toml", "mypy.ini"),
)


def _as_typed(patterns: Iterable[str]) -> list[str]:
    """`*.snap` holds in every folder, and `docs` only at the root."""
    return [at_any_depth(each) if each.startswith("*") else each for each in patterns]


def _any_of(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def pytest_settings(project: Project) -> tuple[Path | None, dict[str, Any]]:
    """The file that configures pytest as we run it, and what it says."""
    for path in _settings_files(project.root, project.config.pytest_args):
        if path.is_file():
            settings, _ = pytest_config.split(path.name, read_text(path))
            if settings is not None:
                return path, settings
    return None, {}


def _settings_files(root: Path, args: Sequence[str]) -> list[Path]:
    """The one that `-c` names, or else those from the arguments' common folder upwards."""
    words = [word for each in args for word in each.split("=", 1)]
    if named := [name for flag, name in pairwise(words) if flag in ("-c", "--config-file")]:
        return [root / named[-1]]
    paths = (root / each for before, each in pairwise(["", *args]) if not before.startswith("--"))
    start = os.path.commonpath([path for path in paths if path.exists()] or [root])
    return [folder / name for folder in folders_up(Path(start)) for name in pytest_config.NAMES]


class FileRoles:
    def __init__(self, project: Project) -> None:
        self.root, self._config = project.root, project.config
        roles = (self._config.tests, self._config.docs, self._config.sources)
        self._tests, self._docs, self._sources = map(_as_typed, roles)
        self._settings_file, settings = pytest_settings(project)
        patterns = pytest_config.words(settings.get("python_files", []))
        self._modules = (*_TEST_MODULES, *(each for each in patterns if each != "*.py"))
        self._testpaths = pytest_config.words(settings.get("testpaths", []))
        # A file that pytest is pointed at need not be named like a test module.
        named = (
            *self._testpaths,
            *self._config.pytest_args,
            *pytest_config.words(settings.get("addopts", [])),
        )
        self._named = {
            "test.py",
            *(n for n in named if n.endswith(".py") and "test" in n and "=" not in n),
        }
        self.runs_doctests = "--doctest" in f"{settings.get('addopts')} {self._config.pytest_args}"
        self.role = cache(self._role)
        self._is_for_tests = cache(self._find_if_for_tests)
        self._holds = cache(lambda folder, name: (self.root / folder / name).exists())

    def _role(self, path: str) -> Role:
        file = PurePosixPath(path)
        folders = file.parts[:-1]
        if any(_any_of(part, _IGNORED) for part in file.parts) or self._within(file, "pyvenv.cfg"):
            return "ignored"
        if matches_any(path, self._tests):
            return "test"
        if matches_any(path, self._docs):
            return "docs"
        if file.name == "conftest.py" or self.is_test_module(path):
            return "product" if path in self._config.sources else "test"
        if matches_any(path, self._sources):
            return "product"
        if file.suffix == ".feature":
            return "test"
        is_in_use = self.root / path == self._settings_file
        if is_in_use or (file.name in pytest_config.NAMES and not folders):
            return "config"
        if any(map(self._is_for_tests, file.parents)) or matches_any(path, self._test_folders):
            return "test"
        if any(map(_OTHER_TEST.match, file.parts)):
            return "test"
        return "docs" if self._is_docs(file) else "product"

    def patterns(self) -> list[tuple[str, list[str]]]:
        """The roles as globs, for hooks, which cannot afford this class. In doubt, product."""
        config, folders = self._config, (*sorted(_TEST_FOLDERS), "conftest.py")
        return [
            ("litter", [f"**/{name}" for name in _IGNORED]),
            ("test", [*self._tests, *sorted(self._named), *(f"**/{n}" for n in self._modules)]),
            ("docs", self._docs),
            ("product", self._sources),
            ("test", [*(f"**/{name}" for name in folders), *self._test_folders]),
            ("test", [f"**/{name}" for name in _OTHER_TESTS if config.junit.command]),
            ("docs", [*_HOUSEKEEPING, *(f"*{suffix}" for suffix in _PROSE)]),
        ]

    def _find_if_for_tests(self, folder: PurePosixPath) -> bool:
        """A package may ship tools for testing, as `django.test` does."""
        is_shipped = all(self._holds(each, "__init__.py") for each in (folder, folder.parent))
        if folder.name != "test" or not is_shipped:
            return folder.name in _TEST_FOLDERS
        names = (path.name for path in (self.root / folder).rglob("*.py"))
        return any(_any_of(name, ("conftest.py", *self._modules)) for name in names)

    def _within(self, file: PurePosixPath, mark: str) -> bool:
        return any(self._holds(folder, mark) for folder in file.parents[:-1])

    def _is_docs(self, file: PurePosixPath) -> bool:
        is_prose = file.suffix.lower() in _PROSE
        if _any_of(file.parts[0], _HOUSEKEEPING) or file.name.startswith(".git"):
            return True
        if _any_of(file.name.lower(), _PAPERWORK) and (is_prose or len(file.parts) == 1):
            return is_prose or file.suffix in ("", ".txt", ".yml")
        if self._within(file, "__init__.py") or _PROSE_THAT_SHIPS.intersection(file.parts):
            return False
        return is_prose or "docs" in file.parts

    def is_test_module(self, path: str) -> bool:
        if path.endswith("_test.py") and self._holds("", path) and not self._is_among_tests(path):
            return _TESTING.search((self.root / path).read_bytes()) is not None  # Or `ab_test.py`.
        return path in self._named or _any_of(PurePosixPath(path).name, self._modules)

    def _is_among_tests(self, path: str) -> bool:
        return not _TEST_FOLDERS.isdisjoint(path.split("/"))

    @cached_property
    def _test_folders(self) -> list[str]:
        """`testpaths` may also name the sources, for their doctests or for tests beside them."""
        folders = []
        for name in {"testing", *self._testpaths} - {".", "src", "lib"}:
            modules = [path.name for path in (self.root / name).glob("*.py")]
            tests = [each for each in modules if self.is_test_module(each)]
            if tests and ("test" in name or "__init__.py" not in modules):
                folders.append(name)
        return folders

    @cached_property
    def files(self) -> list[str]:
        return git.files(self.root)

    @cached_property
    def packages(self) -> dict[str, str]:
        """Each top-level import name of the product, and the folder that holds it."""
        found: dict[str, str] = {}
        for path in self.files:
            place = self._top_level(path) if path.endswith(".py") else None
            if place and place[0] not in found and self.role(path) == "product":
                found[place[0]] = place[1]
        return found

    def _top_level(self, path: str) -> tuple[str, str] | None:
        parts = path.removesuffix(".py").split("/")
        for depth in reversed(range(len(parts))):
            home = "/".join(parts[:depth])
            if self._is_import_root(home):
                is_module = depth == len(parts) - 1
                is_package = self._holds("/".join(parts[: depth + 1]), "__init__.py")
                known = is_module or is_package or home.endswith("src")
                return (parts[depth], home) if known and parts[depth].isidentifier() else None
        return None

    def _is_import_root(self, folder: str) -> bool:
        if not folder or self._holds(folder, "__init__.py"):
            return not folder
        marks = ("pyproject.toml", "setup.py")
        return folder.rpartition("/")[2] in ("src", "lib") or any(
            self._holds(folder, mark) for mark in marks
        )
