"""Changing the configuration."""

from cadence.engine.extensions import plugins
from cadence.engine.setup.init import missing_marker
from cadence.engine.setup.junit_command import NEEDLESS, is_needless
from cadence.engine.state.runners import ProjectRunners
from cadence.errors import UsageError
from cadence.formats.settings.config import parse_config, with_value
from cadence.formats.settings.hook_rules import parse_rules
from cadence.gates.runner import check_waivers
from cadence.model.config import Config
from cadence.model.review import ReviewerError
from cadence.workspace.files import with_line_ends_of, write_text
from cadence.workspace.project import Project, shown


def set_value(project: Project, key: str, typed: str) -> Config:
    path = project.home / "config.toml"
    with project.lock():
        changed = with_value(project.config_text(), shown(path), key, typed)
        config = parse_config(changed, shown(path))
        _check_usable(config, key)
        write_text(path, with_line_ends_of(path, changed))
    return config


def _check_usable(config: Config, key: str) -> None:
    """A value of the right type may still stop every later command."""
    if key == "sealed":
        check_waivers(plugins.gates(), (), config.sealed)
    elif key == "hooks":
        try:
            parse_rules(config.hooks, "config.toml", may_grant=True)
        except ValueError as error:
            raise UsageError("That rule cannot be read.", str(error)) from error


def doubt(project: Project, key: str) -> str:
    """Not an error: keys are set one at a time, and a reviewer's secret may be CI's alone."""
    config = project.config
    for path in missing_marker(project) if key == "pytest_args" else ():
        return f"{shown(path)} lacks the `ac` marker, which plain pytest needs. Run `cadence init`."
    if key == "junit.command" and is_needless(config.junit.command, ProjectRunners(project).node):
        return f"{NEEDLESS} Remove it from .cadence/config.toml."
    if key == "junit.command" and config.junit.command and config.floor == "proven":
        return "JUnit XML shows at best `passing`. Run `cadence config set floor passing`."
    try:
        if key.startswith("reviewer"):
            plugins.reviewer(config.reviewer)
    except ReviewerError as error:
        return f"{error.message} {error.next_step}"
    return ""
