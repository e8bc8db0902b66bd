"""Everything that differs between the base and the working tree."""

import ast
import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from cadence.evidence.edits import Edits, can_be_reached, edits_between
from cadence.evidence.layout import Layout, Role
from cadence.evidence.source import Source, Statement
from cadence.formats import pytest_config
from cadence.model.proof import Excerpt
from cadence.workspace import git
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.project import Project


@dataclass(frozen=True)
class ChangedFile:
    path: str
    role: Role
    old: bytes | None
    new: bytes | None

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")


class Change:
    def __init__(self, project: Project, base: str, outputs: Collection[Path] = ()) -> None:
        """`outputs` are files that the run itself writes."""
        self.root, self.base = project.root, base
        self.layout = Layout(project)
        self.now, self.before = cache(self._now), cache(self._before)
        self.edits = cache(self._edits)
        paths = [
            path
            for path in git.touched_since(self.root, base)
            if self.layout.role(path) != "litter" and self.root / path not in outputs
        ]
        old = git.contents_at(self.root, base, paths)
        files = (
            ChangedFile(path, self.layout.role(path), old.get(path), _contents(self.root / path))
            for path in paths
            if not (self.root / path).is_symlink()
        )
        self.files = {file.path: file for file in files if _unix(file.old) != _unix(file.new)}

    def _now(self, path: str) -> Source:
        data = self.files[path].new if path in self.files else _contents(self.root / path)
        return Source(path, data or b"")

    def _before(self, path: str) -> Source:
        return Source(path, self.files[path].old or b"") if path in self.files else self.now(path)

    def _edits(self, path: str) -> Edits:
        return edits_between(self.before(path), self.now(path))

    def is_product(self, path: str) -> bool:
        return self.layout.role(path) == "product"

    def is_test_side(self, path: str) -> bool:
        return self.layout.role(path) == "test"

    @cached_property
    def product(self) -> list[ChangedFile]:
        """Product files that changed in more than comments, docstrings and formatting."""
        return [file for file in self.files.values() if self._changes_product(file)]

    def _changes_product(self, file: ChangedFile) -> bool:
        if file.role == "config":
            return file.path in pytest_config.SHARED and _differs(file, part=1)
        if file.role != "product" or not file.is_python:
            return file.role == "product"
        return bool(self.now(file.path).error or self.edits(file.path))

    @cached_property
    def tests(self) -> list[ChangedFile]:
        """Changed tests, their helpers and data, and pytest's configuration."""
        return [
            file
            for file in self.files.values()
            if file.role == "test" or (file.role == "config" and _differs(file, part=0))
        ]

    @cached_property
    def data(self) -> list[str]:
        """Changed product files that are not Python."""
        return [
            file.path
            for file in self.files.values()
            if not file.is_python and file.role != "test" and self._changes_product(file)
        ]

    def may_break_tests(self) -> bool:
        """A moved definition or a new docstring needs no test, and code may still depend on it."""
        return any(
            ast.dump(self.before(path).tree) != ast.dump(self.now(path).tree)
            for path, file in self.files.items()
            if file.is_python and file.role == "product"
        )

    def introduces(self, name: str) -> bool:
        """Whether some product file has the word now, and lacked it on the base."""
        word = re.compile(rf"\b{re.escape(name)}\b".encode())
        return any(
            word.search(f.new or b"") and not word.search(f.old or b"") for f in self.product
        )

    def excerpt(self, statement: Statement) -> Excerpt:
        text = self.now(statement.path).segment(statement.first, statement.last)
        return Excerpt(statement.path, statement.first, text)

    def reachable_lines(self) -> tuple[Excerpt, ...]:
        """Every changed product line that a test could run."""
        edits = (self.edits(file.path) for file in self.product if file.is_python)
        found = (each for edit in edits for each in edit.changed if can_be_reached(each))
        return tuple(map(self.excerpt, sorted(found, key=lambda each: (each.path, each.first))))

    def base_product(self) -> dict[str, bytes | None]:
        """What to put back for today's tests to run on the base's product code."""
        files = (file for file in self.files.values() if file.role == "product")
        shared = (file for file in self.product if file not in self.tests)
        return {file.path: file.old for file in (*files, *shared)}

    def base_tests(self) -> dict[str, bytes | None]:
        return {file.path: file.old for file in self.tests}

    def base_files(self) -> dict[str, bytes | None]:
        """What to put back for the base's own tests to run on its own code."""
        return {path: file.old for path, file in self.files.items()}

    def digests(self) -> dict[str, str | None]:
        return {
            path: None if file.new is None else hashlib.sha256(file.new).hexdigest()
            for path, file in self.files.items()
        }


def _contents(path: Path) -> bytes | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            if path.stat().st_size > MAX_BYTES:
                return hashlib.file_digest(file, "sha256").digest()  # Only to be compared.
            return file.read()
    except OSError:
        return None


def _unix(data: bytes | None) -> bytes | None:
    return data and data.replace(b"\r\n", b"\n")


def _differs(file: ChangedFile, part: int) -> bool:
    """Whether pytest's part (0) of a configuration file changed, or the rest (1)."""
    texts = ((data or b"").decode("utf-8-sig", "replace") for data in (file.old, file.new))
    old, new = (pytest_config.split(file.path, text)[part] or {} for text in texts)
    return old != new
