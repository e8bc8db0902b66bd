"""What the JSON of every command starts with, and what stands in its place after an error."""

from collections.abc import Sequence
from typing import Any

from cadence.errors import CadenceError

HEAD = {"schemaVersion": 1, "ok": True}
"""Of all but `verify` and `settle`, which give the proof's report with its own `schema`."""


def error_data(error: CadenceError, args: Sequence[str]) -> dict[str, Any]:
    """In the shape of the command that these arguments name."""
    from cadence.formats.results.report import failure_data

    report = failure_data(error)
    failed = {"ok": False, "errors": report["errors"]}
    match args:
        case ["verify", "phase", *_]:
            return {"schema": report["schema"], **failed, "results": []}
        case ["verify", *_]:
            return report
        case ["settle", *_]:
            return report | {"gates": []}
        case ["draft" | "spec", "check" | "import", *_]:
            return HEAD | failed | {"criteria": []}
    return HEAD | failed
