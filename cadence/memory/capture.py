"""Turns a host's event into a capture."""

from __future__ import annotations

import json
import os
import time

from cadence.base.redact import redacted_json
from cadence.base.secret_files import secret_files_in
from cadence.hook_policy.events import EDIT_TOOLS, clipped, listed
from cadence.memory.notes import new_capture, note
from cadence.memory.place import HOOK, OBSERVED, TRANSCRIPT, Place
from cadence.memory.repository import Repository, digest, text_of
from cadence.memory.store import private_folder, write_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from cadence.model.memory import Capture, Note

PROMPT, MESSAGE, SUMMARY = "prompt", "message", "summary"
_CHECKPOINTS = ("Stop", "PreCompact", "PostCompact", "SessionEnd", "StopFailure")
_WORDS = {
    "UserPromptSubmit": ("prompt", PROMPT, "A prompt was submitted"),
    "Stop": ("last_assistant_message", MESSAGE, "The agent ended its turn"),
    "StopFailure": ("error", "error", "The turn ended on an API error"),
    "SubagentStop": ("last_assistant_message", "subagent", "A subagent reported"),
    "PostCompact": ("compact_summary", SUMMARY, "The context was compacted"),
    "Setup": ("trigger", "setup", "The host set the repository up"),
}
_TRANSCRIPT_TAIL = 1_000_000


def capture_of(payload: Mapping[str, Any], place: Place) -> Capture | None:
    name, tool = text_at(payload, "hook_event_name"), text_at(payload, "tool_name")
    capture = new_capture(place.repository, text_at(payload, "session_id"))
    if name == "PreToolUse" and tool == "Bash":
        _remember_folder(payload, place)
    elif name in ("PostToolUse", "PostToolUseFailure") and tool == "Bash":
        _command(capture, payload, place)
    elif name == "PostToolUse" and tool in EDIT_TOOLS:
        _edit(capture, payload, place.repository)
    elif name in _WORDS:
        _words(capture, payload, *_WORDS[name])
    if name in _CHECKPOINTS:
        capture["notes"].append(_checkpoint(name, capture, place.repository))
    return capture if capture["event"] or capture["notes"] else None


def text_at(data: object, key: str) -> str:
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, str) else ""


def forget_folders(place: Place) -> None:
    folder = os.path.join(place.folder, "started")
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if time.time() - entry.stat().st_mtime > 86400:
            os.unlink(entry.path)


def _words(capture: Capture, payload: Mapping[str, Any], key: str, source: str, text: str) -> None:
    # The host reports its background tasks as prompts.
    said = text_at(payload, key)
    if said.strip() and not said.startswith("<task-notification>"):
        kept = redacted_json({key: said})
        capture["event"] = note("event", TRANSCRIPT, source, text, kept[key])
        capture["artifact"] = json.dumps(kept)


def _edit(capture: Capture, payload: Mapping[str, Any], repository: Repository) -> None:
    from cadence.hook_policy.payload import read_event

    event = read_event(json.dumps(payload).encode())
    paths = [repository.relative(os.path.join(event.cwd, path)) for path in event.paths]
    if inside := [path for path in paths if not path.startswith("../")]:
        capture["event"] = note("event", OBSERVED, event.tool, f"Edited {listed(inside, 20)}")


def _checkpoint(name: str, capture: Capture, repository: Repository) -> Note:
    from cadence.memory.tree import measure

    now = measure(repository)
    branch = f" on {capture['branch']}" if capture["branch"] else ""
    commit = f" at {now['head'][:7]}" if now["head"] else ""
    work = f", with {listed(list(now['dirty']))} uncommitted" if now["dirty"] else ""
    verb = "Was cut off by an API error" if name == "StopFailure" else "Stopped"
    text, key = f"{verb}{branch}{commit}{work}", f"checkpoint {capture['session']}"
    return note("checkpoint", HOOK + name, name, text, key=key, evidence={"tree": now})


