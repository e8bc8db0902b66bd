"""What the Python front end needs to know of a change.

`change.diff.Change` has all of it. The protocol lets that module import the front end.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from cadence.evidence.language.changed_files import ChangedFiles
from cadence.evidence.language.edits import EditsOf
from cadence.evidence.python.syntax.source import Source, Statement


class ProjectFiles(Protocol):
    """The project's files, and the folder that holds each top-level import name."""

    @property
    def files(self) -> Sequence[str]: ...
    @property
    def packages(self) -> dict[str, str]: ...
    def is_test_module(self, path: str) -> bool: ...
    def is_listed_as_source(self, path: str) -> bool: ...


class ChangedCode(ChangedFiles, Protocol):
    """Any file of the project, parsed as it is now and as it was on the base."""

    @property
    def base(self) -> str: ...
    @property
    def layout(self) -> ProjectFiles: ...
    @property
    def other_packages(self) -> dict[str, str]: ...
    @property
    def now(self) -> Callable[[str], Source]: ...
    @property
    def before(self) -> Callable[[str], Source]: ...
    @property
    def edits(self) -> Callable[[str], EditsOf[Statement]]: ...
    def source(self, path: str, data: bytes | None) -> Source: ...
