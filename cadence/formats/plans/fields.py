"""The `- key: value` lines of criteria and tasks."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from cadence.formats.text.diagnostics import Remarks, nearest
from cadence.formats.text.markdown import BULLET, Line, is_bullet, is_rule, without_bullet

CRITERION_KEYS = ("kind", "run", "tests", "replaces", "source")
TASK_KEYS = ("files", "action", "verify", "done", "depends", "class", "stop")

SOURCE = re.compile(r"(?:`++ ?)?(?P<path>.{1,4096}?):(?P<line>[0-9]{1,9})(?: ?`+)?(?: \(.*\))?")
_ALIASES = {"depends on": "depends", "file": "files"}
_FIELD = re.compile(
    rf"\s*(?P<bullet>{BULLET}|-)?(?P<mark>[*_`]{{0,2}})(?P<key>[a-z]+(?: on)?)(?P<shut>(?P=mark))?"
    r"(?:\s*[:=\uff1a]|\s+[-\u2013\u2014](?=\s))(?P<value>.*)",
    re.IGNORECASE,
)
_STEP = re.compile(r"\s*[*_]*(?:Given|When|Then|And|But|GIVEN|WHEN|THEN|AND|BUT)(?![a-zA-Z])")
_TEST_FILE = r"\.py|\.(test|spec)\.[cm]?[jt]sx?\b"
# Without a bullet these could be a wrapped sentence, so the value must look the part.
_UNBULLETED = {
    "kind": r"\W*\w+\W*$",
    "run": r"`",
    "values": r"[`\"'\d]|none$",
    "tests": rf".*(::|{_TEST_FILE})",
    "replaces": rf".*(::|{_TEST_FILE}|/AC)",
}


@dataclass(frozen=True)
class Field:
    key: str
    line: int
    value: str
    """Wrapped lines are joined by line ends."""
    fenced: bool = False


def field_key(text: str) -> str | None:
    """The key of a bulleted `key: value` line."""
    found = _FIELD.match(text)
    return _key(found) if found and found["bullet"] else None


def split_fields(
    body: Sequence[Line], keys: Sequence[str], remarks: Remarks
) -> tuple[list[Field], list[Line]]:
    """The fields with one of these keys, and all other lines."""
    fields: list[Field] = []
    rest: list[Line] = []
    all_indented = next((line.role for line in body if line.text), "") == "indented"
    index = 0
    while index < len(body):
        line = body[index]
        index += 1
        found = None if line.role == "fenced" else _FIELD.match(line.text)
        if found and _is_field(found, keys) and (line.role == "text" or all_indented):
            field, index = _read_field(found, body, index, keys)
            fields.append(field)
            continue
        if found:
            _note_near_miss(found, line, keys, remarks)
        rest.append(line)
    return fields, rest


def _key(found: re.Match[str]) -> str:
    key = found["key"].lower()
    return _ALIASES.get(key, key)


def _value(found: re.Match[str]) -> str:
    value, mark = found["value"], found["mark"]
    if mark and not found["shut"]:
        value = value[len(mark) :] if value.startswith(mark) else value.removesuffix(mark)
    return value.strip()


def _is_field(found: re.Match[str], keys: Sequence[str]) -> bool:
    key = _key(found)
    if key == "source" and not SOURCE.fullmatch(_value(found)):
        return False  # Prose, which approval must freeze.
    is_marked = found["bullet"] or found["mark"].startswith("*")
    return key in keys and bool(is_marked or re.match(_UNBULLETED.get(key, ""), _value(found)))


def _note_near_miss(
    found: re.Match[str], line: Line, keys: Sequence[str], remarks: Remarks
) -> None:
    key = _key(found)
    if key == "source":
        return
    if key in keys:
        remarks.note(line.number, f"This is read as text; to set it, start with `- {key}:`.")
    elif found["bullet"] and (near := nearest(key, keys, 0.75)):
        remarks.note(line.number, f"`{key}:` is read as text. Did you mean `{near}:`?")


def _read_field(
    found: re.Match[str], body: Sequence[Line], index: int, keys: Sequence[str]
) -> tuple[Field, int]:
    first, key, values = body[index - 1], _key(found), [_value(found)]
    if not values[0] and (fenced := _fenced_value(body, index)):
        return Field(key, first.number, fenced[0], fenced=True), fenced[1]
    while (ahead := _next_filled(body, index)) < len(body):
        line = body[ahead]
        is_under = line.indent > first.indent
        if ahead > index and not (is_under and (key in TASK_KEYS or is_bullet(line.text))):
            break
        if not _continues(key, values[-1], line, is_under, keys):
            break
        is_list = key in ("tests", "replaces", "files")
        values.append(without_bullet(line.text) if is_list else line.text.strip())
        index = ahead + 1
    return Field(key, first.number, "\n".join(values).strip()), index


def _next_filled(body: Sequence[Line], index: int) -> int:
    while index < len(body) and not body[index].text:
        index += 1
    return index


def _continues(key: str, previous: str, line: Line, is_under: bool, keys: Sequence[str]) -> bool:
    found = None if line.role == "fenced" else _FIELD.match(line.text)
    if (found and _is_field(found, keys)) or is_rule(line.text):
        return False
    if key in TASK_KEYS:
        return is_under or not (is_bullet(line.text) or line.text.startswith("#"))
    # Whatever an option takes is missing from the frozen text, so it takes only what is its own.
    if line.role == "fenced" or _STEP.match(without_bullet(line.text)):
        return False
    if key == "run":
        is_unfinished = previous.endswith(("\\", "&&", "|")) or not previous
        is_quoted = previous.endswith("`")
        return (is_unfinished or (is_under and not is_quoted)) and not is_bullet(line.text)
    if key in ("tests", "replaces"):
        names_test = re.match(
            rf"`|\S*(::|{_TEST_FILE}|/AC)", without_bullet(line.text), re.IGNORECASE
        )
        is_unfinished = previous.endswith(",") or not previous
        return bool(names_test or is_unfinished) and (is_under or not is_bullet(line.text))
    return is_under and (not previous or (key == "values" and previous.endswith(",")))


def _fenced_value(body: Sequence[Line], index: int) -> tuple[str, int] | None:
    start = end = _next_filled(body, index)
    while end < len(body) and body[end].role == "fenced":
        end += 1
        if end > start + 1 and re.fullmatch(r"\s*(```+|~~~+)", body[end - 1].text):
            inside = "\n".join(line.text for line in body[start + 1 : end - 1])
            return textwrap.dedent(inside).strip(), end
    return None
