"""JSON and TOML within our limit of nesting. Whatever is wrong with the text is a ValueError."""

import json
import re
import tomllib
from typing import Any

MAX_NESTING = 64
TOO_DEEP = f"it nests deeper than the limit of {MAX_NESTING}"

# tomllib takes time and memory in the square of a dotted key's length.
_LONG_KEY = rf"""(?m)(?:^|[{{,])[ \t\[]*+(?:[\w"'-]++[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}"""


def json_value(text: str) -> Any:
    """Every refusal is a `json.JSONDecodeError`."""
    try:
        return _shallow(json.loads(text))
    except json.JSONDecodeError:
        raise
    except RecursionError as error:
        raise json.JSONDecodeError(TOO_DEEP, text, 0) from error
    except ValueError as error:
        raise json.JSONDecodeError("a number has too many digits", text, 0) from error


def toml_table(text: str) -> dict[str, Any]:
    if text.count(".") >= MAX_NESTING and re.search(_LONG_KEY, text):
        raise ValueError(TOO_DEEP)
    try:
        table: dict[str, Any] = _shallow(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError as error:
        raise ValueError(TOO_DEEP) from error
    except ValueError as error:
        raise ValueError("a number has too many digits") from error
    return table


def _shallow(value: Any) -> Any:
    """What the parser can just read would overflow the stack when we compare or write it."""
    level = [value] if type(value) in (dict, list) else []
    for _ in range(MAX_NESTING):
        level = [
            inner
            for each in level
            for inner in (each.values() if type(each) is dict else each)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return value
    raise RecursionError
