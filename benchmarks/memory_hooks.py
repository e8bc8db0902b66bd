"""The CPU time of memory's hooks, as a multiple of a bare Python start.

It installs a wheel in a scratch environment, fills one store with 100 events and one with 100,000,
and takes the median of interleaved runs. Git's time is included.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from cadence.memory import ledger
from cadence.memory.capture import capture_of
from cadence.memory.place import Place
from cadence.memory.store import Store

ROOT = Path(__file__).resolve().parent.parent
SIZES = (100, 100_000)
BRANCHES = 20
ROUNDS = 31
LOG = "".join(f"src/module_{n}.py:{n}: result = compute(value, {n})\n" for n in range(40))


def bash(command, output, status=0):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    if status:
        return {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{output}", **call}
    return {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}, **call}


def failure(name):
    summary = f"FAILED tests/test_a.py::test_{name} - assert 1 == 2\n1 failed, 9 passed in 0.2s"
    return bash(f"pytest -q -k 'test_{name}'", f"{LOG}{summary}", 1)


EVENTS = {
    "a command": bash("grep -rn compute src", LOG),
    "a command with a secret": bash("API_TOKEN=abc123xyz ./deploy", LOG),
    "an edit": {
        "hook_event_name": "PostToolUse",
        "tool_name": "Edit",
        "tool_input": {"file_path": "src/a.py"},
    },
    "a prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the sum"},
    "a passing pytest": bash("pytest -q", "10 passed in 0.2s"),
    "a failing pytest": failure("now"),
    "a checkpoint": {"hook_event_name": "Stop", "last_assistant_message": "Done."},
    "recall": {"hook_event_name": "SessionStart", "source": "compact"},
}


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def installed(scratch):
    uv = (sys.executable, "-m", "uv", "-q")
    run(*uv, "build", "--wheel", "-o", scratch / "dist", ROOT)
    run(*uv, "venv", "--python", sys.executable, scratch / "env")
    wheel = next((scratch / "dist").glob("*.whl"))
    # Without dependencies, whose start-up files would slow the bare Python too.
    run(*uv, "pip", "install", "--no-deps", "--compile-bytecode", "-p", scratch / "env", wheel)
    return scratch / "env" / "bin"


def project(folder, size):
    """Work on 20 branches, each merged, with failures and checkpoints left on every one."""
    for name in ("src/a.py", "tests/test_a.py", ".cadence/config.toml"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("")
    git = ("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
    run(*git, "init", "-q", cwd=folder)
    place = Place(str(folder))
    for branch in range(BRANCHES):
        run(*git, "add", "-A", cwd=folder)
        run(*git, "commit", "-qm", "Work", cwd=folder)
        run(*git, "switch", "-qc", f"work-{branch}", cwd=folder)
        (folder / "src/a.py").write_text(f"VALUE = {branch}\n")
        fill(place, branch, size // BRANCHES)
    return folder


def fill(place, branch, count):
    def captured(payload):
        return capture_of({"cwd": place.start, "session_id": f"s{branch}", **payload}, place)

    notable = [EVENTS["a passing pytest"], EVENTS["a prompt"], EVENTS["a checkpoint"]]
    notable += [failure(f"{branch}_{n}") for n in range(max(count // 500, 1))]
    with ledger.writing(store := Store(place)):
        for number in range(count - len(notable)):
            ledger.enter(store, captured(bash(f"cat src/part_{branch}_{number}.py", LOG[:400])))
        for payload in notable:
            ledger.enter(store, captured(payload))


def cpu(command, payload=None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, text=True, **pipes)
    process.stdin.write(json.dumps(payload) if payload else "")
    process.stdin.close()
    said, complaint = process.stdout.read(), process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert not status and not complaint, complaint
    assert ("test_now fails" in said) == ((payload or {}).get("source") == "compact"), said
    return usage.ru_utime + usage.ru_stime


def measure(scripts, hook, projects):
    bare, times = [], {(name, size): [] for name in EVENTS for size in SIZES}
    for _ in range(ROUNDS):
        for name, size in times:
            payload = {"cwd": str(projects[size]), "session_id": "now", **EVENTS[name]}
            times[name, size].append(cpu([scripts / hook[0], *hook[1:]], payload))
        bare += [cpu([scripts / "python", "-c", "pass"]) for _ in range(3)]
    start = statistics.median(bare)
    print(f"\n{' '.join(hook)} (bare Python: {start * 1000:.1f} ms)")
    print(f"{'events stored':24}", *(f"{size:>8,}" for size in SIZES))
    for name in EVENTS:
        ratios = (statistics.median(times[name, size]) / start for size in SIZES)
        print(f"{name:24}", *(f"{ratio:>7.2f}x" for ratio in ratios))


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        scripts = installed(scratch)
        os.environ |= {"HOME": name, "CADENCE_MEMORY_DIR": f"{name}/memory"}
        projects = {size: project(scratch / f"project-{size}", size) for size in SIZES}
        measure(scripts, ["project-memory-claude-hook"], projects)
        # The loop's hooks need the dependencies once, to read the project.
        for folder in projects.values():
            first = json.dumps({"cwd": str(folder), **EVENTS["a prompt"]}).encode()
            subprocess.run([sys.executable, "-m", "cadence", "hook", "user-prompt"], input=first)
        measure(scripts, ["cadence-host-claude-code", "hook", "--memory"], projects)


if __name__ == "__main__":
    main()
