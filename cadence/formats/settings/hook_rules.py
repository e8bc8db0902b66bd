"""Hook rules, from `config.toml` or a DRAFT's front matter.

A mistake raises ValueError, whose text says what to write instead.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, cast

from cadence.errors import CadenceError, FormatError
from cadence.formats.text.diagnostics import nearest
from cadence.formats.text.globs import at_any_depth, spellings
from cadence.model.config import CheckSettings
from cadence.model.hooks import Checks, Rule

PERMISSION_EVENTS = ("PreToolUse", "PermissionRequest")
TOOL_EVENTS = (*PERMISSION_EVENTS, "PostToolUse", "PostToolUseFailure")
EVENTS = (
    *TOOL_EVENTS,
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop"),
    *("SubagentStart", "SubagentStop", "PreCompact", "Notification"),
)
_PLACES = {
    "allow_tool": PERMISSION_EVENTS,
    "ask_user": PERMISSION_EVENTS,
    "deny_tool": (*TOOL_EVENTS, "UserPromptSubmit", "Stop", "SubagentStop"),
    "additional_context": EVENTS,
    "suppress_output": EVENTS,
    "halt": EVENTS,
    "tool": TOOL_EVENTS,
    "path": TOOL_EVENTS,
    "command": TOOL_EVENTS,
    "prompt": ("UserPromptSubmit",),
}
_MATCHERS = ("tool", "path", "command", "prompt")
_OTHER_NOTATIONS = {
    "tool": r"[()^$]|\.\*",
    "path": r"\A\^|\$\Z|\\\.",
    "command": r"\A\^|\\[sb]|:\*\Z|\w\.\*",
}
DECISIONS = tuple(name for name in _PLACES if name not in _MATCHERS)
RESTRICTIONS = ("deny_tool", "ask_user", "halt")


def compiled_checks(settings: CheckSettings) -> Checks:
    checks = cast(Checks, asdict(settings))
    checks["lint_commands"] = {at_any_depth(k): v for k, v in settings.lint_commands.items()}
    checks["docs_map"] = {at_any_depth(k): v for k, v in settings.docs_map.items()}
    return checks


def check_rules(declared: object, source: str, path: str) -> None:
    """Refuse the file if one of its rules cannot be read."""
    try:
        parse_rules(declared, source, may_grant=source == "config.toml")
    except ValueError as error:
        raise FormatError(path, None, "has a rule that cannot be read", str(error)) from error


def parse_rules(declared: object, source: str, *, may_grant: bool) -> list[Rule]:
    rules = []
    for name, data in numbered(declared, source):
        try:
            rules.append(parse_rule(data, name, may_grant=may_grant))
        except ValueError as error:
            raise ValueError(f"In {name}: {error}") from error
    return rules


def numbered(declared: object, source: str) -> list[tuple[str, object]]:
    items = declared if isinstance(declared, list | tuple) else [declared] if declared else []
    return [(f"{source} rule {number}", data) for number, data in enumerate(items, 1)]


def parse_rule(data: object, name: str, *, may_grant: bool) -> Rule:
    if not isinstance(data, dict):
        raise ValueError("Write each rule as keys and values, with at least a `decision`.")
    keys = ("event", *_MATCHERS, "decision", "continue", "message")
    given = {_one_of(key, keys, "a key of a rule"): value for key, value in data.items()}
    event = _one_of(given.get("event", "PreToolUse"), EVENTS, "an event")
    decision = _decision(given)
    for used in (decision, *(key for key in _MATCHERS if key in given)):
        if event not in _PLACES[used]:
            raise ValueError(f"`{used}` applies only to {', '.join(_PLACES[used])}.")
    if decision == "allow_tool" and not may_grant:
        raise ValueError("A DRAFT cannot grant a permission. Move the rule to config.toml.")
    message = " ".join(_strings(given, "message"))
    if decision == "additional_context" and not message:
        raise ValueError("Add the `message` that the model should get.")
    _refuse_other_notations(given)
    return Rule(
        name=name,
        event=event,
        tool=[tool.strip() for each in _strings(given, "tool") for tool in each.split("|")],
        path=[_path(each) for each in _strings(given, "path")],
        command=[" ".join(each.split()) for each in _strings(given, "command")],
        prompt=_strings(given, "prompt"),
        decision=decision,
        message=message,
        mend="",
    )


def _decision(given: dict[str, Any]) -> str:
    """`continue: false`, which is how the hosts spell it, means `halt`."""
    goes_on = str(given.get("continue", True)).strip().lower()
    if goes_on not in ("true", "false"):
        raise ValueError("Write `continue` as true or false.")
    if goes_on == "true":
        return _one_of(given.get("decision", ""), DECISIONS, "a decision")
    # A halt denies the tool as well, so those two agree.
    decision = _one_of(given.get("decision", "halt"), DECISIONS, "a decision")
    if decision not in ("halt", "deny_tool"):
        raise ValueError(f"`continue: false` halts the work. Give `{decision}` a rule of its own.")
    return "halt"


def _path(typed: str) -> str:
    try:
        spellings(typed)
    except CadenceError as error:
        raise ValueError(f"{error.message} {error.next_step}") from error
    return at_any_depth(os.path.expanduser(typed))


def _refuse_other_notations(given: dict[str, Any]) -> None:
    """Read as globs, they would never match, and the rule would fail in silence."""
    for key, foreign in _OTHER_NOTATIONS.items():
        for typed in _strings(given, key):
            if re.search(foreign, typed):
                example = 'tool = "mcp__*", path = "*.lock" or command = "git push*"'
                raise ValueError(f"`{typed}` is not a glob. Write it like {example}.")


def is_harmless(data: object) -> bool:
    """Whether a rule that cannot be read is plainly no restriction."""
    if not isinstance(data, dict) or "continue" in data:
        return False
    return data.get("decision") in DECISIONS and data["decision"] not in RESTRICTIONS


def _strings(given: dict[str, Any], key: str) -> list[str]:
    if key not in given:
        return []
    values = given[key] if isinstance(given[key], list) else [given[key]]
    if not values or not all(isinstance(each, str) and each.strip() for each in values):
        raise ValueError(f"Write `{key}` as text, or as a list of texts.")
    return [each.strip() for each in values]


def _one_of(typed: object, choices: Iterable[str], what: str) -> str:
    known = {choice.lower(): choice for choice in choices}
    word = str(typed).strip().lower()
    if word in known:
        return known[word]
    near = nearest(word, known, 0.5)
    hint = f"Did you mean `{known[near]}`?" if near else f"Use {', '.join(known.values())}."
    raise ValueError(f"`{typed}` is not {what}. {hint}" if word else f"Name {what}. {hint}")
