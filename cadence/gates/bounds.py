"""`boundary-scan`: git says what changed, so it does not matter which tool changed it."""

from collections.abc import Iterable

from cadence.base.encoding import decoded
from cadence.evidence.change.boundaries import off_limits
from cadence.formats.external import agent_notes, pytest_config
from cadence.formats.plans.boundaries import blocks_strays
from cadence.formats.text.globs import matches_any
from cadence.hookspecs import ChangedFile, Gate, Host, Outcome, Work, hookimpl
from cadence.memory import place
from cadence.model.proof import Problem

_FOR_ANY_HOST = (place.CONFIG, place.LOCAL, ".mcp.json", ".github/workflows/cadence*.yml")
_STEP = "Undo it, or add its exact path to a task's `files:` and have the DRAFT approved again."


@hookimpl
def cadence_gates() -> list[Gate[Work]]:
    return [Gate("boundary-scan", stays_in_bounds, 30, stages=("task", "settle"))]


def stays_in_bounds(work: Work) -> Outcome | None:
    # Work that was handed to another agent is held to its files as soon as it comes back.
    tasks = [work.tasks[work.task.id]] if work.task else work.tasks.values()
    dispatched = any(task.extra.get("execution") == "dispatch" for task in tasks)
    if work.task and not dispatched:
        return None
    allowed = list(work.contract.files) if work.contract else []
    base = work.contract.base if work.contract else "HEAD"
    ruled_out = off_limits(work.root, work.draft.boundaries, base)
    if not (allowed or ruled_out):
        return Outcome(ran=False, note="no task lists its files")
    refuses_strays = dispatched or blocks_strays(work.config, work.draft)
    problems, warnings = [], []
    for file in own_changes(work):
        if file.path in allowed:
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


def own_changes(work: Work) -> list[ChangedFile]:
    """The files that the work changed, less those that only our own commands changed."""
    installed = installed_files(work.hosts())
    return [file for file in work.changed() if not _is_installed(file, installed)]


def installed_files(hosts: Iterable[Host]) -> list[str]:
    """Globs for what our own commands write outside `.cadence/`."""
    globs = list(_FOR_ANY_HOST)
    for host in hosts:
        globs += host.installed_files()
    return globs


def _is_installed(file: ChangedFile, installed: list[str]) -> bool:
    """Whether all of the change is ours. Of a file that the user shares, only our part may differ."""
    name = file.path.rpartition("/")[2]
    if file.path not in agent_notes.NAMES and name not in pytest_config.NAMES:
        return matches_any(file.path, installed)
    old, new = decoded(file.old or b""), decoded(file.new or b"")
    if file.path in agent_notes.NAMES:
        return agent_notes.own_words(old) == agent_notes.own_words(new)
    return _pytest_settings(name, old) == _pytest_settings(name, new)


def _pytest_settings(name: str, text: str) -> list[object]:
    """The file as parsed, which leaves out the marker that `init` registers there."""
    return [part or {} for part in pytest_config.split(name, text)]
