"""What the plugin adds to pytest, in use and unused.

Run it with the Python of a project that has an open DRAFT, pytest-cadence and pytest-cov:
`python overhead.py PROJECT`.
"""

import sys
import tempfile
from pathlib import Path

from timing import compare, medians

PYTEST = [sys.executable, "-m", "pytest", "-q"]
WITHOUT = [*PYTEST, "-p", "no:cadence_pytest_plugin"]


def in_use(project):
    commands = {
        "pytest": PYTEST,
        "pytest --cadence": [*PYTEST, "--cadence"],
        "pytest --cov --cov-context=test": [
            *PYTEST,
            "--cov",
            "--cov-context=test",
            "--cov-report=",
        ],
    }
    found = medians(commands, project, runs=5)
    for name, each in found.items():
        compare(name, each, found["pytest"])


def unused():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
        found = medians({"with": PYTEST, "without": WITHOUT}, folder, runs=60)
    compare("installed and unused", found["with"], found["without"])
    print(f"That is {1000 * (found['with'].cpu - found['without'].cpu):+.1f} ms of CPU.")


if __name__ == "__main__":
    in_use(sys.argv[1]) if sys.argv[1:] else print("Name a project to measure --cadence as well.")
    unused()