def _command(capture: Capture, payload: Mapping[str, Any], place: Place) -> None:
    line, output = text_at(payload.get("tool_input"), "command"), _output(payload)
    status = _status(payload)
    secret_files = secret_files_in(line)
    # Such a file's values need not look like secrets, and the command may be writing them.
    kept = redacted_json({"secret_files": secret_files} if secret_files else dict(payload))
    said, printed = text_at(kept.get("tool_input"), "command"), _output(kept)
    ending = "Ran" if status is None else f"Exit {status} of"
    tail = printed if len(printed) < 600 else f"{printed[:300]} … {printed[-300:]}"
    digests = {"command": digest(said), "output": digest(printed)}
    event = note("event", OBSERVED, "Bash", "", evidence={"digests": digests})
    # Both are redacted already, and a second pass would cost as much as the first.
    event["text"], event["quote"] = f"{ending} `{clipped(said, 300)}`", tail
    if secret_files:
        event["text"] = f"{ending} a command that names {listed(kept['secret_files'])}"
    capture["event"] = event
    capture["artifact"] = json.dumps(kept)
    folder = _starting_folder(payload, place)
    if not _is_unfinished(payload):
        _runs(capture, place, line, folder, output, status)


def _runs(
    capture: Capture, place: Place, line: str, folder: str, output: str, status: int | None
) -> None:
    from cadence.memory.runs.commands import calls_in

    if not (calls := calls_in(line, folder)):
        return
    from cadence.memory import tree
    from cadence.memory.runs import findings, outputs

    # The command may have gone to another worktree, or to another project.
    there = Repository(calls[0].folder) if place.repository.git_dir else place.repository
    if there.root != place.repository.root and there.project_id() != place.repository.project_id():
        return
    calls = [call for call in calls if not there.relative(call.folder).startswith("..")]
    if runs := outputs.runs_of(calls, there, output, status):
        capture["workspace"], capture["branch"] = there.root, there.branch()
        capture["tree"] = now = tree.measure(there)
        if secret_files_in(line):
            for run in runs:
                run["failures"] = dict.fromkeys(run["failures"], "")
        capture["runs"] = runs = redacted_json(runs, by_name=False)
        for at, run in enumerate(runs):
            capture["notes"] += findings.notes_of(run, runs[at + 1 :], there, now)


def _output(payload: Mapping[str, Any]) -> str:
    response = payload.get("tool_response")
    parts = [text_at(payload, "error"), text_at(payload, "tool_response")]
    return "\n".join(filter(None, [*parts, *(text_at(response, k) for k in ("stdout", "stderr"))]))


def _is_unfinished(payload: Mapping[str, Any]) -> bool:
    response = payload.get("tool_response")
    facts = response if isinstance(response, dict) else {}
    stopped = payload.get("is_interrupt") or facts.get("interrupted")
    return bool(stopped or facts.get("backgroundTaskId"))


def _status(payload: Mapping[str, Any]) -> int | None:
    if payload["hook_event_name"] == "PostToolUseFailure":
        code = text_at(payload, "error").partition("\n")[0].removeprefix("Exit code ")
        return int(code) if code.isdecimal() else None
    response = payload.get("tool_response")
    if isinstance(response, dict):
        # After `make && grep x`, the host takes exit 1 for "no match", whichever of them gave it.
        return None if _is_unfinished(payload) or response.get("returnCodeInterpretation") else 0
    return _status_in_transcript(payload)


def _status_in_transcript(payload: Mapping[str, Any]) -> int | None:
    """Codex sends only the output, but has logged the exit code by now."""
    path, call = text_at(payload, "transcript_path"), text_at(payload, "tool_use_id")
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - _TRANSCRIPT_TAIL, 0))
            lines = [line for line in file if b'"exit_code":' in line and call.encode() in line]
        item = json.loads(lines[-1])["payload"]["item"]
        return int(item["exit_code"]) if item["id"] == call else None
    except (OSError, LookupError, TypeError, ValueError):
        return None


def _remember_folder(payload: Mapping[str, Any], place: Place) -> None:
    """After a `cd`, Claude Code reports the folder in which the command ended."""
    line = text_at(payload.get("tool_input"), "command")
    if ("cd " in line or "pushd " in line) and text_at(payload, "tool_use_id"):
        path = os.path.join(private_folder(place, "started"), _call_name(payload))
        write_private(path, place.start)


def _starting_folder(payload: Mapping[str, Any], place: Place) -> str:
    remembered = text_of(os.path.join(place.folder, "started", _call_name(payload)))
    return remembered or place.start


def _call_name(payload: Mapping[str, Any]) -> str:
    return digest(text_at(payload, "session_id") + text_at(payload, "tool_use_id"))[:24]
