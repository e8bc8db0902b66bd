"""Which tasks can be worked on at the same time."""

from collections.abc import Container, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product

from cadence.errors import CadenceError
from cadence.model.draft import Task
from cadence.planning.overlap import overlaps

Waits = dict[str, dict[str, str]]
"""For each task, the tasks that it waits for and why."""


def prerequisites(tasks: Sequence[Task], finished: Container[str], files: Container[str]) -> Waits:
    """What each unfinished task waits for. Of two that share a file, the earlier goes first."""
    left = [task for task in tasks if task.id not in finished]
    _check_known(left, {task.id for task in tasks})
    waits = {
        task.id: {name: f"depends on {name}" for name in task.depends if name not in finished}
        for task in left
    }
    waves(waits)
    for earlier, later in combinations(left, 2):
        shared = _shared(earlier, later, files)
        # A `depends` that points the other way already keeps the two apart.
        if shared and not _waits_for(waits, earlier.id, later.id):
            waits[later.id].setdefault(earlier.id, f"shares {shared} with {earlier.id}")
    return waits


def waves(waits: Waits) -> list[list[str]]:
    sorter = TopologicalSorter(waits)
    try:
        sorter.prepare()
    except CycleError as error:
        raise CadenceError(
            f"Tasks wait for one another in a cycle: {' -> '.join(reversed(error.args[1]))}.",
            "Remove one of those `depends:` from the DRAFT.",
        ) from error
    found = []
    while ready := sorter.get_ready():
        found.append([name for name in waits if name in ready])
        sorter.done(*ready)
    return found


def class_of(task: Task) -> str:
    if task.task_class in ("mechanical", "standard", "complex"):
        return task.task_class
    if len(task.files) >= 4 or len(task.depends) >= 2:
        return "complex"
    return "mechanical" if len(task.files) <= 1 else "standard"


def _check_known(tasks: Sequence[Task], known: set[str]) -> None:
    for task in tasks:
        if unknown := [name for name in task.depends if name not in known]:
            raise CadenceError(
                f"{task.id} (line {task.line}) depends on {unknown[0]}, which the DRAFT lacks.",
                "Correct its `depends:`.",
            )


def _shared(earlier: Task, later: Task, files: Container[str]) -> str:
    pairs = product(earlier.files, later.files)
    return next((mine for theirs, mine in pairs if overlaps(theirs, mine, files)), "")


def _waits_for(waits: Waits, task: str, other: str) -> bool:
    seen, pending = {task}, [task]
    while pending:
        fresh = waits[pending.pop()].keys() - seen
        seen |= fresh
        pending += fresh
    return other in seen
