"""coverage.py's data file. Its own library writes it, and is imported late since that is slow."""

import tempfile
from contextlib import chdir
from pathlib import Path

from cadence.errors import CadenceError
from cadence.model.line_coverage import LineCoverage


def is_coverage_data(contents: bytes) -> bool:
    """Whether it is such a file, under whatever name."""
    return contents.startswith(b"SQLite format 3\0") and b"TABLE coverage_schema" in contents


def dump_coverage(measured: LineCoverage) -> bytes:
    import coverage

    # coverage.py finds a file's lines only under the kind of path that its settings ask for.
    is_relative = _wants_relative_files(measured.root)
    names = {}
    for path in measured.files:
        names[path] = str(Path(path) if is_relative else (measured.root / path).resolve())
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


def _wants_relative_files(root: Path) -> bool:
    import coverage

    try:
        with chdir(root):
            return bool(coverage.Coverage(data_file=None).get_option("run:relative_files"))
    except coverage.CoverageException as error:
        raise CadenceError(
            f"coverage.py cannot read the project's settings: {error}",
            "Fix them, or leave out `--coverage-data`.",
        ) from error
