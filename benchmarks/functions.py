"""What ten times the changed functions costs `verify changes`, when each has a test of its own."""

import subprocess
import tempfile
from pathlib import Path

from scale import CADENCE, GIT
from timing import compare, in_turns

FUNCTIONS_IN_A_FILE = 10


def write_module(root, module, rate):
    code, tests = [], [f"import shop{module}\n"]
    for number in range(FUNCTIONS_IN_A_FILE):
        code.append(f"def fee{number}(total):\n    return total * {rate} + {module}\n")
        check = f"assert shop{module}.fee{number}(5) == {5 * rate + module}"
        tests.append(f"def test_fee{number}():\n    {check}\n")
    (root / f"shop{module}.py").write_text("\n".join(code))
    (root / f"test_shop{module}.py").write_text("\n".join(tests))


def project(root, functions):
    root.mkdir()
    (root / ".gitignore").write_text("__pycache__/\n")
    modules = range(functions // FUNCTIONS_IN_A_FILE)
    for module in modules:
        write_module(root, module, rate=2)
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run([*GIT, *args], cwd=root, check=True)
    for module in modules:
        write_module(root, module, rate=3)
    return [*CADENCE, "verify", "changes", "--base", "HEAD"], root


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        jobs = {count: project(Path(name, str(count)), count) for count in (10, 100)}
        few, many = in_turns(jobs, 3).values()
    compare("100 changed functions against 10", many, few)
