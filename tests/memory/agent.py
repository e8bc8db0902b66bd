"""Stands in for Claude Code: runs real commands, and sends memory the events that it would."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

from cadence.memory import Memory, handle
from cadence.memory.place import Place

GOOD = "def add(a, b):\n    return a + b\n"
BAD = "def add(a, b):\n    return a - b\n"
PROJECT = {
    "src/calc.py": GOOD,
    "tests/test_calc.py": """
        from calc import add

        def test_add():
            assert add(2, 3) == 5

        def test_zero():
            assert add(2, 0) == 2
        """,
    "tests/test_other.py": "def test_other():\n    assert 'a'.upper() == 'A'\n",
    "README.md": "# Calc\n",
}
TEST_ADD = "tests/test_calc.py::test_add"
_NUMBERS = itertools.count(1)


class Agent:
    def __init__(self, repo):
        self.repo, self.cwd, self.session = repo, repo.root, "first"

    @property
    def memory(self):
        return Memory(self.repo.root)

    @property
    def folder(self):
        return Path(Place(str(self.repo.root)).folder)

    def payload(self, name, **fields):
        return {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": name, **fields}

    def event(self, name, **fields):
        return handle(self.payload(name, **fields))

    def start(self):
        """Begin a new session, and return what its model is told."""
        self.session, self.cwd = f"session-{next(_NUMBERS)}", self.repo.root
        return self.event("SessionStart", source="startup")

    def end(self, prompt="Go on", message="Done for now."):
        self.event("UserPromptSubmit", prompt=prompt)
        self.event("Stop", last_assistant_message=message)
        self.event("SessionEnd", reason="other")

    def shell(self, command):
        call = {"tool_name": "Bash", "tool_use_id": f"call-{next(_NUMBERS)}"}
        self.event("PreToolUse", tool_input={"command": command}, **call)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        quiet = {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_PLUGINS": "", "npm_config_offline": "true"}
        ended_in = self.repo.root.parent / "ended-in"
        done = subprocess.run(
            ["bash", "-c", f'{{ {command}\n}} && pwd > "$0"', ended_in],
            cwd=self.cwd,
            env=os.environ | quiet | {"PATH": path, "npm_config_update_notifier": "false"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode == 0:
            self.cwd = Path(ended_in.read_text().strip())
        self.saw(command, done.stdout, done.returncode, **call)
        return done.stdout

    def saw(self, command, output="", status=0, **fields):
        """Report a command's result without running it."""
        fields = {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
        if status:
            return self.event("PostToolUseFailure", error=f"Exit code {status}\n{output}", **fields)
        return self.event("PostToolUse", tool_response={"stdout": output, "stderr": ""}, **fields)

    def write(self, name, text):
        self.repo.write({name: text})
        given = {"file_path": str(self.repo.root / name), "content": text}
        self.event("PostToolUse", tool_name="Write", tool_input=given)

    def threads(self):
        """What fails here, by name. A whole run is named by its tool."""
        rows = [each for each in self.memory.export() if each.kind == "thread"]
        return sorted(e.evidence["item"] or e.source for e in rows if e.status == "active")

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
