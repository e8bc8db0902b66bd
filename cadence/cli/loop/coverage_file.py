"""`--coverage-data`: the file that the `verify` commands write for coverage.py's reports."""

from pathlib import Path

import click

from cadence.errors import UsageError
from cadence.formats.external.coverage_data import dump_coverage, is_coverage_data
from cadence.model.line_coverage import LineCoverage
from cadence.workspace.files import write_bytes

coverage_option = click.option(
    "--coverage-data",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PATH",
    help="Write coverage.py's data, with a context for each criterion.",
)


class CoverageFile:
    """Make it before the run. It removes an earlier run's data, which an error would leave stale."""

    def __init__(self, path: Path | None, shards: Path | None = None) -> None:
        if path and shards:
            raise UsageError(
                "--coverage-data needs every line that ran, and shards do not record them.",
                "Leave out `--coverage-data` or `--shards`.",
            )
        self._path = path
        self.is_wanted = path is not None
        if path and path.exists():
            contents = path.read_bytes() if path.is_file() else None
            if contents is None or (contents and not is_coverage_data(contents)):
                raise UsageError(
                    f"--coverage-data would overwrite {path}, which is not coverage.py's data.",
                    "Name another file, such as `.coverage`.",
                )
            path.unlink()

    def write(self, measured: LineCoverage | None) -> None:
        if self._path is None:
            return
        if measured is None:
            click.echo(f"{self._path} is not written, since the suite did not run.", err=True)
            return
        write_bytes(self._path, dump_coverage(measured))
        if measured.gap:
            click.echo(f"{self._path} may lack lines that ran: {measured.gap}.", err=True)
