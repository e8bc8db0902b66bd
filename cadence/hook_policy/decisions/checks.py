"""The lint, push, docs and memory checks. Each returns its finding, or nothing."""

from __future__ import annotations

import os

from cadence.formats.text.globs import matches, matches_any
from cadence.hook_policy.checkout import Checkout
from cadence.hook_policy.events import clipped, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import Checks

_OVERRIDE = "AGENTS.override.md"
"""Codex reads it instead of AGENTS.md."""
MEMORY_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", _OVERRIDE)
_LINT_SECONDS = 20
# Hosts end a hook at 600 seconds, and then let the push through.
_PUSH_SECONDS = 540
_OUTPUT = 3000


def lintable(checkout: Checkout, checks: Checks, paths: list[str]) -> list[str]:
    patterns = list(checks["lint_commands"]) if checks["lint"] != "off" else []
    return [p for p in paths if matches_any(p, patterns) and os.path.isfile(checkout.path(p))]


def lint(checkout: Checkout, checks: Checks, path: str) -> str:
    findings = []
    for pattern, command in checks["lint_commands"].items():
        if matches(path, pattern):
            # Quoted, and with `./` in front: a file's name is never read as code or as an option.
            line = f"{command} {_quoted(f'./{path}')}"
            if command.strip() and (failure := _failure(checkout, line, _LINT_SECONDS)):
                findings.append(f"Cadence: `{command}` on {path} {clipped(failure, _OUTPUT)}")
    return "\n".join(findings)


def push_command(checkout: Checkout, checks: Checks) -> str:
    command = checks["push_command"]
    if not command or not (failure := _failure(checkout, command, _PUSH_SECONDS)):
        return ""
    verdict, _, output = failure.partition("\n")
    return f"Cadence: before a push, `{command}` {verdict}\n{output[-_OUTPUT:]}\nFix that first."


def stale_docs(checks: Checks, changed: list[str]) -> str:
    findings = []
    for code, doc in checks["docs_map"].items():
        causes = [path for path in changed if matches(path, code)]
        if causes and not any(matches(path, doc) for path in changed):
            findings.append(f"Cadence: {listed(causes)} changed and {doc} did not. Update it.")
    return "\n".join(findings)


def memory_budget(checkout: Checkout, checks: Checks, brief: dict[str, str]) -> str:
    injected = len("\n".join(filter(None, brief.values())).encode(errors="replace"))
    unread = "AGENTS.md" if os.path.isfile(checkout.path(_OVERRIDE)) else _OVERRIDE
    # CLAUDE.md is often a link to AGENTS.md, and is then read once.
    files = {os.path.realpath(checkout.path(name)): name for name in MEMORY_FILES if name != unread}
    sizes = {name: os.path.getsize(path) for path, name in files.items() if os.path.isfile(path)}
    sizes |= {"injected context": injected} if injected else {}
    if (total := sum(sizes.values())) <= checks["memory_bytes"]:
        return ""
    parts = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
    return (
        f"Cadence: every session starts with {total:,} bytes ({parts}), over the budget of "
        f"{checks['memory_bytes']:,}. Shorten the largest, or move its detail to the docs."
    )


def _quoted(path: str) -> str:
    import shlex

    # cmd.exe knows only double quotes, which no file's name holds there.
    return f'"{path}"' if os.name == "nt" else shlex.quote(path)


def _failure(checkout: Checkout, command: str, seconds: int) -> str:
    """How the command failed, and then what it printed."""
    from pathlib import Path

    from cadence.workspace import processes
    from cadence.workspace.repository import git

    with processes.temporary_folder() as folder:
        log = folder / "output"
        with processes.started(command, Path(checkout.root), git.environment(), log) as process:
            status = processes.wait(process, seconds, lambda: None)
        if status is None:
            return f"did not end within {seconds} seconds, so nothing was checked."
        return f"failed:\n{log.read_text('utf-8', 'replace').strip()}" if status else ""
