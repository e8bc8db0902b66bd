"""What every front end needs to know of a change. `change.diff.Change` has all of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from cadence.evidence.language.protocol import FileVersions


class ChangedFiles(Protocol):
    @property
    def root(self) -> Path: ...
    @property
    def files(self) -> Mapping[str, FileVersions]: ...
    @property
    def product(self) -> Sequence[FileVersions]: ...
    @property
    def tests(self) -> Sequence[FileVersions]: ...
    def is_product(self, path: str) -> bool: ...
    def is_test_side(self, path: str) -> bool: ...
