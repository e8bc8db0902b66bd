"""Something that a team wants to hear of, such as a waiver or a reviewer's outage."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Anomaly:
    kind: str
    message: str
    draft: str = ""
    severity: Literal["info", "warn", "error"] = "warn"
