"""Claude Code: hooks in `.claude/settings.json`, and slash commands in `.claude/commands/`."""

from __future__ import annotations

from cadence.hook_policy.events import ALLOW, ASK, CONTEXT, DENY, HALT, QUIET
from cadence.hook_policy.host import Host
from cadence_hosts._shim import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_EDITS = "Edit|Write|MultiEdit|NotebookEdit"


class ClaudeCode(Host):
    """Where Claude Code keeps its hooks and commands, and which answers it acts on."""

    def __init__(self) -> None:
        super().__init__()
        self.name = "claude-code"
        self.settings = ".claude/settings.json"
        self.shim = "cadence-host-claude-code"
        self.project_variable = "CLAUDE_PROJECT_DIR"
        self.capabilities = dict.fromkeys(
            ("hooks", "blockingHooks", "slashCommands", "skills", "subagents", "streaming"), True
        )
        # A rule may name any tool, and must hold without a new install.
        self.matchers = {
            "PreToolUse": (_EDITS, "Bash", f"^(?!({_EDITS}|Bash)$).*"),
            "PostToolUse": (_EDITS, "Skill", "Bash", f"^(?!({_EDITS}|Skill|Bash)$).*"),
        }
        self.decisions = {
            "PreToolUse": (ALLOW, ASK, DENY, CONTEXT, QUIET, HALT),
            "PermissionRequest": (ALLOW, ASK, DENY, QUIET, HALT),
            "PostToolUse": (DENY, CONTEXT, QUIET, HALT),
            "PostToolUseFailure": (DENY, CONTEXT, QUIET),
            "UserPromptSubmit": (DENY, CONTEXT, QUIET, HALT),
            "SessionStart": (CONTEXT, QUIET),
            "Stop": (DENY, CONTEXT, QUIET, HALT),
            "SubagentStart": (CONTEXT, QUIET),
            "SubagentStop": (DENY, CONTEXT, QUIET),
            "PreCompact": (QUIET,),
            "SessionEnd": (),
            "Notification": (),
        }
        self.memory_events = ("PostCompact", "StopFailure", "Setup")

    def command_files(self, cadence: str) -> dict[str, str]:
        from cadence.formats.external.slash_commands import COMMANDS

        return {f".claude/commands/cadence-{name}.md": _command(name, cadence) for name in COMMANDS}

    def installed_files(self) -> list[str]:
        return [".claude/settings*.json", ".claude/commands/cadence-*"]

    def obstacles(self, root: Path, settings: Path) -> list[str]:
        from cadence.errors import CadenceError
        from cadence.formats.text import jsonc
        from cadence.workspace.hosts import hook_settings

        # The first that has the key decides.
        for name in (".claude/settings.local.json", self.settings):
            try:
                is_off = jsonc.loads(hook_settings.read(root / name) or "{}").get("disableAllHooks")
            except CadenceError:
                continue
            if is_off is not None:
                return [f'{name} turns hooks off. Remove "disableAllHooks".'] if is_off else []
        return []


def _command(name: str, cadence: str) -> str:
    """The text of one slash command's file.

    The host pastes `$ARGUMENTS` unquoted, so they travel in a quoted here-document.
    The block runs without our hooks, so only the user may invoke the command.
    """
    from cadence.formats.external.slash_commands import (
        COMMANDS,
        END_OF_ARGUMENTS,
        MARKER,
        afterword,
    )

    command = COMMANDS[name]
    hint = f'argument-hint: "{command.hint}"\n' if command.hint else ""
    tools = ", ".join(dict.fromkeys(["Bash(cadence:*)", "Read", f"Bash({cadence}:*)"]))
    return f"""\
---
description: {command.description}
{hint}allowed-tools: {tools}
disable-model-invocation: true
---

{MARKER}

```!
{cadence} slash {name} <<'CADENCE_ARGUMENTS'
$ARGUMENTS
{END_OF_ARGUMENTS}
CADENCE_ARGUMENTS
```

{afterword(name)}
"""


def main() -> None:
    run(ClaudeCode())
