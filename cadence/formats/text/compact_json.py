"""JSON with one record on each line, for a file that is committed and seldom read."""

import json
from collections.abc import Mapping
from typing import Any

_MOST_COLUMNS = 100


def dumps(document: Mapping[str, Any]) -> str:
    return _text(dict(document), depth=0) + "\n"


def _text(value: Any, depth: int) -> str:
    flat = json.dumps(value, ensure_ascii=False)
    is_long_section = depth == 1 and isinstance(value, dict | list) and len(flat) > _MOST_COLUMNS
    if not (depth == 0 or is_long_section or _holds_records(value)):
        return flat
    if isinstance(value, dict):
        opening, closing = "{}"
        rows = []
        for key, item in value.items():
            rows.append(f"{json.dumps(key, ensure_ascii=False)}: {_text(item, depth + 1)}")
    else:
        opening, closing = "[]"
        rows = [_text(item, depth + 1) for item in value]
    indent = "  " * depth
    body = ",\n".join(f"{indent}  {row}" for row in rows)
    return f"{opening}\n{body}\n{indent}{closing}"


def _holds_records(value: Any) -> bool:
    """Whether it is a list of objects, or has one inside."""
    if isinstance(value, dict):
        return any(map(_holds_records, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)
