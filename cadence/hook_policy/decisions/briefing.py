"""What the agent is told of the loop: at the start, on a prompt, and when it stops or pushes."""

from __future__ import annotations

from cadence.hook_policy.events import Event, fitted, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import CriterionStatus, Snapshot

# With these, the brief stays under 400 tokens however large the DRAFT is.
_MOST_CRITERIA = 5
_MOST_FUNCTIONS = 3
_MOST_BYTES = 110
_WAITING = ("BLOCKED", "NEEDS_CONTEXT")
_WAY_OUT = (
    "Link each test with {link}, and run `cadence verify coverage`. "
    "If the work cannot be done, say so with `cadence block TASK --notes WHY`; if it needs "
    "the user's answer, with `cadence needs-context TASK --notes QUESTION`."
)


def brief(snapshot: Snapshot) -> dict[str, str]:
    """The lines of the brief by topic, so that a prompt can repeat only those that changed."""
    if not snapshot["draft"]:
        known = f"Cadence: the loop is in {snapshot['position']}, with no active DRAFT."
        # Where the state cannot be read, the problem is told instead.
        return {"loop": known, **_next(snapshot)} if snapshot["next_step"] else {}
    title = snapshot["title"] and f" ({fitted(snapshot['title'], 60)})"
    lines = {"loop": f"Cadence: DRAFT {snapshot['draft']}{title} is in {snapshot['position']}."}
    if not snapshot["criteria"]:
        return lines | _next(snapshot)  # The DRAFT cannot be read, and the next step says why.
    if snapshot["contract_path"]:
        left = [task for task, status in snapshot["tasks"].items() if not status.startswith("DONE")]
        lines["tasks"] = f"Tasks left: {listed(left)}." if left else "No task is left."
    lacking = [each for each in snapshot["criteria"] if each["lack"]]
    lines["criteria"] = f"Unproven:\n{_rows(lacking)}" if lacking else "No criterion is unproven."
    if not lacking and (untested := _untested(snapshot)):
        lines["functions"] = f"But {untested}"
    return lines | _next(snapshot)


def changes(before: dict[str, str], now: dict[str, str]) -> str:
    news = "\n".join(line for topic, line in now.items() if before.get(topic) != line)
    return news if not news or news.startswith("Cadence") else f"Cadence: {news}"


def amendment(snapshot: Snapshot) -> str:
    if not snapshot["amended"]:
        return ""
    return (
        f"Cadence: {listed(snapshot['amended'])} of {snapshot['draft']} changed after approval. "
        "Settle refuses until that is restored, or the user approves the DRAFT again."
    )


def is_waiting(snapshot: Snapshot, event: Event) -> bool:
    """Whether the agent stops because it is blocked, or has a question about unfinished work."""
    statuses = snapshot["tasks"].values()
    if any(status in _WAITING for status in statuses):
        return True
    # With every task done the agent claims to have finished, whatever it asks on leaving.
    if statuses and all(status.startswith("DONE") for status in statuses):
        return False
    return _ends_with_question(event.text)


def _ends_with_question(message: str) -> bool:
    for paragraph in reversed(message.strip().split("\n\n")):
        if any(word.rstrip("*_)\"'").endswith(("?", "\uff1f")) for word in paragraph.split()):
            return True
        # A question may be followed by a list of choices.
        if not paragraph.lstrip().startswith(("- ", "* ", *"123456789")):
            break
    return False


def reminder(snapshot: Snapshot, stale: list[str]) -> str:
    claimed = [each for each in snapshot["criteria"] if each["claimed"]]
    gap = _gap(snapshot, claimed, stale)
    # While a task is open, an untested function may be that task's.
    if not gap and claimed == snapshot["criteria"]:
        gap = _untested(snapshot)
    return gap and f"Cadence: tasks of {snapshot['draft']} are marked done, but {gap}"


def push_objection(snapshot: Snapshot, stale: list[str]) -> str:
    gap = _gap(snapshot, snapshot["criteria"], stale) or _untested(snapshot)
    return gap and f"Cadence: this pushes {snapshot['draft']} while {gap}"


def _gap(snapshot: Snapshot, criteria: list[CriterionStatus], stale: list[str]) -> str:
    way_out = _WAY_OUT.format(link=snapshot.get("link", "its criterion's id"))
    if stale and (ids := listed([each["id"] for each in criteria if each["by_tests"]])):
        why = f"{listed(stale)} changed after the last run"
        return f"the evidence for {ids} is stale: {why}.\n{way_out}"
    lacking = [each for each in criteria if each["lack"]]
    return f"these criteria are unproven:\n{_rows(lacking)}\n{way_out}" if lacking else ""


def _untested(snapshot: Snapshot) -> str:
    if not (units := snapshot.get("untested")):
        return ""
    rows = [fitted(f"- {unit}", _MOST_BYTES) for unit in units[:_MOST_FUNCTIONS]]
    if len(units) > len(rows):
        rows.append(f"- and {len(units) - len(rows)} more")
    state, verb = "untested", "Test"
    if snapshot.get("has_hard_coded"):
        state, verb = "hard-coded or untested", "Fix"
    step = f"{verb} each, and run `cadence verify coverage --full`."
    return "\n".join([f"these changed functions are {state}:", *rows, step])


def _rows(criteria: list[CriterionStatus]) -> str:
    rows = [
        fitted(f"- {each['id']} {fitted(each['title'], 40)}: {each['lack']}", _MOST_BYTES)
        for each in criteria[:_MOST_CRITERIA]
    ]
    rest = [each["id"] for each in criteria[_MOST_CRITERIA:]]
    return "\n".join([*rows, f"- {listed(rest, 8)}"] if rest else rows)


def _next(snapshot: Snapshot) -> dict[str, str]:
    return {"next": f"Next: {fitted(snapshot['next_step'], 200)}"} if snapshot["next_step"] else {}
