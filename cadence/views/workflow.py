"""What `init --ci` says."""

from cadence.engine.workflow import Workflow
from cadence.workspace.project import shown


def workflow_line(workflow: Workflow) -> str:
    path = shown(workflow.path)
    if not workflow.wheel:
        return f"CI: {path} exists, and is left as it is. Delete it to get a new one."
    return (
        f"CI: wrote {path}, and {shown(workflow.wheel)}, from which it installs Cadence.\n"
        "Check its install step, commit both, and make `verify` a required check."
    )
