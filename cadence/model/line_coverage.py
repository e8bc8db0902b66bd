"""Which lines of the product a run reached, and for which criterion."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cadence.model.record import Lines

OUTSIDE_TESTS = ""
"""The context of what runs on import. coverage.py's own default context is empty too."""
OTHER_TESTS = "other tests"


@dataclass(frozen=True)
class LineCoverage:
    root: Path
    """The folder that the paths start from."""
    files: tuple[str, ...]
    """The product's Python files, whether or not they ran."""
    contexts: Mapping[str, Lines]
    """The lines of each criterion, of `OTHER_TESTS`, and of `OUTSIDE_TESTS`."""
    gap: str = ""
    """Why lines that ran may be missing."""
    wants_relative_paths: bool = False
    """coverage.py finds a file's lines only under the kind of path that its settings ask for."""
