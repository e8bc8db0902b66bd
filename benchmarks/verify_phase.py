"""CPU time of `verify phase --all`, as a ratio to plain pytest on the same tests.

Usage: python benchmarks/verify_phase.py [PHASES]. One phase of the demo is settled, then copied.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cadence.formats.results.summary import content_hash

DEMO = Path(__file__).parents[1] / "fixtures" / "demo"
CADENCE, PYTEST = [sys.executable, "-m", "cadence"], [sys.executable, "-m", "pytest"]
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]


def cpu_seconds(root, *command):
    before = sum(os.times()[2:4])
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run(command, cwd=root, env=env, check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def settle_one(root):
    shutil.copytree(DEMO / "base", root)
    for args in (["init"], ["add", "-A"], ["commit", "-m", "Base"]):
        cpu_seconds(root, *GIT, *args)
    folder = root / ".cadence/phases/01-slug"
    folder.mkdir(parents=True)
    # Plain pytest would not run the example, and both sides must run the same tests.
    text = re.sub(r"(?s)- example:.*?  ```\n", "", (DEMO / "DRAFT.md").read_text())
    (folder / "01-01-DRAFT.md").write_text(text)
    for args in (["init"], ["draft", "approve"], ["done", "T1"]):
        cpu_seconds(root, *CADENCE, *args)
    for part in ("change", "honest"):
        shutil.copytree(DEMO / part, root, dirs_exist_ok=True)
    cpu_seconds(root, *CADENCE, "settle")
    return folder


def copy_phase(root, first, number):
    name, draft = f"test_titles{number}.py", f"{number:02}-01"
    shutil.copy(root / "tests/test_titles.py", root / "tests" / name)
    folder = first.with_name(f"{number:02}-slug")
    folder.mkdir()
    text = (first / "01-01-DRAFT.md").read_text().replace("01-01", draft)
    (folder / f"{draft}-DRAFT.md").write_text(text.replace(first.name, folder.name))
    summary = json.loads((first / "01-01-SUMMARY.json").read_text().replace("test_titles.py", name))
    summary["draftId"] = draft
    summary["contentHash"]["value"] = content_hash(summary)
    (folder / f"{draft}-SUMMARY.json").write_text(json.dumps(summary))


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        first = settle_one(root)
        for number in range(2, count + 1):
            copy_phase(root, first, number)
        plain = cpu_seconds(root, *PYTEST)
        print(f"{count} phases, {3 * count} criteria. Plain pytest: {plain:.1f} s")
        for flags in (["--all"], ["--all", "--no-test-run"]):
            ratio = cpu_seconds(root, *CADENCE, "verify", "phase", *flags) / plain
            print(f"verify phase {' '.join(flags)}: {ratio:.2f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
