"""`verify branch --json`: the keys of `verify changes`, with the phases and any override."""

from typing import Any

from cadence.formats.results.phase_report import phases_data
from cadence.formats.results.report import report_data
from cadence.model.recheck import BranchVerified


def branch_data(verified: BranchVerified) -> dict[str, Any]:
    return report_data(verified.report, verified.ok) | {
        "phases": phases_data(verified.phases)["results"],
        "overridden_by": verified.override if verified.is_overridden else None,
    }
