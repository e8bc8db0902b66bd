"""CPU time of `status` and `next` with 3,000 settled phases, against a bare Python start."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# An installed package has its bytecode.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
PHASES, RUNS = 3000, 15
CADENCE = str(Path(sys.executable).with_name("cadence"))
CRITERION = "### AC-{0}: Case {0}\nGiven an input\nWhen it is used\nThen it works\n\n"
TASK = "### T{0}: Step {0}\n- files: `src/m{0}.py`\n- verify: pytest\n- done: AC-{0}\n\n"
DRAFT = (
    "# The work\n\n## Objective\n\nDo it.\n\n## Acceptance Criteria\n\n"
    + "".join(map(CRITERION.format, range(1, 6)))
    + "## Tasks\n\n"
    + "".join(map(TASK.format, range(1, 6)))
)


def cpu_ms(command, folder):
    child = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        sys.exit(f"{command} failed.")
    return 1000 * (usage.ru_utime + usage.ru_stime)


def add_phase(root, number, settled):
    folder = root / ".cadence" / "phases" / f"{number:02}-work"
    folder.mkdir(parents=True)
    draft = f"{number:02}-01"
    (folder / f"{draft}-DRAFT.md").write_text(DRAFT)
    others = ("CONTRACT.json", "GATES.json", "PROGRESS.json", "SUMMARY.json", "SUMMARY.md")
    for suffix in others if settled else ():
        (folder / f"{draft}-{suffix}").write_text(
            json.dumps({"schemaVersion": 3, "draftId": draft})
        )


def report(root, situation):
    runs = [
        # In turns, so that a busy moment slows them all alike.
        {
            "python": cpu_ms([sys.executable, "-c", "pass"], root),
            "status": cpu_ms([CADENCE, "status"], root),
            "next --json": cpu_ms([CADENCE, "next", "--json"], root),
        }
        for _ in range(RUNS)
    ]
    median = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    bare = median.pop("python")
    rows = (f"{name} {ms / bare:.1f}x" for name, ms in median.items())
    print(f"{situation:<9} python {bare:.0f} ms, {', '.join(rows)}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for command in (
            [*git, "init"],
            [*git, "commit", "--allow-empty", "-m", "Base"],
            [CADENCE, "init"],
        ):
            subprocess.run(command, cwd=root, check=True, capture_output=True)
        for number in range(1, PHASES + 1):
            add_phase(root, number, settled=True)
        report(root, "idle")
        add_phase(root, PHASES + 1, settled=False)
        cpu_ms([CADENCE, "draft", "approve"], root)
        report(root, "building")


if __name__ == "__main__":
    main()
