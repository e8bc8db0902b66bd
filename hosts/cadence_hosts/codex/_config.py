"""The user's configuration of Codex, which we only read."""

import os
from pathlib import Path
from typing import Any

from cadence.errors import FormatError
from cadence.formats.text.decoding import toml_table
from cadence.workspace.files import read_text


def load_config() -> dict[str, Any]:
    """All of `config.toml`, or nothing if there is no such file."""
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        return toml_table(read_text(path)) if path.exists() else {}
    except ValueError as error:
        raise FormatError(path, None, f"is not valid TOML ({error})", "Correct it.") from error


def table(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The table at those keys. It is empty if something else is there."""
    for key in keys:
        found = config.get(key)
        config = found if isinstance(found, dict) else {}
    return config
