"""The gates on tasks. Marking one done proves nothing, but one that is open stops the settle."""

import re
import shlex

from cadence.hook_policy.activity import activity
from cadence.hookspecs import Gate, Settling, hookimpl
from cadence.model.loop import FINISHED
from cadence.model.proof import Problem


@hookimpl
def cadence_gates() -> list[Gate[Settling]]:
    return [
        Gate("structural-verifier", tasks_are_finished, 20),
        Gate("task-verify-required", tasks_say_how_to_verify, 40),
        Gate("skill-audit", skills_were_used, 45),
    ]


def tasks_are_finished(settling: Settling) -> list[Problem]:
    return [
        Problem(
            f"{name} is {task.status}" + (f": {task.notes}" if task.notes else "."),
            f"Finish it, then run `cadence done {shlex.quote(name)}`.",
        )
        for name, task in settling.tasks.items()
        if task.status not in FINISHED
    ]


def tasks_say_how_to_verify(settling: Settling) -> list[Problem]:
    step = (
        "Add one to the DRAFT, such as `- verify: cadence verify coverage`. That needs no approval."
    )
    return [
        Problem(f"{task.id} is done, and has no `verify:` line.", step)
        for task in settling.draft.tasks
        if not task.verify and settling.tasks[task.id].status in FINISHED
    ]


def skills_were_used(settling: Settling) -> list[Problem] | None:
    listed = settling.draft.front.get("requiredSkills", "")
    words = " ".join(map(str, listed)) if isinstance(listed, list) else str(listed)
    required = dict.fromkeys([*settling.config.required_skills, *re.findall(r"[\w:./-]+", words)])
    if not required:
        return None
    invoked = activity(settling.root, settling.contract.draft).skills
    # A plugin's skill is invoked as `plugin:name`.
    used = {name.lower() for skill in invoked for name in (skill, skill.rpartition(":")[2])}
    step = "Use it in a session that has Cadence's hooks installed."
    return [
        Problem(f"The skill `{name}` is required, and no hook saw it used.", step)
        for name in required
        if name.lower().lstrip("/") not in used
    ]
