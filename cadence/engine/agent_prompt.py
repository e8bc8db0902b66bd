"""`cadence agent-prompt`: a prompt that takes any agent from a goal to a DRAFT."""

import re
from pathlib import Path

from cadence.errors import UsageError
from cadence.planning.briefs import goal_prompt
from cadence.workspace.project import existing_project


def agent_prompt(start: Path, goal: str) -> str:
    if not goal.strip():
        raise UsageError("The goal is empty.", 'Say what you want: --goal "Export orders as CSV".')
    project = existing_project(start)
    names = (path.name for path in project.home.glob("phases/*")) if project else ()
    numbers = (int(found[1]) for name in names if (found := re.match("[Pp]?([0-9]{1,9})", name)))
    return goal_prompt(goal, f"{max(numbers, default=0) + 1:02}", project is not None)
