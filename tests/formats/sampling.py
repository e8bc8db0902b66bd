"""Runs the product on two small projects, and keeps what it stored as this release's samples.

`python -m tests.formats.sampling` writes `fixtures/formats/<version>/`. The project that is tested
with Jest goes into `web/` there.
"""

import json
import os
import pty
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from cadence import __version__
from tests.javascript.support import TOOLS, node_project
from tests.memory.agent import Agent as Remembering
from tests.support.agent import Agent
from tests.support.loopback import Answer, serving
from tests.support.repo import Repo

SAMPLES = Path(__file__).parents[2] / "fixtures" / "formats"
HOMES = {"cadence": ".cadence", "claude": ".claude"}
"""Samples have no leading dot, so that no tool takes them for a live project."""
_STORED = (
    *(".cadence/*.toml", ".cadence/*.json", ".cadence/phases/*/*", ".cadence/intelligence/*"),
    *(".cadence/handoff/*", ".cadence/local/shards/*.json", ".cadence/local/anomalies.jsonl"),
    *(".cadence/local/last-report.json", ".cadence/local/hooks/records-*.jsonl"),
    *(".cadence/local/last-refusal.json", ".claude/project-memory.json"),
    *("pytest.ini", "*.py", "*.feature", "*.js"),
)
_NEUTRAL = "/project"
_PHASE = ".cadence/phases/01-shipping/01-01"
_CONFIG = """
    version = 1
    name = "shop"
    profile = "auto"
    notify = "file"
    sealed = ["build-test-must-pass"]

    [checks]
    docs_map = { "shipping.py" = "README.md" }

    [[hooks]]
    path = "secrets/"
    decision = "deny_tool"
    message = "Leave these alone."
    """
_SPEC = """
    ---
    phase: 01-shipping
    id: 01-01
    ---

    # 01-01 — Shipping

    ## Objective

    Reward large orders.

    ## Acceptance Criteria

    ### AC-1: Free shipping
    Given a fee of 5 €
    When an order is worth 50 or more
    Then the fee is dropped
    - example:
      ```python
      >>> from shipping import fee
      >>> fee(50)
      0
      ```

    ### AC-2: The banner reads well
    Given the basket
    When it is shown
    Then the offer is plain
    - kind: manual

    ### AC-3: Islands pay more
    Given an island address
    When it is priced
    Then the fee is doubled

    ## Constraints

    - DO NOT edit `secrets/`

    ## Open Questions

    - Does the limit include tax?
    """
_TASK = "\n## Tasks\n\n### T1: Refund it\n- files: `shipping.py`\n- done: AC-1\n"
_CODE = "def fee(total):\n    return 0 if total >= 50 else 5\n"
_TEST = """
    import pytest
    from shipping import fee


    @pytest.mark.ac("AC-1")
    @pytest.mark.parametrize("total, expected", [(50, 0), (10, 5)])
    def test_fee(total, expected):
        assert fee(total) == expected
    """
_WEB = {
    "badge.js": 'exports.badge = (place) => (place === 1 ? "urgent" : "normal");\n',
    "badge.test.js": """
        const { badge } = require("./badge");

        test("AC-1: the first in line is urgent", () => {
          expect(badge(1)).toBe("urgent");
        });
        """,
}
_FEATURE = """
    Feature: Refunds
      Scenario: A refund returns the fee
        Given an order that paid for shipping
        When it is returned
        Then the fee is refunded
    """


def run(repo, *args, status=0):
    result = repo.cadence(*args)
    assert result.status == status, result.text
    return result


def _review(*findings):
    message = {"role": "assistant", "content": json.dumps({"findings": findings})}
    return Answer({"choices": [{"index": 0, "finish_reason": "stop", "message": message}]})


def agree_on_a_spec(repo):
    run(repo, "spec", "new", "01-shipping", "01")
    repo.write({f"{_PHASE}-SPEC.md": _SPEC})
    finding = {"severity": "high", "message": "Which islands?", "path": "", "line": 0}
    with serving() as model:
        model.answers = [_review(finding | {"criterion": "AC-3"})]
        for key, value in {"provider": "local", "model": "mock", "base_url": model.url}.items():
            run(repo, "config", "set", f"reviewer.{key}", value)
        run(repo, "spec", "approve", status=1)
        run(repo, "spec", "approve", "--waive", "spec-review", "--reason", "All of them")
    repo.write({".cadence/config.toml": _CONFIG})


def settle_a_phase(repo):
    draft = f"{_PHASE}-DRAFT.md"
    run(repo, "draft", "new", "01-shipping", "01")
    repo.edit(draft, "_(name)_", "Price it")
    repo.edit(draft, "_(paths that it changes)_", "`shipping.py`")
    repo.edit(draft, "_(what to do)_", "add `fee`")
    run(repo, "draft", "approve")
    repo.edit(draft, "is plain", "is stated in one line")
    run(repo, "draft", "approve")
    repo.write({"shipping.py": _CODE, "test_shipping.py": _TEST})
    run(repo, "done", "T1", "--notes", "Islands are left")
    run(repo, "settle", "--ac", "AC-2=pass:Read it", "--waive", "AC-3", "--reason", "Later")
    repo.commit("Ship large orders free")


