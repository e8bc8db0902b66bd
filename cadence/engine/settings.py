"""Changing the configuration."""

from cadence.formats.config import new_config, parse_config, with_value
from cadence.model.config import Config
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Project, shown


def set_value(project: Project, key: str, typed: str) -> Config:
    path = project.home / "config.toml"
    with project.lock():
        text = read_text(path) if path.exists() else new_config("auto")
        changed = with_value(text, shown(path), key, typed)
        uses_crlf = path.exists() and b"\r\n" in path.read_bytes()
        write_text(path, changed.replace("\n", "\r\n") if uses_crlf else changed)
    return parse_config(changed, shown(path))
