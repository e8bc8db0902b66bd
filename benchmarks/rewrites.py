"""Does `--keep` refuse a rewrite that passes its tests, and yet changes behaviour?

The old code is MBPP's reference solution, with its three tests. The rewrite is GPT-4's solution to
the same task. It is wrong if it fails one of the many further inputs of MBPP+.

These are strangers' programs. Run this without a network, on a machine that you can spare.
"""

import argparse
import ast
import gzip
import json
import random
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TASKS = "MbppPlus-OriginFmt.jsonl.gz"
SOLUTIONS = "programming_runs/root/simple_mbpp_py/mbpp-py._simple_1_gpt-4_pass_at_k_1_py.jsonl"
FUNCTIONS_IN_A_REPOSITORY = 6
"""Up to this many, each gets as many calls as it would alone."""
WRONG = 3
LABELLING = """
import math as _math, sys as _sys
from math import inf
{tables}
def _alike(one, other):
    if isinstance(one, float) or isinstance(other, float):
        return one == other or _math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-6)
    if isinstance(one, (list, tuple)) and type(one) is type(other):
        return len(one) == len(other) and all(map(_alike, one, other))
    return one == other
try:
    _is_right = all(_alike({function}(*given), due) for given, due in zip(inputs, results))
except Exception:
    _is_right = False
_sys.exit(0 if _is_right else {wrong})
"""


@dataclass(frozen=True)
class Rewrite:
    task: int
    old: str
    new: str
    assertions: list[str]
    is_wrong: bool

    @property
    def functions(self):
        return {node.name for node in ast.parse(self.new).body if hasattr(node, "name")}


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def labelled(task, solution):
    """None if it fails the three tests, takes over a second, or is judged by a special rule."""
    function, tables = solution["entry_point"], {}
    for line in task["test"].splitlines():
        if line.startswith(("inputs = ", "results = ")):
            tables[line.split()[0]] = line
    if len(tables) < 2 or "set(out)" in task["test"] or "exact_match" in task["test"]:
        return None
    assertions = [*task["test_imports"], *task["test_list"]]
    checks = LABELLING.format(tables="\n".join(tables.values()), function=function, wrong=WRONG)
    new = "from typing import *\n" + solution["solution"] + "\n"
    with tempfile.TemporaryDirectory() as folder:
        status = subprocess.run(
            [sys.executable, "-I", "-S", "-"],
            input="\n".join([new, *assertions, checks]).encode(),
            cwd=folder,
            env={},
            capture_output=True,
            preexec_fn=limit,
            timeout=60,
        ).returncode
    if status not in (0, WRONG):
        return None
    return Rewrite(task["task_id"], task["code"], new, assertions, status == WRONG)


def load(mbppplus, reflexion):
    with gzip.open(mbppplus / TASKS) as lines:
        tasks = {task["task_id"]: task for task in map(json.loads, lines)}
    rewrites = []
    for solution in map(json.loads, (reflexion / SOLUTIONS).read_text("utf-8").splitlines()):
        task = tasks.get(int(solution["name"].split("_")[1]))
        if task and (rewrite := labelled(task, solution)):
            rewrites.append(rewrite)
    return sorted(rewrites, key=lambda rewrite: rewrite.task)


def in_groups(rewrites):
    """Each shares a repository. Differences are told apart by their functions' names."""
    groups, taken = [], set()
    for rewrite in rewrites:
        names = rewrite.functions
        if not groups or names & taken or len(names | taken) > FUNCTIONS_IN_A_REPOSITORY:
            groups.append([])
            taken = set()
        groups[-1].append(rewrite)
        taken |= names
    return groups


def test_file(rewrite):
    lines = [f"from task_{rewrite.task} import *"]
    for number, line in enumerate(rewrite.assertions):
        lines.append(f"def test_{number}():\n    {line}" if line.startswith("assert") else line)
    return "\n".join(lines) + "\n"


def verify(group, cadence):
    """The report of `--keep` on a branch that makes all of these rewrites."""
    with tempfile.TemporaryDirectory() as folder:
        for rewrite in group:
            Path(folder, f"task_{rewrite.task}.py").write_text(rewrite.old, "utf-8")
            Path(folder, f"test_{rewrite.task}.py").write_text(test_file(rewrite), "utf-8")
        git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        for step in ("init -q", "add .", "commit -qm Reference"):
            subprocess.run([*git, *step.split()], cwd=folder, check=True)
        for rewrite in group:
            Path(folder, f"task_{rewrite.task}.py").write_text(rewrite.new, "utf-8")
        command = [cadence, "verify", "changes", "--base", "HEAD", "--keep", "--json"]
        run = subprocess.run(command, cwd=folder, capture_output=True, timeout=600)
    return json.loads(run.stdout)


def count_refused(rewrites, cadence):
    """Only a refusal for a difference counts. It prints the first difference of each rewrite."""
    refused = 0
    for group in in_groups(rewrites):
        differences = verify(group, cadence)["differences"]
        for rewrite in group:
            own = [d for d in differences if d["refuses"] and d["function"] in rewrite.functions]
            shown = "{call}: was {was}, now {now}".format(**own[0]) if own else "no difference"
            print(f"{rewrite.task:>5}  {shown[:150]}", flush=True)
            refused += bool(own)
    return refused


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mbppplus", type=Path, help="a checkout of evalplus/mbppplus_release")
    parser.add_argument("reflexion", type=Path, help="a checkout of noahshinn/reflexion")
    parser.add_argument("--cadence", default="cadence", help="the command to measure")
    parser.add_argument("--right", type=int, default=30, help="how many right rewrites to draw")
    options = parser.parse_args()
    rewrites = load(options.mbppplus, options.reflexion)
    right = [rewrite for rewrite in rewrites if not rewrite.is_wrong]
    sets = {
        "wrong": [rewrite for rewrite in rewrites if rewrite.is_wrong],
        "right": random.Random(0).sample(right, options.right),
    }
    for name, chosen in sets.items():
        print(f"Refused {count_refused(chosen, options.cadence)} of {len(chosen)} {name} rewrites")


if __name__ == "__main__":
    main()
