"""Times `cadence verify changes` against Stryker on the lines that each commit changed.

FOLDER is as for javascript.run. Install @stryker-mutator/core, @stryker-mutator/vitest-runner and
typescript in a folder outside the projects, and name that folder with --stryker.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from statistics import median

from measure import Run, find_command, measure

from javascript.choose import changed_product
from javascript.projects import Commit, load_commits
from javascript.trials import verify

HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
PLUGIN = "node_modules/@stryker-mutator/vitest-runner/dist/src/index.js"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stryker", type=Path, required=True, metavar="DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--cadence", default="cadence", metavar="CMD")
    parser.add_argument("--only", nargs="+", default=[], metavar="PROJECT_OR_SHA")
    parser.add_argument("--stryker-only", action="store_true", help="do not run Cadence")
    return parser.parse_args()


def changed_lines(commit: Commit) -> list[str]:
    """As Stryker's ranges, such as `src/cart.ts:6-8`."""
    ranges = []
    for path in changed_product(commit.project, commit.sha):
        diff = commit.project.git("diff", "--unified=0", f"{commit.sha}^", commit.sha, "--", path)
        for first, count in HUNK.findall(diff):
            if count != "0":
                ranges.append(f"{path}:{first}-{int(first) + int(count or 1) - 1}")
    return ranges


def run_stryker(commit: Commit, install: Path, log: Path) -> tuple[Run, Counter[str]]:
    """The run, and how many mutants ended in each way. What is not set here is Stryker's default."""
    report, config = Path(f"{log}.report"), Path(f"{log}.config.json")
    report.unlink(missing_ok=True)
    settings = {
        "testRunner": "vitest",
        "plugins": [str(install / PLUGIN)],
        "mutate": changed_lines(commit),
        "reporters": ["json"],
        "jsonReporter": {"fileName": str(report)},
    }
    config.write_text(json.dumps(settings, indent=1), "utf-8")
    command = [str(install / "node_modules/.bin/stryker"), "run", str(config)]
    run = measure(commit.project, command, log, "txt")
    files = json.loads(report.read_text("utf-8"))["files"] if report.exists() else {}
    return run, Counter(mutant["status"] for file in files.values() for mutant in file["mutants"])


def compare(commit: Commit, install: Path, cadence: list[str], out: Path) -> float | None:
    """How many times faster Cadence is, or None if the two did not both do the whole job."""
    commit.project.check_out(commit.sha)
    theirs, mutants = run_stryker(commit, install, out / f"{commit.label}.stryker")
    if theirs.status or not mutants:
        print(f"{commit.label:<22}Stryker failed, or found no mutant")
        return None
    line = (
        f"{commit.label:<22}Stryker {theirs.wall:5.1f} s, CPU {theirs.cpu:5.1f} s, {dict(mutants)}"
    )
    print(line, flush=True)
    if not cadence:
        return None
    commit.project.check_out(commit.sha)
    ours = verify(commit, cadence, out / f"{commit.label}.against")
    ratio = theirs.wall / ours.wall
    print(
        f"{'':<22}Cadence {ours.wall:5.1f} s, CPU {ours.cpu:5.1f} s, {ours.verdict()}, {ratio:.1f}x"
    )
    # A refusal can stop early, which would flatter the ratio.
    return ratio if ours.verdict() == "accepted" else None


def main() -> None:
    options = parse_arguments()
    install, out = options.stryker.resolve(), options.out.resolve()
    if not (install / PLUGIN).exists():
        raise SystemExit(f"{install / PLUGIN} is missing. Install Stryker as --help says.")
    cadence = [] if options.stryker_only else find_command(options.cadence, "--cadence")
    out.mkdir(parents=True, exist_ok=True)
    ratios = []
    for commit in load_commits(options.folder, options.only):
        if commit.project.runner != "vitest" or commit.project.packages != (".",):
            print(f"{commit.label:<22}left out: only single packages on Vitest are compared")
        elif ratio := compare(commit, install, cadence, out):
            ratios.append(ratio)
    if ratios:
        print(f"Median of {len(ratios)} accepted commits: {median(ratios):.1f}x")


if __name__ == "__main__":
    main()
