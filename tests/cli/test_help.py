"""Everything that a user can type is shown and explained, for the reference is made from it."""

import re

import click
import pytest

from cadence.cli.main import COMMANDS
from cadence.mcp_server import prompts
from cadence.mcp_server.catalog import TOOLS
from tests.docs import surface


@pytest.mark.parametrize("script", surface.SCRIPTS)
def test_no_command_or_option_is_hidden_or_lacks_help(script):
    is_explained = {}
    for words, command in surface.commands(surface.SCRIPTS[script], script):
        name = " ".join(words)
        is_explained[name] = command.help and not command.hidden
        for parameter in command.params:
            if isinstance(parameter, click.Option):
                is_explained[f"{name} {parameter.opts[0]}"] = (
                    parameter.help and not parameter.hidden
                )
    assert len(is_explained) > 10
    assert [name for name in is_explained if not is_explained[name]] == []


def test_help_leads_with_the_everyday_commands_and_cuts_no_summary(repo):
    text = repo.cadence("--help").out
    assert re.findall(r"^(\w.*):$", text, re.MULTILINE)[:2] == ["Options", "Everyday commands"]
    listed = re.findall(r"^  ([a-z][a-z-]+)  +[A-Z]", text, re.MULTILINE)
    assert (listed[0], sorted(listed)) == ("verify", sorted(COMMANDS))
    assert "..." not in text.partition("Everyday commands")[2]


def test_every_pytest_option_has_help():
    helps = dict(surface.pytest_options())
    assert "--cadence" in helps
    assert [usage for usage, text in helps.items() if text in ("", None, "==SUPPRESS==")] == []


def test_every_mcp_argument_has_a_description():
    arguments = {}
    for tool in TOOLS.values():
        for name, schema in tool.takes.items():
            arguments[tool.name, name] = schema
    for prompt in prompts.listing():
        for argument in prompt["arguments"]:
            arguments[f"prompt {prompt['name']}", argument["name"]] = argument
    assert {("cadence_settle", "waive"), ("prompt cadence_scout", "topic")} <= arguments.keys()
    assert [key for key, schema in arguments.items() if not schema.get("description")] == []


def test_an_unknown_option_is_a_usage_error(repo):
    result = repo.cadence("settle", "--force")
    assert result.status == 2
    assert "No such option" in result.err
