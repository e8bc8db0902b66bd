"""Our entry in a project's `.mcp.json`. The rest of that file stays byte for byte."""

import os
import re
from pathlib import Path
from typing import Any

from cadence.errors import FormatError
from cadence.formats.text import jsonc
from cadence.workspace import files
from cadence.workspace.hosts import hook_settings
from cadence.workspace.project import Project, shown

NAME = "cadence"
SERVERS = "mcpServers"


def entry(command: str, *arguments: str, repo: Path | None = None) -> dict[str, Any]:
    place = ["--repo", str(repo)] if repo else []
    return {"command": command, "args": [*arguments, "mcp", "serve", *place]}


def path_of(project: Project) -> Path:
    return project.root / ".mcp.json"


def installed(project: Project) -> Any:
    """Our entry, or None."""
    return jsonc.loads(_read(path_of(project))).get(SERVERS, {}).get(NAME)


def install(project: Project) -> bool:
    """Add our entry. One that already starts the server is the user's to keep."""
    text = _read(path_of(project))
    settings = jsonc.loads(text)
    if SERVERS not in settings:
        text = jsonc.append(text, (), {NAME: entry("cadence")}, SERVERS)
    elif serves(old := settings[SERVERS].get(NAME)):
        return False
    else:
        if NAME in settings[SERVERS]:
            text = jsonc.remove(text, (SERVERS, NAME))
        kept = {"env": old["env"]} if isinstance(old, dict) and "env" in old else {}
        text = jsonc.append(text, (SERVERS,), entry("cadence") | kept, NAME)
    files.write_text(path_of(project), text)
    return True


def serves(found: Any) -> bool:
    if not isinstance(found, dict) or not isinstance(arguments := found.get("args"), list):
        return False
    is_ours = not hook_settings.starts_node(str(found.get("command", "node")))
    return is_ours and "mcp" in arguments and "serve" in arguments


def expanded(text: str) -> str:
    """With `${NAME}` and `${NAME:-default}` filled in, as Claude Code does."""
    return re.sub(
        r"\$\{(\w+)(?::-([^}]*))?\}", lambda found: os.environ.get(found[1], found[2] or ""), text
    )


def _read(path: Path) -> str:
    text = hook_settings.read_json(path, SERVERS) or "{}\n"
    if jsonc.has_comments(text):
        problem = "holds a comment, so Claude Code ignores all of it"
        raise FormatError(shown(path), None, problem, "Remove the comments, and try again.")
    return text
