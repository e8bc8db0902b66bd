"""`cadence agent-prompt`: a prompt that takes any agent from a goal to a DRAFT."""

from pathlib import Path

from cadence.base.roots import repository_top
from cadence.engine.state.phases import next_number
from cadence.engine.state.runners import OTHER_MANIFESTS, ProjectRunners
from cadence.errors import UsageError
from cadence.model.runners import Runners
from cadence.planning.briefs import goal_prompt
from cadence.workspace.project import existing_project, likely_project


def agent_prompt(start: Path, goal: str) -> str:
    if not goal.strip():
        raise UsageError("The goal is empty.", 'Say what you want: --goal "Export orders as CSV".')
    project = existing_project(start)
    runners = Runners()
    if repository_top(str(start)):
        runners = ProjectRunners(likely_project(start, OTHER_MANIFESTS)).of_project
    return goal_prompt(goal, next_number(project) if project else "01", bool(project), runners)
