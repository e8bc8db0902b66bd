"""The reviewer that is the host's own program, `claude` or `codex`, with the user's sign-in.

It runs in an empty folder with hooks off, so that a review cannot start another.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cadence.errors import CadenceError
from cadence.hookspecs import hookimpl
from cadence.model.config import ReviewerSettings
from cadence.model.review import Prompt, Reviewer, ReviewerError
from cadence.reviewers import service
from cadence.reviewers.findings import one_line
from cadence.workspace import processes
from cadence.workspace.files import read_text
from cadence.workspace.repository import git
from cadence_hosts.codex._config import load_config, table

INSIDE_REVIEW = "CADENCE_REVIEWING"
"""Set for the host. An administrator's hooks cannot be turned off, so ours look for this."""

_HOSTS = ("claude", "codex")
_CODEX_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "apps", "plugins", "multi_agent", "view_image"),
    *("image_generation", "goals", "sleep_tool", "tool_suggest", "browser_use", "computer_use"),
)


@hookimpl(trylast=True)
def cadence_reviewer(settings: ReviewerSettings) -> Reviewer | None:
    if settings.provider not in (*_HOSTS, "host-cli"):
        return None
    if os.environ.get(INSIDE_REVIEW):
        raise ReviewerError("A review cannot start another.", f"Unset {INSIDE_REVIEW}.")
    wanted = _HOSTS if settings.provider == "host-cli" else (settings.provider,)
    for host in wanted:
        if program := shutil.which(host):
            return HostReviewer(settings, host, os.path.abspath(program))
    raise ReviewerError(
        f"The reviewer needs {' or '.join(wanted)} on PATH.",
        "Install it and sign in, or choose another `reviewer.provider`.",
    )


def _codex_servers_off() -> str:
    """Ignoring the user's whole configuration would send their code to another model provider."""
    try:
        names = table(load_config(), "mcp_servers")
    except CadenceError as error:
        raise ReviewerError(error.message, error.next_step) from error
    return "{" + ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in names) + "}"


@dataclass(frozen=True)
class HostReviewer:
    settings: ReviewerSettings
    host: str
    program: str

    @property
    def name(self) -> str:
        return f"{self.host}/{self.settings.model or 'default'}"

    def ask(self, prompt: Prompt, tick: Callable[[], None]) -> str:
        # Claude Code attaches the file after an @, even with no tools. The JSON value is the same.
        data = prompt.data.replace("@", "\\u0040")
        with processes.temporary_folder() as folder:
            (folder / "question").write_text(data, encoding="utf-8")
            ask = self._ask_claude if self.host == "claude" else self._ask_codex
            return ask(prompt, folder, tick)

    def _ask_claude(self, prompt: Prompt, folder: Path, tick: Callable[[], None]) -> str:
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

    def _ask_codex(self, prompt: Prompt, folder: Path, tick: Callable[[], None]) -> str:
        (folder / "schema.json").write_text(json.dumps(prompt.schema))
        # No flag removes `apply_patch`; the sandbox denies it. `--disable` is not used, because
        # it fails on a feature that this version lacks.
        options = [
            *(f"features.{feature}=false" for feature in _CODEX_FEATURES),
            *('web_search="disabled"', 'approval_policy="never"', "notify=[]"),
            f"mcp_servers={_codex_servers_off()}",
            f"developer_instructions={json.dumps(prompt.instructions)}",
        ]
        flags = [
            *("exec", "--ephemeral", "--skip-git-repo-check"),
            *("--sandbox", "read-only", "--color", "never"),
            *("--output-schema", "schema.json", "--output-last-message", "reply"),
            *(word for option in options for word in ("--config", option)),
        ]
        if self._run(flags, folder, tick) or not (folder / "reply").exists():
            raise self._failed(folder)
        return read_text(folder / "reply")

    def _run(self, flags: list[str], folder: Path, tick: Callable[[], None]) -> int:
        model = [f"--model={self.settings.model}"] if self.settings.model else []
        env = git.environment() | {INSIDE_REVIEW: "1"}
        # With this inherited, Claude Code takes itself for a nested session.
        env.pop("CLAUDECODE", None)
        with (
            (folder / "question").open("rb") as question,
            (folder / "out").open("wb") as out,
            (folder / "errors").open("wb") as errors,
        ):
            try:
                process = subprocess.Popen(
                    [self.program, *flags, *model],
                    cwd=folder,
                    env=env,
                    stdin=question,
                    stdout=out,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                raise self._failed(folder, str(error)) from error
        with process, processes.owning_group(process.pid):
            status = processes.wait(process, self.settings.timeout, tick)
        if status is None:
            raise service.timed_out(self.name, self.settings)
        return status

    def _failed(self, folder: Path, said: str = "") -> ReviewerError:
        said = said or processes.tail(folder / "errors", 1) or processes.tail(folder / "out", 1)
        return ReviewerError(
            f"{self.name} gave no review: {one_line(said) or '(no output)'}",
            f"Run `{self.host}` to check that it is signed in, up to date and within its limits.",
        )
