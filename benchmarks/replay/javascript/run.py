"""Replays the commits of javascript.toml through Cadence, as they are and with hollow tests.

FOLDER holds NAME/repo for each project: a disposable clone (local changes are discarded) with its
dependencies installed. --out gets each run's output, and a row of exit codes and seconds for each
commit. A later run with the same --out replaces only what it measures again.
"""

import argparse
import json
from pathlib import Path

from measure import find_command
from trials import Row

from javascript import trials
from javascript.hollow import NotHollow
from javascript.projects import Commit, load_commits
from javascript.summary import accuracy, speed

STEPS = ("suite", "real", "hollow")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--cadence", default="cadence", metavar="CMD")
    parser.add_argument("--only", nargs="+", default=[], metavar="PROJECT_OR_SHA")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--steps",
        nargs="*",
        choices=STEPS,
        default=STEPS,
        help="take only these; with none, just add up the rows in --out",
    )
    mode.add_argument(
        "--leave",
        choices=("real", "hollow"),
        help="put one commit's checkout in this state, and do not run Cadence",
    )
    return parser.parse_args()


def take(step: str, commit: Commit, cadence: list[str], out: Path) -> Row:
    if step == "suite":
        return trials.suite(commit, out)
    return (trials.real if step == "real" else trials.hollowed)(commit, cadence, out)


def replay(commit: Commit, steps: list[str], cadence: list[str], out: Path) -> Row:
    path = out / f"{commit.label}.row"
    row: Row = json.loads(path.read_text("utf-8")) if path.exists() else {}
    row |= {"commit": commit.label, "expect": commit.expect}
    for step in steps:
        row = {key: value for key, value in row.items() if not key.startswith(step)}
        row |= take(step, commit, cadence, out)
        path.write_text(json.dumps(row, indent=1) + "\n", "utf-8")
    if steps:
        shown = ("expect", "real", "real_cause", "hollow", "suite_wall", "real_wall")
        print(
            f"{commit.label:<26}", *(f"{key}={row[key]}" for key in shown if key in row), flush=True
        )
    return row


def leave(commits: list[Commit], state: str, out: Path) -> None:
    if len(commits) != 1:
        raise SystemExit(f"--leave takes one commit, not {len(commits)}. Name it with --only.")
    (commit,) = commits
    if state == "real":
        commit.project.check_out(commit.sha)
    else:
        try:
            trials.make_hollow(commit, out)
        except NotHollow as error:
            raise SystemExit(f"{commit.label} is not hollow: {error}. See {out}.") from error
    print(f"In {commit.project.repo}, run: cadence verify changes --base {commit.sha[:12]}^")


def main() -> None:
    options = parse_arguments()
    commits = load_commits(options.folder, options.only)
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    if options.leave:
        leave(commits, options.leave, out)
        return
    judges = set(options.steps) - {"suite"}
    cadence = find_command(options.cadence, "--cadence") if judges else []
    rows = [replay(commit, options.steps, cadence, out) for commit in commits]
    print("", *accuracy(rows), *speed(rows), sep="\n")


if __name__ == "__main__":
    main()
