"""Which of a project's files are product code, tests, docs or none of those."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase, translate
from functools import cache, cached_property
from itertools import pairwise, product
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from cadence.base.roots import HOME
from cadence.formats.external import pytest_config
from cadence.formats.text.globs import at_any_depth, matches_any, spellings
from cadence.model.scripts import SCRIPTS
from cadence.workspace.files import read_text
from cadence.workspace.project import Project, folders_up
from cadence.workspace.repository import git

Role = Literal["product", "test", "config", "docs", "ignored"]
"""`config` is a file that may configure pytest. `ignored` is what tools leave behind."""

_IGNORED = (
    *(HOME, ".git", "__pycache__", ".*_cache", ".hypothesis", ".tox", ".nox", "node_modules"),
    *("*.pyc", "*.egg-info", ".coverage", ".coverage.*", "htmlcov", "coverage.xml", ".DS_Store"),
    "coverage.lcov",
    *(".*.swp", ".*.swo", "*~", ".#*", "#*#"),  # What editors keep beside an open file.
)
_TEST_FOLDERS = frozenset({"tests", "test", "testdata", "test_data", "__snapshots__"})
_TEST_MODULES = ("test_*.py", "*_test.py", "tests.py")
_SCRIPT_KINDS = [suffix.lstrip(".") for suffix in SCRIPTS]
_SCRIPT_TESTS = (
    "test",
    "*.test",
    "*_test",
    "*.spec",
    "*.test-d",
    "*.spec-d",
    "*.cy",
    "*[.-]e2e-spec",
)
_SCRIPT_SUPPORT = ("setup[-.Tt]*ests", "vitest[.-]setup", "jest[.-]setup", "test[-_Uu]*tils")


def _patterns(stems: Iterable[str], kinds: Iterable[str]) -> list[str]:
    return [f"{stem}.{kind}" for stem, kind in product(stems, kinds)]


_BESIDE_SCRIPTS = (*_patterns(("*.test", "*.spec"), (*_SCRIPT_KINDS, "*.snap")), "__tests__")
"""Tests that JavaScript projects keep among their sources."""
_OTHER_TESTS = (
    *_patterns((*_SCRIPT_TESTS, *_SCRIPT_SUPPORT, "test[.-]setup"), _SCRIPT_KINDS),
    *("__fixtures__", "cypress"),
    *("*-test.js", "test-*.js", "__tests__", "__mocks__", "*_spec.rb", "spec_helper.rb"),
    *_patterns(("*_test",), ("go", "rb", "exs", "dart", "cc", "cpp")),
    *_patterns(("*Test", "*Tests"), ("java", "kt", "cs", "php", "swift")),
)
_OTHER_TEST = re.compile("|".join(map(translate, _OTHER_TESTS)))
"""A file or folder in which another language's runner finds tests."""
_TESTING = re.compile(rb"def test|class Test|unittest|pytest")
_PROSE = (".md", ".rst", ".adoc")
_PROSE_THAT_SHIPS = frozenset({"src", "templates", "prompts", "data"})
"""Folders whose prose the product may read, as in `prompts/review.md`."""
_PAPERWORK = (
    *("readme*", "change*", "history*", "news*", "release*", "licen[cs]e*", "copying*"),
    *("notice*", "authors*", "contribut*", "codeowners", "claude.md", "agents.md", "mkdocs.yml"),
)
_HOUSEKEEPING = (
    *("changelog.d", "changelogs", "newsfragments", "release*notes", "reno.yaml", ".changeset"),
    *("docs", "doc", ".git*", ".ci", ".circleci", ".editorconfig"),
    *(".pre-commit-*", ".readthedocs.*", ".vscode", ".idea", ".claude", ".codex", ".agents"),
    *(".cursor", ".memory", ".mcp.json", ".coveragerc", ".flake8", "ruff.toml", "mypy.ini"),
)


def _as_typed(patterns: Iterable[str]) -> list[str]:
    """The user's patterns as globs: `*.snap` holds in every folder, and `docs` only at the root."""
    return [at_any_depth(glob) if glob.startswith("*") else glob for glob in patterns]


