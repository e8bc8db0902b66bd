"""`cadence handoff` and `cadence resume`."""

from pathlib import Path

import click

from cadence.cli.common import answer, here, json_option
from cadence.engine.planning import handoff as engine
from cadence.views.planning import handoff as view
from cadence.views.progress import Ticker


@click.command()
@click.argument("words", nargs=-1, metavar="[LABEL]")
@click.option("--force", is_flag=True, help="Replace today's handoff of this label.")
@click.option("--no-tests", is_flag=True, help="Do not run tests, even if the verdicts are stale.")
@click.option("--no-git", is_flag=True, help="Leave git's facts out.")
@click.option("--check", is_flag=True, help="Only check that the latest handoff is filled in.")
@json_option
def handoff(
    words: tuple[str, ...],
    force: bool,
    no_tests: bool,
    no_git: bool,
    check: bool,
    as_json: bool,
) -> int:
    """Write down where the work stands, for the next session."""
    if check:
        found = engine.latest(here())
        data = view.written_data(found) | {"ok": not found.handoff.unfilled}
        return answer(as_json, data, view.check_lines(found))
    with Ticker() as progress:
        found = engine.write(
            here(),
            " ".join(words),
            force=force,
            use_git=not no_git,
            run_tests=not no_tests,
            progress=progress,
        )
    return answer(as_json, view.written_data(found), view.written_lines(found))


@click.command()
@click.option("--full/--brief", help="Show the whole handoff, or just what is needed to go on.")
@click.option("--list", "listing", is_flag=True, help="List the handoffs, freshest first.")
@click.option(
    "--pick",
    type=click.IntRange(1),
    metavar="N",
    help="Show the handoff that has this number in --list.",
)
@click.option(
    "--path", type=click.Path(exists=True, path_type=Path), help="Show the handoff in this file."
)
@click.option("--local", is_flag=True, help="Leave out the handoffs of other worktrees.")
@json_option
def resume(
    full: bool, listing: bool, pick: int | None, path: Path | None, local: bool, as_json: bool
) -> int:
    """Show the freshest handoff, and what has changed since."""
    resumed = engine.resume(here(), everywhere=not local, pick=pick, path=path)
    data = view.resume_data(resumed, full)
    data["candidates"] = view.candidates_data(resumed)
    lines = view.candidate_lines(resumed) if listing else view.resume_lines(resumed, data["doc"])
    return answer(as_json, data, lines)
