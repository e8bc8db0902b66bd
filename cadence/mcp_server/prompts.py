"""The prompts: the slash commands' own text, and the tool that stands for each command."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cadence.errors import UsageError
from cadence.formats.external import slash_commands


class _Prompt(NamedTuple):
    command: str
    tool: str
    arguments: tuple[str, ...] = ()


_PROMPTS = {
    "cadence_scout": _Prompt("scout", "cadence_recommend", ("topic",)),
    "cadence_next": _Prompt("next", "cadence_next"),
    "cadence_draft": _Prompt("draft", "cadence_draft_new", ("phase", "num")),
    "cadence_settle": _Prompt("settle", "cadence_settle"),
}


def listing() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": slash_commands.COMMANDS[prompt.command].description,
            "arguments": [{"name": each, "required": False} for each in prompt.arguments],
        }
        for name, prompt in _PROMPTS.items()
    ]


def text(name: str, arguments: Mapping[str, str]) -> str:
    if name not in _PROMPTS:
        raise UsageError(f"There is no prompt {name:.60}.", f"Take one of: {', '.join(_PROMPTS)}.")
    prompt = _PROMPTS[name]
    given = " ".join(arguments[each] for each in prompt.arguments if arguments.get(each))
    lead = f"Prefer Cadence's tools to its commands below, starting with {prompt.tool}."
    return f"{lead}\n\n{slash_commands.prompt(prompt.command, given)}"
