"""A project's folder, and the files that we keep in its `.cadence/`."""

import os
import re
import shlex
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cadence.base.roots import HOME, project_root, repository_top, walk_up
from cadence.errors import NoProjectError
from cadence.formats.legacy.typescript import was_refused
from cadence.formats.results.summary import Settled, parse_summary
from cadence.formats.settings.config import new_config, parse_config
from cadence.formats.state.active import dump_state, parse_state, state_keys
from cadence.formats.state.contract import parse_contract
from cadence.formats.state.progress import parse_progress
from cadence.model.config import Config
from cadence.model.draft import VERSION, Draft
from cadence.model.loop import Contract, Position, TaskProgress
from cadence.workspace.files import locked, read_text, write_text

if TYPE_CHECKING:
    from cadence.formats.legacy.typescript_config import Migration

_MOST_REREAD = 25
_DRAFT_SUFFIX = "-DRAFT.md"
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "pytest.toml", "tox.ini")
_REQUIREMENTS = ("requirements*.txt", "Pipfile", "environment.y*ml")
_TESTS = ("test", "tests", "test_*.py", "*_test.py")
_PARTS_OF_A_PROJECT = frozenset(
    ("docs", "doc", "tests", "test", "requirements", "ci", "scripts", "examples", "benchmarks")
)
"""Folders that often list requirements of their own, without being a service."""


@dataclass(frozen=True)
class Phase:
    """One DRAFT, and the files beside it that share its id."""

    draft_path: Path

    @property
    def name(self) -> str:
        return self.draft_path.parent.name

    @property
    def id(self) -> str:
        return re.sub(r"(?i)-?DRAFT$", "", self.draft_path.stem)

    @property
    def arguments(self) -> str:
        """PHASE and NUM, quoted for a shell."""
        return shlex.join([self.name, self.id.rpartition("-")[2]])

    def file(self, suffix: str) -> Path:
        return self.draft_path.with_name(f"{self.id}-{suffix}")

    def draft(self, *, to_approve: bool = False) -> Draft:
        """The DRAFT with the meaning that it was approved with, or that approval would give it."""
        from cadence.formats.plans.draft import parse_draft

        version = VERSION if to_approve else self.version()
        draft = parse_draft(read_text(self.draft_path), shown(self.draft_path), version)
        if "hooks" in draft.front:
            from cadence.formats.settings.hook_rules import check_rules

            check_rules(draft.front["hooks"], draft.id, shown(self.draft_path))
        if not to_approve and (contract := self.contract()):
            draft = replace(draft, criteria=tuple(map(contract.with_frozen_values, draft.criteria)))
        return draft

    def version(self) -> int:
        """Of the rules by which its DRAFT is read. The TypeScript tool settled with no contract."""
        if contract := self.contract():
            return contract.version
        return VERSION if self.is_open else 1

    def contract(self) -> Contract | None:
        path = self.file("CONTRACT.json")
        return parse_contract(read_text(path), shown(path)) if path.exists() else None

    def progress(self) -> dict[str, TaskProgress]:
        path = self.file("PROGRESS.json")
        return parse_progress(read_text(path), shown(path)) if path.exists() else {}

    def settled(self) -> Settled | None:
        path = self.file("SUMMARY.json")
        return parse_summary(read_text(path), shown(path)) if path.exists() else None

    @property
    def is_open(self) -> bool:
        has_summary = self.file("SUMMARY.json").exists()
        return self.draft_path.exists() and (not has_summary or self._was_refused())

    def _was_refused(self) -> bool:
        """By the TypeScript tool. Our approval sets such a SUMMARY aside."""
        path = self.file("SUMMARY.json")
        return not self.file("CONTRACT.json").exists() and was_refused(path.read_bytes())

    @property
    def awaits_draft(self) -> bool:
        later = (self.draft_path, self.file("ABANDONED.md"), self.file("SUMMARY.json"))
        return self.file("SPEC.md").exists() and not any(path.exists() for path in later)


