"""What `init --ci` says."""

from cadence.engine.workflow import Workflow
from cadence.workspace.project import shown


def workflow_line(workflow: Workflow) -> str:
    path = shown(workflow.path)
    if not workflow.is_new:
        return f"CI: {path} exists, and is left as it is. Delete it to get a new one."
    return (
        f"CI: wrote {path}. Check its install step, commit it, and make `verify` a required check."
    )
