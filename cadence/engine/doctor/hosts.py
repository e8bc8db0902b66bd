"""Whether the installed hooks really work, for `cadence doctor`."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cadence.engine.hooks.snapshot import compile_snapshot
from cadence.engine.setup import hosts
from cadence.errors import CadenceError
from cadence.hook_policy.checkout import Checkout
from cadence.hook_policy.host import Host, followed
from cadence.model.hooks import Rule
from cadence.workspace import processes
from cadence.workspace.hosts import hook_settings

_SECONDS = 30


@dataclass(frozen=True)
class HostFinding:
    """One thing that is right or wrong with a host's hooks."""

    host: str
    ok: bool
    message: str
    next_step: str = ""
    is_warning: bool = False
    """The hooks run, but not quite as declared."""


def diagnose(root: Path) -> list[HostFinding]:
    """Nothing, if no host has our hooks."""
    findings: list[HostFinding] = []
    for host in hosts.known().values():
        findings += _of_host(root, host)
    log = Path(Checkout(str(root)).log_path)
    if findings and log.is_file():
        step = f"Read {log.relative_to(root)}, then delete it."
        last = processes.tail(log, 1)
        findings.append(HostFinding("hooks", False, f"A hook logged a fault: {last}", step, True))
    return findings


def _of_host(root: Path, host: Host) -> Iterator[HostFinding]:
    for name in hosts.settings_files(root, host):
        settings = root / name
        try:
            entries = hook_settings.installed(settings, hosts.is_ours)
        except CadenceError as error:
            yield HostFinding(host.name, False, error.message, error.next_step)
            continue
        if entries:
            yield _fired(root, host, entries)
            for obstacle in hosts.obstacles(root, host, settings):
                yield HostFinding(host.name, False, obstacle, is_warning=True)
            for rule in compile_snapshot(Checkout(str(root)))["rules"]:
                if change := _not_followed(host, rule):
                    yield HostFinding(host.name, False, change, is_warning=True)


def _fired(root: Path, host: Host, entries: dict[str, list[hook_settings.Entry]]) -> HostFinding:
    again = f"Run `{host.shim} uninstall` and `install`, with --local if the host's PATH lacks it."
    if missing := [event for event in host.decisions if event not in entries]:
        return HostFinding(host.name, False, f"No hook is set for {', '.join(missing)}.", again)
    command = hosts.command_in(entries)
    try:
        done = _try_forbidden_edit(root, host, command)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return HostFinding(host.name, False, f"The hook cannot be run: {error}", again)
    if done.returncode == 0 and '"deny"' in done.stdout:
        return HostFinding(host.name, True, f"`{command}` denied a trial edit of a contract.")
    said = done.stderr.strip().rpartition("\n")[2] or "it let a trial edit of a contract through"
    return HostFinding(host.name, False, f"`{command}` does not work: {said}", again)


def _try_forbidden_edit(root: Path, host: Host, command: str) -> subprocess.CompletedProcess[str]:
    # From a subfolder, as after the agent's `cd`.
    start = root / ".cadence" if (root / ".cadence").is_dir() else root
    variables = {host.project_variable: str(root)} if host.project_variable else {}
    # In a project of its own, so that the denial stays out of the user's records.
    with processes.temporary_folder() as folder:
        (folder / ".cadence").mkdir()
        edit = {"tool_name": "Edit", "tool_input": {"file_path": ".cadence/0-0-CONTRACT.json"}}
        payload = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(folder), **edit})
        return subprocess.run(
            command,
            shell=True,
            cwd=start,
            env=os.environ | variables,
            input=payload,
            capture_output=True,
            errors="replace",
            timeout=_SECONDS,
        )


def _not_followed(host: Host, rule: Rule) -> str:
    event, decision = rule["event"], rule["decision"]
    if event not in host.decisions:
        return f"{rule['name']} never applies: {host.name} does not send {event}."
    if (instead := followed(host, event, decision)) == decision:
        return ""
    result = f"becomes `{instead}`" if instead else "has no effect on the model"
    return f"{rule['name']} {result}: {host.name} cannot `{decision}` at {event}."