@dataclass(frozen=True)
class Project:
    """A folder that holds `.cadence/`, or will after `cadence init`."""

    root: Path
    settings: Config | None = field(default=None, compare=False)
    """Used in place of its own `config.toml`, as when a branch is judged by the base's."""

    @property
    def home(self) -> Path:
        return self.root / HOME

    @property
    def local(self) -> Path:
        """What belongs to this checkout alone."""
        return self.home / "local"

    @cached_property
    def config(self) -> Config:
        if self.settings:
            return self.settings
        path = self.home / "config.toml"
        config = parse_config(self.config_text(), shown(path))
        if config.hooks:
            from cadence.formats.settings.hook_rules import check_rules

            check_rules(config.hooks, "config.toml", shown(path))
        return config

    def config_text(self) -> str:
        """`config.toml` as it is, or as `init` would write it."""
        if migration := self.migration():
            return migration.text
        path = self.home / "config.toml"
        return read_text(path) if path.exists() else new_config("auto")

    def migration(self) -> "Migration | None":
        """The TypeScript tool's settings hold until we have a file of our own."""
        path = self.home / "config.json"
        if (self.home / "config.toml").exists() or not path.exists():
            return None
        from cadence.formats.legacy.typescript_config import migrate_config

        return migrate_config(read_text(path), shown(path))

    def lock(self, name: str = "write") -> AbstractContextManager[None]:
        # The shared one is missing before `init`, and on a branch that has no `.cadence/`.
        if not (self.local / ".gitignore").exists():
            write_text(self.local / ".gitignore", "*\n")
        return locked(self.local / f"{name}.lock")

    def phase(self, name: str, draft: str) -> Phase:
        return Phase(self.home / "phases" / name / f"{draft}{_DRAFT_SUFFIX}")

    def phases(self) -> list[Phase]:
        return [Phase(path) for path in sorted(self.home.glob(f"phases/*/*{_DRAFT_SUFFIX}"))]

    def folders(self) -> list[str]:
        home = self.home / "phases"
        return [entry.name for entry in os.scandir(home) if entry.is_dir()] if home.is_dir() else []

    def unsettled(self) -> list[Phase]:
        """Each DRAFT or SPEC with no SUMMARY. There may be thousands, so this avoids pathlib."""
        home, found, theirs = f"{self.home}/phases/", set(), set()
        for folder in self.folders():
            names = os.listdir(home + folder)
            for name in names:
                if name.endswith((_DRAFT_SUFFIX, "-SPEC.md")):
                    draft = name.rpartition("-")[0]
                    if f"{draft}-SUMMARY.json" not in names:
                        found.add((folder, draft))
                    elif f"{draft}-CONTRACT.json" not in names:
                        theirs.add((folder, draft))
        # A refusal kept the TypeScript tool on that phase, so it is among the last ones.
        in_order = sorted(theirs, key=lambda pair: (len(pair[1]), pair[1]))
        for folder, draft in in_order[-_MOST_REREAD:]:
            if self.phase(folder, draft).is_open:
                found.add((folder, draft))
        return [self.phase(folder, draft) for folder, draft in sorted(found)]

    def state(self) -> dict[str, Any]:
        """All of `state.json`, with the TypeScript tool's keys."""
        path = self.home / "state.json"
        return state_keys(read_text(path), shown(path)) if path.exists() else {}

    def chosen(self) -> Phase | None:
        """The DRAFT that this checkout last turned to."""
        path = self.home / "state.json"
        active = parse_state(read_text(path), shown(path)) if path.exists() else None
        return self.phase(Path(active[0]).name, Path(active[1]).name) if active else None

    def choose(self, phase: Phase | None, position: Position) -> None:
        name, draft = (phase.name, phase.id) if phase else (None, None)
        write_text(self.home / "state.json", dump_state(position, name, draft, self.state()))


def shown(path: Path) -> str:
    """A path as short as it can be, and still right from the user's folder."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def folders_up(start: Path) -> list[Path]:
    """The folder and its parents, as far as the top of its git repository."""
    return [Path(folder) for folder in walk_up(str(start))]


def existing_project(start: Path) -> Project | None:
    root = project_root(str(start))
    return Project(Path(root)) if root else None


def find_project(start: Path) -> Project:
    if project := existing_project(start):
        return project
    below = ", ".join(_projects_below(start)[:10])
    step = f"Go to a folder that is one: {below}." if below else "Run `cadence init`."
    raise NoProjectError(f"{start} is not in a Cadence project.", step)


def _projects_below(folder: Path) -> list[str]:
    from cadence.workspace.repository import git

    listing = git.ask(folder, "ls-files", "-zco", "--exclude-standard", f"*/{HOME}/*") or ""
    return sorted({path.partition(f"/{HOME}/")[0] for path in listing.split("\0") if path})


def is_package(folder: Path) -> bool:
    return any((folder / name).exists() for name in _PROJECT_FILES)


def likely_project(start: Path, manifests: tuple[str, ...] = ()) -> Project:
    """The Cadence project around the folder, or else the nearest Python package or service.

    `manifests` name the files that mark a service in another language, if such a one counts.
    """
    found = existing_project(start)
    if found and not _is_left_over(found):
        return found
    folders = folders_up(start)
    top = folders[-1] if repository_top(str(start)) else folders[0]
    root = next(filter(is_package, folders), top)
    for folder in folders[: folders.index(root)]:
        if _is_service(folder, root, manifests):
            return Project(folder)
    return Project(root)


def _is_service(folder: Path, root: Path, manifests: tuple[str, ...]) -> bool:
    """Whether it declares its own dependencies. One imported or tested from above is a part."""
    is_part = not _PARTS_OF_A_PROJECT.isdisjoint(folder.relative_to(root).parts)
    if is_part or (folder / "__init__.py").exists():
        return False
    is_tested_from_above = _holds(root, _TESTS) and not _holds(folder, (*_TESTS, "*/test*"))
    return _holds(folder, manifests) or (_holds(folder, _REQUIREMENTS) and not is_tested_from_above)


def _holds(folder: Path, patterns: tuple[str, ...]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _is_left_over(project: Project) -> bool:
    """Git leaves this checkout's own files behind, on a switch to a branch without Cadence."""
    names = set(os.listdir(project.home))
    return bool(names) and names <= {"local", "state.json", "mcp-trust.json"}
