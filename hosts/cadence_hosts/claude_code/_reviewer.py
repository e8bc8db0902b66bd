"""Claude Code as the reviewer."""

import json
from collections.abc import Callable
from pathlib import Path

from cadence.hookspecs import Prompt
from cadence.reviewers import service
from cadence.workspace.files import read_text
from cadence_hosts._reviewer import HostReviewer


class ClaudeReviewer(HostReviewer):
    """Asks `claude --print`, with no tools."""

    provider = "claude"

    def _review(self, prompt: Prompt, folder: Path, tick: Callable[[], None]) -> str:
        # Not --bare, which would also ignore a subscription's sign-in.
        flags = [
            *("--print", "--output-format", "json", "--no-session-persistence"),
            *("--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
            *("--settings", json.dumps({"disableAllHooks": True})),
            *("--system-prompt", prompt.instructions),
        ]
        status = self._run(flags, folder, tick)
        try:
            output = json.loads(read_text(folder / "out"))
            # With the user's `verbose` setting, every message is listed and the result is last.
            result = output[-1] if isinstance(output, list) else output
            reason, reply = result.get("stop_reason"), str(result["result"])
        except (ValueError, LookupError, AttributeError) as error:
            raise self._failed(folder) from error
        if reason == "refusal":
            raise service.declined(self.name)
        if status or result.get("is_error"):
            raise self._failed(folder, reply)
        if reason not in (None, "end_turn"):
            raise service.cut_short(self.name, reason)
        return reply

    def _environment(self) -> dict[str, str]:
        environment = super()._environment()
        # With this inherited, Claude Code takes itself for a nested session.
        environment.pop("CLAUDECODE", None)
        return environment
