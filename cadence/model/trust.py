"""An operator's leave for an MCP host to call a tool that approves or settles."""

from dataclasses import dataclass
from datetime import datetime

GUARDED = {
    "cadence_draft_approve": "APPROVAL_BYPASS",
    "cadence_spec_approve": "APPROVAL_BYPASS",
    "cadence_settle": "SETTLE",
}
"""The tools that need a grant, each with its class of capability."""


@dataclass(frozen=True)
class Grant:
    tool: str
    definition: str
    """The hash of the tool's name, description and arguments."""
    version: str
    granted_at: str
    expires_at: datetime | None
    seal: str = ""
    """Ties the rest to one checkout."""
