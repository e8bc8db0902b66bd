"""Codex: hooks in `.codex/hooks.json`, and the commands as skills in `.agents/skills/`."""

from __future__ import annotations

from cadence.hook_policy.events import ALLOW, ASK, CONTEXT, DENY, HALT
from cadence.hook_policy.host import Host
from cadence_hosts._shim import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


class Codex(Host):
    """Where Codex keeps its hooks and skills, and which answers it acts on."""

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
        from cadence.formats.external.slash_commands import COMMANDS, MARKER, prompt

        files = {}
        for name, command in COMMANDS.items():
            head = f"---\nname: cadence-{name}\ndescription: {command.description}\n---"
            text = f"{head}\n\n{MARKER}\n\n{prompt(name, cadence=cadence)}\n"
            files[f".agents/skills/cadence-{name}/SKILL.md"] = text
        return files

    def installed_files(self) -> list[str]:
        return [self.settings, ".agents/skills/cadence-*"]

    def obstacles(self, root: Path, settings: Path) -> list[str]:
        from cadence_hosts.codex._trust import obstacles

        return list(obstacles(root, settings))


def main() -> None:
    run(Codex())
