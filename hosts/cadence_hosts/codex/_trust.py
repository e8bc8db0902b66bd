"""Why Codex would skip our hooks, which it does in silence."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cadence.base.encoding import BOM
from cadence.engine.setup.hosts import is_ours
from cadence.errors import CadenceError
from cadence.formats.text import jsonc
from cadence.workspace.hosts import hook_settings
from cadence.workspace.repository import git
from cadence_hosts.codex._config import load_config, table


def obstacles(root: Path, settings: Path) -> Iterator[str]:
    top = Path(git.ask(root, "rev-parse", "--show-toplevel") or root).resolve()
    main = next(iter(git.worktrees(root)), top)
    # A submodule's first worktree is given as its folder in `.git`.
    main = main if (main / ".git").exists() else top
    if settings.is_relative_to(top):
        settings = main / settings.relative_to(top)
    try:
        if not hook_settings.installed(settings, is_ours):
            yield f"Codex takes a worktree's hooks from {settings}. Install them there too."
            return
        text, config = hook_settings.read(settings) or "", load_config()
        yield from _in_the_file(settings.name, text)
        yield from _in_the_config(config, [root, top, main])
        states = (table(config, "hooks", "state", key) for key in _keys(settings, text))
        if not all("trusted_hash" in state and state.get("enabled", True) for state in states):
            yield "Codex runs only hooks that you trust. Review them there with `/hooks`."
    except CadenceError as error:
        yield f"{error.message}. {error.next_step}"


def _in_the_file(name: str, text: str) -> Iterator[str]:
    if text.startswith(BOM):
        yield f"Codex ignores {name} because of its BOM. Save it without one."
    if unknown := sorted(jsonc.loads(text).keys() - {"hooks", "description"}):
        yield f'Codex ignores {name} because of its key "{unknown[0]:.60}". Remove that.'


def _in_the_config(config: dict[str, Any], folders: list[Path]) -> Iterator[str]:
    if table(config, "features").get("hooks") is False:
        yield "Codex has hooks turned off. Remove `hooks = false` from its config.toml."
    # Trust in a folder above the repository does not count.
    levels = (table(config, "projects", str(folder)).get("trust_level") for folder in folders)
    if next(filter(None, levels), None) != "trusted":
        yield "Codex runs hooks only in a trusted project. Start it here, and trust it."


def _keys(settings: Path, text: str) -> Iterator[str]:
    """The keys under which Codex notes its trust in our hooks. Each names a place in the file."""
    for event, entries in jsonc.loads(text)["hooks"].items():
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        for at, entry in enumerate(entries):
            if isinstance(entry, dict) and is_ours(entry):
                yield f"{settings}:{name}:{at}:0"
