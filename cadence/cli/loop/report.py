"""`cadence report`."""

from pathlib import Path

import click

from cadence.cli.common import answer, here, json_option, page_path
from cadence.engine.report import build_report
from cadence.views.html.doubts import doubt_data, doubts_of, headline
from cadence.views.html.page import page
from cadence.views.progress import Ticker
from cadence.workspace.files import write_text
from cadence.workspace.project import shown


@click.command()
@click.argument("phase", required=False)
@click.argument("num", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write it.  [default: .cadence/local/report.html]",
)
@json_option
def report(phase: str | None, num: str | None, output: Path | None, as_json: bool) -> int:
    """Write one HTML page that shows what to distrust.

    It is about PHASE, or else the active DRAFT, or else the last one settled.
    """
    project = here()
    path = page_path(output or project.local / "report.html")
    with Ticker() as progress:
        found = build_report(project, phase, num, progress)
    write_text(path, page(found))
    account, doubts = found.account, doubts_of(found.account)
    data = {"path": str(path), "draft": account.id, "state": account.state}
    lines = [f"{account.id}: {headline(account)}.", *(f"  {doubt.title}" for doubt in doubts[:10])]
    lines.append(f"Wrote {shown(path)}")
    return answer(as_json, {**data, "doubts": list(map(doubt_data, doubts))}, lines)
