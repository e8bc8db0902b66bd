"""What ten times the ignored files costs `verify changes`, in folders and as loose files."""

import subprocess
import tempfile
from pathlib import Path

from scale import CADENCE, GIT
from timing import compare, in_turns

FOLDERS = 30
TEST = "from shop import fee\n\ndef test_fee():\n    assert (fee(49), fee(50)) == (5, 0)\n"


def project(root, pattern, count):
    root.mkdir()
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
    for pattern in ("out*/", "*.log"):
        with tempfile.TemporaryDirectory() as name:
            counts = (450, 4_500, 45_000)
            jobs = {n: project(Path(name, str(n)), pattern, n) for n in counts}
            costs = in_turns(jobs, 5)
        print(f"Ignored by {pattern}, in {FOLDERS} folders, against a tenth as many")
        for count in counts[1:]:
            compare(f"{count:,} files", costs[count], costs[count // 10])
