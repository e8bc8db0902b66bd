"""Prints the differences that Cadence finds in real commits, and what finding them costs.

FOLDER is as for run.py. Run this with a Python that has Cadence.
"""

import argparse
import json
import sys
import tomllib
from pathlib import Path
from statistics import median

from measure import measure
from project import Project

HERE = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path, help="keep each run's output here")
    parser.add_argument("--refactors", action="store_true", help="refactors.toml, under --keep")
    parser.add_argument("--short", action="store_true", help="end each run before its mutants")
    parser.add_argument("--only", nargs="+", default=[""], metavar="SHA")
    return parser.parse_args()


def replay(project: Project, commit: str, options: argparse.Namespace) -> dict:
    """What timed_replay.py wrote. It is empty if the run did not get as far as a replay."""
    log = options.out.resolve() / f"{project.folder.name}-{commit[:7]}"
    facts = log.with_suffix(".replay")
    facts.write_text("{}")
    project.check_out(commit)
    timed = [sys.executable, str(HERE / "timed_replay.py"), str(facts)]
    command = ["short" if options.short else "whole", "verify", "changes", "--base", f"{commit}^"]
    run = measure(project, [*timed, *command, *["--keep"] * options.refactors], log, "txt")
    found = json.loads(facts.read_text())
    print(f"{log.name}: exit {run.status}, {run.cpu:.1f} s of CPU, replay {found.get('seconds')}")
    return found


def show(found: dict) -> None:
    print(f"  {found['calls']} calls compared {len(found['compared'])} functions")
    for function, reason in found["not_compared"].items():
        print(f"  not {function}: {reason}")
    for each in found["differences"]:
        if each["refuses"] or not each["pinned"]:
            print("  {call:.200}: was {was:.120}, now {now:.120}".format(**each))
    for reason in found.get("hard_coded", ()):
        print(f"  hard-coded: {reason}")
    sys.stdout.flush()


def main() -> None:
    options = parse_arguments()
    options.out.mkdir(parents=True, exist_ok=True)
    listed = HERE / ("refactors.toml" if options.refactors else "commits.toml")
    replays = []
    for entry in tomllib.loads(listed.read_text("utf-8"))["commits"]:
        if entry["commit"].startswith(tuple(options.only)):
            project = Project(options.folder.resolve() / entry["project"])
            found = replay(project, entry["commit"], options)
            if "calls" in found:
                replays.append(found)
                show(found)
    compared = sum(len(found["compared"]) for found in replays)
    left = sum(len(found["not_compared"]) for found in replays)
    seconds = median(sum(found["seconds"].values()) for found in replays)
    print(f"{len(replays)} replays compared {compared} of {compared + left} functions.")
    print(f"A replay took a median of {seconds:.2f} s of CPU.")


if __name__ == "__main__":
    main()
