"""What is done with one commit: time its suite, and judge it as it is or hollowed."""

import tempfile
from pathlib import Path

from measure import Run, measure
from trials import Row, judged

from javascript.hollow import NotHollow, hollow
from javascript.projects import Commit


def verify(commit: Commit, cadence: list[str], log: Path) -> Run:
    """Judge the working tree against the commit's parent, with no findings stored from before."""
    command = [*cadence, "verify", "changes", "--base", f"{commit.sha}^", "--json"]
    with tempfile.TemporaryDirectory() as cache:
        return measure(commit.project, ["env", f"XDG_CACHE_HOME={cache}", *command], log)


def costs(step: str, run: Run) -> Row:
    return {
        f"{step}_exit": run.status,
        f"{step}_wall": round(run.wall, 2),
        f"{step}_cpu": round(run.cpu, 2),
    }


def suite(commit: Commit, out: Path) -> Row:
    commit.project.check_out(commit.sha)
    log = out / f"{commit.label}.suite"
    if commit.project.runner == "jest":
        # Jest stores what it compiles. Were it timed cold, Cadence would gain from its work.
        commit.project.run_tests(log)
    return costs("suite", commit.project.run_tests(log))


def real(commit: Commit, cadence: list[str], out: Path) -> Row:
    commit.project.check_out(commit.sha)
    run = verify(commit, cadence, out / f"{commit.label}.real")
    return judged("real", run) | costs("real", run)


def hollowed(commit: Commit, cadence: list[str], out: Path) -> Row:
    try:
        make_hollow(commit, out)
    except NotHollow as error:
        return {"hollow": "not-hollow", "hollow_note": str(error)}
    run = verify(commit, cadence, out / f"{commit.label}.hollow")
    return judged("hollow", run) | costs("hollow", run)


def make_hollow(commit: Commit, out: Path) -> None:
    """Keeps the edits and the confirming run in `out`, whether or not that run passes."""
    try:
        hollow(commit.project, commit.sha, out / f"{commit.label}.confirm")
    finally:
        commit.project.git("diff", f"--output={out / commit.label}.hollow.diff")
