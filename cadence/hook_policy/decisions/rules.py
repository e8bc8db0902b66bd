"""Which declared rules answer an event."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from cadence.formats.text.globs import matches_any
from cadence.hook_policy.events import (
    ALLOW,
    ASK,
    CONTEXT,
    DENY,
    EDIT_TOOLS,
    HALT,
    QUIET,
    SHELL_TOOLS,
    Answer,
    Event,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cadence.hook_policy.turn import Turn
    from cadence.model.hooks import Rule

    NamedFiles = Callable[[], list[str]]

_RESTRICTIONS = (DENY, ASK, HALT)
_RETRY = "Do it in a way that the rule allows, or ask the user to change the rule."


def answers(turn: Turn) -> list[tuple[Rule, Answer]]:
    """Each rule that applies, with what it says."""
    return _answers(turn.snapshot["rules"], turn.event, turn.named_files)


def against_editing(rules: list[Rule], path: str) -> list[Rule]:
    """The rules that name the file and deny editing it."""
    edit = Event("PreToolUse", "", tool="Edit", paths=(path,))
    said = _answers([rule for rule in rules if rule["path"]], edit, list)
    return [rule for rule, answer in said if answer.decision in (DENY, HALT)]


def _answers(rules: list[Rule], event: Event, named: NamedFiles) -> list[tuple[Rule, Answer]]:
    said = [(rule, _answer(rule, event, named)) for rule in rules if rule["event"] == event.name]
    return [(rule, answer) for rule, answer in said if answer]


def _answer(rule: Rule, event: Event, named: NamedFiles) -> Answer:
    name, decision, message = rule["name"], rule["decision"], rule["message"]
    try:
        if not _applies(rule, event, named):
            return Answer()
    except Exception as error:
        if decision not in _RESTRICTIONS:
            return Answer()
        return Answer(DENY, f"Cadence cannot evaluate {name}, so it denies this: {error}. {_RETRY}")
    if decision == CONTEXT:
        return Answer(context=message)
    if decision == QUIET:
        return Answer(quiet=True)
    if rule["mend"]:
        return Answer(DENY, f"Cadence cannot evaluate {name}, so it denies this. {message}")
    verb = {ALLOW: "allows this", ASK: "asks the user", DENY: "denies this", HALT: "halts the work"}
    retry = _RETRY if decision == DENY else ""
    return Answer(
        decision, " ".join(filter(None, [f"Cadence: {name} {verb[decision]}.", message, retry]))
    )


def _applies(rule: Rule, event: Event, named: NamedFiles) -> bool:
    if rule["mend"] and _fixes(rule["mend"], event):
        return False
    reads_by_shell = event.tool in SHELL_TOOLS and _restricts_reading(rule)
    if rule["tool"] and event.tool and not (reads_by_shell or _names(rule, event.tool)):
        return False
    if event.unreadable:
        raise ValueError(event.unreadable)
    # A grant must cover all that the call does; a restriction needs one part of it.
    enough = all if rule["decision"] == ALLOW else any
    paths = named() if reads_by_shell else event.paths
    if rule["path"] and not (paths and enough(_covers(rule, path) for path in paths)):
        return False
    if rule["prompt"]:
        return any(fnmatchcase(event.text.lower(), f"*{each.lower()}*") for each in rule["prompt"])
    if rule["command"]:
        return bool(event.command) and _runs(rule, event.command)
    return bool(event.tool or not rule["tool"])


def _restricts_reading(rule: Rule) -> bool:
    """Such a rule holds for `cat FILE` as it does for the Read tool, which Codex lacks."""
    if not rule["path"] or rule["decision"] not in _RESTRICTIONS:
        return False
    return not rule["tool"] or _names(rule, "Read") or _names(rule, "Bash")


def _fixes(file: str, event: Event) -> bool:
    """The way out of a rule that cannot be read is to read and edit its file."""
    if event.command:
        return file in event.command and not set(event.command) & set(";&|\n`$")
    return set(event.paths) == {file}


def _names(rule: Rule, tool: str) -> bool:
    # Hosts have several tools that edit, and several that run commands. A grant for one of those
    # that run commands is not for the others.
    kinds = (EDIT_TOOLS,) if rule["decision"] == ALLOW else (EDIT_TOOLS, SHELL_TOOLS)
    alike = [name.lower() for name in next((each for each in kinds if tool in each), (tool,))]
    patterns = map(str.lower, rule["tool"])
    return any(fnmatchcase(tool.lower(), p) if "*" in p else p in alike for p in patterns)


def _covers(rule: Rule, path: str) -> bool:
    # `**` must not grant the whole disk.
    if rule["decision"] == ALLOW and os.path.isabs(path):
        return matches_any(path.lstrip("/"), [each for each in rule["path"] if each[0] == "/"])
    return matches_any(path.lstrip("/"), rule["path"])


def _runs(rule: Rule, line: str) -> bool:
    from cadence.base.shell import commands

    def fits(words: list[str]) -> bool:
        text = " ".join(words)
        return any(fnmatchcase(text, p) or fnmatchcase(text, f"{p} *") for p in rule["command"])

    found = commands(line)
    if rule["decision"] == ALLOW:
        return bool(found) and all(fits(each.spellings[0]) and not each.redirects for each in found)
    return any(fits(words) for each in found for words in each.spellings)
