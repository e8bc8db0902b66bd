"""Changing the configuration."""

from cadence.formats.config import parse_config, with_value
from cadence.model.config import Config
from cadence.workspace.files import with_line_ends_of, write_text
from cadence.workspace.project import Project, shown


def set_value(project: Project, key: str, typed: str) -> Config:
    path = project.home / "config.toml"
    with project.lock():
        changed = with_value(project.config_text(), shown(path), key, typed)
        write_text(path, with_line_ends_of(path, changed))
    return parse_config(changed, shown(path))
