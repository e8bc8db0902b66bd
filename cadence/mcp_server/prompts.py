"""The prompts: the slash commands' own text, and the tool that stands for each command."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cadence.errors import UsageError
from cadence.formats.external import slash_commands


class _Prompt(NamedTuple):
    """A slash command, the tool to start with, and each argument with its description."""

    command: str
    tool: str
    arguments: Mapping[str, str]


_PROMPTS = {
    "cadence_scout": _Prompt("scout", "cadence_recommend", {"topic": "What to explore."}),
    "cadence_next": _Prompt("next", "cadence_next", {}),
    "cadence_draft": _Prompt(
        "draft",
        "cadence_draft_new",
        {"phase": "The phase, such as 01-login.", "num": "Its number in the phase, such as 01."},
    ),
    "cadence_settle": _Prompt("settle", "cadence_settle", {}),
}


def listing() -> list[dict[str, Any]]:
    listed = []
    for name, prompt in _PROMPTS.items():
        arguments = [
            {"name": argument, "description": description, "required": False}
            for argument, description in prompt.arguments.items()
        ]
        description = slash_commands.COMMANDS[prompt.command].description
        listed.append({"name": name, "description": description, "arguments": arguments})
    return listed


def text(name: str, arguments: Mapping[str, str]) -> str:
    if name not in _PROMPTS:
        raise UsageError(f"There is no prompt {name:.60}.", f"Take one of: {', '.join(_PROMPTS)}.")
    prompt = _PROMPTS[name]
    for argument in arguments:
        if argument not in prompt.arguments:
            step = f"It takes: {', '.join(prompt.arguments)}." if prompt.arguments else "Omit it."
            raise UsageError(f"{name} has no argument `{argument:.60}`.", step)
    given = " ".join(arguments[key] for key in prompt.arguments if arguments.get(key))
    lead = f"Prefer Cadence's tools to its commands below, starting with {prompt.tool}."
    return f"{lead}\n\n{slash_commands.prompt(prompt.command, given)}"
