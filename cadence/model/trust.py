"""An operator's leave for an MCP host to call a tool that approves or settles."""

from collections.abc import Mapping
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


def needs_grant(tool: str, arguments: Mapping[str, object]) -> bool:
    """A dry run decides nothing, so it is free, unless it tries out one of the user's decisions."""
    overrides = arguments.get("waive") or arguments.get("ac")
    is_plain_dry_run = arguments.get("dryRun") and not overrides
    return tool in GUARDED and not is_plain_dry_run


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
