"""Whatever a parser is given, it reads it or refuses it with one of our errors."""

import json
import random
import re
from contextlib import suppress
from fnmatch import fnmatch

import pytest

from cadence.errors import CadenceError
from cadence.formats.external import agent_notes, pytest_config
from cadence.formats.external.junit_results import parse_results
from cadence.formats.imports.origin import parse_origin
from cadence.formats.legacy.typescript_config import migrate_config
from cadence.formats.plans.boundaries import forbidden_paths
from cadence.formats.plans.spec import approved_text, parse_spec
from cadence.formats.results.shard import parse_shard
from cadence.formats.results.summary import parse_summary
from cadence.formats.results.summary_claims import parse_claims
from cadence.formats.results.summary_view import parse_account
from cadence.formats.results.summary_weak_spots import leads_in
from cadence.formats.settings import hook_rules
from cadence.formats.settings.config import parse_config, values_of, with_value
from cadence.formats.state import ledgers
from cadence.formats.state.active import parse_state
from cadence.formats.state.contract import parse_contract
from cadence.formats.state.gate_log import parse_gate_log
from cadence.formats.state.handoff import parse_handoff
from cadence.formats.state.progress import parse_progress
from cadence.formats.state.refusal import parse_refusal
from cadence.formats.state.review import parse_reviews
from cadence.formats.state.trust import parse_grants
from cadence.formats.text import globs, jsonc
from cadence.hook_policy.payload import read_event
from cadence.memory.runs.commands import calls_in
from cadence.planning.ledger import FILES
from cadence.reviewers.findings import parse_findings
from cadence_pytest_plugin.protocol.environment import MARKER
from tests.formats.sampling import SAMPLES

ROUNDS = 150
VALUES = (None, True, -1, 1e999, "", "é\n\"'\\\0\x7f😀", [], [[]], [None], {}, {"a": {}})
PIECES = (*"\n\n\t \"'`[]{}<>&#:=,.-*/\\\0é1", "---", "/*", "//", "\n  ", "\n## ", "\n[a]\n")


def ledger(kind, keys):
    return lambda text, path: ledgers.parse_rows(text, path, kind, *keys)


PARSERS = {
    "config.json": [lambda text, path: parse_config(migrate_config(text, path).text, path)],
    "state.json": [parse_state],
    "mcp-trust.json": [parse_grants],
    "*-CONTRACT.json": [parse_contract],
    "*-PROGRESS.json": [parse_progress],
    "*-GATES.json": [parse_gate_log],
    "*-REVIEW.json": [parse_reviews],
    "*-IMPORT.json": [parse_origin],
    "*-SUMMARY.json": [parse_summary, parse_account, parse_claims, leads_in],
    "shard-*.json": [parse_shard],
    "last-refusal.json": [parse_refusal],
    "config.toml": [parse_config, lambda text, path: with_value(text, path, "checks.stop", "off")],
    "*-SPEC.md": [parse_spec, approved_text],
    "SESSION-*.md": [parse_handoff],
    **{name: [ledger(*row)] for name, row in FILES.items()},
}


@pytest.fixture
def dice():
    return random.Random(1)


