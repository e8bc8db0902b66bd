"""Codex: hooks in `.codex/hooks.json`, and the commands as skills in `.agents/skills/`."""

from __future__ import annotations

import os

from cadence.ambient.events import ALLOW, ASK, CONTEXT, DENY, HALT
from cadence.ambient.host import Host
from cadence_hosts._shim import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any


class Codex(Host):
    def __init__(self) -> None:
        super().__init__()
        self.name = "codex"
        self.settings = ".codex/hooks.json"
        self.shim = "cadence-host-codex"
        self.capabilities = {
            **dict.fromkeys(("hooks", "blockingHooks", "skills", "subagents", "streaming"), True),
            "slashCommands": False,
        }
        # Any other answer counts as a failed hook, and the tool then runs.
        self.decisions = {
            "PreToolUse": (DENY, CONTEXT),
            "PermissionRequest": (ALLOW, ASK, DENY),
            "PostToolUse": (DENY, CONTEXT),
            "UserPromptSubmit": (DENY, CONTEXT, HALT),
            "SessionStart": (CONTEXT, HALT),
            "Stop": (DENY, HALT),
            "SubagentStart": (CONTEXT,),
            "SubagentStop": (DENY,),
            "PreCompact": (HALT,),
            "SessionEnd": (),
        }
        self.memory_events = ("PostCompact",)

    def command_files(self, cadence: str) -> dict[str, str]:
        from cadence.formats.commands import COMMANDS, MARKER, prompt

        return {
            f".agents/skills/cadence-{name}/SKILL.md": (
                f"---\nname: cadence-{name}\ndescription: {command.description}\n---\n\n"
                f"{MARKER}\n\n{prompt(name, cadence=cadence)}\n"
            )
            for name, command in COMMANDS.items()
        }

    def obstacles(self, root: Path, settings: Path) -> list[str]:
        config, found = _user_config(), []
        if settings.read_bytes().startswith("\ufeff".encode()):
            found.append(f"Codex ignores {settings.name} because of its BOM. Save it without one.")
        projects = config.get("projects", {})
        folders = (projects.get(str(folder), {}) for folder in (root, *root.parents))
        if not any(each.get("trust_level") == "trusted" for each in folders):
            found.append("Codex runs hooks only in a trusted project. Start it here, and trust it.")
        reviewed = config.get("hooks", {}).get("state", {})
        if not any(key.startswith(f"{settings}:") for key in reviewed):
            found.append("Codex runs only hooks that you trust. Review them there with `/hooks`.")
        return found


def _user_config() -> dict[str, Any]:
    import tomllib
    from pathlib import Path

    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def main() -> None:
    run(Codex())
