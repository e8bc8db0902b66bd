"""`boundary-scan`: git says what changed, so it does not matter which tool changed it."""

from cadence.base.encoding import decoded
from cadence.evidence.change.boundaries import off_limits
from cadence.formats.external import agent_notes, pytest_config
from cadence.formats.plans.boundaries import blocks_strays
from cadence.formats.text.globs import matches_any
from cadence.hookspecs import ChangedFile, Gate, Outcome, Work, hookimpl
from cadence.model.proof import Problem

INSTALLED = [
    *(".claude/settings*.json", ".claude/commands/cadence-*", ".claude/project-memory.json"),
    *(".codex/hooks.json", ".agents/skills/cadence-*", ".mcp.json", ".memory/project-memory"),
    ".github/workflows/cadence*.yml",
]
"""What our own commands write outside `.cadence/`."""
_STEP = "Undo it, or add its exact path to a task's `files:` and have the DRAFT approved again."


@hookimpl
def cadence_gates() -> list[Gate[Work]]:
    return [Gate("boundary-scan", stays_in_bounds, 30, stages=("task", "settle"))]


def stays_in_bounds(work: Work) -> Outcome | None:
    # Work that was handed to another agent is held to its files as soon as it comes back.
    tasks = [work.tasks[work.task.id]] if work.task else work.tasks.values()
    dispatched = any(each.extra.get("execution") == "dispatch" for each in tasks)
    if work.task and not dispatched:
        return None
    allowed = list(work.contract.files) if work.contract else []
    base = work.contract.base if work.contract else "HEAD"
    ruled_out = off_limits(work.root, work.draft.boundaries, base)
    if not (allowed or ruled_out):
        return Outcome(ran=False, note="no task lists its files")
    refuses_strays = dispatched or blocks_strays(work.config, work.draft)
    problems, warnings = [], []
    for file in work.changed():
        if file.path in allowed or is_ours(file):
            continue
        if matches_any(file.path, ruled_out):
            message = f"{file.path} changed, and the DRAFT's boundaries rule that out."
            problems.append(Problem(message, _STEP))
        # Every criterion needs tests, whether or not a task lists them.
        elif allowed and file.role != "test" and not matches_any(file.path, allowed):
            message = f"{file.path} changed, and no approved task lists it."
            if refuses_strays:
                problems.append(Problem(message, _STEP))
            else:
                warnings.append(message)
    return Outcome(problems, warnings=warnings)


def is_ours(file: ChangedFile) -> bool:
    name = file.path.rpartition("/")[2]
    if file.path not in agent_notes.NAMES and name not in pytest_config.NAMES:
        return matches_any(file.path, INSTALLED)
    old, new = decoded(file.old or b""), decoded(file.new or b"")
    if file.path in agent_notes.NAMES:
        return agent_notes.own_words(old) == agent_notes.own_words(new)
    # `init` registers our marker there, and the parsed settings leave that marker out.
    before, after = ([p or {} for p in pytest_config.split(name, each)] for each in (old, new))
    return before == after
