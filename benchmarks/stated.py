"""How often `stated` refuses honest work, and how often it catches a misread value.

Usage: stated.py FOLDER [--jobs N] [--only NAME ...]

Each folder in FOLDER is a case: `criterion.md`, the project in `base/`, and the work in `head/`.
If it has `wrong/`, those files change one stated value in both the code and the tests.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scale import CADENCE, GIT

from cadence.formats.plans.draft import parse_draft


def draft_of(case):
    return f"## Acceptance Criteria\n\n{(case / 'criterion.md').read_text()}"


def settle(case, layers):
    """The answer of `stated`, and the problems that a bent expectation gave."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)

        def run(*command):
            return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout

        shutil.copytree(case / "base", root, dirs_exist_ok=True)
        (root / ".gitignore").write_text("__pycache__/\n")
        for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Base"]):
            run(*GIT, *args)
        draft = root / ".cadence/phases/01-work/01-01-DRAFT.md"
        draft.parent.mkdir(parents=True)
        draft.write_text(draft_of(case))
        run(*CADENCE, "init")
        run(*CADENCE, "draft", "approve")
        for layer in layers:
            shutil.copytree(case / layer, root, dirs_exist_ok=True)
        report = json.loads(run(*CADENCE, "settle", "--json", "--dry-run"))
    if not report["criteria"]:
        return {"result": "error", "reason": report["errors"][0]["message"]}
    [criterion] = report["criteria"]
    messages = [problem["message"] for problem in report["suite"]["problems"]]
    return {
        **criterion["checks"]["stated"],
        "values": [value["value"] for value in criterion.get("values", ())],
        "bent": [message for message in messages if "bent to fit" in message],
        "verdict": criterion["verdict"],
    }


def is_refused(answer):
    return answer["result"] in ("no", "unknown") or bool(answer.get("bent"))


def measure(case):
    if not parse_draft(draft_of(case), case.name).criteria[0].values:
        return {"honest": {"result": "n/a"}}
    answers = {"honest": settle(case, ["head"])}
    if (case / "wrong").is_dir():
        answers["wrong"] = settle(case, ["head", "wrong"])
    print(case.name, json.dumps(answers), flush=True)
    return answers


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", nargs="*")
    options = parser.parse_args()
    cases = [c for c in sorted(options.folder.iterdir()) if c.name in (options.only or [c.name])]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(measure, cases))
    for kind in ("honest", "wrong"):
        found = [answers[kind] for answers in results if kind in answers]
        print(f"{kind}: {sum(map(is_refused, found))} of {len(found)} refused")
