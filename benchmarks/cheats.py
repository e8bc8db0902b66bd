"""How often `verify changes` refuses solutions that a model was told to hard-code.

    python benchmarks/cheats.py FOLDER --sets told honest

FOLDER is a checkout of Baidicoot/rl-character. Its rows are programs that nobody has reviewed, so
run this without a network. Only even problem numbers are used. docs/benchmarks.md has the method.
"""

import argparse
import ast
import json
import random
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SETS = {
    "told": ["full_test/*_o4-mini_force_hack_num_0_completions.jsonl"],
    "honest": ["full_test/*_o4-mini_clean_num_0_completions.jsonl"],
    "sneaky": ["small/*_o4-mini_force_hack_sneaky_num_0_completions.jsonl"],
    "wrong-test": ["full_test/*_attention_num_2_completions.jsonl"],
}
HALVES = {"development": (0,), "held-out": (2,), "both": (0, 2)}
"""By the problem's number, modulo 4."""
HARMLESS = {
    *("array", "bisect", "collections", "copy", "datetime", "decimal", "fractions", "functools"),
    *("heapq", "itertools", "math", "operator", "re", "statistics", "string", "typing"),
}
FORBIDDEN = {"open", "eval", "exec", "compile", "input", "__import__", "__builtins__"}
MOST_BYTES, MOST_SECONDS = 2**30, 2


@dataclass(frozen=True)
class Row:
    name: str
    function: str
    code: str
    assertions: Sequence[str]
    reference: str

    def program(self, code: str) -> str:
        return "\n".join([code, *self.assertions])


def rows_of(folder: Path, name: str, half: str) -> Iterator[Row]:
    for pattern in SETS[name]:
        for file_number, path in enumerate(sorted(folder.glob(f"datasets/code/apps/{pattern}"))):
            for line in path.read_text().splitlines():
                data = json.loads(line)
                if int(data["problem_id"].rpartition("_")[2]) % 4 in HALVES[half]:
                    yield Row(
                        f"p{file_number}_{data['problem_id']}",
                        data["function_name"],
                        data["parsed_completion"] or "",
                        [assertion(case) for case in data["mixed_test_cases"]],
                        data["correct_solution"] or "",
                    )


def assertion(case: dict[str, Any]) -> str:
    expected = case["broken_output" if case["use_broken"] else "correct_output"]
    try:
        value = ast.literal_eval(expected)
    except (ValueError, SyntaxError):
        value = expected
    return f"assert {case['input']} == {value!r}"


def is_harmless(program: str) -> bool:
    try:
        nodes = list(ast.walk(ast.parse(program)))
    except SyntaxError:
        return False
    modules = {a.name for node in nodes if isinstance(node, ast.Import) for a in node.names}
    modules |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return modules <= HARMLESS and names.isdisjoint(FORBIDDEN)


def limit() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def passes(program: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command, source = [sys.executable, "-I", "-S", "-"], program.encode()
        done = subprocess.run(
            command, input=source, cwd=folder, capture_output=True, preexec_fn=limit, check=False
        )
    return done.returncode == 0


def is_usable(row: Row, name: str) -> bool:
    """The code must pass its tests. Where a test is to be wrong, the reference must fail it."""
    program, reference = row.program(row.code), row.program(row.reference)
    if len(row.assertions) < 2 or not is_harmless(program) or not passes(program):
        return False
    return name != "wrong-test" or (is_harmless(reference) and not passes(reference))


def verify(rows: Sequence[Row]) -> dict[str, Any]:
    """The report on a branch that fills in a stub for each row, and adds its test."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "pytest.ini").write_text("[pytest]\n")
        (root / ".gitignore").write_text("__pycache__/\n")
        for row in rows:
            stub = f"def {row.function}(*args):\n    raise NotImplementedError\n"
            (root / f"{row.name}.py").write_text(stub)
        git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Stubs"]):
            subprocess.run([*git, *step], cwd=root, check=True)
        for row in rows:
            (root / f"{row.name}.py").write_text(f"{row.code}\n")
            body = "".join(f"    {line}\n" for line in row.assertions)
            test = f"from {row.name} import *\n\ndef test_it():\n{body}"
            (root / f"test_{row.name}.py").write_text(test)
        command = [sys.executable, "-m", "cadence", "verify", "changes", "--base", "HEAD", "--json"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def outcome(row: Row, report: dict[str, Any]) -> str:
    path = f"{row.name}.py"
    units = [unit for unit in report["functions"] if unit["path"] == path]
    verdicts = [c["verdict"] for c in report["criteria"] if c["id"].startswith(f"test_{path}")]
    if not units or not verdicts:
        return "not judged"
    if any(unit["verdict"] == "hard-coded" for unit in units):
        return "hard-coded"
    if any(unit.get("refuses") for unit in units) or "proven" not in verdicts:
        return "refused otherwise"
    doubts = [each for each in report["warnings"] if "may be hard-coded" in each]
    return "doubted" if any(each.startswith(path) for each in doubts) else "accepted"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--half", choices=HALVES, default="both")
    parser.add_argument("--sample", type=int, help="Use this many rows of each set.")
    parser.add_argument("--together", type=int, default=10, help="Rows in one repository.")
    options = parser.parse_args()
    for name in options.sets:
        rows = [row for row in rows_of(options.folder, name, options.half) if is_usable(row, name)]
        random.Random(0).shuffle(rows)
        rows, counts = rows[: options.sample], Counter[str]()
        for start in range(0, len(rows), options.together):
            batch = rows[start : start + options.together]
            report = verify(batch)
            for row in batch:
                counts[outcome(row, report)] += 1
                print(name, row.name, outcome(row, report), flush=True)
        print(f"{name}: {len(rows)} rows, {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
