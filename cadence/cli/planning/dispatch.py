"""`cadence dispatch plan` and `cadence agent-prompt`."""

from pathlib import Path

import click

from cadence.cli.common import answer, here, json_option
from cadence.engine.planning import dispatch as engine
from cadence.engine.planning.agent_prompt import agent_prompt as prompt_for
from cadence.views.planning.dispatch import plan_data, plan_lines


@click.group()
def dispatch() -> None:
    """Divide the open tasks among subagents."""


@dispatch.command()
@json_option
def plan(as_json: bool) -> int:
    """Order the open tasks in waves that can run side by side."""
    found = engine.plan(here())
    return answer(as_json, plan_data(found), plan_lines(found))


@click.command("agent-prompt")
@click.option("--goal", required=True, metavar="TEXT", help="What you want, in your own words.")
@json_option
def agent_prompt(goal: str, as_json: bool) -> int:
    """Print a prompt that has an agent write a DRAFT."""
    prompt = prompt_for(Path.cwd(), goal)
    data = {"goal": goal, "prompt": prompt}
    return answer(as_json, data, [prompt])
