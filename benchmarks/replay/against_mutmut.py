"""Times all the checks against mutmut on the functions that each commit changed, both cold.

Takes run.py's arguments. mutmut must be installed in each project's environment.
"""

import ast
import json
import tempfile
from pathlib import Path
from statistics import median

from changes import Function, belongs_to_tests, changed_files, definitions, source_at
from measure import measure
from run import load_trials, parse_arguments
from trials import Trial, linked_tests, prepare


def changed_functions(trial: Trial, path: str) -> list[str]:
    """As patterns of mutmut's names."""
    old, new = (
        dict(definitions(ast.parse(source_at(trial.project, commit, path)).body, ""))
        for commit in (f"{trial.commit}^", trial.commit)
    )
    module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
    return [
        f"{module.replace('/', '.')}.x{name.replace('::', 'ǁ' if name.count('::') > 1 else '_')}"
        "__mutmut_*"
        for name, node in new.items()
        if isinstance(node, Function) and (name not in old or ast.dump(old[name]) != ast.dump(node))
    ]


def compare(trial: Trial) -> float | None:
    project = trial.project
    project.check_out(trial.commit)
    tests = linked_tests(trial)
    project.check_out(f"{trial.commit}^")
    files = changed_files(project, trial.commit)
    files = [path for path in files if path.endswith(".py") and not belongs_to_tests(path)]
    names = [name for path in files for name in changed_functions(trial, path)]
    if not names or prepare(trial, tests):
        return None
    ours = trial.run("full", "verify", "coverage", "--full", "--json")
    with (project.repo / "pyproject.toml").open("a") as config:
        tops = json.dumps(sorted({path.partition("/")[0] for path in files}))
        config.write(f"\n[tool.mutmut]\nsource_paths = {tops}\nonly_mutate = {json.dumps(files)}\n")
    command = [str(project.folder / "venv/bin/mutmut"), "run", *names]
    theirs = measure(project, command, trial.out / f"{trial.label}.mutmut", "txt")
    metas = (json.loads(path.read_text()) for path in project.repo.glob("mutants/**/*.py.meta"))
    count = sum(code is not None for meta in metas for code in meta["exit_code_by_key"].values())
    if theirs.status or not count:
        print(f"{trial.label:<22}mutmut could not run it")
        return None
    tried = sum(each["mutants"] for each in ours.report()["criteria"])
    print(
        f"{trial.label:<22}cadence {ours.wall:5.1f} s, {tried:3} mutants   "
        f"mutmut {theirs.wall:5.1f} s, {count:4} mutants   {theirs.wall / ours.wall:5.1f}x",
        flush=True,
    )
    return theirs.wall / ours.wall


if __name__ == "__main__":
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        trials = load_trials(options, options.out or Path(scratch))
        ratios = [compare(trial) for trial in trials if not trial.passes_on_parent]
    print(f"Median: {median(filter(None, ratios)):.1f}x")