def mistyped(text, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randint(0, len(text))
        text = text[:at] + dice.choice(PIECES) + text[at + dice.choice((0, 0, 1, 9)) :]
    return text


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def reshaped(text, dice):
    """Still JSON, with one value gone or of another type."""
    data = json.loads(text)
    home, key = dice.choice(list(places(data)))
    home[key] = dice.choice(VALUES)
    if dice.random() < 0.1:
        del home[key]
    return json.dumps(data)


def answered(parse, *arguments):
    """What was read, or None for a refusal that gives the next step."""
    try:
        return parse(*arguments)
    except CadenceError as error:
        assert error.next_step
        return None


@pytest.mark.parametrize("pattern", PARSERS)
def test_a_damaged_file_is_read_or_refused(pattern, dice):
    samples = [path for path in sorted(SAMPLES.rglob("*")) if fnmatch(path.name, pattern)]
    damage = reshaped if pattern.endswith(".json") else mistyped
    answers = []
    for path in dice.choices(samples, k=ROUNDS):
        text = damage(path.read_text("utf-8"), dice)
        answers += [answered(parse, text, path.name) for parse in PARSERS[pattern]]
    assert any(answers)


def test_a_setting_reads_back_as_it_was_typed(dice):
    text = "# Mine.\n"
    for _ in range(ROUNDS):
        typed = mistyped("bin/python", dice)
        text = with_value(text, "config.toml", "python", typed)
        assert values_of(parse_config(text, "config.toml"), "python") == {"python": typed}
    assert text.startswith("# Mine.\n")


@pytest.mark.parametrize(
    ("name", "clean"),
    [
        ("pytest.ini", "[pytest]\ntestpaths = t\nmarkers =\n    slow: x\n"),
        ("setup.cfg", "[metadata]\nname = a\n\n[tool:pytest]\naddopts = -x\n"),
        ("pytest.toml", '[pytest]\nmarkers = ["slow: x"]\n'),
        ("pyproject.toml", '[project]\nname = "a"\n[tool.pytest.ini_options]\nmarkers = ["s"]\n'),
    ],
)
def test_our_marker_changes_no_other_setting(name, clean, dice):
    for _ in range(ROUNDS):
        text = mistyped(clean, dice)
        settings, rest = pytest_config.split(name, text)
        if "unreadable" in (settings or {}):
            with pytest.raises(ValueError):
                pytest_config.with_marker(name, text)
            continue
        marked = pytest_config.with_marker(name, text)
        assert MARKER in marked and pytest_config.with_marker(name, marked) == marked
        assert pytest_config.split(name, marked) == (settings or {}, rest), text


def test_a_failure_in_damaged_junit_never_becomes_a_pass(dice):
    case = '<testcase name="a"><failure message="no">expected</failure></testcase>'
    clean = f'<testsuites><testsuite name="s">{case}</testsuite></testsuites>'
    assert [result.outcome for result in parse_results(clean.encode(), "r.xml")] == ["failed"]
    for _ in range(ROUNDS):
        text = mistyped(clean, dice)
        results = answered(parse_results, text.encode(errors="replace"), "r.xml") or []
        assert [each.outcome for each in results] in ([], ["failed"])


def test_json_without_comments_reads_as_json(dice):
    for _ in range(ROUNDS):
        value = {mistyped("a", dice): [mistyped("http://b/*c*/", dice)]}
        assert jsonc.loads(f'/* " */{json.dumps(value)} // "') == value
        with suppress(json.JSONDecodeError):
            jsonc.loads(mistyped(json.dumps(value), dice))


def test_a_glob_agrees_with_its_regex(dice):
    meanings = {"a": "a/", "*": "[^/]*/", "a*": "a[^/]*/", "?": "[^/]/", "{a,b}": "[ab]/"}
    meanings["**"] = "([^/]+/)*(?=.)"
    for _ in range(ROUNDS * 5):
        parts = dice.choices(list(meanings), k=dice.randint(1, 4))
        path = "/".join(dice.choices(("a", "b", "ab"), k=dice.randint(1, 4)))
        expected = re.match("".join(map(meanings.get, parts)), f"{path}/")
        assert globs.matches(path, "/".join(parts)) == bool(expected)


def test_a_boundary_names_only_what_its_text_holds(dice):
    clean = "DO NOT edit `legacy/`, a.py or src/*.py."
    named = [path.removeprefix("**/") for path in forbidden_paths([clean])]
    assert named == ["legacy/", "a.py", "src/*.py"]
    for _ in range(ROUNDS):
        text = mistyped(clean, dice)
        assert all(each.removeprefix("**/") in text for each in forbidden_paths([text]))


def test_our_block_hides_none_of_the_users_words(dice):
    block = "<!-- cadence:managed:start -->\nOurs.\n<!-- cadence:managed:end -->"
    for _ in range(ROUNDS):
        text = mistyped("# Notes\n<!-- cadence:managed:start -->\nMine.\n", dice)
        assert agent_notes.own_words(f"{text}\n{block}\n") == text.split()


def test_a_hook_rule_is_read_or_refused(dice):
    rule = {"event": "PreToolUse", "tool": ["Edit"], "path": "*.lock", "decision": "deny_tool"}
    assert hook_rules.parse_rules([rule], "config.toml", may_grant=True)
    for _ in range(ROUNDS):
        declared = json.loads(reshaped(json.dumps([rule]), dice))
        answered(hook_rules.check_rules, declared, "config.toml", "config.toml")


def test_a_hosts_payload_always_gives_its_event(dice):
    given = {"file_path": "a.py", "command": "ls", "edits": [{"new_string": "a"}]}
    clean = json.dumps({"cwd": ".", "tool_name": "Edit", "tool_input": given, "tool_response": {}})
    for _ in range(ROUNDS):
        for damage in (reshaped, mistyped):
            assert read_event(damage(clean, dice).encode(), "PreToolUse").name == "PreToolUse"


def test_a_reviewers_reply_is_read_or_refused(dice):
    finding = {"severity": "high", "message": "No.", "path": "a.py", "line": 1, "criterion": "AC-1"}
    clean = json.dumps({"findings": [finding]})
    assert parse_findings(clean, ["a.py"], ["AC-1"])
    for _ in range(ROUNDS):
        for damage in (reshaped, mistyped):
            answered(parse_findings, damage(clean, dice), ["a.py"], ["AC-1"])


def test_a_command_line_gives_no_more_runs_than_it_names(dice, tmp_path):
    clean = "cd a && X=1 uv run pytest -k 'b c' t.py::d 2>&1 | tail -3; mypy ."
    (tmp_path / "a").mkdir()
    assert len(calls_in(clean, str(tmp_path))) == 2
    for _ in range(ROUNDS):
        line = mistyped(clean, dice)
        assert len(calls_in(line, str(tmp_path))) <= 2
