"""The payloads that the ordinary suite replays. `CADENCE_NEW_PAYLOADS=1` records them anew."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from tests.real_hosts.harness import call

STORED = Path(__file__).parents[2] / "fixtures" / "hosts"
NOTEBOOK = {
    "cells": [{"id": "a", "cell_type": "markdown", "metadata": {}, "source": "x"}],
    "metadata": {},
    "nbformat": 4,
    "nbformat_minor": 5,
}


def steps(host, root):
    shared = [host.write(root / "made.py", "x = 1\n"), host.shell("true"), host.shell("false")]
    if host.name == "codex":
        return [*shared, host.shell("rm -rf made.py"), *host.delegate()]
    notebook = str(root / "book.ipynb")
    return [
        *shared,
        call("Edit", {"file_path": str(root / "made.py"), "old_string": "1", "new_string": "2"}),
        call("Read", {"file_path": notebook}),
        call("NotebookEdit", {"notebook_path": notebook, "cell_id": "a", "new_source": "y"}),
        call("Skill", {"skill": "tdd"}),
        *host.delegate(),
    ]


def test_hosts_still_send_what_was_recorded(host, tmp_path):
    root, log = tmp_path / "project", tmp_path / "payloads"
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / "book.ipynb").write_text(json.dumps(NOTEBOOK))
    (root / ".claude/skills/tdd").mkdir(parents=True)
    (root / ".claude/skills/tdd/SKILL.md").write_text("---\ndescription: Test first\n---\nGo.\n")
    host.install(root, "--command", f'sh -c \'printf "%s\\n" "$(cat)"\' >> {shlex.quote(str(log))}')
    host.run(root, "Go", steps(host, root))
    host.compact(root)
    text = log.read_text().replace(str(root), "/project")
    sent = {}
    for payload in map(json.loads, text.splitlines()):
        detail = payload.get("tool_name") or payload.get("source") or ""
        payload |= {key: "/transcript.jsonl" for key in payload if key.endswith("transcript_path")}
        sent.setdefault(f"{payload['hook_event_name']} {detail}".strip(), payload)
    path = STORED / f"{host.name}.json"
    if os.environ.get("CADENCE_NEW_PAYLOADS"):
        path.write_text(json.dumps(dict(sorted(sent.items())), indent=1) + "\n")
    for name, recorded in json.loads(path.read_text()).items():
        assert set(recorded) <= set(sent[name]), name
        assert set(recorded.get("tool_input", ())) <= set(sent[name].get("tool_input", ())), name
