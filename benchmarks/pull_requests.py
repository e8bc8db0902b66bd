"""What a pull request's check costs beside plain pytest: cold, again unchanged, and on one core.

It needs Linux, and FastAPI, SQLAlchemy and httpx beside Cadence:

    uv run --no-dev --with fastapi --with sqlalchemy --with httpx python benchmarks/pull_requests.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import library_service
from scale import CADENCE, GIT
from timing import compare, cost

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
SLOW_TESTS = 10
NEW_FEE = """
def fee{n}(total):
    if total > {n} + 10:
        return total * 2
    return total + {n} + 1
"""
SLOW_TEST = """
def test_fee{n}():
    time.sleep(0.5)
    assert shop.fee{n}(1000) == 2000
    assert shop.fee{n}(10) == {n} + 11
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit_base(root, files):
    write(root, {".gitignore": "__pycache__/\n", **files})
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run([*GIT, *args], cwd=root, check=True)


def slow_tests(root):
    """Ten changed functions, each with a new test of half a second."""
    numbers = range(SLOW_TESTS)
    old = "".join(f"\ndef fee{n}(total):\n    return total\n" for n in numbers)
    commit_base(root, {"shop.py": old})
    tests = "import time\nimport shop\n" + "".join(SLOW_TEST.format(n=n) for n in numbers)
    write(root, {"shop.py": "".join(NEW_FEE.format(n=n) for n in numbers), "test_shop.py": tests})
    command = [*CADENCE, "verify", "changes", "--base", "HEAD"]
    return command, command


def service(root):
    """A phase of six criteria that is ready to settle."""
    commit_base(root, library_service.BASE)
    write(root, {".cadence/phases/01-loans/01-01-DRAFT.md": library_service.DRAFT})
    for args in (["init"], ["draft", "approve"], ["done", "T1"]):
        cost([*CADENCE, *args], root)
    write(root, library_service.WORK)
    return [*CADENCE, "settle", "--dry-run"], [*CADENCE, "settle"]


def measure(name, root, first, again):
    cost(PYTEST, root)  # It warms the disk's cache, and compiles the packages.
    plain = cost(PYTEST, root)
    print(f"{name}: plain pytest takes {plain.wall:.2f} s")
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    alone = cost([*one_core, "env", "CADENCE_NO_CACHE=1", *first], root)
    cold = cost(first, root)
    compare("  cold against pytest", cold, plain)
    compare("  again unchanged against pytest", cost(again, root), plain)
    compare("  one core against all", alone, cold)


if __name__ == "__main__":
    for variable in ("CI", "GITHUB_ACTIONS", "CADENCE_NO_CACHE", "CADENCE_CORES"):
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = str(Path(folder, "cache"))
        for project in (slow_tests, service):
            root = Path(folder, project.__name__)
            measure(project.__name__, root, *project(root))
