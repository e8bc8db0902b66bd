"""The manual's examples go through the parsers that a user's would meet."""

import ast
import fnmatch
import inspect
import re
import shlex
import tomllib

import click
import pytest
import yaml

from cadence import hookspecs
from cadence.cli.main import COMMANDS
from cadence.formats.plans.draft import parse_draft
from cadence.formats.settings.config import parse_config
from cadence.formats.settings.hook_rules import check_rules
from tests.docs import surface
from tests.docs.pages import PAGES, ROOT, fences, spans

PLACEHOLDER = re.compile(r"[A-Z]+|…")
INVOCATION = re.compile(rf"(?:^|uv run |\$\()((?:pytest|{'|'.join(surface.SCRIPTS)}) [^)|]*)")
OTHER_FLAGS = {"--retry", "--help", "--lf", "--hypothesis-seed"}


def examples(*languages):
    found = [(page, text) for page in PAGES for text in fences(page, *languages)]
    assert found
    return [pytest.param(text, id=page.name) for page, text in found]


def command_lines(page):
    """Each of ours, and whether it is whole. Prose may only mention a command."""
    for text in fences(page, "sh"):
        yield from ((line, True) for line in text.splitlines())
    for text in fences(page, "console"):
        yield from ((line, True) for line in re.findall(r"^\$ (.+)", text, re.MULTILINE))
    for span in spans(page):
        first, _, rest = span.partition(" ")
        line = f"cadence {span}" if first in COMMANDS and re.match(r"[-\w]", rest) else span
        yield re.sub(r"[\[\]…]", "", line), False


def parse(line, is_whole=True):
    """Whether the line runs one of our programs. It raises if that would refuse its arguments."""
    if not (found := INVOCATION.search(line)):
        return False
    program, *arguments = shlex.split(found[1], comments=True)
    if program == "pytest":
        if not is_whole:
            arguments.append("VALUE")  # Prose may name an option without its value.
        _, unknown = surface.pytest_parser().parse_known_and_unknown_args(arguments)
        if ours := [flag for flag in unknown if flag.startswith("--cadence")]:
            raise click.NoSuchOption(ours[0])
    else:
        _parse_click(surface.SCRIPTS[program], arguments, is_whole)
    return True


def _parse_click(command, arguments, is_whole):
    while isinstance(command, click.Group) and arguments and arguments[0][0] != "-":
        _, command, arguments = command.resolve_command(click.Context(command), arguments)
    if not (arguments or is_whole):
        return
    try:
        command.make_context("example", list(arguments))
    except (click.MissingParameter, click.BadOptionUsage):
        if is_whole:
            raise
    except click.BadParameter as error:
        stands_in = any(PLACEHOLDER.fullmatch(word) and word in str(error) for word in arguments)
        if not (stands_in or isinstance(error.param.type, click.Path)):
            raise


def test_every_command_line_parses():
    parsed, refused = 0, []
    for page in PAGES:
        for line, is_whole in command_lines(page):
            try:
                parsed += parse(line, is_whole)
            except click.UsageError as error:
                refused.append(f"{page.name}: `{line}`: {error.format_message()}")
    assert refused == []
    assert parsed > 100


@pytest.mark.parametrize(
    "line",
    [
        "cadence draft aprove",
        "cadence settle --forced",
        "cadence done",
        "cadence draft new --tier huge",
        "uv run cadence status now",
        'eval "$(cadence completion csh)"',
        "cadence-host-codex install --global",
        "pytest -q --cadence-all",
    ],
)
def test_a_wrong_command_line_would_be_noticed(line):
    with pytest.raises(click.UsageError):
        parse(line)


def test_every_flag_that_prose_names_exists():
    known = OTHER_FLAGS | set(re.findall(r" (--[\w-]+)", surface.listing()))
    named = {span.split()[0] for page in PAGES for span in spans(page) if re.match(r"--\w", span)}
    assert named
    assert [flag for flag in named if not fnmatch.filter(known, flag.partition("=")[0])] == []


@pytest.mark.parametrize("text", examples("toml"))
def test_toml_is_a_valid_configuration_or_from_the_sample_plugin(text):
    if "project" in tomllib.loads(text):
        assert text in (ROOT / "fixtures/no-debugger/pyproject.toml").read_text("utf-8")
    else:
        check_rules(parse_config(text, "example").hooks, "example", "example")


@pytest.mark.parametrize("text", examples("markdown"))
def test_a_draft_has_the_criteria_and_tasks_that_it_shows(text):
    draft = parse_draft(text, ".cadence/phases/01-example/01-01-DRAFT.md")
    ids = [entry.id for entry in (*draft.criteria, *draft.tasks)]
    assert ids == re.findall(r"^### (\S+):", text, re.MULTILINE)


@pytest.mark.parametrize("text", examples("python"))
def test_python_compiles_and_hooks_have_their_real_arguments(text):
    is_signature = text.count("\n") == 1 and text.startswith("def ")
    for node in ast.parse(f"{text.strip()}: ..." if is_signature else text).body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("cadence_"):
            real = inspect.signature(getattr(hookspecs, node.name)).parameters
            assert [argument.arg for argument in node.args.args] == list(real)
        elif isinstance(node, ast.ImportFrom) and node.module == hookspecs.__name__:
            assert {alias.name for alias in node.names} <= set(hookspecs.__all__)


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_workflow_step_gives_only_the_actions_inputs(text):
    inputs = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["inputs"]
    (step,) = yaml.safe_load(text)
    assert step["with"].keys() <= inputs.keys()
