"""What our stored JSON files share: a version, and a clear error when one is damaged."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from cadence.errors import FormatError
from cadence.formats.text.decoding import json_value

_RESTORE = "Restore it from git (`git checkout -- FILE`), or fix it by hand."


def dumps(value: Mapping[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def timestamp() -> str:
    """The time, finely enough to order entries that are made one after another."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


@contextmanager
def reading(text: str, path: str, newest: int, next_step: str = _RESTORE) -> Iterator[Any]:
    """Yield the file's object. Keys that the caller finds missing or mistyped are damage too."""
    try:
        data = json_value(text)
        if type(version := data.get("schemaVersion", 1)) not in (int, float):
            raise ValueError(f"`schemaVersion` cannot be {version!r:.60}")
        if version > newest:
            problem = f"has format version {version}, and we know up to {newest}"
            raise FormatError(path, None, problem, "Upgrade pytest-cadence.")
        yield data
    except json.JSONDecodeError as error:
        raise FormatError(path, error.lineno, f"is damaged ({error.msg})", next_step) from error
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        problem = f"is damaged (a value is missing or wrong: {error})"
        raise FormatError(path, None, problem, next_step) from error
