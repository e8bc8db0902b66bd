"""The tools that say where the loop stands. Each imports its engine late, to start up quickly.

Those that run the project's code are not read-only, since hosts call such tools without asking.
"""

from cadence.mcp_server.tool import (
    FLAG,
    LIST,
    NAMED,
    OBJECT,
    TEXT,
    WHOLE,
    Call,
    Reply,
    described,
    tool,
)


@tool(
    "status",
    "The loop's position, and the active DRAFT's criteria and tasks.",
    WHOLE,
    gives={"loopPosition": TEXT, "tasks": LIST, "acs": LIST, "next": OBJECT},
    reads_only=True,
)
def status(call: Call) -> Reply:
    from cadence.engine.state.status import status
    from cadence.views.loop.status import status_data, status_lines

    found = status(call.project)
    return Reply(status_lines(found), status_data(found))


@tool("progress", "The one next command.", gives={"command": TEXT, "reason": TEXT}, reads_only=True)
def progress(call: Call) -> Reply:
    from cadence.engine.state.status import status
    from cadence.views.loop.status import progress_data, progress_lines

    found = status(call.project)
    return Reply(progress_lines(found), progress_data(found))


@tool(
    "next",
    "The moves that are open now, best first.",
    WHOLE,
    gives={"position": TEXT, "remainingTasks": LIST, "legalMoves": LIST},
    reads_only=True,
)
def next_moves(call: Call) -> Reply:
    from cadence.engine.state.status import status
    from cadence.views.loop.status import next_data, next_lines

    found = status(call.project)
    whole = next_data(found)
    moves = [{"command": move.command, "reason": move.reason} for move in found.moves]
    return Reply(next_lines(found), whole | {"legalMoves": moves}, whole)


@tool(
    "verify_changes",
    "Do this branch's tests prove its change? Needs no DRAFT and no init.",
    # There is no `invalid`: which inputs a refactor may change is the user's to say.
    {
        "base": described(TEXT, "The branch to compare with."),
        "keep": described(FLAG, "It is a refactor."),
        "thisPackage": described(FLAG, "Leave out a monorepo's others."),
        **WHOLE,
    },
    gives={"message": TEXT},
)
def verify_changes(call: Call) -> Reply:
    from cadence.engine.verify.changes import verify_changes
    from cadence.formats.results.report import report_data
    from cadence.mcp_server.replies import changes_data, changes_lines

    found = verify_changes(
        call.folder,
        base_ref=call["base"],
        keep=bool(call["keep"]),
        progress=call.progress,
        this_package=bool(call["thisPackage"]),
        may_reuse=True,
    )
    data = changes_data(found.report, found.ok)
    return Reply(changes_lines(data), data, report_data(found.report, found.ok))


@tool(
    "verify_coverage",
    "Run the linked tests: how far is each criterion proven?",
    {
        "explain": described(TEXT, "One criterion to show in detail, such as AC-1."),
        "full": described(FLAG, "Also run on the old code and on mutants, as settle does."),
        **WHOLE,
    },
    gives={"criteria": LIST},
)
def verify_coverage(call: Call) -> Reply:
    from cadence.engine.verify.criteria import verify_coverage
    from cadence.formats.results.report import report_data
    from cadence.mcp_server import replies
    from cadence.views.proof.explain import explanation_data
    from cadence.views.proof.report import verdict_line

    found = verify_coverage(call.project, bool(call["full"]), call["explain"], None, call.progress)
    report, whole = found.report, report_data(found.report, found.ok)
    data, last = replies.report_data(report, found.ok), verdict_line(report, found.ok)
    if not call["explain"]:
        return Reply([*replies.report_lines(report), last], data, whole)
    lines = [*replies.report_lines(report), *replies.detail_lines(report), last]
    whole |= explanation_data(report)
    return Reply(lines, data | replies.detail_data(report), whole)


@tool(
    "verify_phase",
    "Does settled work still hold? Name a phase, or give changed and a base ref.",
    {
        **NAMED,
        "base": described(TEXT, "The branch to compare with."),
        "changed": described(FLAG, "Check the phases that this branch touches."),
        "testRun": described(FLAG, "If false, only read files."),
        **WHOLE,
    },
    gives={"mode": TEXT, "results": LIST},
)
def verify_phase(call: Call) -> Reply:
    from cadence.engine.recheck.command import verify_phase
    from cadence.formats.results.phase_report import phases_data
    from cadence.mcp_server import replies
    from cadence.views.proof.phases import phases_lines

    found = verify_phase(
        call.project,
        call["phase"],
        call["num"],
        changed=bool(call["changed"]),
        base_ref=call["base"],
        test_run=call["testRun"] is not False,
        progress=call.progress,
    )
    return Reply(phases_lines(found), replies.phases_data(found), phases_data(found))


@tool(
    "explain",
    "Explain a check, gate, verdict or concept. With none, list them.",
    {"concept": described(TEXT, "Such as waiver.")},
    gives={"text": TEXT},
    reads_only=True,
)
def explain(call: Call) -> Reply:
    from cadence.engine.planning.explanations import explain

    text = explain(call["concept"])
    return Reply([text], {"ok": True, "text": text})


@tool(
    "doctor",
    "Try the set-up, and say how to fix what fails.",
    WHOLE,
    gives={"checks": LIST},
)
def doctor(call: Call) -> Reply:
    from cadence.engine.doctor.command import doctor
    from cadence.views.setup.doctor import brief_data, brief_lines, doctor_data

    found = doctor(call.folder, progress=call.progress)
    return Reply(brief_lines(found), brief_data(found), doctor_data(found))
