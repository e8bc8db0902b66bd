"""Replays a project's last commits through `cadence verify branch`, each against its parent.

No commit is left out. FOLDER holds repo (a disposable clone: local changes are discarded) and venv
(the project installed editable, with its test dependencies). Each run's output is kept in --out,
so that the refusals can be read.
"""

import argparse
import shutil
from collections import Counter
from pathlib import Path

from measure import measure
from project import Project


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--cadence", default="cadence", metavar="PROGRAM")
    parser.add_argument("--tip", default="HEAD", help="the newest commit to replay")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--only", nargs="+", default=[""], metavar="SHA")
    return parser.parse_args()


def replay(project: Project, commit: str, cadence: Path, out: Path) -> str:
    """Prints the commit's row, and returns its outcome."""
    project.check_out(commit)
    command = [str(cadence), "verify", "branch", "--base", f"{commit}^", "--json"]
    run = measure(project, command, out / f"{project.folder.name}-{commit[:7]}")
    subject = project.git("log", "-1", "--format=%s").strip()
    print(f"{commit[:7]}  {run.verdict():<9}{run.cpu:5.1f} s  {subject[:60]}", flush=True)
    return run.verdict()


def main() -> None:
    options = parse_arguments()
    if not (cadence := shutil.which(options.cadence)):
        raise SystemExit(f"Cannot find {options.cadence}. Name Cadence's command with --cadence.")
    options.out.mkdir(parents=True, exist_ok=True)
    project = Project(options.folder.resolve())
    start = project.git("rev-parse", "HEAD").strip()
    commits = project.git("rev-list", "--first-parent", f"-{options.count}", options.tip).split()
    outcomes: Counter[str] = Counter()
    try:
        for commit in commits:
            if commit.startswith(tuple(options.only)):
                outcomes[replay(project, commit, Path(cadence).absolute(), options.out)] += 1
    finally:
        project.check_out(start)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))


if __name__ == "__main__":
    main()
