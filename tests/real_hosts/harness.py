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
    statuses = (0,)

    def __init__(self, home):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.executable = Path(os.environ[VARIABLE], "node_modules", ".bin", self.program)

    def install(self, cwd, *flags):
        """The warnings."""
        command, env = [f"cadence-host-{self.name}", "install", *flags], self.environment()
        done = subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True, text=True)
        return done.stderr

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
        return self.start(cwd, self.arguments(Path(cwd), prompt, flags), script, env, seconds)

    def start(self, cwd, arguments, script=(), env=None, seconds=120):
        """The host with any arguments, such as those that manage its plugins."""
        job = {
            "command": [str(self.executable), *arguments],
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
        assert result["status"] in self.statuses, (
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

    def delegate(self):
        job = {"description": "Look", "prompt": "Look around", "run_in_background": False}
        return [call("Agent", job), say("Finished.")]

    def compact(self, cwd):
        """The first run after the conversation is compacted."""
        self.run(cwd, "Begin")
        self.run(cwd, "/compact", flags=["--continue"])
        return self.run(cwd, "Go on", flags=["--continue"])

    def write(self, path, text):
        """Create a file. The path must be absolute."""
        return call("Write", {"file_path": str(path), "content": text})


class Codex(Host):
    name, program = "codex", "codex"
    trusts_all, trusted = True, ""

    def arguments(self, cwd, prompt, flags):
        self.configure(cwd)
        # The namespace is the sandbox, and nobody is there to review the hooks.
        trust = ["--dangerously-bypass-hook-trust"] * self.trusts_all
        return ["exec", "--sandbox", "danger-full-access", *trust, *flags, prompt]

    def trust_hooks(self, cwd):
        """Store each hook's hash, as `/hooks` does when the user accepts it."""
        client = {"clientInfo": {"name": "test", "version": "1"}}
        requests = [
            {"id": 1, "method": "initialize", "params": client},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(cwd)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [*UNSHARE, self.executable, "app-server"]
        with subprocess.Popen(command, cwd=cwd, env=self.environment(), **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listing = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
            server.kill()
        for hook in listing["result"]["data"][0]["hooks"]:
            key, digest = json.dumps(hook["key"]), hook["currentHash"]
            self.trusted += f'[hooks.state.{key}]\ntrusted_hash = "{digest}"\n'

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
            f'[projects.{json.dumps(str(top))}]\ntrust_level = "trusted"\n{self.trusted}'
        )

    def shell(self, command):
        return call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000})

    def delegate(self):
        spawn = call("spawn_agent", {"message": "Look around"}) | {"namespace": "multi_agent_v1"}
        return [spawn, self.shell("sleep 3")]

    def compact(self, cwd):
        """A run whose conversation is compacted before its last request."""
        flags = ["-c", "model_auto_compact_token_limit=5"]
        return self.run(cwd, "Begin", [self.shell("true")], flags=flags)

    def write(self, path, text):
        """Create a file."""
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")
