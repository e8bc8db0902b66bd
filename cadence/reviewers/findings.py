"""A model's reply, checked. A reply that is not a list of findings is no review."""

import json
import re
from collections.abc import Collection
from typing import Any, get_args

from cadence.base.redact import redacted_sparingly
from cadence.model.review import Finding, ReviewerError, Severity

_MAX_MESSAGE = 2000
_FIELDS = {
    "severity": {"type": "string", "enum": list(get_args(Severity))},
    "message": {"type": "string"},
    "path": {"type": "string"},
    "line": {"type": "integer"},
    "criterion": {"type": "string"},
}
_FENCED = re.compile(r"```\w*(.*)```", re.DOTALL)
_STARTS_WITH_JSON = re.compile(r'\s*(?:```\w*\s*)?\{\s*"')


def _exactly(properties: dict[str, Any]) -> dict[str, Any]:
    required = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **required}


SCHEMA = _exactly({"findings": {"type": "array", "items": _exactly(_FIELDS)}})


def one_line(text: str, limit: int = 300) -> str:
    """Someone else's words, safe to print: no secrets, line breaks or terminal escapes."""
    text = redacted_sparingly(text)
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= limit else line[:limit] + "…"


def parse_findings(reply: str, paths: Collection[str], criteria: Collection[str]) -> list[Finding]:
    try:
        items = json.loads(_unwrapped(reply))["findings"]
        if not isinstance(items, list):
            raise TypeError(items)
        return [_finding(item, paths, criteria) for item in items]
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ReviewerError(
            f"The reviewer's reply is not a list of findings: {one_line(reply) or '(empty)'}",
            "Try again, or choose a model that can follow a JSON schema.",
        ) from error


def _unwrapped(reply: str) -> str:
    """Local reasoning models put their thoughts first, and many models fence their JSON.

    The thoughts may lack their `<think>`, which some chat templates put in the prompt.
    """
    if not _STARTS_WITH_JSON.match(reply):  # In a finding's message, the tag ends nothing.
        reply = reply.split("</think>", 1)[-1]
    fenced = _FENCED.fullmatch(reply.strip())
    return fenced[1] if fenced else reply


def _finding(item: Any, paths: Collection[str], criteria: Collection[str]) -> Finding:
    """A place that is not in the work is dropped; the objection itself stands."""
    severity, message = item["severity"].lower(), item["message"].strip()
    if severity not in get_args(Severity) or not message:
        raise ValueError(item)
    path, line, criterion = item.get("path"), item.get("line"), item.get("criterion")
    path = path if path in paths else ""
    line = line if path and type(line) is int and line > 0 else 0
    criterion = criterion if criterion in criteria else ""
    return Finding(severity, one_line(message, _MAX_MESSAGE), path, line, criterion)