def plan_more(repo):
    add = ("recommendation", "add", "--json", "--title")
    ready = ("--status", "accepted", "--readiness", "ready-for-milestone")
    run(repo, *add, "Refunds", "--evidence", "Asked for twice", "--file", "shipping.py", *ready)
    run(repo, *add, "Gift wrap")
    rows = json.loads(repo.read(".cadence/intelligence/recommendations.json"))["recommendations"]
    run(repo, "recommendation", "archive", rows[-1]["id"])
    run(repo, "milestone", "propose")
    run(repo, "draft", "new", "02-wrap", "01")
    run(repo, "draft", "abandon", "--reason", "Not wanted")


def leave_a_phase_open(repo):
    repo.write({"refunds.feature": _FEATURE})
    run(repo, "draft", "import", "refunds.feature", "03-refunds", "01")
    draft = ".cadence/phases/03-refunds/03-01-DRAFT.md"
    repo.write({draft: repo.read(draft) + _TASK})
    run(repo, "draft", "approve")
    agent = Agent("claude-code", repo.root)
    agent.send("PostToolUse Skill")
    agent.before_edit("secrets/key.txt")
    agent.edit("shipping.py", f"{_CODE}\n\nREFUND_DAYS = 14\n")
    run(repo, "block", "T1", "--notes", "Needs the bank's terms")
    run(repo, "settle", status=1)
    run(repo, "verify", "coverage", status=1)
    shard = [sys.executable, "-m", "pytest", "--cadence-shard=1/1", "--cadence-base=HEAD"]
    subprocess.run(shard, cwd=repo.root, check=True, capture_output=True)
    run(repo, "handoff", "refunds")


def grant_on_a_terminal(repo):
    command = [sys.executable, "-m", "cadence", "mcp", "trust", "grant", "--tool", "settle"]
    ours, theirs = pty.openpty()
    with open(ours), open(theirs) as terminal:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        subprocess.run([*command, "--ttl-days", "7"], cwd=repo.root, check=True, **streams)


def remember(repo):
    """Fills the store, then locks it, so that one event must wait in a file."""
    agent = Remembering(repo)
    older = agent.memory.add("Fees are whole euros", ["shipping.py"])
    agent.memory.add("Fees are in cents", ["shipping.py"], older.id)
    repo.edit("shipping.py", ">= 50", ">= 60")
    agent.shell("pytest -q")
    repo.edit("shipping.py", ">= 60", ">= 50")
    agent.end("Add refunds")
    with closing(sqlite3.connect(agent.folder / "memory.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        agent.event("UserPromptSubmit", prompt="And exchanges")
    return agent.folder


def settle_with_jest(repo):
    node_project(repo, "jest", {"badge.js": 'exports.badge = () => "normal";\n'})
    repo.approved('- values: 1, "urgent"', files="`badge.js`, `badge.test.js`").write(_WEB)
    run(repo, "settle")
    return repo


def _copy(repo, path, target):
    """Only the project's path is changed, where it is not hashed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(path.read_bytes().replace(bytes(repo.root), _NEUTRAL.encode()))


def keep_files(repo, target):
    for pattern in _STORED:
        for path in repo.root.glob(pattern):
            _copy(repo, path, target / path.relative_to(repo.root).as_posix().removeprefix("."))


def keep_memory(repo, memory, target):
    root = str(repo.root)
    for path in memory.glob("waiting/*.json"):
        _copy(repo, path, target / "memory" / "waiting" / path.name)
    with closing(sqlite3.connect(memory / "memory.db", isolation_level=None)) as store:
        store.execute("UPDATE records SET workspace = ?", [_NEUTRAL])
        store.execute("UPDATE artifacts SET body = replace(body, ?, ?)", [root, _NEUTRAL])
        store.execute("VACUUM INTO ?", [str(target / "memory" / "memory.db")])


def check_for_local_paths(target, folder):
    places = (folder, sys.prefix, sys.base_prefix, Path.home(), SAMPLES.parents[1], TOOLS.resolve())
    for path in filter(Path.is_file, target.rglob("*")):
        assert not any(os.fsencode(each) in path.read_bytes() for each in places), path


def main(folder):
    os.environ.update(
        {f"GIT_{who}_NAME": "Sample" for who in ("AUTHOR", "COMMITTER")},
        EMAIL="sample@example.invalid",
        GIT_CONFIG_GLOBAL=os.devnull,
        CADENCE_MEMORY_DIR=str(folder / "memory"),
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        PYTEST_PLUGINS="cadence_pytest_plugin",
    )
    repo = Repo(folder / "shop")
    settings = json.dumps({"version": 1, "project_id": "shop", "retention_days": 36500})
    repo.write({".gitignore": "__pycache__/\n", ".claude/project-memory.json": settings + "\n"})
    run(repo, "init")
    repo.write({".cadence/config.toml": _CONFIG}).commit("Start")
    for step in (agree_on_a_spec, settle_a_phase, plan_more, leave_a_phase_open):
        step(repo)
    grant_on_a_terminal(repo)
    memory, web = remember(repo), settle_with_jest(Repo(folder / "web"))
    target = SAMPLES / __version__
    shutil.rmtree(target, ignore_errors=True)
    keep_files(repo, target)
    keep_memory(repo, memory, target)
    keep_files(web, target / "web")
    check_for_local_paths(target, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
