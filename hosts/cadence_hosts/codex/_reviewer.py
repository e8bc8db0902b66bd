"""Codex as the reviewer."""

import json
from collections.abc import Callable
from pathlib import Path

from cadence.errors import CadenceError
from cadence.hookspecs import Prompt, ReviewerError
from cadence.workspace.files import read_text
from cadence_hosts._reviewer import HostReviewer
from cadence_hosts.codex._config import load_config, table

_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "apps", "plugins", "multi_agent", "view_image"),
    *("image_generation", "goals", "sleep_tool", "tool_suggest", "browser_use", "computer_use"),
)


class CodexReviewer(HostReviewer):
    """Asks `codex exec`, in its read-only sandbox."""

    provider = "codex"

    def _review(self, prompt: Prompt, folder: Path, tick: Callable[[], None]) -> str:
        (folder / "schema.json").write_text(json.dumps(prompt.schema))
        # No flag removes `apply_patch`; the sandbox denies it. `--disable` is not used, because
        # it fails on a feature that this version lacks.
        options = [
            *(f"features.{feature}=false" for feature in _FEATURES),
            *('web_search="disabled"', 'approval_policy="never"', "notify=[]"),
            f"mcp_servers={_servers_turned_off()}",
            f"developer_instructions={json.dumps(prompt.instructions)}",
        ]
        flags = [
            *("exec", "--ephemeral", "--skip-git-repo-check"),
            *("--sandbox", "read-only", "--color", "never"),
            *("--output-schema", "schema.json", "--output-last-message", "reply"),
        ]
        for option in options:
            flags += ["--config", option]
        if self._run(flags, folder, tick) or not (folder / "reply").exists():
            raise self._failed(folder)
        return read_text(folder / "reply")


def _servers_turned_off() -> str:
    """A TOML table that turns off each of the user's MCP servers.

    Ignoring their whole configuration instead would send their code to another model provider.
    """
    try:
        names = table(load_config(), "mcp_servers")
    except CadenceError as error:
        raise ReviewerError(error.message, error.next_step) from error
    return "{" + ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in names) + "}"
