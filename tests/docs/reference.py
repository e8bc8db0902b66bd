"""docs/reference.md, written from the code."""

import click

from cadence.mcp_server.catalog import TOOLS
from tests.docs import surface
from tests.docs.pages import ROOT

PATH = ROOT / "docs" / "reference.md"
REFRESH = "uv run python -m tests.docs.refresh"
_WIDTH = 96
_PAGE = """\
# Reference

Written from the code by `{refresh}`. A command's `--help` explains its options.

{scripts}

## pytest

```text
{pytest}
```

## Configuration

The defaults of [`.cadence/config.toml`](loop.md#configuration), and the other choices.

```toml
{config}
```

## MCP tools

[The server](mcp.md) requires the starred arguments.

```text
{tools}
```
"""


def page():
    return _PAGE.format(
        refresh=REFRESH,
        scripts="\n\n".join(_scripts()),
        pytest="\n".join(f"{usage:22}{text}" for usage, text in surface.pytest_options()),
        config="\n".join(_setting(*each) for each in surface.config_keys()),
        tools="\n".join(_tool(each) for each in TOOLS.values()),
    )


def _scripts():
    for parser in dict.fromkeys(surface.SCRIPTS.values()):
        names = [name for name, each in surface.SCRIPTS.items() if each is parser]
        entries = (
            _entry([*words, *_usage(command)], command.get_short_help_str(200))
            for words, command in surface.commands(parser)
            if not command.hidden and (_usage(command) or not isinstance(command, click.Group))
        )
        yield f"## {', '.join(names)}\n\n```text\n" + "\n".join(entries) + "\n```"


def _entry(parts, text):
    """A usage, wrapped between its parts, above what it does."""
    lines = [parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < _WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(f"  {part}")
    return "\n".join([*lines, f"      {text}"])


def _usage(command):
    context = click.Context(command)
    return [
        each.make_metavar(context) if isinstance(each, click.Argument) else _option(each)
        for each in command.params
        if not getattr(each, "hidden", False)
    ]


def _option(option):
    usage = "|".join([*option.opts, *option.secondary_opts])
    if not option.is_flag:
        choices = "|".join(getattr(option.type, "choices", ()))
        usage += f" {option.metavar or choices or option.type.name.split()[0].upper()}"
    return (usage if option.required else f"[{usage}]") + "..." * option.multiple


def _setting(key, default, choices):
    others = "|".join(each for each in choices if f'"{each}"' != default)
    return f"{key} = {default}" + (f"  # {others}" if others else "")


def _tool(tool):
    arguments = (name + "*" * (name in tool.needs) for name in tool.takes)
    return f"{tool.name}({', '.join(arguments)})"
