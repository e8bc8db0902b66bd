"""The entries of `project-memory-claude-hook` in Claude Code's settings.

They are here, and not with that host's adapter, because `cadence.memory` offers them as public
names, and its commands read the `--data-dir` that they were installed with.
"""

import os
import shlex
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cadence.errors import CadenceError, UsageError
from cadence.formats.text import jsonc
from cadence.memory.hook import EVENTS
from cadence.memory.place import PROJECT_VARIABLE
from cadence.memory.repository import Repository
from cadence.workspace.hosts import hook_command, hook_settings
from cadence.workspace.hosts.hook_settings import Entry

StrPath = str | os.PathLike[str]

PROGRAM = "project-memory-claude-hook"
# A shell comment: it survives the host rewriting its settings, which may drop unknown keys.
MARKER = "# managed-by: project-memory"
_MATCHERS = {
    "PreToolUse": "Bash",
    "PostToolUse": "Bash|Edit|Write|MultiEdit|NotebookEdit",
    "PostToolUseFailure": "Bash",
}


def settings_file(target: str = "local", folder: str = ".") -> Path:
    if target == "global":
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    return Path(Repository(folder).root, ".claude", "settings.local.json")


def print_settings(command: str = "", data_dir: StrPath | None = None) -> dict[str, Any]:
    """The settings that `install_settings` would add."""
    line = f"{_program(command)}{_data_dir_option(data_dir)} {MARKER}"
    hooks = {event: [hook_settings.entry(line, _MATCHERS.get(event, ""))] for event in EVENTS}
    return {"hooks": hooks}


def install_settings(
    path: StrPath | None = None, command: str = "", data_dir: StrPath | None = None
) -> bool:
    """Give each event exactly one hook of ours. Says whether the file changed."""
    return _set(Path(path or settings_file()), print_settings(command, data_dir)["hooks"])


def uninstall_settings(path: StrPath | None = None) -> bool:
    """Says whether the file changed."""
    return _set(Path(path or settings_file()), {})


def validate_settings(path: StrPath | None = None) -> list[str]:
    """What is wrong with the file; nothing if each event has exactly one hook of ours."""
    file = Path(path or settings_file())
    text = hook_settings.read(file)
    if text is None:
        return [f"{file} does not exist."]
    events = [place[1] for place, hook in _hooks(text) if _is_managed(hook)]
    counts = {event: events.count(event) for event in EVENTS}
    problems = [f"{event} has {n} managed hooks, not 1." for event, n in counts.items() if n != 1]
    if jsonc.has_comments(text):
        problems.append(f"Claude Code ignores {file.name} while it holds comments.")
    return problems


def _data_dir_option(data_dir: StrPath | None) -> str:
    if not data_dir:
        return ""
    folder = os.fspath(data_dir)
    # Hooks run in whichever folder the agent is in. They expand a leading variable themselves.
    if not folder.startswith("$"):
        folder = str(Path(folder).expanduser().absolute())
    return f" --data-dir {shlex.quote(folder)}"


def installed_data_dir(folder: str) -> str:
    """The `--data-dir` that the hooks here were installed with, so that commands use it too."""
    for path in (settings_file("local", folder), settings_file("global")):
        with suppress(CadenceError, ValueError, IndexError):
            for _, hook in _hooks(hook_settings.read(path) or "{}"):
                words = shlex.split(hook["command"]) if _is_managed(hook) else []
                if "--data-dir" in words:
                    return words[words.index("--data-dir") + 1]
    return ""


def _program(command: str) -> str:
    if not command:
        # These settings are one machine's, and the host's PATH may lack our environment.
        found = shutil.which(PROGRAM, path=sysconfig.get_path("scripts"))
        return shlex.quote(Path(found).as_posix()) if found else PROGRAM
    with suppress(ValueError):
        if shlex.split(command, comments=True) == shlex.split(command) != []:
            if hook_command.depends_on_folder(command):
                return hook_command.from_variable(command.strip(), PROJECT_VARIABLE)
            return command.strip()
    raise UsageError(f"`{command}` is not a command.", "Name a program, and close every quote.")


def _set(path: Path, wanted: dict[str, list[Entry]]) -> bool:
    text = hook_settings.read(path)
    # An entry to which the user added a hook is theirs now, so only our hook leaves it.
    for place, hook in reversed(list(_hooks(text or "{}"))):
        if (
            text
            and _is_managed(hook)
            and not _is_ours(jsonc.loads(text)["hooks"][place[1]][place[2]])
        ):
            text = jsonc.remove(text, place)
    return hook_settings.save(path, hook_settings.merged(text, wanted, _is_ours))


def _hooks(text: str) -> Iterator[tuple[jsonc.Place, Any]]:
    for event, entries in jsonc.loads(text).get("hooks", {}).items():
        for at, entry in enumerate(entries):
            for index, hook in enumerate(_hooks_of(entry)):
                yield ("hooks", event, at, "hooks", index), hook


def _hooks_of(entry: object) -> list[Any]:
    hooks = entry.get("hooks") if isinstance(entry, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_managed(hook: object) -> bool:
    return isinstance(hook, dict) and str(hook.get("command")).endswith(MARKER)


def _is_ours(entry: Entry) -> bool:
    hooks = _hooks_of(entry)
    return bool(hooks) and all(map(_is_managed, hooks))
