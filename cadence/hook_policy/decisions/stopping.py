"""The two moments at which work is handed over: a Stop, and a push. Neither runs the tests."""

from __future__ import annotations

from cadence.hook_policy.checkout import Checkout
from cadence.hook_policy.decisions import briefing, checks
from cadence.hook_policy.events import DENY, Answer, Event, at_level
from cadence.hook_policy.session import MOST_RETURNS, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import Snapshot


def at_stop(checkout: Checkout, snapshot: Snapshot, session: Session, event: Event) -> list[Answer]:
    settings = snapshot["checks"]
    reminds = settings["stop"] != "off" and any(each["claimed"] for each in snapshot["criteria"])
    maps_docs = settings["docs"] != "off" and settings["docs_map"]
    if event.continued or briefing.is_waiting(snapshot, event):
        return []
    if not snapshot["base"] or not (reminds or maps_docs):
        return []
    from cadence.hook_policy.decisions import tree

    changed = tree.changed(checkout, snapshot)
    findings = [(settings["docs"], checks.stale_docs(settings, list(changed)))] if maps_docs else []
    if reminds:
        stale = tree.stale(checkout, snapshot, list(changed))
        findings.append((settings["stop"], briefing.reminder(snapshot, stale)))
    state = (changed, snapshot["tasks"])
    answers = [at_level(level, session.once(text, state)) for level, text in findings]
    # Context at Stop would force a turn, so advice goes to the user now and to the model later.
    advice = "\n".join(answer.context for answer in answers if answer.context)
    session.postponed = advice or session.postponed
    return [Answer(notice=advice), *(answer for answer in answers if answer.decision)]


def capped(session: Session, event: Event, answer: Answer) -> Answer:
    """The answer, without whatever would send the agent back once too often."""
    if answer.decision != DENY and not answer.context:
        return answer
    session.returns += 1
    # A count that cannot be saved would cap nothing.
    if not event.continued and session.returns <= MOST_RETURNS and session.save():
        return answer
    decision, reason = ("", "") if answer.decision == DENY else (answer.decision, answer.reason)
    return Answer(decision, reason, notice=answer.notice, quiet=answer.quiet)


def before_push(checkout: Checkout, snapshot: Snapshot) -> list[Answer]:
    findings = [checks.push_command(checkout, snapshot["checks"])]
    if snapshot["contract_path"] and snapshot["base"]:
        from cadence.hook_policy.decisions import tree

        stale = tree.stale(checkout, snapshot, list(tree.changed(checkout, snapshot)))
        findings.append(briefing.push_objection(snapshot, stale))
    return [at_level(snapshot["checks"]["push"], finding) for finding in findings]
