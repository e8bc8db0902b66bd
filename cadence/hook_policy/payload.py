"""Reads the JSON that a host sends to a hook."""

from __future__ import annotations

import json
import os
import re

from cadence.hook_policy.events import EDIT_TOOLS, SHELL_TOOLS, STOPS, Event, is_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_BYTES = 16 * 1024 * 1024
EVENT_NAMES = {
    "session-start": "SessionStart",
    "user-prompt": "UserPromptSubmit",
    "pre-tool-edit": "PreToolUse",
    "post-tool-edit": "PostToolUse",
    "skill-invoke": "PostToolUse",
    "session-stop": "Stop",
    "subagent-result": "SubagentStop",
    "pre-tool": "PreToolUse",
    "post-tool": "PostToolUse",
    "tool-failure": "PostToolUseFailure",
    "permission-request": "PermissionRequest",
    "subagent-start": "SubagentStart",
    "pre-compact": "PreCompact",
    "session-end": "SessionEnd",
    "notification": "Notification",
}
_IMPLIED_TOOLS = {"pre-tool-edit": "Edit", "post-tool-edit": "Edit", "skill-invoke": "Skill"}
_PATCH_HEADS = ("*** Update File", "*** Move to", "*** Add File", "*** Delete File")
_ALL_PATHS = 200_000
_HEAD_BYTES = 20_000


def read_event(raw: bytes, named: str = "") -> Event:
    """The event, which `named` overrides. What cannot be read is marked `unreadable`."""
    try:
        if len(raw) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
        return _event(json.loads(raw), named)
    except (ValueError, RecursionError) as error:
        cwd = _salvaged(raw, "cwd")
        return Event(
            EVENT_NAMES.get(named, named) or _salvaged(raw, "hook_event_name"),
            cwd if os.path.isdir(cwd) else os.getcwd(),
            tool=_salvaged(raw, "tool_name") or _IMPLIED_TOOLS.get(named, ""),
            # Nothing shows that this is the first Stop, so it must not send the agent back.
            continued=True,
            unreadable=f"the hook's input cannot be read ({error})",
        )


def our_name(event: Event) -> str:
    """The EVENT of `cadence hook EVENT` that stands for it."""
    tool = "Edit" if event.is_edit else event.tool
    for name, host_name in EVENT_NAMES.items():
        if host_name == event.name and _IMPLIED_TOOLS.get(name, tool) == tool:
            return name
    raise ValueError(f"`{event.name}` is not an event that Cadence answers")


def _event(data: Any, named: str) -> Event:
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    name = EVENT_NAMES.get(named, named) or _text(data, "hook_event_name")
    if not name:
        raise ValueError("it names no event")
    tool = _text(data, "tool_name") or _IMPLIED_TOOLS.get(named, "")
    given = data["tool_input"] if isinstance(data.get("tool_input"), dict) else {}
    event = Event(
        name,
        os.path.abspath(_text(data, "cwd")),
        session=_text(data, "session_id"),
        agent=_text(data, "agent_id"),
        tool=tool,
        paths=_paths(tool, given),
        command=_text(given, "command") if tool in SHELL_TOOLS else "",
        text=_text(data, "last_assistant_message" if name in STOPS else "prompt"),
        continued=bool(data.get("stop_hook_active")),
    )
    if not all(map(is_path, (event.cwd, *event.paths))):
        raise ValueError("a path is too long, or holds a NUL character")
    if sum(map(len, event.paths)) > _ALL_PATHS:
        raise ValueError(f"its paths are over the limit of {_ALL_PATHS:,} characters")
    # Monitor may watch a socket instead.
    if tool in SHELL_TOOLS and tool != "Monitor" and "command" not in given:
        raise ValueError("it names no command")
    # Claude Code reports the end of a background task as if the user had typed that.
    event.continued |= name == "UserPromptSubmit" and event.text.startswith("<task-notification>")
    event.skills, event.arguments = _skills(event, given), given
    event.permission_mode = _text(data, "permission_mode")
    return event


def _text(data: dict[str, Any], key: str) -> str:
    value = data.get(key)
    if not isinstance(value, str | None):
        raise ValueError(f"`{key}` is not text")
    return value or ""


def _paths(tool: str, given: dict[str, Any]) -> tuple[str, ...]:
    if tool == "apply_patch":
        found = _patched(_text(given, "command"))
    else:
        found = [given.get(key, "") for key in ("file_path", "notebook_path", "path")]
    paths = tuple(path for path in found if path and isinstance(path, str))
    if tool in EDIT_TOOLS and not paths:
        raise ValueError("it names no file")
    return paths


def _patched(patch: str) -> list[str]:
    """Codex allows an indented heading, except in an update, where that is a line of context."""
    names, is_update = [], False
    for line in patch.split("\n"):
        head, _, name = (line if is_update else line.lstrip()).partition(": ")
        if head in _PATCH_HEADS:
            names.append(name.strip())
            is_update = head in _PATCH_HEADS[:2]
    return names


def _skills(event: Event, given: dict[str, Any]) -> tuple[str, ...]:
    """Skills start from a tool, from `/name` or `$name` in a prompt, or by being read."""
    if event.tool == "Skill":
        return tuple(filter(None, [_text(given, "skill").lstrip("/")]))
    if event.name == "UserPromptSubmit" and not event.continued:
        return tuple(re.findall(r"(?:\A/|(?<![\w$])\$)([a-z](?:[\w:-]*\w)?)(?![\w/])", event.text))
    if "SKILL.md" in event.command and event.command.startswith(("cat ", "sed -n", "head ", "nl ")):
        return tuple(re.findall(r"skills/([\w-]+)/SKILL\.md", event.command))
    return ()


def _salvaged(raw: bytes, key: str) -> str:
    """Hosts put these keys first, so they survive in a payload that is cut short or too long."""
    found = re.search(rf'"{key}"\s*:\s*"([^"\0]*)"', raw[:_HEAD_BYTES].decode(errors="replace"))
    return found[1] if found else ""
