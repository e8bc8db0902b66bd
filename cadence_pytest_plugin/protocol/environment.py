"""The names by which one process tells the next what to record."""

from __future__ import annotations

import os

MARKER = "ac(*ids): the acceptance criteria that this test proves, such as AC-1 or 01-01/AC-1"
RECORD_VARIABLE = "CADENCE_RECORD"
"""Names the request for the next pytest process: the engine's run, or an xdist worker."""
REQUEST = "CADENCE_PLAN"
"""Names the same request, for every process that the tests start."""
OWNER = "CADENCE_OWNER"
"""The test or fixture that the process works for, if its lines matter."""
REDIRECT = "CADENCE_REDIRECT"
"""Set if each Python process must import the project from the copy under test."""
JOURNAL = "CADENCE_JOURNAL"
"""The folder that the process writes its events to. Each job of a fork server has its own."""
GUARD = "CADENCE_POLICY"
"""Names the sandbox's policy, where each Python process must enforce that itself."""
HANDOVER = "cadence.handover"
"""The audit event by which a new worker of multiprocessing's fork server learns its owner."""
PLUGIN_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BOOT = os.path.join(PLUGIN_FOLDER, "boot")


def with_boot(python_path: str | None) -> str:
    """A PYTHONPATH that starts with our `sitecustomize`, and holds it once."""
    entries = [entry for entry in (python_path or "").split(os.pathsep) if entry and entry != BOOT]
    return os.pathsep.join([BOOT, *entries])
