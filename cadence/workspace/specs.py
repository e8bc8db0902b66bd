"""The files that make up another tool's spec."""

import os
from dataclasses import dataclass
from pathlib import Path

from cadence.errors import UsageError
from cadence.formats.imports.reading import read_spec
from cadence.model.planning.imports import Spec
from cadence.workspace.files import read_text
from cadence.workspace.project import shown

_SPECS = ("spec.md", "requirements.md")
_COMPANIONS = ("tasks.md", "proposal.md", "design.md", "plan.md")
_SKIPPED = ("node_modules", "site-packages", "checklists", "archive", ".git", ".venv", ".cadence")


@dataclass(frozen=True)
class SpecFiles:
    source: Path
    """The same for a spec's folder as for its one file."""
    documents: list[Path]
    tasks: list[Path]

    @property
    def name(self) -> str:
        is_generic = self.source.name.lower() in _SPECS
        return (self.source.parent.name if is_generic else self.source.stem) or "import"

    def read(self, root: Path) -> Spec:
        """With each path as the project's root sees it."""
        texts, tasks = (
            {from_root(path, root): read_text(path) for path in paths}
            for paths in (self.documents, self.tasks)
        )
        return read_spec(texts, tasks)


def from_root(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root) if path.drive == root.drive else path).as_posix()


def spec_files(path: Path) -> SpecFiles:
    if not path.exists():
        raise UsageError(f"{shown(path)} does not exist.", "Give a spec's file, or its folder.")
    path = path.resolve()
    if path.is_file() and path.name.lower() in _COMPANIONS:
        path = path.parent
    if path.is_dir():
        return _in_folder(path)
    # An OpenSpec change keeps its tasks above its deltas, and they may serve other deltas too.
    change = path.parent.parent.parent
    if _named(change, "proposal.md") and _below(change / "specs", "spec.md") == [path]:
        return SpecFiles(change, [path], _named(change, "tasks.md"))
    has_tasks = path.suffix.lower() != ".feature"
    return SpecFiles(path, [path], _named(path.parent, "tasks.md") if has_tasks else [])


def _in_folder(folder: Path) -> SpecFiles:
    if own := _named(folder, *_SPECS):
        return spec_files(own[0])
    if _named(folder, *_COMPANIONS) and (deltas := _below(folder / "specs", "spec.md")):
        return SpecFiles(folder, deltas, _named(folder, "tasks.md"))
    specs, features = _below(folder, *_SPECS), _below(folder, ".feature")
    if features and not specs:
        return SpecFiles(folder, features, [])
    if len(specs) == 1 and not features:
        return spec_files(specs[0])
    if not specs:
        problem = f"{shown(folder)} holds no spec.md, requirements.md or .feature file."
        raise UsageError(problem, "Give the spec's own file.")
    names = "".join(f"\n  {shown(each)}" for each in [*specs, *features][:20])
    raise UsageError(f"{shown(folder)} holds several specs.", f"Import one at a time:{names}")


def _named(folder: Path, *names: str) -> list[Path]:
    files = [path for path in folder.iterdir() if path.name.lower() in names and path.is_file()]
    return sorted(files, key=lambda path: names.index(path.name.lower()))


def _below(folder: Path, *names_or_suffixes: str) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED]
        found += [
            path
            for path in (Path(parent, name) for name in names)
            if {path.name.lower(), path.suffix.lower()}.intersection(names_or_suffixes)
        ]
    return sorted(found)
