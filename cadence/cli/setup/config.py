"""`cadence config`."""

import json

import click

from cadence.cli.common import answer, here, json_option, say
from cadence.engine.setup.settings import doubt, set_value
from cadence.engine.state.phases import open_phases
from cadence.formats.settings.config import values_of


def _lines(values: dict[str, object]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]


@click.group()
def config() -> None:
    """Read and change .cadence/config.toml."""


@config.command()
@click.argument("key", default="")
@json_option
def get(key: str, as_json: bool) -> int:
    """Print one key's value, or every key with its value."""
    values = values_of(here().config, key)
    lines = _lines(values)
    if key in values:
        lines = [values[key] if isinstance(values[key], str) else json.dumps(values[key])]
    return answer(as_json, {"values": values}, lines)


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Set a key. Give a list as `a,b`, and a key in a table as `reviewer.model`."""
    project = here()
    changed = set_value(project, key, value)
    say(_lines(values_of(changed, key)))
    if warning := doubt(here(), key):
        say([f"Warning: {warning}"], err=True)
    if key != "python" and any(phase.contract() for phase in open_phases(project)):
        say(["Approval froze the configuration. Next: cadence draft approve"], err=True)
