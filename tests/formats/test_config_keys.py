import pytest

from cadence.errors import FormatError, UsageError
from cadence.formats.settings.config import new_config, parse_config, values_of, with_value
from cadence.model.config import Config, ReviewerSettings

PATH = "config.toml"


def test_a_table_is_read():
    config = parse_config('notify = "File"\n[reviewer]\nprovider = "claude"\ntimeout = 5', PATH)
    assert config == Config(notify="file", reviewer=ReviewerSettings("claude", timeout=5))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\n[reviewer]\nmodle = "m"', r"(?s):3: .*mean `reviewer.model`"),
        ('[reviewer]\nfloor = "passing"', "above the first"),
        ('provider = "claude"', "mean `reviewer.provider`"),
        ("reviewer.rounds = 0", "above 0"),
        ("reviewer.rounds = true", "whole number"),
        ("reviewer.timeout = nan", "above 0"),
        ('reviewer.base_url = "localhost"', "http"),
        ('reviewer = "claude"', r"Write `\[reviewer\]`"),
        ("sealed = [1]", "string in quotes"),
    ],
)
def test_a_wrong_key_is_named(text, said):
    with pytest.raises(FormatError, match=said):
        parse_config(text, PATH)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("floor", "Passing", "passing"),
        ("python", 'a "b"\nfloor = 1', 'a "b"\nfloor = 1'),
        ("sealed", "a, b", ("a", "b")),
        ("sealed", '["a,b"]', ("a,b",)),
        ("sealed", "", ()),
        ("reviewer.model", "4", "4"),
        ("reviewer.rounds", "4", 4),
    ],
)
@pytest.mark.parametrize("more", ["", '[reviewer]\nprovider = "x"\n', 'reviewer.provider = "x"'])
def test_setting_a_key_keeps_the_rest(key, typed, value, more):
    before = new_config("strict") + more
    after = with_value(before, PATH, key, typed)
    expected = values_of(parse_config(before, PATH)) | {key: value}
    assert values_of(parse_config(after, PATH)) == expected
    assert set(before.splitlines()) <= set(after.splitlines())


def test_setting_a_key_fixes_its_wrong_value_but_hides_no_other():
    assert with_value('floor = "x"', PATH, "floor", "proven") == 'floor = "proven"'
    with pytest.raises(FormatError, match="`floor` cannot be"):
        with_value('floor = "x"', PATH, "profile", "auto")


@pytest.mark.parametrize(
    ("key", "typed"), [("flor", "x"), ("floor", "x"), ("reviewer", "x"), ("floor.x", "1"), ("", "")]
)
def test_a_wrong_setting_is_a_usage_error(key, typed):
    with pytest.raises(UsageError):
        with_value("", PATH, key, typed)


@pytest.mark.parametrize("name", ["*.py", '"*.py"'])
@pytest.mark.parametrize("before", ["", '[checks]\nlint_commands = { "*.js" = "eslint" }\n'])
def test_a_name_of_the_users_may_hold_dots(name, before):
    key, old = f"checks.lint_commands.{name}", parse_config(before, PATH).checks.lint_commands
    config = parse_config(with_value(before, PATH, key, "ruff check"), PATH)
    assert config.checks.lint_commands == {**old, "*.py": "ruff check"}
    assert values_of(config, key) == {"checks.lint_commands.*.py": "ruff check"}


def test_a_setting_that_would_stop_later_commands_is_told_at_once(repo):
    repo.base({}).cadence("init")
    before = repo.read(".cadence/config.toml")
    for key, value, said in (
        ("hooks", "foo", "`decision`"),
        ("sealed", "evidence-flor", "mean evidence-floor"),
        ("PROFILE", "strict", "mean `profile`"),
        ("models.", "x", "no key"),
    ):
        result = repo.cadence("config", "set", key, value)
        assert (result.status, said in result.err) == (2, True), result.err
    assert repo.read(".cadence/config.toml") == before
    assert "No reviewer is called" in repo.cadence("config", "set", "reviewer.provider", "x").err
