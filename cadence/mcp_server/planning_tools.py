"""The tools for recommendations, milestones and handoffs."""

from typing import get_args

from cadence.mcp_server.tool import (
    FLAG,
    LIST,
    NUMBER,
    TEXT,
    TEXTS,
    WHOLE,
    Call,
    Reply,
    described,
    one_of,
    tool,
)
from cadence.model.planning.recommendations import UNCONVERTED, Priority, Readiness, Recommendation

_TOP = 3
_DIGEST_CHARACTERS = 350
_BRIEF_KEYS = ("ok", "found", "handoffPath", "mode", "doc", "drift", "notices", "next")
_READINESS = described(one_of(*get_args(Readiness)), "What it still needs.")
_ID = described(TEXT, "The idea's id.")
_CHANGED = {"id": TEXT, "status": TEXT}


def _changed(item: Recommendation) -> Reply:
    from cadence.views.planning.recommendations import change_lines, step_for

    state = "archived" if item.archived_at else item.status
    data = {"ok": True, "id": item.id, "status": state, "next": step_for(item)}
    return Reply(change_lines(item), data)


@tool(
    "recommend",
    "The ideas that are most worth doing next.",
    WHOLE,
    gives={"ranked": LIST},
    reads_only=True,
)
def recommend(call: Call) -> Reply:
    from cadence.engine.planning.recommendations import recommend
    from cadence.views.planning.recommendations import advice_data, advice_lines

    advice = recommend(call.project, None if call["json"] else _TOP)
    whole = advice_data(advice)
    ranked = [{key: idea[key] for key in ("id", "title", "score")} for idea in whole["ranked"]]
    data = {"ranked": ranked} | {key: whole[key] for key in ("ok", "advisory", "totals")}
    return Reply(advice_lines(advice, aside=False), data, whole)


@tool(
    "recommendation_add",
    "Record an idea for later work.",
    {
        "title": described(TEXT, "The idea, in one line."),
        "summary": described(TEXT, "More detail."),
        "evidence": described(TEXT, "A note that supports it."),
        "scoutId": described(TEXT, "The scouting session."),
        "milestone": described(TEXT, "A name to group it under."),
        "leverage": described(NUMBER, "Its benefit, 0 to 10."),
        "risk": described(NUMBER, "0 to 10."),
        "confidence": described(NUMBER, "0 to 1."),
        "priority": described(one_of(*get_args(Priority)), "How urgent it is."),
        "readiness": _READINESS,
        "areas": described(TEXTS, "Parts that it concerns."),
        "files": described(TEXTS, "Files that it concerns."),
    },
    needs=["title"],
    gives=_CHANGED,
    adds_only=True,
)
def recommendation_add(call: Call) -> Reply:
    from cadence.engine.planning.recommendations import add

    item = add(
        call.project,
        call["title"],
        [call["evidence"] or ""],
        summary=call["summary"],
        priority=call["priority"],
        readiness=call["readiness"],
        affected_areas=tuple(call["areas"] or ()),
        affected_files=tuple(call["files"] or ()),
        leverage_score=call["leverage"],
        risk_score=call["risk"],
        confidence=call["confidence"],
        suggested_milestone_id=call["milestone"],
        scout_id=call["scoutId"],
    )
    return _changed(item)


@tool(
    "recommendation_promote",
    "Change an idea's status or readiness.",
    {
        "id": _ID,
        "status": described(one_of(*UNCONVERTED, "shipped"), "The new status."),
        "readiness": _READINESS,
        "ref": described(TEXT, "Where it shipped."),
    },
    needs=["id"],
    gives=_CHANGED,
)
def recommendation_promote(call: Call) -> Reply:
    from cadence.engine.planning.recommendations import promote

    values = {"status": call["status"], "readiness": call["readiness"], "shipped_ref": call["ref"]}
    return _changed(promote(call.project, call["id"], **values))


@tool(
    "recommendation_convert",
    "Tie an idea to an existing phase.",
    {"recId": _ID, "toPhase": described(TEXT, "Such as 01-login.")},
    needs=["recId", "toPhase"],
    gives=_CHANGED,
)
def recommendation_convert(call: Call) -> Reply:
    from cadence.engine.planning.recommendations import convert

    return _changed(convert(call.project, call["recId"], call["toPhase"]))


@tool("recommendation_archive", "Archive an idea.", {"recId": _ID}, needs=["recId"], gives=_CHANGED)
def recommendation_archive(call: Call) -> Reply:
    from cadence.engine.planning.recommendations import archive

    return _changed(archive(call.project, call["recId"]))


@tool("milestone_propose", "Group accepted, ready ideas.", gives={"milestones": LIST})
def milestone_propose(call: Call) -> Reply:
    from cadence.engine.planning.milestones import propose
    from cadence.views.planning.recommendations import milestone_lines

    proposed = [item for item in propose(call.project) if item.status == "proposed"]
    rows = [
        {
            "id": item.id,
            "name": item.name,
            "status": item.status,
            "recommendationIds": item.recommendation_ids,
        }
        for item in proposed
    ]
    return Reply(milestone_lines(proposed), {"ok": True, "milestones": rows})


@tool(
    "handoff",
    "Write a note for the next session, then fill in its gaps.",
    {
        "label": described(TEXT, "Words for the file's name."),
        "force": described(FLAG, "Replace today's note of this label."),
        "noGit": described(FLAG, "Leave git's facts out."),
    },
    gives={"path": TEXT, "unfilled": LIST},
)
def handoff(call: Call) -> Reply:
    from cadence.engine.planning.handoff import write
    from cadence.views.planning.handoff import written_data, written_lines

    found = write(
        call.project,
        call["label"] or "",
        force=bool(call["force"]),
        use_git=not call["noGit"],
        progress=call.progress,
    )
    return Reply(written_lines(found), written_data(found))


@tool(
    "resume",
    "The freshest handoff, and what has changed since.",
    {"mode": described(one_of("brief", "full"), "brief, the default, gives only its start.")},
    gives={"found": FLAG, "next": TEXT},
    reads_only=True,
)
def resume(call: Call) -> Reply:
    from cadence.engine.planning.handoff import resume
    from cadence.views.planning.handoff import digest, resume_data, resume_lines

    resumed = resume(call.project)
    data = resume_data(resumed, call["mode"] == "full")
    if resumed.found and call["mode"] != "full":
        data["doc"] = digest(resumed.found, _DIGEST_CHARACTERS)
        data = {key: data[key] for key in _BRIEF_KEYS if data[key]}
    return Reply(resume_lines(resumed, data.get("doc", "")), data)
