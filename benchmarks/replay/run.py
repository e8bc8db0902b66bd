"""Replays the commits of commits.toml through Cadence, as they are and with hollow tests.

FOLDER holds NAME/repo (a disposable clone: local changes are discarded) and NAME/venv (the
project installed editable, with its test dependencies) for each project in the list.
"""

import argparse
import json
import tempfile
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

from measure import find_command
from project import Project
from styles import STYLES
from summary import totals, untested_only
from trials import Row, Trial, hollowed, honest, settle

HERE = Path(__file__).parent
Step = Callable[[Trial], Row]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cadence", default="cadence", metavar="CMD")
    parser.add_argument("--commits", type=Path, metavar="TOML", help="replay another list")
    parser.add_argument("--style", nargs="+", choices=STYLES, help="take turns among only these")
    parser.add_argument("--only", nargs="+", default=[], metavar="PROJECT_OR_SHA")
    parser.add_argument("--jobs", type=int, default=1, help="projects to replay at once")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep each run's output here")
    mode = parser.add_mutually_exclusive_group()
    for flag, step in {"--honest-only": honest, "--hollow-only": hollowed}.items():
        mode.add_argument(flag, dest="steps", action="store_const", const=[step])
    mode.add_argument(
        "--settle", dest="steps", action="store_const", const=[settle], help="time the whole loop"
    )
    parser.set_defaults(steps=[honest, hollowed])
    return parser.parse_args()


def load_trials(options: argparse.Namespace, out: Path) -> list[Trial]:
    cadence = find_command(options.cadence, "--cadence")
    listed = options.commits or HERE / "commits.toml"
    commits = tomllib.loads(listed.read_text("utf-8"))["commits"]
    out.mkdir(parents=True, exist_ok=True)
    trials = []
    for entry, style in zip(commits, cycle(options.style or STYLES)):
        name, commit = entry["project"], entry["commit"]
        if not options.only or name in options.only or commit.startswith(tuple(options.only)):
            project = Project(options.folder.resolve() / name)
            if not project.repo.is_dir():
                raise SystemExit(f"{project.repo} is missing. Add it, or choose with --only.")
            trials.append(Trial(project, commit, style, entry["passes_on_parent"], cadence, out))
    if not trials:
        raise SystemExit(f"--only names no project or commit of {listed}.")
    return trials


def replay_project(trials: list[Trial], steps: list[Step]) -> list[Row]:
    project = trials[0].project
    start = project.git("rev-parse", "HEAD").strip()
    try:
        return [replay(trial, steps) for trial in trials]
    finally:
        project.check_out(start)


def replay(trial: Trial, steps: list[Step]) -> Row:
    row: Row = {}
    for step in steps:
        row |= step(trial)
    cells = "".join(f"{f'{key}={value} ':<19}" for key, value in row.items())
    remark = "passes on parent" if trial.passes_on_parent else ""
    print(f"{trial.label:<22}{cells}{remark}".rstrip(), flush=True)
    return {"commit": trial.label, "passes_on_parent": trial.passes_on_parent, **row}


def save(section: str, rows: list[Row]) -> None:
    path = HERE / "results.json"
    results = json.loads(path.read_text("utf-8")) if path.exists() else {"schema": 1}
    results[section] = {"totals": totals(rows), "commits": rows}
    path.write_text(json.dumps(results, indent=1) + "\n", "utf-8")


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        out = (options.out or Path(scratch)).resolve()
        trials = load_trials(options, out)
        if options.steps == [settle]:
            trials = [trial for trial in trials if not trial.passes_on_parent]
        # One worker owns a clone, however the list is ordered.
        projects = dict.fromkeys(trial.project for trial in trials)
        groups = [[trial for trial in trials if trial.project == project] for project in projects]
        done = pool.map(lambda group: replay_project(group, options.steps), groups)
        rows = [row for group in done for row in group]
    print()
    for name, counts in totals(rows).items():
        print(f"{name:<30}{json.dumps(counts)}")
    if lines := untested_only(rows):
        print("\nRefused only for untested functions:", *lines, sep="\n  ")
    if options.commits or options.style or options.only or options.steps in ([honest], [hollowed]):
        print("results.json is left as it is: it holds only a whole replay of commits.toml.")
    else:
        save("speed" if options.steps == [settle] else "accuracy", rows)


if __name__ == "__main__":
    main()
