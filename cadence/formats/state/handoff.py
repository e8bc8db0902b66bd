"""`SESSION-<date>[-<label>].md`: facts in the front matter, and sections for people and agents."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cadence.base.text import visible
from cadence.errors import FormatError
from cadence.formats.text import versioned_json
from cadence.formats.text.front_matter import split_front_matter
from cadence.formats.text.markdown import Line, scan, split_lines, text_of
from cadence.formats.text.redaction import redacted_copy
from cadence.model.planning.handoff import Facts, Handoff

VERSION = 1
PREFILLED = "pre-filled"
_MARK = "FILL IN"
_HEADING = re.compile(r" {0,3}##\s+(.+)")
_MAX_DIGESTS_CHARACTERS = 50_000
_MARKUP = re.compile(
    # Markdown takes these as they are: an escaped sign, a code span, and backticks that open none.
    r"(?P<inert>\\[\\`]|(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)|`+)"
    r"|<|&(?=#?\w+;)|(?<=\])\("
)
_ENTITIES = {"<": "&lt;", "&": "&amp;", "(": "&#40;"}

_BODY = f"""\
# Handoff of {{date}}

## Summary

<!-- {_MARK}: where the work stands and what blocks it, in a few lines. -->

## State ({PREFILLED})

{{state}}

## Criteria and tasks ({PREFILLED})

{{work}}

## Work landed

<!-- {_MARK}: what this session changed, and why. -->

## Gotchas

<!-- {_MARK}: dead ends and surprises that the code does not show. -->

## Next action

<!-- {_MARK}: the one thing to do first, and how to tell that it worked. -->
"""


class HandoffVerdict(NamedTuple):
    verdict: str
    reason: str


def standings(report: Mapping[str, Any]) -> dict[str, HandoffVerdict]:
    """How each criterion of a report's JSON stands, in a handoff's few words."""
    return {each["id"]: _standing(each["verdict"], each["checks"]) for each in report["criteria"]}


def _standing(verdict: str, checks: Mapping[str, Any]) -> HandoffVerdict:
    if verdict == "passing" and checks["passed"]["result"] == "not-run":
        return HandoffVerdict("not-run", checks["passed"].get("reason", ""))
    for result in ("no", "unknown"):
        for name, check in checks.items():
            if check["result"] == result:
                return HandoffVerdict(verdict, f"{name} is {result}: {check.get('reason', '')}")
    skipped = [name for name, check in checks.items() if check["result"] == "not-run"]
    return HandoffVerdict(verdict, f"not checked: {', '.join(skipped)}" if skipped else "")


def file_name(at: str, label: str) -> str:
    words = re.findall(r"[^\W_]+", label.lower()[:60])
    return "-".join(["SESSION", at[:10], *words]) + ".md"


def dump_handoff(
    at: str, label: str, facts: Facts, state: Sequence[str], work: Sequence[str]
) -> str:
    label, state, work = redacted_copy((label, list(state), list(work)))
    fits = len(json.dumps(facts.uncommitted)) <= _MAX_DIGESTS_CHARACTERS
    front = {
        "cadence_handoff": VERSION,
        "generated_at": at,
        "label": label,
        "loop_position": facts.position,
        "active_phase": facts.phase,
        "active_draft": facts.draft,
        "tier": facts.tier,
        "git_branch": facts.branch,
        "git_dirty": facts.dirty,
        "git_head": facts.head,
        "git_ahead": facts.ahead,
        "git_behind": facts.behind,
        "context_packet": None,
        "tasks": facts.tasks,
        "verdicts": facts.verdicts,
        "uncommitted": facts.uncommitted if fits else None,
    }
    settings = "".join(f"{key}: {_value(value)}".rstrip() + "\n" for key, value in front.items())
    body = _BODY.format(date=at[:10], state=_bullets(state), work=_bullets(work))
    return f"---\n{settings}---\n\n{body}"


def _value(value: object) -> str:
    if value is None or (isinstance(value, str) and re.fullmatch(r"(\w([\w./:+-]*\w)?)?", value)):
        return value or ""
    # JSON is YAML too. YAML takes these few characters only as escapes, and a viewer that
    # knows no front matter would take `<` for HTML and `](` for a link.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[<\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]|(?<=])[(]",
        lambda found: f"\\u{ord(found[0]):04x}",
        text,
    )


def _bullets(items: Sequence[str]) -> str:
    """Notes and commit subjects stay text: they start no section, comment, element or link."""
    lines = (visible(" ".join(item.split())) for item in items)
    return "\n".join(f"- {_MARKUP.sub(_as_text, line)}" for line in lines)


def _as_text(found: re.Match[str]) -> str:
    # A comment stays shut even in a code span, for readers that know no spans.
    return found["inert"].replace("<!--", "<\\!--") if found["inert"] else _ENTITIES[found[0]]


def parse_handoff(text: str, path: str) -> Handoff:
    front, lines = split_front_matter(split_lines(text, path), path)
    values = {key.lower(): value for key, value in front.values.items()}
    if "cadence_handoff" not in values:
        raise FormatError(path, 1, "has no `cadence_handoff` front matter", "Restore it from git.")
    if values["cadence_handoff"] != str(VERSION):
        problem = f"is not of format version {VERSION}"
        raise FormatError(
            path, front.lines.get("cadence_handoff"), problem, "Upgrade pytest-cadence."
        )
    try:
        at, facts = versioned_json.parse_time(values["generated_at"]), _facts(values)
    except (KeyError, TypeError, ValueError) as error:
        problem = f"has damaged front matter ({error})"
        raise FormatError(path, 1, problem, "Fix it, or restore it from git.") from error
    sections, marked = _sections(lines, path)
    unfilled = tuple(name for name in marked if not sections[name])
    return Handoff(at, str(values.get("label", "")), facts, text, sections, unfilled)


def _facts(values: Mapping[str, Any]) -> Facts:
    def text(key: str) -> str:
        return str(values.get(key, ""))

    def table(key: str) -> dict[str, str]:
        return {name: str(value) for name, value in dict(values.get(key) or {}).items()}

    return Facts(
        position=text("loop_position").upper(),
        phase=text("active_phase"),
        draft=text("active_draft"),
        tier=text("tier"),
        branch=text("git_branch"),
        head=text("git_head"),
        dirty={"true": True, "false": False}.get(text("git_dirty").lower()),
        ahead=int(text("git_ahead")) if text("git_ahead").isdecimal() else None,
        behind=int(text("git_behind")) if text("git_behind").isdecimal() else None,
        tasks=table("tasks"),
        verdicts=table("verdicts"),
        uncommitted=table("uncommitted") if values.get("uncommitted", "") != "" else None,
    )


def _sections(source: list[str], path: str) -> tuple[dict[str, str], list[str]]:
    """Each section's text without comments, and the names of those that hold the mark."""
    bodies: dict[str, list[Line]] = {}
    marked: dict[str, None] = {}
    name = ""
    for line in scan(source, path).lines:
        if line.role == "text" and (heading := _HEADING.fullmatch(line.text)):
            name = heading[1]
            bodies.setdefault(name, [])
        elif name:
            bodies[name].append(line)
            if _MARK in source[line.number - 1].upper() and not line.text:
                marked[name] = None
    return {name: text_of(lines) for name, lines in bodies.items()}, list(marked)
