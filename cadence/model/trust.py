"""An operator's leave for an MCP host to call a tool that approves or settles."""

from dataclasses import dataclass
from datetime import datetime

GUARDED = {
    "cadence_draft_approve": "APPROVAL_BYPASS",
    "cadence_spec_approve": "APPROVAL_BYPASS",
    "cadence_settle": "SETTLE",
}
"""The tools that need a grant, each with its class of capability."""
WAIVERS = "cadence_waivers"
"""No tool, but a grant of its own: for any tool's waivers, attestations and second approvals."""
WAIVER_DAYS = 1
"""How long that grant lasts, unless the user says otherwise."""
CAPABILITIES = {**GUARDED, WAIVERS: "WAIVE"}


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
