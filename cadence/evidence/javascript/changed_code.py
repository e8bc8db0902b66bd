"""What the JavaScript front end needs to know of a change. `change.diff.Change` has all of it."""

from typing import Protocol

from cadence.evidence.language.changed_files import ChangedFiles
from cadence.workspace.node.packages import NodePackages


class ChangedScripts(ChangedFiles, Protocol):
    @property
    def node(self) -> NodePackages: ...
    def contents(self, path: str) -> bytes | None: ...
    def is_script(self, path: str) -> bool: ...
