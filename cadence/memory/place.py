"""Where a project's memory is kept, and its settings in `.claude/project-memory.json`."""

from __future__ import annotations

import json
import os

from cadence.errors import FormatError, UsageError
from cadence.memory.repository import Repository, digest, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONFIG = ".claude/project-memory.json"
LOCAL = ".memory/project-memory"
VARIABLE = "CADENCE_MEMORY_DIR"
PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"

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
    "retention_days": 90,
    "trusted_paths": [OBSERVED, ENGINE, ADDED],
    "allow_hook_paths": False,
    "enable_claude_hook_capture_paths": False,  # project-memory-runtime's name for the same.
}
_MODES = ("shared", "local", "disabled")
_MOST_BYTES = 100_000
_MOST_DAYS = 1_000_000


class Place:
    """A folder's repository, its memory settings, and the folder of its store."""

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
            return os.path.abspath(self._expanded(explicit))
        if self.config["mode"] == "disabled":
            return ""
        if self.config["mode"] == "local" or os.path.isdir(self.repository.path(LOCAL)):
            return self.repository.path(LOCAL)
        shared = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        return os.path.join(shared, "cadence", "memory")

    def _expanded(self, folder: str) -> str:
        """The folder, with a leading `~` or `$VARIABLE` replaced. Any other `$` is a letter."""
        if not folder.startswith("$"):
            return os.path.expanduser(folder)
        first, slash, rest = folder.partition("/")
        name = first.removeprefix("$").strip("{}")
        # The host sets this one for hooks alone, and commands must find the same store.
        default = self.repository.root if name == PROJECT_VARIABLE else ""
        if not (value := os.environ.get(name) or default):
            problem = f"The store's folder begins with {first}, which is not set."
            raise UsageError(problem, "Set it, or give --data-dir another folder.")
        return value + slash + rest


def _config(path: str) -> dict[str, Any]:
    if os.path.isfile(path) and os.path.getsize(path) > _MOST_BYTES:
        raise FormatError(path, None, f"is over the limit of {_MOST_BYTES:,} bytes", "Shorten it.")
    # `formats.decoding` would cost each hook half a Python start.
    try:
        given = json.loads(text_of(path).rstrip() or "{}")
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise FormatError(path, None, problem, "Check its permissions.") from error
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
            raise FormatError(path, None, f'"{key[:60]}" {problem}', "Correct it.")
    return config


def _problem(key: str, config: dict[str, Any]) -> str:
    if key not in _DEFAULTS:
        from cadence.formats.text.diagnostics import nearest

        return f'is not a setting; the nearest is "{nearest(key, _DEFAULTS)}"'
    value = config[key]
    if type(value) is not type(_DEFAULTS[key]):
        return f"must be a value such as {json.dumps(_DEFAULTS[key])}"
    if key == "version" and value != 1:
        return "must be 1, unless you upgrade pytest-cadence"
    if key == "mode" and value not in _MODES:
        return f"must be one of {', '.join(_MODES)}"
    if key == "retention_days" and not 1 <= value <= _MOST_DAYS:
        return f"must be at least 1, and at most {_MOST_DAYS:,}"
    if key == "trusted_paths":
        return next(filter(None, (_objection(name, config) for name in value)), "")
    return ""


def _objection(capture_path: object, config: dict[str, Any]) -> str:
    if not isinstance(capture_path, str):
        return "must be a list of texts"
    if capture_path.startswith(HOOK):
        allowed = True in (config["allow_hook_paths"], config["enable_claude_hook_capture_paths"])
        return "" if allowed else f'names {capture_path}, which needs "allow_hook_paths": true'
    known = capture_path in _DEFAULTS["trusted_paths"]
    return "" if known else f"names {capture_path}, which cannot be trusted"
