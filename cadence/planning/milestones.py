"""Grouping the recommendations that are accepted and ready into milestones."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import count

from cadence.model.planning.recommendations import OUTDATED, Milestone, Recommendation

_RISKY = 7
_DOUBTFUL = 0.5


def propose(milestones: list[Milestone], items: list[Recommendation], at: str) -> list[Milestone]:
    """The milestones with the proposed ones rebuilt. Those that a person decided on stay."""
    decided = [each for each in milestones if each.status != "proposed"]
    earlier = {each.id: each for each in milestones if each.status == "proposed"}
    claimed = {name for each in decided for name in each.recommendation_ids}
    taken = {each.id for each in decided}
    groups: dict[str, list[Recommendation]] = defaultdict(list)
    for item in items:
        if _is_ready(item) and item.id not in claimed:
            groups[_free(_group_of(item), taken)].append(item)
    return decided + [
        _milestone(name, members, earlier.get(name), at) for name, members in groups.items()
    ]


def _is_ready(item: Recommendation) -> bool:
    is_current = item.decay_state not in OUTDATED
    return is_current and item.status == "accepted" and item.readiness.startswith("ready-for-")


def _group_of(item: Recommendation) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", (item.suggested_milestone_id or "").lower()))
    return f"mil-grp-{slug}" if slug else f"mil-rec-{item.id}"


def _free(name: str, taken: set[str]) -> str:
    """A latecomer to a group that is already decided starts a second one."""
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in names if each not in taken)


def _milestone(
    name: str, members: list[Recommendation], earlier: Milestone | None, at: str
) -> Milestone:
    first, before = members[0], earlier or Milestone(name, "", created_at=at)
    is_group = name.startswith("mil-grp-")
    made = replace(
        before,
        name=(first.suggested_milestone_id or "") if is_group else first.title,
        objective="; ".join(each.title for each in members)
        if is_group
        else first.summary or first.title,
        recommendation_ids=tuple(each.id for each in members),
        pre_mortem={**before.pre_mortem, **_pre_mortem(members)}
        | {"outOfScope": before.pre_mortem.get("outOfScope", [])},
    )
    return made if made == earlier else replace(made, updated_at=at)


def _pre_mortem(members: list[Recommendation]) -> dict[str, list[str]]:
    users: dict[str, list[str]] = defaultdict(list)
    for item in members:
        for path in dict.fromkeys(item.affected_files):
            users[path].append(item.id)
    return {
        "likelyFailureModes": [
            f"{item.id} has risk {item.risk_score:g} and confidence {item.confidence:g}."
            for item in members
            if item.risk_score >= _RISKY or item.confidence < _DOUBTFUL
        ],
        "hiddenDependencies": [
            f"{' and '.join(names)} change {path}." for path, names in users.items() if names[1:]
        ],
        "driftRisks": [
            f"{item.id} is {item.decay_state}." for item in members if item.decay_state != "fresh"
        ],
    }
