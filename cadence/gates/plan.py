"""The gates of approval that need no model."""

from collections.abc import Iterator
from dataclasses import replace

from cadence.evidence.change.boundaries import off_limits
from cadence.formats.plans.boundaries import blocks_strays
from cadence.formats.text.globs import matches_any
from cadence.gates.matrix import applies
from cadence.hookspecs import Gate, Outcome, Work, hookimpl
from cadence.model.draft import Task
from cadence.model.proof import Problem
from cadence.planning.waves import class_of
from cadence.workspace.files import read_text
from cadence.workspace.project import Project


@hookimpl
def cadence_gates() -> list[Gate[Work]]:
    return [
        Gate("coherence-check", plan_is_coherent, 10, stages=("approve",)),
        Gate("soft-cap", is_supervised, 20, stages=("approve",)),
        Gate("approve", person_confirmed, 30, stages=("approve",)),
    ]


def plan_is_coherent(work: Work) -> Outcome:
    rules = Project(work.root).home / "PROJECT.md"
    ruled_out = off_limits(work.root, [read_text(rules)]) if rules.exists() else []
    problems = [
        Problem(
            f"{task.id} lists {path}, which .cadence/PROJECT.md says not to edit.",
            "Take it out of the task, or have that rule changed.",
        )
        for task in work.draft.tasks
        for path in task.files
        if matches_any(path, ruled_out)
    ]
    return Outcome([*problems, *_wrong_settings(work)], warnings=list(_doubts(work)))


def _wrong_settings(work: Work) -> Iterator[Problem]:
    """A misspelt setting would otherwise loosen the gates in silence."""
    value = work.draft.front.get("boundaryEnforcement", "warn")
    if str(value).strip().lower() not in ("warn", "block"):
        yield Problem(f"`boundaryEnforcement` cannot be `{value}`.", "Use warn or block.")


def _doubts(work: Work) -> Iterator[str]:
    mode = "block" if blocks_strays(work.config, work.draft) else "warn"
    for key, holds in (("profile", work.profile), ("boundaryEnforcement", mode)):
        if (asked := str(work.draft.front.get(key) or holds).strip().lower()) != holds:
            yield f"`{key}: {asked}` is looser than the project's `{holds}`, which holds."
    ruled_out = off_limits(work.root, work.draft.boundaries)
    for task in work.draft.tasks:
        for path in task.files:
            if matches_any(path, ruled_out):
                yield f"{task.id} lists {path}, which the DRAFT's boundaries rule out."
        yield from _size_doubts(task)
    silent = ", ".join(task.id for task in work.draft.tasks if not task.verify)
    if silent and applies("task-verify-required", work.profile, work.draft.tier):
        yield f"Settle will want a `- verify:` line on {silent}."


def _size_doubts(task: Task) -> Iterator[str]:
    if task.task_class == "mechanical" and class_of(replace(task, task_class="")) != "mechanical":
        yield f"{task.id} is called mechanical, but has several files or dependencies."
    if not task.stop and class_of(task) == "complex":
        yield f"{task.id} is complex, and has no `- stop:` line to say when to stop and ask."


def is_supervised(work: Work) -> list[Problem]:
    message = "A complex DRAFT under the `auto` profile would get no review and no confirmation."
    step = (
        "Split it, put `profile: standard` in its front matter, or have a person pass "
        "`--waive soft-cap --reason TEXT`."
    )
    return [Problem(message, step)]


def person_confirmed(work: Work) -> Outcome:
    return Outcome() if work.terminal else Outcome(ran=False, note="nobody confirmed on a terminal")
