"""How cost grows, on generated projects: with the criteria, and with the repository alone."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import compare, cost, in_turns, medians

TESTS_EACH = 40
PYTEST = [sys.executable, "-m", "pytest", "-q"]
CADENCE = [sys.executable, "-m", "cadence"]
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
MARK = '\nimport pytest\npytestmark = pytest.mark.ac("AC-{}")\n'
NEW_TEST = "\ndef test_new():\n    assert scale(-3) == 6\n"


def write_base(root, modules):
    for folder in ("src", "tests", ".cadence/phases/01-work"):
        (root / folder).mkdir(parents=True)
    (root / "pytest.ini").write_text("[pytest]\npythonpath = src\n")
    (root / ".gitignore").write_text("__pycache__/\n")
    tests = "".join(
        f"\ndef test_{n}():\n    assert scale({n}) == {2 * n}\n" for n in range(TESTS_EACH)
    )
    for number in range(modules):
        (root / f"src/m{number}.py").write_text("def scale(x):\n    return x * 2\n")
        (root / f"tests/test_m{number}.py").write_text(f"from m{number} import scale\n{tests}")
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run([*GIT, *args], cwd=root, check=True)


def project(root, modules, criteria):
    """Each criterion changes one module, and is linked to all of that module's tests."""
    write_base(root, modules)
    draft = "".join(
        f"### AC-{n + 1}: Module {n}\nThen its sign is dropped\n\n" for n in range(criteria)
    )
    (root / ".cadence/phases/01-work/01-01-DRAFT.md").write_text(
        f"## Acceptance Criteria\n\n{draft}"
    )
    cost([*CADENCE, "init"], root)
    cost([*CADENCE, "draft", "approve"], root)
    for number in range(criteria):
        (root / f"src/m{number}.py").write_text("def scale(x):\n    return abs(x) * 2\n")
        with (root / f"tests/test_m{number}.py").open("a") as file:
            file.write(MARK.format(number + 1) + NEW_TEST)
    return root


def with_the_criteria(folder):
    jobs = {n: ([*PYTEST, "--cadence"], project(folder / f"c{n}", n, n)) for n in (50, 500)}
    small, large = in_turns(jobs, 5).values()
    print("pytest --cadence: 20,000 tests and 500 criteria, against a tenth of each")
    compare("small", small, small)
    compare("large", large, small)


def with_the_repository(folder):
    print("settle: one change, in 50 modules with 2,000 tests and in ten times as many")
    for modules in (50, 500):
        root = project(folder / f"r{modules}", modules, 1)
        found = medians({"plain": PYTEST, "settle": [*CADENCE, "settle", "--dry-run"]}, root, 3)
        compare(f"{modules} modules, against pytest", found["settle"], found["plain"])
        print(f"  {found['settle'].wall - found['plain'].wall:.2f} s more than pytest")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        with_the_criteria(Path(name))
        with_the_repository(Path(name))
