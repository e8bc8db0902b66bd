"""What `cadence doctor` found out about one part of the set-up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "failed", "not-checked", "fixed"]
    message: str
    next_step: str = ""
    fix: Callable[[], str] | None = None
    """Fixes it without losing anything, and says what it did."""
