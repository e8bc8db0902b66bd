"""Changing the configuration."""

from cadence.formats.config import new_config, parse_config, with_value
from cadence.model.config import Config
from cadence.workspace.files import read_text, with_line_ends_of, write_text
from cadence.workspace.project import Project, shown


def set_value(project: Project, key: str, typed: str) -> Config:
    path = project.home / "config.toml"
    with project.lock():
        text = read_text(path) if path.exists() else new_config("auto")
        changed = with_value(text, shown(path), key, typed)
        write_text(path, with_line_ends_of(path, changed))
    return parse_config(changed, shown(path))
