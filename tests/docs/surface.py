"""All that a user's program may rely on, read from the code."""

import inspect
import json
import tomllib
from importlib import import_module

import click
from _pytest.config.argparsing import Parser
from cadence_hosts._cli import adapter
from cadence_hosts.claude_code._memory_cli import memory_hook

import cadence_pytest_plugin
from cadence import hookspecs
from cadence.cli.main import cadence
from cadence.formats.external.slash_commands import COMMANDS
from cadence.formats.settings.config import _kinds, values_of
from cadence.mcp_server import prompts
from cadence.mcp_server.catalog import TOOLS
from cadence.mcp_server.resources import RESOURCES
from cadence.memory import place
from cadence.model.config import Config
from cadence.sandbox.cores import CORES
from cadence.workspace.cache import NO_CACHE
from cadence.workspace.notify import WEBHOOK
from cadence_pytest_plugin.protocol.environment import MARKER
from tests.docs.pages import ROOT

PINNED = ROOT / "fixtures" / "public-surface.txt"
MODULES = ("cadence.hookspecs", "cadence.memory")
MEMORY_DEFAULTS = place._DEFAULTS
VARIABLES = (place.VARIABLE, CORES, NO_CACHE, WEBHOOK)
_PARSERS = {
    "cadence": cadence,
    "cadence-host-claude-code": adapter,
    "cadence-host-codex": adapter,
    "project-memory-claude-hook": memory_hook,
}
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SCRIPTS = {name: _PARSERS[name] for name in _PROJECT["scripts"]}


def commands(command, *words):
    """The command and all below it, each with the words that reach it."""
    yield words, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), *words, name)


def pytest_parser():
    parser = Parser(_ispytest=True)
    cadence_pytest_plugin.pytest_addoption(parser, None)
    return parser


def pytest_options():
    """Each option's usage, with its help."""
    for option in pytest_parser().getgroup("cadence").options:
        given = option.attrs()
        yield " ".join(filter(None, [*option.names(), given.get("metavar")])), given["help"]


def config_keys():
    """Each key with its default as TOML, and its choices if it has any."""
    kinds = _kinds(Config)
    for key, default in values_of(Config()).items():
        inner = getattr(kinds[key], "__args__", ())
        yield key, json.dumps(default), [choice for choice in inner if isinstance(choice, str)]


def listing():
    """Every public name, one on each line, in sorted order."""
    parts = (_command_lines(), _setting_lines(), _mcp_lines(), _python_lines())
    return "".join(f"{line}\n" for line in sorted({line for part in parts for line in part}))


def _command_lines():
    for script, parser in SCRIPTS.items():
        for words, command in commands(parser, script):
            name = f"command {' '.join(words)}"
            yield name
            arguments = [param for param in command.params if isinstance(param, click.Argument)]
            for number, argument in enumerate(arguments, 1):
                yield f"{name} ${number} {_takes(argument)}"
            for option in set(command.params) - set(arguments):
                for flag in (*option.opts, *option.secondary_opts):
                    yield f"{name} {flag} {_takes(option)}".rstrip()
    yield from (f"slash {name}" for name in COMMANDS)
    yield from (f"pytest {usage}" for usage, _ in pytest_options())
    yield f"pytest setting {cadence_pytest_plugin._EXAMPLES}"
    yield f"pytest marker {MARKER.partition(':')[0]}"


def _takes(parameter):
    if getattr(parameter, "is_flag", False):
        return ""
    value = "|".join(getattr(parameter.type, "choices", ())) or parameter.type.name
    many = "..." if parameter.multiple or parameter.nargs == -1 else ""
    required = " required" if parameter.required else ""
    return f"<{value}>{many}{required}"


def _setting_lines():
    for key, default, choices in config_keys():
        yield f"config {key} = {default} {'|'.join(choices)}".rstrip()
    for key, default in MEMORY_DEFAULTS.items():
        yield f"memory-config {key} = {json.dumps(default)}"
    yield from (f"variable {name}" for name in VARIABLES)
    yield from (f"extra {name}" for name in _PROJECT["optional-dependencies"])


def _mcp_lines():
    for name, tool in TOOLS.items():
        yield f"mcp tool {name}"
        for argument, schema in tool.takes.items():
            needed = " required" if argument in tool.needs else ""
            yield f"mcp tool {name} takes {argument} {_shape(schema)}{needed}"
        yield from (f"mcp tool {name} gives {key} {_shape(s)}" for key, s in tool.gives.items())
    for prompt in prompts.listing():
        arguments = ", ".join(argument["name"] for argument in prompt["arguments"])
        yield f"mcp prompt {prompt['name']}({arguments})"
    yield from (f"mcp resource {resource.uri}" for resource in RESOURCES)


def _shape(schema):
    return f"<{'|'.join(schema.get('enum', ())) or schema.get('type', 'any')}>"


def _python_lines():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from _described(f"python {module.__name__}.{name}", getattr(module, name))
    for name, value in vars(hookspecs).items():
        if hasattr(value, f"{hookspecs.PROJECT}_spec"):
            yield f"hook {name}{_signature(value)}"


def _described(name, value):
    yield name + _signature(value)
    if not inspect.isclass(value):
        return
    members = set(vars(value())) if _signature(value) == "()" else set()
    for owner in value.__mro__:
        if owner.__module__.startswith("cadence"):
            members |= {*vars(owner), *inspect.get_annotations(owner)}
    for member in members:
        if not member.startswith("_"):
            yield f"{name}.{member}{_signature(getattr(value, member, None))}"


def _signature(value):
    """Without annotations and default values, whose spelling varies with the interpreter."""
    function = value.__init__ if inspect.isclass(value) else value
    if not inspect.isfunction(function) or function.__module__ == "typing":
        return ""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self":
            default = parameter.empty if parameter.default is parameter.empty else ...
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")
