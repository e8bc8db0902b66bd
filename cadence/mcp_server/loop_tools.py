"""The tools that take a phase from its SPEC to its SUMMARY. No terminal confirms anything here."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from cadence.mcp_server.tool import (
    FLAG,
    LIST,
    NAMED,
    TEXT,
    TEXTS,
    WHOLE,
    Call,
    Reply,
    described,
    one_of,
    tool,
)
from cadence.model.confirmation import Confirmation
from cadence.model.draft import Tier
from cadence.model.loop import Waiver
from cadence.workspace.project import shown

_NEW = {
    **NAMED,
    "title": described(TEXT, "The title."),
    "fromRec": described(TEXT, "A recommendation to start from."),
}
_WAIVING = {
    "waive": described(TEXTS, "Gates to override. Only on the user's word."),
    "reason": described(TEXT, "Why they are waived."),
}


def _waivers(call: Call) -> list[Waiver]:
    return [Waiver(gate, call["reason"] or "") for gate in call["waive"] or ()]


def _confirmation(call: Call, name: str, is_needed: bool) -> Confirmation:
    """Refuses the call, before any write, if it needs a person behind it and has none."""
    from cadence.engine.loop.consent import tool_confirmation

    if not is_needed:
        return Confirmation.NOBODY
    return tool_confirmation(call.project, f"cadence_{name}", call.arguments)


def _confirmed_waivers(call: Call, name: str) -> list[Waiver]:
    waivers = _waivers(call)
    how = _confirmation(call, name, bool(waivers))
    return [replace(waiver, confirmed_by=how) for waiver in waivers]


def _said(lines: Iterable[str], **facts: object) -> Reply:
    text = "\n".join(lines).strip()
    return Reply([text], {"ok": True, **facts, "message": text})


def _created(call: Call, document: str) -> Reply:
    from cadence.engine.loop import drafts, specs
    from cadence.engine.state.numbering import collisions
    from cadence.engine.state.runners import ProjectRunners

    project, number, tier = call.project, call["num"], call.arguments.get("tier", "standard")
    name, title, from_rec = call["phase"], call["title"] or "", call["fromRec"]
    if document == "spec":
        phase = specs.new_spec(project, name, number, title, from_rec)
    else:
        phase = drafts.new_draft(project, name, number, title, tier, from_rec=from_rec)
    path = phase.file(f"{document.upper()}.md")
    lines = [f"Created {shown(path)}", *collisions(project, phase)]
    step = (
        f"Next: {ProjectRunners(project).of_project.how_to_fill_in}. "
        f"Once the user agrees, call cadence_{document}_approve."
    )
    return _said([*lines, step], id=phase.id, path=shown(path))


@tool(
    "spec_new",
    "Start an optional SPEC, which seeds the DRAFT once approved.",
    _NEW,
    needs=list(NAMED),
    gives={"id": TEXT, "path": TEXT},
    adds_only=True,
)
def spec_new(call: Call) -> Reply:
    return _created(call, "spec")


@tool(
    "spec_approve",
    "Approve a SPEC. Needs the user's grant.",
    {**NAMED, **_WAIVING},
    needs=list(NAMED),
    gives={"message": TEXT},
)
def spec_approve(call: Call) -> Reply:
    from cadence.engine.loop.specs import approve_spec
    from cadence.views.loop.specs import spec_approval_lines

    waivers = _confirmed_waivers(call, "spec_approve")
    done = approve_spec(call.project, call["phase"], call["num"], waivers, progress=call.progress)
    return _said(spec_approval_lines(done))


@tool(
    "draft_new",
    "Start a DRAFT to fill in.",
    {**_NEW, "tier": described(one_of(*get_args(Tier)), "How large the work is.")},
    needs=list(NAMED),
    gives={"id": TEXT, "path": TEXT},
    adds_only=True,
)
def draft_new(call: Call) -> Reply:
    return _created(call, "draft")


@tool(
    "draft_check",
    "Find mistakes in a DRAFT.",
    NAMED,
    needs=list(NAMED),
    gives={"criteria": LIST, "notes": LIST},
    adds_only=True,
)
def draft_check(call: Call) -> Reply:
    from cadence.engine.loop.drafts import check_draft
    from cadence.engine.state.phases import named_phase
    from cadence.views.loop.drafts import check_data, check_lines

    phase = named_phase(call.project, call["phase"], call["num"])
    found = check_draft(call.folder, phase.draft_path)
    return Reply(check_lines(found), check_data(found))


@tool(
    "draft_approve",
    "Freeze a DRAFT's criteria, and begin the build. Needs the user's grant.",
    {**NAMED, **_WAIVING},
    needs=list(NAMED),
    gives={"base": TEXT, "examples": LIST, "message": TEXT},
)
def draft_approve(call: Call) -> Reply:
    from cadence.engine.loop.drafts import approve, would_amend
    from cadence.engine.state.phases import named_phase
    from cadence.views.loop.drafts import approval_data, approval_lines

    project, name, number = call.project, call["phase"], call["num"]
    is_amendment = would_amend(project, named_phase(project, name, number))
    how = _confirmation(call, "draft_approve", is_amendment or bool(_waivers(call)))
    waivers = [replace(waiver, confirmed_by=how) for waiver in _waivers(call)]
    done = approve(project, name, number, None, how, waivers=waivers, progress=call.progress)
    return _said(
        approval_lines(done), base=done.contract.base, examples=approval_data(done)["examples"]
    )


@tool(
    "build_task",
    "Record a task's status. That proves nothing; settle does.",
    {
        "taskId": described(TEXT, "Such as T1."),
        "status": described(
            one_of("DONE", "DONE_WITH_CONCERNS", "NEEDS_CONTEXT", "BLOCKED"), "By default, DONE."
        ),
        "notes": described(TEXT, "What happened, or what is needed."),
        **_WAIVING,
    },
    needs=["taskId"],
    gives={"taskId": TEXT, "status": TEXT},
)
def build_task(call: Call) -> Reply:
    from cadence.engine.loop.tasks import set_tasks
    from cadence.engine.state.status import status
    from cadence.views.proof.gates import gate_lines

    project, state = call.project, call.arguments.get("status", "DONE")
    notes, waivers = call["notes"] or "", _confirmed_waivers(call, "build_task")
    [done] = set_tasks(
        project, [call["taskId"]], state, notes, waivers=waivers, progress=call.progress
    )
    step = status(project).command if state.startswith("DONE") else "tell the user"
    lines = [*gate_lines(done.gates), f"{done.task} is {state}.", f"Next: {step}"]
    return _said(lines, taskId=done.task, status=state)


@tool(
    "settle",
    "Run all tests, and close the DRAFT if its criteria are proven. Needs the user's grant.",
    {
        "auto": described(FLAG, "Has no effect."),
        "dryRun": described(FLAG, "Report every refusal, and write nothing. Needs no grant."),
        "ac": described(
            TEXTS, "AC-3=pass:NOTE attests a manual criterion. Only on the user's word."
        ),
        **_WAIVING,
        "waive": described(TEXTS, "Gates or criteria to override. Only on the user's word."),
        **WHOLE,
    },
    gives={"settled": FLAG, "criteria": LIST, "gates": LIST},
)
def settle(call: Call) -> Reply:
    from cadence.engine.loop.overrides import attests
    from cadence.engine.loop.settle import settle
    from cadence.formats.results.summary import summary_data
    from cadence.mcp_server.replies import settlement_data, settlement_lines

    waivers, verdicts = _waivers(call), call["ac"] or ()
    is_overridden = bool(waivers) or attests(call.project, verdicts)
    done = settle(
        call.project,
        waivers=waivers,
        verdicts=verdicts,
        confirmed_by=_confirmation(call, "settle", is_overridden and not call["dryRun"]),
        progress=call.progress,
        dry_run=bool(call["dryRun"]),
    )
    return Reply(settlement_lines(done), settlement_data(done), summary_data(done.summary))
