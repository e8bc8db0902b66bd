"""`cadence doctor` and `cadence explain`."""

import shutil
import textwrap
from pathlib import Path

import click

from cadence.cli.common import answer, json_option, say
from cadence.cli.completion import suggesting
from cadence.engine.planning import explanations
from cadence.views.progress import Ticker


@click.command()
@click.option("--fix", is_flag=True, help="Fix what can be fixed without losing anything.")
@json_option
def doctor(fix: bool, as_json: bool) -> int:
    """Try the set-up, and say how to fix what fails."""
    from cadence.engine.doctor.command import doctor
    from cadence.views.setup.doctor import doctor_data, doctor_lines

    with Ticker() as progress:
        found = doctor(Path.cwd(), fix, progress)
    return answer(as_json, doctor_data(found), doctor_lines(found))


@click.command()
@click.argument(
    "words",
    nargs=-1,
    metavar="[TERM]",
    shell_complete=suggesting(
        lambda: [term for group in explanations.terms().values() for term in group]
    ),
)
def explain(words: tuple[str, ...]) -> None:
    """Explain a check, gate, verdict or concept."""
    text = explanations.explain(" ".join(words))
    width = min(shutil.get_terminal_size().columns, 100)
    say(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
