"""What ten times the ignored files costs `verify changes`, in folders and as loose files.

Without `testpaths`, pytest itself looks at every ignored file, so both cases are measured.
"""

import subprocess
import tempfile
from itertools import product
from pathlib import Path

from scale import CADENCE, GIT, PYTEST
from timing import compare, in_turns

FOLDERS = 30
TEST = "from shop import fee\n\ndef test_fee():\n    assert (fee(49), fee(50)) == (5, 0)\n"


def project(root, pattern, count, settings):
    root.mkdir()
    (root / "pytest.ini").write_text(f"[pytest]\n{settings}\n")
    (root / ".gitignore").write_text(f"__pycache__/\n{pattern}\n")
    (root / "shop.py").write_text("def fee(total):\n    return 5\n")
    for folder in range(FOLDERS):
        (root / f"out{folder}").mkdir()
        (root / f"out{folder}/README").write_text("Tracked, unless the folder is ignored.\n")
        for number in range(count // FOLDERS):
            (root / f"out{folder}/{number}.log").write_text("x")
    (root / "test_shop.py").write_text(TEST.replace("(5, 0)", "(5, 5)"))
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run([*GIT, *args], cwd=root, check=True)
    (root / "shop.py").write_text("def fee(total):\n    return 0 if total >= 50 else 5\n")
    (root / "test_shop.py").write_text(TEST)
    return [*CADENCE, "verify", "changes", "--base", "HEAD"], root


if __name__ == "__main__":
    for settings, pattern in product(("testpaths = test_shop.py", ""), ("out*/", "*.log")):
        with tempfile.TemporaryDirectory() as name:
            jobs = {n: project(Path(name, str(n)), pattern, n, settings) for n in (4_500, 45_000)}
            few, many = in_turns(jobs, 5).values()
            plain = in_turns({n: (PYTEST, root) for n, (_, root) in jobs.items()}, 3).values()
        print(f"45,000 files against 4,500, ignored by {pattern}; {settings or 'no testpaths'}")
        compare("verify changes", many, few)
        compare("plain pytest", *reversed(plain))
