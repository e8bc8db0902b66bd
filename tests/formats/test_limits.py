"""Input past a stated limit, or of the wrong shape, is refused with its cause."""

import json

import pytest

from cadence.errors import FormatError
from cadence.formats.external import pytest_config
from cadence.formats.external.junit_results import parse_results
from cadence.formats.plans.boundaries import forbidden_paths
from cadence.formats.plans.draft import parse_draft
from cadence.formats.state.active import parse_state
from cadence.formats.text import jsonc
from cadence.formats.text.decoding import MAX_NESTING, json_value, toml_table

MANY = 100_000
DEEP, DIGITS = "[" * MANY + "]" * MANY, "9" * 5000
TOO_DEEP, TOO_LONG = "nests deeper than the limit of 64", "a number has too many digits"
JSON = {"deep": (f'{{"x": {DEEP}}}', TOO_DEEP), "digits": (f'{{"x": {DIGITS}}}', TOO_LONG)}
TOML = {
    "deep": (f"x = {DEEP}", TOO_DEEP),
    "dotted": ("a." * MANY + "a = 1", TOO_DEEP),
    "header": ("[" + "a." * MANY + "a]", TOO_DEEP),
    "digits": (f"x = {DIGITS}", TOO_LONG),
}
COMMANDS = {
    ".cadence/state.json": ("status",),
    ".cadence/config.toml": ("status",),
    ".claude/settings.json": ("init", "--host", "claude-code"),
    ".mcp.json": ("mcp", "install"),
    "pyproject.toml": ("init",),
}


@pytest.mark.parametrize("path", COMMANDS)
def test_a_command_names_the_limit_and_leaves_the_file(repo, path):
    repo.write({".cadence/config.toml": ""})
    for text, cause in (JSON if path.endswith(".json") else TOML).values():
        repo.write({path: text})
        result = repo.cadence(*COMMANDS[path])
        assert result.status == 1
        assert cause in result.err and path in result.err
        assert (repo.root / path).read_text() == text


@pytest.mark.parametrize(
    ("read", "nested"),
    [
        (json_value, lambda n: "[" * n + "]" * n),
        (toml_table, lambda n: "x = " + "[" * (n - 1) + "]" * (n - 1)),
        (toml_table, lambda n: ".".join("a" * n) + " = 1"),
        (
            lambda text: parse_results(text.encode(), "r.xml"),
            lambda n: "<testsuite>" * n + "<testcase/>" + "</testsuite>" * n,
        ),
    ],
)
def test_the_limit_is_exact(read, nested):
    assert read(nested(MAX_NESTING))
    with pytest.raises((ValueError, FormatError), match=TOO_DEEP):
        read(nested(MAX_NESTING + 1))


@pytest.mark.parametrize("opening", ["/* ", '\\"'])
def test_what_is_never_closed_is_refused_in_one_pass(opening):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads("{}" + opening * MANY)


@pytest.mark.parametrize("text", ["tool = 1", "tool.pytest = 1", "tool.pytest.ini_options = []"])
def test_pytests_section_must_be_a_table(text):
    assert pytest_config.split("pyproject.toml", text) == ({"unreadable": text}, {})
    with pytest.raises(ValueError, match="must be a table"):
        pytest_config.with_marker("pyproject.toml", text)


def test_a_version_that_is_no_number_is_named():
    with pytest.raises(FormatError, match="`schemaVersion` cannot be '1'"):
        parse_state('{"schemaVersion": "1"}', "state.json")


@pytest.mark.parametrize("sign", "*_`")
def test_a_long_run_of_one_sign_is_read_in_one_pass(sign):
    run = sign * MANY * 5
    assert forbidden_paths([f"DO NOT edit {run}!x\nDO NOT edit a/b"]) == ["a/b"]
    assert parse_draft(f"### AC-1: a\n- source: {run}x", "d.md").criteria[0].source is None


def test_a_range_that_is_repeated_is_spelled_out_once():
    text = "### AC-1: a\nThen b\n### T1: c\n- depends: " + "T2-T1000 " * MANY
    assert len(parse_draft(text, "d.md").tasks[0].depends) == 999
