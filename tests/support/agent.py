"""Replays payloads recorded from the real hosts, with another folder, file or command in them."""

import json
from pathlib import Path

from cadence_hosts.claude_code import ClaudeCode
from cadence_hosts.codex import Codex

from cadence.engine.hooks.handle import handle
from tests.support.repo import DRAFT, draft_text

RECORDED = Path(__file__).parents[2] / "fixtures" / "hosts"
HOSTS = {host.name: host for host in (ClaudeCode(), Codex())}
CONTRACT = DRAFT.replace("DRAFT.md", "CONTRACT.json")
BASE = {
    "src/calc.py": "def add(a, b):\n    return a + b\n",
    "src/other.py": "LIMIT = 1\n",
    "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
}
WORK = {
    "src/calc.py": BASE["src/calc.py"] + "\n\ndef double(a):\n    return a * 2\n",
    "tests/test_double.py": (
        "import pytest\n\nimport calc\n\n\n@pytest.mark.ac('AC-1')\n"
        "def test_double():\n    assert calc.double(4) == 8\n"
    ),
}


def building(repo, *criteria, config="", front="", boundaries="", files="`src/calc.py`"):
    """A project in which T1 of an approved DRAFT is still open."""
    text = draft_text(*criteria, files=files, front=front) + f"\n## Boundaries\n\n{boundaries}\n"
    repo.write({**BASE, ".cadence/config.toml": config, DRAFT: text}).base({})
    for args in (["init"], ["draft", "approve"]):
        result = repo.cadence(*args)
        assert result.status == 0, result.text
        repo.commit()
    return repo


class Reply(dict):
    @property
    def decision(self):
        specific = self.get("hookSpecificOutput", {})
        return specific.get("permissionDecision") or self.get("decision")

    @property
    def heard(self):
        """What reaches the model."""
        specific = self.get("hookSpecificOutput", {})
        texts = (specific.get("permissionDecisionReason"), specific.get("additionalContext"))
        return "\n".join(filter(None, (self.get("reason"), *texts)))


class Agent:
    def __init__(self, host, cwd):
        self.host, self.cwd = HOSTS[host], Path(cwd)
        self.recorded = json.loads((RECORDED / f"{host}.json").read_text())

    def payload(self, name, **changes):
        return self.recorded[name] | {"cwd": str(self.cwd), "session_id": "s1"} | changes

    def raw(self, data):
        return Reply(json.loads(handle(data, self.host) or "{}"))

    def send(self, name, **changes):
        return self.raw(json.dumps(self.payload(name, **changes)).encode())

    def start(self, source="startup"):
        return self.send(f"SessionStart {source}")

    def prompt(self, text="Go on"):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, message="Done.", **changes):
        return self.send("Stop", last_assistant_message=message, **changes)

    def edit_payload(self, event, path):
        if self.host.name == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n+x\n*** End Patch\n"
            return self.payload(f"{event} apply_patch", tool_input={"command": patch})
        return self.payload(f"{event} Edit", tool_input={"file_path": str(self.cwd / path)})

    def before_edit(self, path):
        return self.raw(json.dumps(self.edit_payload("PreToolUse", path)).encode())

    def edit(self, path, text="x = 1\n"):
        """The answer after the edit."""
        self.before_edit(path)
        (self.cwd / path).parent.mkdir(parents=True, exist_ok=True)
        (self.cwd / path).write_text(text)
        return self.raw(json.dumps(self.edit_payload("PostToolUse", path)).encode())

    def before_shell(self, command):
        return self.send("PreToolUse Bash", tool_input={"command": command})

    def after_shell(self, command="python script.py"):
        return self.send("PostToolUse Bash", tool_input={"command": command})
