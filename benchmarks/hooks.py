"""CPU time of a hook against a bare Python start: `python benchmarks/hooks.py`.

It installs a wheel of this checkout, and fires recorded payloads in a small repository and in one
of 50,000 files. Each figure is the median of the ratios to a bare start that ran just before.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).parents[1]
RECORDED = json.loads((CHECKOUT / "fixtures/hosts/claude-code.json").read_text())
ROUNDS = 21
GIT = ("git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0")
CONFIG = """\
[[hooks]]
command = "pip install"
decision = "deny_tool"

[[hooks]]
path = ".env"
decision = "deny_tool"
"""
DRAFT = "## Acceptance Criteria\n" + "".join(
    f"### AC-{n}: Case {n}\nGiven a\nWhen b\nThen c\n" for n in range(1, 9)
)
TASKS = "## Tasks\n### T1: Build\n- files: `src/app.py`\n- verify: pytest\n- done: AC-1..AC-8\n"
TESTS = "".join(f"def test_{n}():\n    x = {n}\n    assert x + 1 > x\n\n\n" for n in range(50))


def run(*command: object, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def install(folder: Path) -> Path:
    uv = (sys.executable, "-m", "uv", "-q")
    run(*uv, "build", "--wheel", "--out-dir", folder, CHECKOUT, cwd=folder)
    run(*uv, "venv", "--python", sys.executable, "env", cwd=folder)
    wheel = next(folder.glob("*.whl"))
    run(*uv, "pip", "install", "--compile-bytecode", "--python", "env", wheel, cwd=folder)
    return folder / "env/bin"


def project(root: Path, tools: Path, size: int) -> Path:
    files = {f"lib/p{n // 100}/m{n}.py": "" for n in range(size)}
    files |= {"src/app.py": "", "tests/test_app.py": TESTS, ".gitignore": "*.py[cod]\n/build/\n"}
    files |= {".cadence/config.toml": CONFIG, ".cadence/phases/01/01-01-DRAFT.md": DRAFT + TASKS}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    run(*GIT, "init", "-q", cwd=root)
    run(tools / "cadence", "init", cwd=root)
    run(*GIT, "add", "-A", cwd=root)
    run(*GIT, "commit", "-qm", "Base", cwd=root)
    run(tools / "cadence", "draft", "approve", cwd=root)
    (root / "src/app.py").write_text("LIMIT = 1\n")
    # It leaves the evidence that a Stop compares with the tree, and exits 1.
    subprocess.run([tools / "pytest", "--cadence", "tests"], cwd=root, capture_output=True)
    run(tools / "cadence", "done", "T1", cwd=root)
    return root


def cpu(command: list[object], payload: str = "") -> tuple[float, float]:
    """Seconds of CPU in the process itself, and in its children."""
    words = list(map(str, command))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        process.stdin.write(payload.encode())
        process.stdin.close()
        # Linux keeps a process's own time readable until it is reaped.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        own = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9
        usage = os.wait4(process.pid, 0)[2]
    return own, max(usage.ru_utime + usage.ru_stime - own, 0)


def cases(root: Path, tools: Path) -> dict[str, Callable[[int], dict[str, Any]]]:
    def edit(event: str, path: str) -> Callable[[int], dict[str, Any]]:
        def payload(number: int) -> dict[str, Any]:
            file = root / path.format(number)
            with file.open("a") as text:
                text.write("\n")
            return RECORDED[f"{event} Edit"] | {"tool_input": {"file_path": str(file)}}

        return payload

    def shell(event: str) -> Callable[[int], dict[str, Any]]:
        return lambda _: RECORDED[f"{event} Bash"] | {"tool_input": {"command": "a && git status"}}

    def after(*command: object) -> Callable[[int], dict[str, Any]]:
        def payload(number: int) -> dict[str, Any]:
            run(*(str(word).format(number) for word in command), cwd=root)
            return RECORDED["UserPromptSubmit"]

        return payload

    return {
        "before an edit": edit("PreToolUse", "src/app.py"),
        "before a stray edit": edit("PreToolUse", "src/stray{}.py"),
        "before a test's edit": edit("PreToolUse", "tests/test_app.py"),
        "after an edit": edit("PostToolUse", "src/app.py"),
        "after a stray edit": edit("PostToolUse", "src/stray{}.py"),
        "after a test's edit": edit("PostToolUse", "tests/test_app.py"),
        "before a command": shell("PreToolUse"),
        "after a command": shell("PostToolUse"),
        "session start": lambda _: RECORDED["SessionStart startup"],
        "prompt": lambda _: RECORDED["UserPromptSubmit"],
        "stop": lambda _: RECORDED["Stop"],
        "first after a command of ours": after(tools / "cadence", "done", "T1", "--notes", "{}"),
        "first after a commit": after(*GIT, "commit", "-q", "--allow-empty", "-m", "{}"),
        "first after a hand edit": after("touch", ".cadence/config.toml"),
    }


def measure(root: Path, tools: Path) -> None:
    for name, payload in cases(root, tools).items():
        rows = []
        for number in range(ROUNDS):
            text = json.dumps(payload(number) | {"cwd": str(root)})
            bare, _ = cpu([tools / "python", "-c", "pass"])
            own, git = cpu([tools / "cadence-host-claude-code", "hook"], text)
            rows.append((own / bare, git * 1000, bare * 1000))
        ratio, git, bare = map(statistics.median, zip(*rows, strict=True))
        print(f"  {name:30}{ratio:5.2f}x of {bare:.1f} ms, and {git:.0f} ms in git")
    assert not (root / ".cadence/local/hooks/errors.log").exists(), "A hook failed."


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        tools = install(Path(name))
        for size in (100, 50_000):
            print(f"{size:,} files")
            measure(project(Path(name, f"project-{size}"), tools, size), tools)


if __name__ == "__main__":
    main()
