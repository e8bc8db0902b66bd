"""Reads from a stored report what each criterion still lacks."""

from collections.abc import Collection, Mapping
from typing import Any

from cadence.model.draft import Criterion, Draft
from cadence.model.hooks import CriterionStatus
from cadence.model.loop import FINISHED


def standings(draft: Draft, tasks: Mapping[str, str], report: Any) -> list[CriterionStatus]:
    """`tasks` maps ids to statuses; a DRAFT with none is its own. With no report, no test ran."""
    judged = {each["id"]: each for each in report["criteria"]} if report else {}
    done = [name for name, status in tasks.items() if status in FINISHED]
    return [
        CriterionStatus(
            id=each.id,
            title=each.title,
            lack=_lack(each, judged.get(each.id)),
            by_tests=_is_by_tests(each),
            claimed=_is_claimed(each, draft, done),
        )
        for each in draft.criteria
    ]


def _is_by_tests(criterion: Criterion) -> bool:
    return not criterion.run and criterion.kind != "manual"


def _lack(criterion: Criterion, judged: Any) -> str:
    if judged is None:
        return "no run has checked it" if _is_by_tests(criterion) else ""
    if judged["verdict"] == "unproven":
        failed = (each for each in judged["checks"].values() if each["result"] == "no")
        return str(next(failed)["reason"])
    left_out = judged["tests"] and judged["checks"]["passed"]["result"] == "not-run"
    return "the last run left it out" if left_out else ""


def _is_claimed(criterion: Criterion, draft: Draft, done: Collection[str]) -> bool:
    """Whether the tasks that serve it are done. Where none names it, all of them serve it."""
    serving = [task for task in draft.tasks if criterion.id in task.done] or draft.tasks
    return bool(done) and all(task.id in done for task in serving)
