"""Where a project's memory is kept, and its settings in `.claude/project-memory.json`."""

from __future__ import annotations

import json
import os

from cadence.errors import FormatError
from cadence.memory.repository import Repository, digest, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONFIG = ".claude/project-memory.json"
LOCAL = ".memory/project-memory"
VARIABLE = "CADENCE_MEMORY_DIR"

# Capture paths: how a record came to us, which decides whether it is trusted.
OBSERVED = "system.tool_observation"
ENGINE = "system.engine"
ADDED = "cadence.memory_add"
TRANSCRIPT = "import.transcript"
HOOK = "claude_code.hook."

_DEFAULTS: dict[str, Any] = {
    "version": 1,
    "mode": "shared",
    "project_id": "",
    "budget_tokens": 800,
    "retention_days": 90,
    "max_megabytes": 200,
    "trusted_paths": [OBSERVED, ENGINE, ADDED],
    "allow_hook_paths": False,
}
_MODES = ("shared", "local", "disabled")
# Hosts cut added context at 10,000 characters, and the loop's own brief shares them.
_BUDGETS = range(100, 2501)


class Place:
    def __init__(self, folder: str, data_dir: str | None = None) -> None:
        self.start, self.repository = folder, Repository(folder)
        self.config = _config(self.repository.path(CONFIG))
        self.data_dir = self._data_dir(data_dir or os.environ.get(VARIABLE))
        """Empty if memory is disabled."""
        self.project = self.folder = ""
        if self.data_dir:
            # The prefix keeps a cloned repository from naming itself after another's remote.
            named = self.config["project_id"]
            self.project = f"id:{named}" if named else self.repository.project_id()
            self.folder = os.path.join(self.data_dir, digest(self.project)[:24])

    def trusts(self, capture_path: str) -> bool:
        trusted = self.config["trusted_paths"]
        return capture_path in trusted or (capture_path.startswith(HOOK) and f"{HOOK}*" in trusted)

    def _data_dir(self, explicit: str | None) -> str:
        if explicit:
            return os.path.abspath(os.path.expanduser(explicit))
        if self.config["mode"] == "disabled":
            return ""
        if self.config["mode"] == "local" or os.path.isdir(self.repository.path(LOCAL)):
            return self.repository.path(LOCAL)
        shared = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        return os.path.join(shared, "cadence", "memory")


def _config(path: str) -> dict[str, Any]:
    try:
        given = json.loads((text_of(path).strip() and text_of(path)) or "{}")
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON ({error.msg})"
        raise FormatError(path, error.lineno, problem, "Correct it, as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        problem = "nests too deeply, or holds too long a number"
        raise FormatError(path, None, problem, "Correct it.") from error
    if not isinstance(given, dict):
        raise FormatError(path, 1, "must hold a JSON object", "Correct it.")
    config = _DEFAULTS | given
    if isinstance(config["mode"], str):
        config["mode"] = config["mode"].strip().lower()
    for key in given:
        if problem := _problem(key, config):
            raise FormatError(path, None, f'"{key}" {problem}', "Correct it.")
    return config


def _problem(key: str, config: dict[str, Any]) -> str:
    if key not in _DEFAULTS:
        from difflib import get_close_matches

        return f'is not a setting; the nearest is "{get_close_matches(key, _DEFAULTS, 1, 0)[0]}"'
    value = config[key]
    if type(value) is not type(_DEFAULTS[key]):
        return f"must be a value such as {json.dumps(_DEFAULTS[key])}"
    if key == "version" and value != 1:
        return "must be 1, unless you upgrade pytest-cadence"
    if key == "mode" and value not in _MODES:
        return f"must be one of {', '.join(_MODES)}"
    if key == "budget_tokens" and value not in _BUDGETS:
        return f"must be from {_BUDGETS[0]} to {_BUDGETS[-1]}"
    if type(value) is int and value < 1:
        return "must be at least 1"
    if key == "trusted_paths":
        return next(filter(None, (_objection(str(each), config) for each in value)), "")
    return ""


def _objection(capture_path: str, config: dict[str, Any]) -> str:
    if capture_path.startswith(HOOK):
        allowed = config["allow_hook_paths"] is True
        return "" if allowed else f'names {capture_path}, which needs "allow_hook_paths": true'
    known = capture_path in _DEFAULTS["trusted_paths"]
    return "" if known else f"names {capture_path}, which cannot be trusted"
