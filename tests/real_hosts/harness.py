"""Run the real Claude Code or Codex against a scripted model, cut off from everything else.

    run = host.run(project, "Fix it", [host.shell("ls"), host.write(path, "x"), say("Done.")])
    assert "denied" in run.heard(2)

Each step answers one request. When the script ends, the model says "Finished." for ever.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.real_hosts import mock_model

VARIABLE = "CADENCE_REAL_HOSTS"
UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
URL = f"http://127.0.0.1:{mock_model.PORT}"


def why_unavailable():
    """The reason that real hosts cannot run here, or None."""
    folder = os.environ.get(VARIABLE)
    if not folder:
        return f"{VARIABLE} does not name a folder with Claude Code and Codex from npm"
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        return "a loopback-only network namespace cannot be made here"
    return None


def say(text):
    return {"text": text}


def call(tool, arguments):
    return {"tool": tool, "input": arguments}


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


@dataclass
class Run:
    output: str
    requests: list

    def heard(self, turn=-1):
        """The whole conversation as the model received it, before its answer of that index."""
        request = self.requests[turn]
        return "\n".join(strings_in(request.get("messages") or request["input"]))


class Host:
    name = program = ""

    def __init__(self, home):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.executable = Path(os.environ[VARIABLE], "node_modules", ".bin", self.program)

    def environment(self):
        """Nothing is inherited. Our own scripts and node are on PATH."""
        folders = [
            Path(sys.executable).parent,
            Path(shutil.which("node")).parent,
            "/usr/bin",
            "/bin",
        ]
        return {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, folders)),
            "LANG": "C.UTF-8",
        }

    def run(self, cwd, prompt, script=(), *, flags=(), env=None, seconds=120):
        job = {
            "command": [str(self.executable), *self.arguments(Path(cwd), prompt, flags)],
            "cwd": str(cwd),
            "env": self.environment() | (env or {}),
            "script": list(script),
            "output": str(self.home / "output.txt"),
            "seconds": seconds,
        }
        command = [*UNSHARE, sys.executable, "-I", mock_model.__file__]
        done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        assert result["status"] == 0, (
            f"{self.name} ended with {result['status']}: {result['output']}"
        )
        return Run(result["output"], result["requests"])


class ClaudeCode(Host):
    name, program = "claude-code", "claude"
    allowed = "Bash,Edit,Write,NotebookEdit,Read,Skill,Agent"

    def environment(self):
        return super().environment() | {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def arguments(self, cwd, prompt, flags):
        permissions = ["--permission-mode", "default", f"--allowedTools={self.allowed}"]
        return ["-p", prompt, *permissions, *flags]

    def shell(self, command):
        return call("Bash", {"command": command})

    def write(self, path, text):
        """Create a file. The path must be absolute."""
        return call("Write", {"file_path": str(path), "content": text})


class Codex(Host):
    name, program = "codex", "codex"

    def arguments(self, cwd, prompt, flags):
        self.configure(cwd)
        # The namespace is the sandbox, and nobody is there to review the hooks.
        trust = ["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
        return ["exec", *trust, *flags, prompt]

    def environment(self):
        return super().environment() | {"MOCK_API_KEY": "dummy"}

    def configure(self, cwd):
        top = next(folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists())
        config = self.home / ".codex" / "config.toml"
        config.parent.mkdir(exist_ok=True)
        config.write_text(
            'model = "gpt-5.5"\nmodel_provider = "mock"\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{URL}/v1"\n'
            'env_key = "MOCK_API_KEY"\nwire_api = "responses"\n'
            f'[projects.{json.dumps(str(top))}]\ntrust_level = "trusted"\n'
        )

    def shell(self, command):
        return call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000})

    def write(self, path, text):
        """Create a file."""
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")