def _everywhere(names: Iterable[str]) -> list[str]:
    return [f"**/{name}" for name in names]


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
    words = []
    for argument in args:
        words += argument.split("=", 1)
    named = [name for flag, name in pairwise(words) if flag in ("-c", "--config-file")]
    if named:
        return [root / named[-1]]
    paths = []
    for before, argument in pairwise(["", *args]):
        may_be_a_value = before.startswith("--")  # As `src` is in `--cov src`.
        if not may_be_a_value and (root / argument).exists():
            paths.append(root / argument)
    start = Path(os.path.commonpath(paths or [root]))
    return [folder / name for folder, name in product(folders_up(start), pytest_config.NAMES)]


class FileRoles:
    """Gives each path its `role`, by the project's settings first and then by convention.

    `_role` has the rules in their order. A file that no rule fits is product code, so that a
    wrong guess asks for a test too many, and never for one too few.
    """

    def __init__(self, project: Project) -> None:
        self.root, self._config = project.root, project.config
        roles = (self._config.tests, self._config.docs, self._config.sources)
        self._tests, self._docs, self._sources = map(_as_typed, roles)
        self._settings_file, settings = pytest_settings(project)
        patterns = pytest_config.words(settings.get("python_files", []))
        # `*.py` would make every module a test.
        self._modules = (*_TEST_MODULES, *(glob for glob in patterns if glob != "*.py"))
        self._testpaths = pytest_config.words(settings.get("testpaths", []))
        # A file that pytest is pointed at need not be named like a test module.
        named = (
            *self._testpaths,
            *self._config.pytest_args,
            *pytest_config.words(settings.get("addopts", [])),
        )
        self._named = {"test.py"}
        for word in named:
            if word.endswith(".py") and "test" in word and "=" not in word:
                self._named.add(word)
        self.runs_doctests = "--doctest" in f"{settings.get('addopts')} {self._config.pytest_args}"
        self.role = cache(self._role)
        self._is_for_tests = cache(self._find_if_for_tests)
        self._holds = cache(self._has_file)

    def _has_file(self, folder: PurePosixPath | str, name: str) -> bool:
        return (self.root / folder / name).exists()

    def _role(self, path: str) -> Role:
        file = PurePosixPath(path)
        folders = file.parts[:-1]
        if any(_any_of(part, _IGNORED) for part in file.parts) or self._within(file, "pyvenv.cfg"):
            return "ignored"
        if matches_any(path, self._tests):
            return "test"
        if matches_any(path, self._docs):
            return "docs"
        is_beside_scripts = any(_any_of(part, _BESIDE_SCRIPTS) for part in file.parts)
        if file.name == "conftest.py" or self.is_test_module(path) or is_beside_scripts:
            # `sources = ["src"]` leaves the tests in there as tests. Only its own path counts.
            return "product" if path in self._config.sources else "test"
        if self.is_listed_as_source(path):
            return "product"
        if file.suffix == ".feature":
            return "test"
        is_in_use = self.root / path == self._settings_file
        if is_in_use or (file.name in pytest_config.NAMES and not folders):
            return "config"
        if any(map(self._is_for_tests, file.parents)) or matches_any(path, self._test_folders):
            return "test"
        is_scripted_test = file.suffix in SCRIPTS and not {"spec", "e2e"}.isdisjoint(folders)
        if is_scripted_test or any(map(_OTHER_TEST.match, file.parts)):
            return "test"
        return "docs" if self._is_docs(file) else "product"

    def patterns(self) -> list[tuple[str, list[str]]]:
        """The roles as globs, for hooks, which cannot afford this class. In doubt, product."""
        usual_tests = (*sorted(_TEST_FOLDERS), "conftest.py")
        other_tests, modules = [], list(self._modules)
        if self._config.junit.command or any(path.endswith("package.json") for path in self.files):
            modules += _BESIDE_SCRIPTS
            for pattern in (*_OTHER_TESTS, *_patterns(("spec/**/*", "e2e/**/*"), _SCRIPT_KINDS)):
                # A hook compiles a regex for each pattern with brackets, so they are spelled out.
                choices = re.sub(r"\[(.+?)\]", lambda found: f"{{{','.join(found[1])}}}", pattern)
                other_tests += spellings(choices)
        return [
            # The hooks' stored snapshot has this word, since `ignored` is one of its other keys.
            ("litter", _everywhere(_IGNORED)),
            ("test", [*self._tests, *sorted(self._named), *_everywhere(modules)]),
            ("docs", self._docs),
            ("product", self._sources),
            ("test", [*_everywhere(usual_tests), *self._test_folders]),
            ("test", _everywhere(other_tests)),
            ("docs", [*_HOUSEKEEPING, *(f"*{suffix}" for suffix in _PROSE)]),
        ]

    def _find_if_for_tests(self, folder: PurePosixPath) -> bool:
        """Whether the folder is named like one of tests.

        A package may ship tools for testing, as `django.test` does. That counts only if it has tests.
        """
        is_shipped = all(self._holds(place, "__init__.py") for place in (folder, folder.parent))
        if folder.name != "test" or not is_shipped:
            return folder.name in _TEST_FOLDERS
        names = (path.name for path in (self.root / folder).rglob("*.py"))
        return any(_any_of(name, ("conftest.py", *self._modules)) for name in names)

    def _within(self, file: PurePosixPath, mark: str) -> bool:
        """Whether a folder above the file, other than the root, holds a file named `mark`."""
        return any(self._holds(folder, mark) for folder in file.parents[:-1])

    def _is_docs(self, file: PurePosixPath) -> bool:
        """Whether it is prose, or a setting of some tool, that the product does not read.

        `CHANGES.txt` is, but neither `changes.py` nor a `help.md` inside a package.
        """
        is_prose = file.suffix.lower() in _PROSE
        if _any_of(file.parts[0], _HOUSEKEEPING) or file.name.startswith(".git"):
            return True
        if _any_of(file.name.lower(), _PAPERWORK) and (is_prose or len(file.parts) == 1):
            return is_prose or file.suffix in ("", ".txt", ".yml")
        if self._within(file, "__init__.py") or _PROSE_THAT_SHIPS.intersection(file.parts):
            return False
        return is_prose or "docs" in file.parts

    def is_listed_as_source(self, path: str) -> bool:
        """Whether the project's settings call it product code, whatever it looks like."""
        return matches_any(path, self._sources)

    def is_test_module(self, path: str) -> bool:
        """Whether pytest would look for tests in the file."""
        if path.endswith("_test.py") and self._holds("", path) and not self._is_among_tests(path):
            # The product may have an `ab_test.py`, so its text must speak of testing too.
            return _TESTING.search((self.root / path).read_bytes()) is not None
        return path in self._named or _any_of(PurePosixPath(path).name, self._modules)

    def _is_among_tests(self, path: str) -> bool:
        return not _TEST_FOLDERS.isdisjoint(path.split("/"))

    @cached_property
    def _test_folders(self) -> list[str]:
        """The `testpaths` that are folders of tests.

        One may also name the sources, for their doctests or for tests beside them.
        """
        folders = []
        for name in {"testing", *self._testpaths} - {".", "src", "lib"}:
            modules = [path.name for path in (self.root / name).glob("*.py")]
            has_tests = any(map(self.is_test_module, modules))
            if has_tests and ("test" in name or "__init__.py" not in modules):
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
            if place is None:
                continue
            name, home = place
            if name not in found and self.role(path) == "product":
                found[name] = home
        return found

    def _top_level(self, path: str) -> tuple[str, str] | None:
        """Its import name and the folder that holds that: `("shop", "src")` for `src/shop/fee.py`."""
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
        """Whether imports start here: at the root, in `src` or `lib`, or in a monorepo's project."""
        if not folder:
            return True
        if self._holds(folder, "__init__.py"):
            return False
        if folder.rpartition("/")[2] in ("src", "lib"):
            return True
        return self._holds(folder, "pyproject.toml") or self._holds(folder, "setup.py")
