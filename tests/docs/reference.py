"""docs/reference.md, written from the code."""

import json
from dataclasses import dataclass

import click
import yaml

from cadence.mcp_server.catalog import TOOLS
from cadence.model.config import Config
from tests.docs import meanings, surface
from tests.docs.pages import ROOT

PATH = ROOT / "docs" / "reference.md"
REFRESH = "uv run python -m tests.docs.refresh"
_HOW_TO_EXPLAIN = "Give it a help text, a docstring, or an entry in tests/docs/meanings.py."
_PAGE = """\
# Reference

This page is written from the code by `{refresh}`, so do not edit it.

- Commands: [cadence](#cadence), \
[the hosts' installers](#cadence-host-claude-code-cadence-host-codex), \
[memory's installer](#project-memory-claude-hook) and [pytest](#pytest)
- Settings: [config.toml](#configuration), [project memory](#project-memorys-settings), \
[environment variables](#environment-variables) and [the GitHub action](#the-github-action)
- [MCP tools](#mcp-tools)

Each command's positional arguments are listed first, in the order in which you give them.

{scripts}

## pytest

[The plugin](pytest.md) adds these options to pytest.

{pytest}

With `cadence_examples = true` in pytest's settings, every run collects [the DRAFTs' examples]\
(examples.md).

## Configuration

These are the keys of `.cadence/config.toml`. [Configuration](configuration.md) says how to change \
them.

{config}

## Project memory's settings

These are the keys of `.claude/project-memory.json`, which configures [project memory](memory.md).

{memory}

## Environment variables

{variables}

## The GitHub action

These are the inputs of [the action](ci.md#the-action).

{action}

## MCP tools

These are the tools of [the MCP server](mcp.md).

{tools}
"""


@dataclass(frozen=True)
class Item:
    """An option, an argument or a key, with its explanation."""

    name: str
    meaning: str | None
    notes: tuple[str, ...] = ()
    """Sentences about its choices and its default."""


def page():
    return _PAGE.format(
        refresh=REFRESH,
        scripts="\n\n".join(_script_sections()),
        pytest=bullets(Item(usage, text) for usage, text in surface.pytest_options()),
        config=bullets(_config_items()),
        memory=bullets(_memory_items()),
        variables=bullets(Item(name, meanings.VARIABLES.get(name)) for name in surface.VARIABLES),
        action=bullets(_action_items()),
        tools="\n\n".join(map(_tool_section, TOOLS.values())),
    )


def bullets(items):
    """A Markdown list. It raises ValueError for an item that nothing explains."""
    lines = []
    for item in items:
        if not item.meaning:
            raise ValueError(f"`{item.name}` has no explanation. {_HOW_TO_EXPLAIN}")
        lines.append(" ".join([f"- `{item.name}`:", _sentence(item.meaning), *item.notes]))
    return "\n".join(lines)


def _sentence(text):
    """The text on one line, with a capital letter and a full stop, which pytest's help lacks."""
    line = " ".join(text.split())
    if not line.endswith((".", "?", "]")):
        line = f"{line[0].upper()}{line[1:]}."
    return line


def _one_of(choices):
    *others, last = (f"`{choice}`" for choice in choices)
    return f"One of {', '.join(others)} or {last}."


def _script_sections():
    for parser in dict.fromkeys(surface.SCRIPTS.values()):
        names = [name for name in surface.SCRIPTS if surface.SCRIPTS[name] is parser]
        yield f"## {', '.join(names)}"
        for words, command in surface.commands(parser):
            if command is parser:
                yield from _command_paragraphs(words, command)
            elif not isinstance(command, click.Group):
                yield f"### {names[0]} {' '.join(words)}"
                yield from _command_paragraphs(words, command)


def _command_paragraphs(words, command):
    yield _sentence(command.help)
    if command.params:
        yield bullets(_parameter_item(words, parameter) for parameter in command.params)


def _parameter_item(words, parameter):
    notes = []
    choices = getattr(parameter.type, "choices", ())
    if len(choices) > 1:
        notes.append(_one_of(choices))
    # A flag's default is False, and that of most other options is a marker for "not given".
    if type(parameter.default) in (str, int, float) and parameter.default != "":
        notes.append(f"Default: `{parameter.default}`.")
    if isinstance(parameter, click.Argument):
        if not parameter.required:
            notes.append("Optional.")
    elif parameter.required:
        notes.append("Required.")
    if parameter.multiple and "Repeat" not in parameter.help:
        notes.append("You can repeat it.")
    usage = _usage(parameter)
    if isinstance(parameter, click.Argument):
        return Item(usage, meanings.argument_meaning(words, usage.rstrip(".")), tuple(notes))
    return Item(usage, parameter.help, tuple(notes))


def _usage(parameter):
    """How the parameter is typed, such as `PHASE`, `--json` or `--base REF`."""
    if isinstance(parameter, click.Argument):
        name = (parameter.metavar or parameter.name.upper()).strip("[]")
        return f"{name}..." if parameter.nargs == -1 and "..." not in name else name
    spellings = " / ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return spellings
    return f"{spellings} {parameter.metavar or parameter.type.name.split()[0].upper()}"


def _config_items():
    explained = meanings.config_meanings(Config)
    for key, default, choices in surface.config_keys():
        notes = [_one_of(choices)] if choices else []
        yield Item(key, explained[key], (*notes, f"Default: `{default}`."))


def _memory_items():
    for key, default in surface.MEMORY_DEFAULTS.items():
        yield Item(key, meanings.MEMORY_SETTINGS.get(key), (f"Default: `{json.dumps(default)}`.",))


def _action_items():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["inputs"]
    for name, given in inputs.items():
        notes = (f"Default: `{given['default']}`.",) if given["default"] else ()
        yield Item(name, given.get("description"), notes)


def _tool_section(tool):
    items = []
    for name, schema in tool.takes.items():
        notes = [_one_of(schema["enum"])] if "enum" in schema else []
        if name in tool.needs:
            notes.append("Required.")
        items.append(Item(f"{name}: {schema['type']}", schema.get("description"), tuple(notes)))
    paragraphs = [f"### {tool.name}", _sentence(tool.description)]
    if items:
        paragraphs.append(bullets(items))
    return "\n\n".join(paragraphs)
