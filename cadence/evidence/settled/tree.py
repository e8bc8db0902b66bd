"""The working tree, as settled work is judged in it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from cadence.evidence.change.diff import Change
from cadence.workspace.project import Project
from cadence.workspace.repository import base


class UnchangedTree(Change):
    """The working tree as its own base: old work is judged by what stands, not by a diff."""

    def __init__(self, project: Project) -> None:
        self._focus: Collection[str] | None = None
        super().__init__(project, base.head(project.root))
        self.files = {}

    def is_product(self, path: str) -> bool:
        is_in_focus = self._focus is None or path in self._focus
        return is_in_focus and super().is_product(path)

    @contextmanager
    def focused_on(self, paths: Collection[str] | None) -> Iterator[None]:
        """Meanwhile only these files are the product, and so get mutants. None means all."""
        self._focus = paths
        try:
            yield
        finally:
            self._focus = None
