"""`cadence draft import`."""

from pathlib import Path

import click

from cadence.cli.common import answer, json_option
from cadence.views.loop.imports import import_data, import_lines


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.argument("phase", required=False)
@click.argument("num", required=False)
@click.option(
    "--only",
    metavar="NAME",
    multiple=True,
    help="Import only this story, requirement or rule. Repeat it for several.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and write nothing.")
@json_option
def import_(
    path: Path,
    phase: str | None,
    num: str | None,
    only: tuple[str, ...],
    dry_run: bool,
    as_json: bool,
) -> int:
    """Make or update a DRAFT from a Spec Kit, OpenSpec, Kiro or Gherkin spec."""
    from cadence.engine.loop.import_spec import import_spec

    done = import_spec(Path.cwd(), path, phase, num, only, dry_run)
    return answer(as_json, import_data(done), import_lines(done))
