"""coverage.py's data file and settings. Its own library handles both, and is slow to import."""

import tempfile
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from cadence.errors import CadenceError
from cadence.model.line_coverage import LineCoverage


@dataclass(frozen=True)
class RunSettings:
    """What a project asks of `coverage run`. The reports expect data that has obeyed it."""

    sources: tuple[str, ...]
    """Folders, or the names of packages and modules."""
    omit: tuple[str, ...]
    relative_files: bool


def is_coverage_data(contents: bytes) -> bool:
    """Whether it is such a file, under whatever name."""
    return contents.startswith(b"SQLite format 3\0") and b"TABLE coverage_schema" in contents


def dump_coverage(measured: LineCoverage) -> bytes:
    import coverage

    names = {}
    for path in measured.files:
        absolute = (measured.root / path).resolve()
        names[path] = str(Path(path) if measured.wants_relative_paths else absolute)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data")
        data = coverage.CoverageData(str(file))
        for context, lines in measured.contexts.items():
            data.set_context(context)
            data.add_lines({names[path]: lines[path] for path in lines if path in names})
        data.touch_files(list(names.values()))
        contents = file.read_bytes()
        data.erase()  # This closes the database.
    return contents


def run_settings(root: Path) -> RunSettings:
    import coverage

    try:
        with chdir(root):
            option = coverage.Coverage(data_file=None).get_option
    except coverage.CoverageException as error:
        raise CadenceError(
            f"coverage.py cannot read the project's settings: {error}",
            "Fix them, or leave out `--coverage-data`.",
        ) from error

    def listed(key: str) -> tuple[str, ...]:
        return tuple(cast("list[str] | None", option(key)) or ())

    sources = listed("run:source") + listed("run:source_pkgs")
    return RunSettings(sources, listed("run:omit"), bool(option("run:relative_files")))
