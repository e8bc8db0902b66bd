"""The gate on tasks. Marking one done proves nothing, but one that is open stops the settle."""

from cadence.hookspecs import Gate, Settling, hookimpl
from cadence.model.loop import FINISHED
from cadence.model.proof import Problem


@hookimpl
def cadence_gates() -> list[Gate]:
    return [Gate("structural-verifier", tasks_are_finished, 20)]


def tasks_are_finished(settling: Settling) -> list[Problem]:
    return [
        Problem(
            f"{name} is {task.status}" + (f": {task.notes}" if task.notes else "."),
            f"Finish it, then run `cadence done {name}`.",
        )
        for name, task in settling.tasks.items()
        if task.status not in FINISHED
    ]
